from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Attempt, Quiz, Slot
from tests.attempt_helpers import add_to_now
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, make_quiz


def test_start_repeated_resumes_same_attempt(student_client, exam):
    first, second = (student_client.post(exam.get_absolute_url()) for _ in range(2))

    attempt = Attempt.objects.get()
    assert first.url == second.url == attempt.get_absolute_url()
    assert attempt.deadline - attempt.started_at == timedelta(hours=1)
    assert "Resume" in student_client.get(exam.get_absolute_url()).text


def test_stale_resume_button_starts_no_attempt(student_client, instructor, student):
    quiz = make_quiz(instructor, max_attempts=2)
    start_attempt(quiz, student)
    assert 'name="submitted" value="0"' in student_client.get(quiz.get_absolute_url()).text
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS)

    assert student_client.post(quiz.get_absolute_url(), {"submitted": 0}).url == attempt.get_absolute_url()
    assert 'name="submitted" value="1"' in student_client.get(quiz.get_absolute_url()).text
    student_client.post(quiz.get_absolute_url(), {"submitted": 1})
    assert quiz.attempts.count() == 2


@pytest.mark.parametrize(
    ("field", "hours", "reason"), [("opens_at", 1, "has not opened yet"), ("closes_at", -1, "has closed")]
)
def test_start_outside_dates_is_rejected(student_client, instructor, field, hours, reason):
    quiz = make_quiz(instructor, **{field: add_to_now(hours=hours)})

    assert reason in student_client.post(quiz.get_absolute_url()).text
    assert not Attempt.objects.exists()


def test_start_at_attempt_limit_is_rejected(student_client, quiz, student):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)

    assert "used all your attempts" in student_client.post(quiz.get_absolute_url()).text
    assert Attempt.objects.count() == 1


def test_start_with_printed_paper_is_allowed(quiz, student):
    Attempt.objects.create(quiz=quiz, enrollment=student, number=1, state=Attempt.State.PRINTED)

    assert start_attempt(quiz, student).number == 2


def test_access_code_ignores_case_and_spaces_and_is_not_rendered(student_client, instructor):
    url = make_quiz(instructor, access_code="Blue Whale").get_absolute_url()

    error_page = student_client.post(url, {"access_code": "shark"}).text
    assert "not the access code" in error_page and "whale" not in error_page.lower()
    assert not Attempt.objects.exists()
    assert (
        student_client.post(url, {"access_code": " bluewhale"}).url
        == Attempt.objects.get().get_absolute_url()
    )


def test_access_code_failures_throttle_only_that_student(client_for, instructor, student, classmate):
    url = make_quiz(instructor, access_code="whale").get_absolute_url()
    for guess in "abcde":
        client_for(student).post(url, {"access_code": guess})

    assert "Too many tries" in client_for(student).post(url, {"access_code": "whale"}).text
    client_for(classmate).post(url, {"access_code": "whale"})
    assert Attempt.objects.get().enrollment == classmate


def test_start_with_expiring_session_renews_it(student_client, exam):
    Session.objects.update(expire_date=add_to_now(minutes=5))

    student_client.post(exam.get_absolute_url())

    assert Session.objects.get().expire_date > Attempt.objects.get().deadline


def test_staff_preview_of_closed_draft_keeps_time_limit(client_for, instructor):
    quiz = make_quiz(
        instructor, published=False, closes_at=add_to_now(days=-1), time_limit=30, access_code="x"
    )

    page = client_for(instructor).post(quiz.get_absolute_url(), follow=True)

    assert "Preview" in page.text and 'name="1.slope"' in page.text
    assert Attempt.objects.get().seconds_left == pytest.approx(1800, abs=30)


def test_overview_warns_when_close_precedes_time_limit(student_client, instructor):
    late_closing, early_closing = (
        make_quiz(instructor, time_limit=60, closes_at=add_to_now(minutes=m)) for m in (90, 20)
    )

    assert "less than the full time" not in student_client.get(late_closing.get_absolute_url()).text
    assert "less than the full time" in student_client.get(early_closing.get_absolute_url()).text


def test_overview_shows_attempts_and_effective_score(student_client, instructor, student):
    quiz = make_quiz(instructor, max_attempts=3, instructions=r"Use **two** decimals for $\bad{$. <b>")
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    create_graded_attempt(quiz, student, {"slope": "0.6"})

    page = student_client.get(quiz.get_absolute_url())

    assert [scored.points for _, scored in page.context["attempts"]] == [4, 1]
    assert "<strong>4</strong> of 4" in page.text and "the best attempt" in page.text
    assert "&lt;b&gt;" in page.text


def test_start_after_concurrent_quiz_edit_rebuilds_items(instructor, student):
    quiz = make_quiz(instructor, [RANDOM, RANDOM])
    Slot.objects.filter(position=2).delete()
    Quiz.objects.update(updated_at=timezone.now(), time_limit=10)

    attempt = start_attempt(quiz, student)

    assert attempt.items.count() == 1
    assert attempt.deadline - attempt.started_at == timedelta(minutes=10)


def test_start_by_different_students_generates_different_data(instructor, student, classmate):
    quiz = make_quiz(instructor, [RANDOM])

    first, second = (
        start_attempt(quiz, enrollment).items.get().variant["data"] for enrollment in (student, classmate)
    )

    assert first != second
