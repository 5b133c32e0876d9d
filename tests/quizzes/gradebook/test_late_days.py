from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Barrier
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from quizzes.assignments.services.quizzes import set_accommodation
from quizzes.attempts.queries.policy import AttemptPolicy, get_attempt_policy
from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.late_days import count_remaining_late_days
from quizzes.gradebook.services.late_days import set_late_days
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz
from tests.quizzes.gradebook.support import get_status_and_points

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture(autouse=True)
def _allow_late_days(course):
    course.late_days, course.late_days_per_quiz = 3, 2
    course.save()


def test_late_day_removes_one_day_of_penalty(client_for, instructor, student):
    quiz = make_quiz(instructor, due_at=timezone.now() - DAY - HOUR, late_penalty=25)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    url = reverse("late_days", args=[quiz.pk])
    assert url in client_for(student).get(quiz.get_absolute_url()).text
    for day_count, expected in [(0, 2), (1, 3), (2, 4), (3, 4), (0, 4)]:
        client_for(student).post(url, {"days": day_count})
        assert get_status_and_points(quiz, student) == ("graded", expected)
    assert count_remaining_late_days(student) == 1


def test_late_days_move_open_deadline_and_can_be_returned(instructor, student):
    quiz = make_quiz(instructor, closes_at=timezone.now() + HOUR)
    attempt = start_attempt(quiz, student)
    for day_count in (2, 0):
        set_late_days(student, quiz, day_count)
        attempt.refresh_from_db()
        assert attempt.deadline == quiz.closes_at + day_count * DAY
    assert not quiz.accommodations.exists()


def test_late_days_delay_release_after_close(instructor, student):
    quiz = make_quiz(instructor, closes_at=timezone.now() + HOUR, marks_release="after_close")
    set_late_days(student, quiz, 1)
    quiz.closes_at -= 2 * HOUR
    assert not get_release_status(quiz).marks


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "exam"}, "cannot be used"),
        ({"paper_only": True}, "cannot be used"),
        ({"due_at": None}, "cannot be used"),
        ({"closes_at": datetime.fromisoformat("2020-01-02T00:00Z")}, "has closed"),
        ({"solutions_released": True}, "solutions are out"),
    ],
)
def test_late_days_are_refused(instructor, student, fields, message):
    quiz = make_quiz(instructor, **{"due_at": datetime.fromisoformat("2020-01-01T00:00Z")} | fields)
    with pytest.raises(BusinessRuleError, match=message):
        set_late_days(student, quiz, 1)


def test_staff_extension_keeps_late_days_until_staff_return_them(instructor, student):
    quiz = make_quiz(instructor, due_at=timezone.now() + HOUR)
    set_late_days(student, quiz, 2)
    set_accommodation(instructor, quiz, student, due_at=quiz.due_at + DAY)
    assert get_attempt_policy(quiz, student).due_at == quiz.due_at + 3 * DAY
    set_accommodation(instructor, quiz, student)
    assert count_remaining_late_days(student) == 1
    set_accommodation(instructor, quiz, student, late_days=0)
    assert count_remaining_late_days(student) == 3


def test_late_day_keeps_wall_clock_time_across_dst_transition():
    zone = ZoneInfo("Europe/Berlin")
    due_at = datetime.fromisoformat("2027-03-27T17:00+01:00")
    extended = AttemptPolicy(None, due_at, due_at, None, 1).add_late_days(1, zone)
    assert extended.due_at == extended.closes_at == datetime.fromisoformat("2027-03-28T17:00+02:00")


@pytest.mark.django_db(transaction=True)
def test_concurrent_requests_cannot_overspend(instructor, student):
    quizzes = [make_quiz(instructor, due_at=timezone.now() + HOUR) for _ in range(3)]
    barrier = Barrier(len(quizzes))

    def spend_two_days(quiz):
        barrier.wait()
        with suppress(BusinessRuleError):
            set_late_days(student, quiz, 2)
        connection.close()

    with ThreadPoolExecutor(len(quizzes)) as pool:
        list(pool.map(spend_two_days, quizzes))
    assert list(student.accommodations.values_list("late_days", flat=True)) == [2]
