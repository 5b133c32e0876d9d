import pytest

from quizzes.attempts.services.lifecycle import start_attempt
from tests import factories
from tests.quizzes.paper_exams.support import download_pdf_text, generate_papers, get_points

SPEC = {
    "title": "Five points",
    "family": "simple-regression",
    "data": {"x": [1, 2, 5, 6, 9], "y": [37, 38, 39, 53, 53]},
    "parts": ["slope", "intercept"],
}
# The mean of x is 4.6. With 4.9, which matches no declared mistake, the slope is 91 / 41.65.
FOLLOW_THROUGH_ANSWERS = {"1.slope": "2.185", "1.intercept": "33.294"}
STEP_ANSWERS = {"1.mean_x": "4.9"}
DISCLOSURE = "Show your working (optional, not marked)"
OPEN_DISCLOSURE = 'problem-working" open>'


@pytest.fixture
def quiz(instructor):
    return factories.make_quiz(instructor, [SPEC], points=2, checks=2)


@pytest.fixture
def post_answers(quiz, student, client_for):
    client, attempt = client_for(student), start_attempt(quiz, student)

    def post_fields(fields):
        attempt.refresh_from_db()
        client.post(attempt.get_absolute_url(), {"revision": attempt.revision} | fields)
        factories.run_jobs()
        return client.get(attempt.get_absolute_url()).text

    return post_fields


def test_steps_are_collapsed_until_step_is_saved(post_answers):
    page = post_answers(FOLLOW_THROUGH_ANSWERS)
    assert DISCLOSURE in page and OPEN_DISCLOSURE not in page
    assert 'title="Problem 1: answered"' in page

    page = post_answers(FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS)

    assert OPEN_DISCLOSURE in page and 'name="1.mean_x" value="4.9"' in page and "Read as 4.9" in page
    assert 'title="Problem 1: answered"' in page


def test_follow_through_with_wrong_step_costs_one_mark(post_answers, quiz, student):
    review = post_answers(FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS | {"hand_in": ""})
    assert get_points(quiz, student) == 1
    assert "You answered 2 of 2 parts" in review
    assert 'data-part="mean_x"' in review and 'data-part="mean_y"' not in review


def test_follow_through_without_step_costs_both_marks(post_answers, quiz, student):
    review = post_answers(FOLLOW_THROUGH_ANSWERS | {"hand_in": ""})
    assert get_points(quiz, student) == 0 and "problem-working" not in review


def test_check_runs_again_when_only_a_step_changed(post_answers):
    assert "Follows from your earlier answer" not in post_answers(FOLLOW_THROUGH_ANSWERS | {"check": 1})
    assert "Follows from your earlier answer" in post_answers(
        FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS | {"check": 1}
    )


def test_receipt_lists_filled_steps(post_answers, quiz):
    quiz.marks_release = quiz.solutions_release = "withheld"
    quiz.save()
    receipt = post_answers(FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS | {"hand_in": ""})
    assert "<dt>(working) Mean of x</dt><dd>4.9</dd>" in receipt and "Mean of y" not in receipt


def test_practice_with_wrong_step_applies_follow_through(student, client_for):
    exercise = student.exercises.create(
        skill="line",
        slug="five-points",
        spec=SPEC,
        conventions={},
        variant={"data": SPEC["data"], "given": {}},
    )
    client, url = client_for(student), exercise.get_absolute_url()
    assert DISCLOSURE in client.get(url).text
    assert client.get(f"{url}read/", {"part": "mean_x", "text": "23/5"}).json()["note"] == "Read as 4.6"
    assert (
        "Follows from your earlier answer"
        in client.post(url, FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS, follow=True).text
    )


def test_printed_paper_has_no_steps(quiz, instructor, student, client_for):
    generate_papers(instructor, quiz)
    page = download_pdf_text(client_for(instructor), quiz)
    assert "Five points" in page and "Mean of x" not in page


def test_author_preview_with_wrong_step_applies_follow_through(instructor, client_for):
    url = factories.make_version(instructor.user, SPEC).problem.get_absolute_url()
    page = client_for(instructor).post(url, FOLLOW_THROUGH_ANSWERS | STEP_ANSWERS | {"action": "mark"}).text
    assert "Follows from your earlier answer" in page and 'name="1.mean_x" value="4.9"' in page
