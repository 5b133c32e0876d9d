import csv
from datetime import timedelta
from decimal import Decimal

import pytest

from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.models import Accommodation, Attempt, Quiz
from tests.attempt_helpers import add_to_now
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, make_quiz, run_jobs

# The slope is correct and worth 1.75 points. The SSE is wrong, and its key is 2.4.
ANSWERS = {"slope": "0.6", "sse": "77"}


def detect_marks_and_solutions(client, attempt):
    """Return whether any student page of `attempt` shows a mark, and whether any shows a solution."""
    urls = (
        attempt.get_absolute_url(),
        attempt.quiz.get_absolute_url(),
        attempt.quiz.course.get_absolute_url(),
        "/",
    )
    text = "".join(client.get(url).text for url in urls)
    marks = any(fragment in text for fragment in ("Incorrect", "<strong>1.75", "1.75 /", "1.75 of"))
    solutions = "Worked solution<" in text or "<strong>2.4" in text
    assert ("Worked solution<" in client.get(f"{urls[0]}?worked").text) == solutions
    assert client.get(f"{urls[0]}problems/1/working/slope/").status_code == (200 if solutions else 404)
    return marks, solutions


@pytest.mark.parametrize(
    ("marks", "solutions", "before_close", "after_close"),
    [
        ("on_submit", "on_submit", (True, True), (True, True)),
        ("on_submit", "after_close", (True, False), (True, True)),
        ("on_submit", "withheld", (True, False), (True, False)),
        ("after_close", "on_submit", (False, False), (True, True)),
        ("after_close", "after_close", (False, False), (True, True)),
        ("after_close", "withheld", (False, False), (True, False)),
        ("withheld", "on_submit", (False, False), (False, False)),
        ("withheld", "after_close", (False, False), (False, False)),
        ("withheld", "withheld", (False, False), (False, False)),
    ],
)
def test_release_policy_controls_marks_and_solutions(
    student_client, instructor, student, marks, solutions, before_close, after_close
):
    quiz = make_quiz(
        instructor, points=7, marks_release=marks, solutions_release=solutions, closes_at=add_to_now(hours=1)
    )
    attempt = create_graded_attempt(quiz, student, ANSWERS)

    assert detect_marks_and_solutions(student_client, attempt) == before_close
    Quiz.objects.update(closes_at=add_to_now(hours=-1))
    assert detect_marks_and_solutions(student_client, attempt) == after_close


def test_worked_solution_of_correct_answer_is_loaded_lazily(student_client, instructor, student):
    url = create_graded_attempt(make_quiz(instructor), student, ANSWERS).get_absolute_url()
    slope, sse = (student_client.get(f"{url}problems/1/working/{part}/").text for part in ("slope", "sse"))
    page, full_page = student_client.get(url).text, student_client.get(f"{url}?worked").text

    assert "<mn>0.6</mn>" in slope and "<mn>2.4</mn>" in sse
    assert (slope in page, sse in page, slope in full_page, sse in full_page) == (False, True, True, True)
    for invalid_path in ("2/working/slope/", "1/working/mean_x/"):
        assert student_client.get(f"{url}problems/{invalid_path}").status_code == 404


def test_manual_release_overrides_policy(student_client, instructor, student):
    quiz = make_quiz(instructor, marks_release="withheld", solutions_release="withheld")
    attempt = create_graded_attempt(quiz, student, ANSWERS)

    Quiz.objects.update(marks_released=True)
    assert detect_marks_and_solutions(student_client, attempt) == (True, False)
    Quiz.objects.update(solutions_released=True)
    assert detect_marks_and_solutions(student_client, attempt) == (True, True)


def test_release_with_time_multiplier_waits_for_extended_close(instructor, student):
    student.time_multiplier = Decimal("1.5")
    student.save()
    quiz = make_quiz(
        instructor, time_limit=60, closes_at=add_to_now(minutes=-10), marks_release="after_close"
    )
    assert get_release_status(quiz) == (False, False)

    attempt = start_attempt(quiz, student)

    assert attempt.deadline == quiz.closes_at + timedelta(minutes=30)
    quiz.closes_at = add_to_now(minutes=-31)
    assert get_release_status(quiz) == (False, False)
    submit_attempt(attempt, {})
    assert get_release_status(quiz) == (True, True)


def test_release_with_later_accommodation_withholds_solutions(instructor, student):
    quiz = make_quiz(instructor, closes_at=add_to_now(days=-1), solutions_release="after_close")
    Accommodation.objects.create(quiz=quiz, enrollment=student, closes_at=add_to_now(days=1))

    assert get_release_status(quiz) == (True, False)


def test_solution_of_fixed_data_is_withheld_while_attempts_remain(student_client, instructor, student):
    quiz = make_quiz(instructor, max_attempts=2)
    first = create_graded_attempt(quiz, student, ANSWERS)
    assert detect_marks_and_solutions(student_client, first) == (True, False)
    assert "<svg" not in student_client.get(first.get_absolute_url()).context["cards"][0].figures_html

    second = start_attempt(quiz, student)
    assert detect_marks_and_solutions(student_client, first) == (True, False)

    submit_attempt(second, {})
    assert detect_marks_and_solutions(student_client, first) == (True, True)


def test_solution_of_random_data_is_shown_between_attempts(student_client, instructor, student):
    attempt = create_graded_attempt(make_quiz(instructor, [RANDOM], max_attempts=2), student, {"sse": "-1"})

    assert detect_marks_and_solutions(student_client, attempt) == (True, True)


def test_release_with_reopened_attempt_is_withheld_from_all(client_for, instructor, student, classmate):
    quiz = make_quiz(instructor, points=7, marks_release="after_close", closes_at=add_to_now(hours=1))
    reopened, other = (
        create_graded_attempt(quiz, enrollment, ANSWERS) for enrollment in (student, classmate)
    )
    Quiz.objects.update(closes_at=add_to_now(hours=-1))

    reopen_attempt(instructor, reopened, 10)

    assert (
        detect_marks_and_solutions(client_for(student), reopened)
        == detect_marks_and_solutions(client_for(classmate), other)
        == (False, False)
    )


def test_open_attempt_exposes_data_without_key(student_client, instructor, student):
    attempt = start_attempt(make_quiz(instructor, [RANDOM | {"n": 30}]), student)
    variant = attempt.items.get().variant

    page = student_client.get(attempt.get_absolute_url())
    download = student_client.get(page.context["cards"][0].data_url).getvalue().decode("utf-8-sig")

    rows = list(csv.DictReader(download.splitlines()))
    assert {name: [float(row[name]) for row in rows] for name in rows[0]} == variant["data"]
    assert f"{variant['key']['sse']:.6f}"[:-2] not in page.text
    assert "no-store" in page["Cache-Control"]


def test_receipt_with_withheld_marks_shows_only_answers(student_client, instructor, student):
    attempt = create_graded_attempt(
        make_quiz(instructor, marks_release="withheld"), student, {"slope": "3/5"}
    )

    page = student_client.get(attempt.get_absolute_url()).text

    assert "3/5" in page and "answered 1 of 4 parts" in page and "data-table" not in page


def test_receipt_polls_until_graded_and_reports_grading_failure(student_client, attempt):
    submit_attempt(attempt, {"1.slope": CORRECT_ANSWERS["slope"]})
    poll = f"{attempt.get_absolute_url()}marked/"
    assert student_client.get(poll).status_code == 204

    run_jobs()
    assert student_client.get(poll)["HX-Refresh"] == "true"
    assert "<strong>1</strong> of 4 points" in student_client.get(attempt.get_absolute_url()).text

    Attempt.objects.update(state=Attempt.State.FAULT)
    assert "could not be marked automatically" in student_client.get(attempt.get_absolute_url()).text
