from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from quizzes.attempts.queries.policy import build_attempt_policy, get_attempt_policy
from quizzes.models import Accommodation, Quiz
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz
from tests.quizzes.api.support import TokenApiClient


def get_march_date(day):
    return day and datetime(2030, 3, day, 12, tzinfo=UTC)


@pytest.fixture
def post_accommodation(instructor, student, client_for):
    def post_form(quiz, separate_sitting="", **days):
        fields = {name: f"{get_march_date(day):%Y-%m-%dT%H:%M}" for name, day in days.items()}
        fields |= {"time_multiplier": 1, "extra_attempts": 0, "separate_sitting": separate_sitting}
        return client_for(instructor).post(reverse("accommodate", args=[quiz.pk, student.pk]), fields)

    return post_form


def update_quiz_dates(instructor, quiz, status=200, **days):
    dates = {name: day and get_march_date(day).isoformat() for name, day in days.items()}
    response = TokenApiClient(instructor).send_json("patch", f"quizzes/{quiz.pk}/", status, **dates)
    quiz.refresh_from_db()
    return response


@pytest.mark.parametrize("class_day", [15, None])
def test_extension_superseded_by_class_dates_uses_class_dates(
    instructor, student, post_accommodation, class_day
):
    quiz = make_quiz(instructor, due_at=get_march_date(3), closes_at=get_march_date(3), late_penalty=50)
    assert post_accommodation(quiz, due_at=5, closes_at=5).status_code == 302
    assert get_attempt_policy(quiz, student).closes_at == get_march_date(5)

    update_quiz_dates(instructor, quiz, due_at=class_day, closes_at=class_day)
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    student.attempts.update(submitted_at=get_march_date(6))

    assert get_attempt_policy(quiz, student)[1:3] == (get_march_date(class_day),) * 2
    [row] = TokenApiClient(student).list_results(f"courses/{quiz.course_id}/grades/")
    assert (row["points"], row["late"]) == (4, False)


def test_superseded_make_up_gives_no_early_access(instructor, student, post_accommodation):
    quiz = make_quiz(instructor, opens_at=get_march_date(2), closes_at=get_march_date(3))
    post_accommodation(quiz, opens_at=5, closes_at=6)
    assert get_attempt_policy(quiz, student)[:3] == (get_march_date(5), None, get_march_date(6))

    update_quiz_dates(instructor, quiz, opens_at=14, closes_at=15)

    assert get_attempt_policy(quiz, student)[:3] == (get_march_date(14), None, get_march_date(15))


@pytest.mark.parametrize("days", [{"due_at": 9}, {"opens_at": 1, "closes_at": 2}, {"opens_at": 9}])
def test_stricter_dates_require_separate_schedule_flag(instructor, student, post_accommodation, days):
    dates = {"opens_at": 8, "due_at": 10, "closes_at": 12}
    quiz = make_quiz(instructor, **{name: get_march_date(day) for name, day in dates.items()})
    assert "it is no extension" in post_accommodation(quiz, **days).text
    assert not Accommodation.objects.exists()

    post_accommodation(quiz, separate_sitting="on", **days)
    update_quiz_dates(instructor, quiz, due_at=20, closes_at=20)

    policy = get_attempt_policy(quiz, student)
    assert {name: getattr(policy, name).day for name in days} == days


@pytest.mark.parametrize("separate_sitting", ["", "on"])
def test_opening_after_class_due_date_is_rejected(instructor, post_accommodation, separate_sitting):
    quiz = make_quiz(instructor, due_at=get_march_date(3), closes_at=get_march_date(4))
    page = post_accommodation(quiz, separate_sitting, opens_at=5, closes_at=6)
    assert "it would be due before it opens" in page.text
    assert not Accommodation.objects.exists()


def test_class_dates_that_contradict_accommodation_are_rejected(instructor, post_accommodation):
    quiz = make_quiz(instructor, opens_at=get_march_date(1), closes_at=get_march_date(9))
    post_accommodation(quiz, separate_sitting="on", closes_at=3)
    response = update_quiz_dates(instructor, quiz, 409, opens_at=5)
    assert "Sam Tester has an accommodation" in response["detail"]
    assert quiz.opens_at == get_march_date(1)


optional_dates = st.none() | st.integers(1, 20).map(get_march_date)


@given(st.tuples(*[optional_dates] * 6), st.sampled_from([1, 1.5]))
def test_extension_never_shortens_class_policy(dates, multiplier):
    names = "opens_at", "due_at", "closes_at"
    quiz = Quiz(time_limit=60, **dict(zip(names, dates[:3], strict=True)))
    extension = Accommodation(**dict(zip(names, dates[3:], strict=True)))
    default, extended = (build_attempt_policy(quiz, multiplier, row) for row in (None, extension))
    for day in range(1, 22):
        now = get_march_date(day) + timedelta(minutes=10)
        if not default.closes_at or now < default.closes_at:
            assert not extended.closes_at or now < extended.closes_at
            assert extended.count_days_late(now, UTC) <= default.count_days_late(now, UTC)
