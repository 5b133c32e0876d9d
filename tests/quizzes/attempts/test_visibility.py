import pytest
from django.urls import reverse

from engine.problem import CompiledProblem
from quizzes.attempts.queries.key_leaks import find_revealing_parts
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.models import ProblemVersion, Quiz
from quizzes.regrades.services import marking_rules, regrades
from tests.attempt_helpers import add_to_now, submit_attempt_form
from tests.factories import CORRECT_ANSWERS, RANDOM, TEXTBOOK, create_graded_attempt, make_quiz, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import WITH_TEXT
from tests.quizzes.paper_exams.support import HEADER, generate_papers, upload_answers


def build_part(name, formula, **fields):
    return {"name": name, "prompt": f"Find {name}.", "formula": formula, **fields}


# `critical` is 7.39 for everyone.
PARTLY_FIXED = {
    "title": "Margin",
    "family": "custom",
    "variables": [{"name": "x", "range": [11, 90]}],
    "steps": [{"name": "shared", "formula": "3.695 * 2"}],
    "parts": [
        build_part("critical", "shared"),
        build_part("margin", "critical * x"),
        build_part("by_step", "shared + x"),
        build_part("by_text", "x + 1", solution="Unlike {{critical}}, it is {{by_text}}."),
        build_part("double", "2 * x"),
    ],
}


def get_worked_page(client, attempt):
    return client.get(f"{attempt.get_absolute_url()}?worked").text


def test_revealing_parts_include_each_that_uses_or_prints_fixed_key():
    assert find_revealing_parts(CompiledProblem(PARTLY_FIXED)) == {"critical", "margin", "by_step", "by_text"}


def test_fixed_key_appears_in_no_working_until_last_attempt(student_client, instructor, student):
    quiz = make_quiz(instructor, [PARTLY_FIXED], max_attempts=2)
    attempt = create_graded_attempt(quiz, student, {"critical": "1"})
    page = get_worked_page(student_client, attempt)
    assert "7.39" not in page and page.count("Worked solution<") == 1
    assert student_client.get(reverse("working", args=[attempt.pk, 1, "margin"])).status_code == 404

    create_graded_attempt(quiz, student, {})

    assert "7.39" in student_client.get(reverse("working", args=[attempt.pk, 1, "margin"])).text


def test_data_download_waits_for_release(student_client, instructor, student):
    quiz = make_quiz(instructor, [RANDOM | {"n": 30}], kind="exam", marks_release="withheld")
    attempt = start_attempt(quiz, student)
    url = reverse("problem_data", args=[attempt.pk, 1])
    assert student_client.get(url).status_code == 200
    submit_attempt(attempt, {})
    assert student_client.get(url).status_code == 404
    Quiz.objects.update(marks_released=True)
    assert student_client.get(url).status_code == 200


def test_mark_entered_from_paper_waits_for_publication_and_release(student_client, instructor, student):
    quiz = make_quiz(instructor, [WITH_TEXT], points=8, published=False, marks_release="withheld")
    paper = generate_papers(instructor, quiz)[student]
    upload_answers(instructor, quiz, [HEADER, [paper.paper_code, "0.6", "", "", "1.5 pt"]])
    script, path = TokenApiClient(student), f"attempts/{paper.pk}/"
    assert student_client.get(paper.get_absolute_url()).status_code == 404
    script.get(path, 404)

    Quiz.objects.update(published=True)
    receipt = student_client.get(paper.get_absolute_url()).text
    assert "On paper" in receipt and "1.5 pt" not in receipt
    assert script.get(path)["problems"][0]["parts"][3]["answer"] == "On paper"

    Quiz.objects.update(marks_released=True)
    assert script.get(path)["problems"][0]["parts"][3]["points"] == 1.5


def test_practice_quiz_is_paused_during_exam(student_client, instructor, student, exam):
    practice = make_quiz(instructor, [RANDOM | {"n": 30}], kind="practice", max_attempts=None, checks=3)
    finished = create_graded_attempt(practice, student, CORRECT_ANSWERS)
    open_attempt = start_attempt(practice, student)
    exam_attempt = start_attempt(exam, student)

    for attempt in finished, open_attempt:
        assert "paused during your exam" in get_worked_page(student_client, attempt)
        assert student_client.get(reverse("problem_data", args=[attempt.pk, 1])).status_code == 404
    assert student_client.get(reverse("working", args=[finished.pk, 1, "sse"])).status_code == 404
    assert TokenApiClient(student).get(f"attempts/{finished.pk}/")["problems"] == []
    submit_attempt_form(student_client, open_attempt, "check", {"1.slope": "1"}, value="1")
    assert open_attempt.items.get().checks_used == 0
    submit_attempt(open_attempt, {})
    assert "paused during your exam" in student_client.post(practice.get_absolute_url()).text
    assert practice.attempts.count() == 2

    submit_attempt(exam_attempt, {})
    assert "Worked solution<" in get_worked_page(student_client, finished)


def test_exam_hides_only_finished_homework_that_shares_its_problem(student_client, instructor, student, exam):
    shared = create_graded_attempt(make_quiz(instructor, [RANDOM]), student, CORRECT_ANSWERS)
    unrelated = create_graded_attempt(make_quiz(instructor, [RANDOM | {"parts": ["slope"]}]), student, {})
    open_attempt = start_attempt(make_quiz(instructor, [RANDOM]), student)
    start_attempt(exam, student)

    pages = [get_worked_page(student_client, attempt) for attempt in (shared, unrelated, open_attempt)]

    assert ["paused during your exam" in page for page in pages] == [True, False, False]


@pytest.mark.parametrize(("hours", "is_paused"), [(1, True), (100, False)])
def test_paper_exam_in_session_pauses_practice(student_client, instructor, student, hours, is_paused):
    attempt = create_graded_attempt(make_quiz(instructor, [RANDOM], kind="practice"), student, {})
    exam = make_quiz(
        instructor, kind="exam", opens_at=add_to_now(hours=-1), closes_at=add_to_now(hours=hours)
    )
    generate_papers(instructor, exam, paper_only=True)
    for url in attempt.get_absolute_url(), reverse("practice", args=[exam.course_id]):
        assert ("paused during your exam" in student_client.get(url).text) == is_paused


def test_fixed_key_is_withheld_in_practice_while_open_exam_holds_it(student_client, instructor, student):
    attempt = create_graded_attempt(make_quiz(instructor, kind="practice"), student, {})
    make_quiz(instructor, [TEXTBOOK | {"data": {"x": [1, 2, 3, 4], "y": [9, 2, 6, 1]}}], kind="exam")
    exam = make_quiz(instructor, kind="exam", opens_at=add_to_now(days=1))
    assert "Worked solution<" in get_worked_page(student_client, attempt)

    Quiz.objects.update(opens_at=None)
    assert "Worked solution<" not in get_worked_page(student_client, attempt)

    create_graded_attempt(Quiz.objects.get(pk=exam.pk), student, {})
    assert "Worked solution<" in get_worked_page(student_client, attempt)


def test_draft_states_release_policy_that_will_apply(instructor, client_for):
    quiz = make_quiz(instructor, published=False)
    page = client_for(instructor).get(reverse("quiz_problems", args=[quiz.pk])).text
    assert "Shown after submitting, once it is published" in page and "Held until" not in page


@pytest.mark.parametrize(
    ("parts", "expected_worths"),
    [
        ([{"name": "slope", "points": 5}, "intercept", "sse", "r_squared"], [2.5, 0.5, 0.5, 0.5]),
        (["slope", "sse"], [2, 0, 2, 0]),
    ],
)
def test_cards_use_weights_of_marking_version(
    instructor, quiz, student, classmate, client_for, parts, expected_worths
):
    finished, open_attempt = (
        create_graded_attempt(quiz, student, CORRECT_ANSWERS),
        start_attempt(quiz, classmate),
    )
    entry = quiz.slots.get().entries.get()
    spec = TEXTBOOK | {"parts": parts}
    version = ProblemVersion.objects.create(problem=entry.version.problem, number=2, spec=spec)
    rules = marking_rules.get_current_rules(quiz.pk) | {"versions": {str(entry.pk): version.pk}}
    regrades.create_regrade(instructor, quiz, rules, apply=True)
    run_jobs()

    for enrollment, url in [
        (student, finished.get_absolute_url()),
        (classmate, open_attempt.get_absolute_url()),
        (instructor, reverse("inspect_attempt", args=[finished.pk])),
    ]:
        [card] = client_for(enrollment).get(url).context["cards"]
        assert [part.worth for part in card.parts] == expected_worths
    [problem] = TokenApiClient(student).get(f"attempts/{finished.pk}/")["problems"]
    assert [part["max_points"] for part in problem["parts"]] == expected_worths
