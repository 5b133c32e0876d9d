from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Course, Quiz
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, make_quiz

SETTINGS = {
    "title": "Quiz 1",
    "kind": "homework",
    "counted": "best",
    "marks_release": "on_submit",
    "solutions_release": "on_submit",
    "late_penalty": 0,
    "checks": 0,
}


@pytest.fixture
def save(instructor, client_for):
    Course.objects.update(time_zone="America/New_York")
    client = client_for(instructor)
    return lambda quiz, **fields: client.post(reverse("quiz_settings", args=[quiz.pk]), SETTINGS | fields)


def test_settings_dates_use_course_time_zone(quiz, save, client):
    save(quiz, due_at="2027-07-01T09:00")
    assert Quiz.objects.get().due_at == datetime(2027, 7, 1, 13, tzinfo=UTC)
    assert 'value="2027-07-01T09:00"' in client.get(reverse("quiz_settings", args=[quiz.pk])).text
    assert "due 2027-07-01 09:00 EDT" in quiz.course.audit_entries.get().summary


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"opens_at": "2027-03-02T09:00", "closes_at": "2027-03-01T09:00"}, "must close after it opens"),
        ({"due_at": "2027-03-02T09:00", "closes_at": "2027-03-01T09:00"}, "cannot close before it is due"),
        ({"due_at": "2027-03-14T02:30"}, "may be ambiguous or it may not exist"),
        ({"due_at": "0027-03-01T09:00"}, "Check the year"),
        ({"checks": 2, "marks_release": "withheld"}, "would give away the marks"),
    ],
)
def test_invalid_settings_show_error_and_keep_input(quiz, save, fields, message):
    page = save(quiz, instructions="Bring a calculator", **fields)
    assert message in page.text
    assert "Bring a calculator" in page.text
    assert Quiz.objects.get().instructions == ""


def test_time_limit_increase_extends_open_attempt(instructor, student, save):
    quiz = make_quiz(instructor, time_limit=30)
    attempt = start_attempt(quiz, student)
    save(quiz, time_limit=45)
    attempt.refresh_from_db()
    assert attempt.deadline - attempt.started_at == timedelta(minutes=45)


def test_time_multiplier_extends_open_attempt_past_close(instructor, student, client_for):
    closes = timezone.now() + timedelta(minutes=10)
    quiz = make_quiz(instructor, time_limit=60, closes_at=closes)
    attempt = start_attempt(quiz, student)
    url = reverse("accommodate", args=[quiz.pk, student.pk])
    client_for(instructor).post(url, {"time_multiplier": "1.5", "extra_attempts": 0})
    attempt.refresh_from_db()
    assert attempt.deadline == closes + timedelta(minutes=30)
    assert student.audit_entries.get().summary == "Set the time multiplier to 1.5."


def test_extension_lets_student_take_closed_quiz(instructor, student, client_for):
    quiz = make_quiz(instructor, closes_at=timezone.now() - timedelta(days=1))
    due = f"{timezone.now() + timedelta(days=2):%Y-%m-%dT%H:%M}"
    url = reverse("accommodate", args=[quiz.pk, student.pk])
    client_for(instructor).post(url, {"time_multiplier": 1, "extra_attempts": 0, "due_at": due})
    assert create_graded_attempt(quiz, student, CORRECT_ANSWERS).state == "graded"


def test_student_search_ignores_accents(quiz, instructor, student, client_for):
    jose = enroll_user(quiz.course, given_name="José", family_name="Álvarez")
    page = client_for(instructor).get(reverse("quiz_accommodations", args=[quiz.pk]), {"q": "alvarez, JOSE"})
    assert [enrollment for enrollment, *_ in page.context["rows"]] == [jose]


def test_manual_release_can_be_set_and_withdrawn(instructor, client_for):
    quiz = make_quiz(instructor, marks_release="withheld", solutions_release="withheld")
    release_states = []
    for show in ("marks", "solutions", ""):
        client_for(instructor).post(reverse("release_quiz", args=[quiz.pk]), {"show": show})
        release_states.append(tuple(get_release_status(Quiz.objects.get()))[:2])
    assert release_states == [(True, False), (True, True), (False, False)]
