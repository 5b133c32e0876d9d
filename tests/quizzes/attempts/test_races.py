"""Concurrent requests, each on a separate database connection."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from quizzes.attempts.services import saving
from quizzes.attempts.services.checks import check_problem
from quizzes.attempts.services.grading import grade_submitted
from quizzes.attempts.services.lifecycle import close_expired_attempts, start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import add_time, reopen_attempt
from quizzes.attempts.services.saving import SaveOrigin, save_answers
from quizzes.exceptions import BusinessRuleError
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Grade, Quiz
from tests.attempt_helpers import add_to_now, load_item_answers, set_remaining_seconds
from tests.factories import enroll_user, make_quiz, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)

ROUND_COUNT = 8


def run_concurrently(*actions):
    """Run `actions` concurrently. Return the result of each, or the `BusinessRuleError` that it raised."""
    barrier = Barrier(len(actions))

    def run_action(action):
        try:
            connection.ensure_connection()
            barrier.wait(10)
            return action()
        except BusinessRuleError as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run_action, actions))


def run_rounds(quiz, run_race):
    for _ in range(ROUND_COUNT):
        run_race(start_attempt(quiz, enroll_user(quiz.course)))


def save_slope(attempt, text="0.6", tab="a"):
    return save_answers(attempt.enrollment.user, attempt.pk, {"1.slope": text}, SaveOrigin(0, tab, 1))


def assert_counted_or_late(attempt, saved):
    """Assert that the stored answers and late saves of `attempt` match the result `saved`."""
    late = attempt.saves.filter(outcome=AnswerRevision.Outcome.LATE)
    assert attempt.items.get().answers.get("slope") == (None if saved.is_over else "0.6")
    assert [save.changes for save in late] == ([{"1.slope": "0.6"}] if saved.is_over else [])


def test_concurrent_starts_create_one_attempt(exam):
    def run_race(enrollment):
        return run_concurrently(*[lambda: start_attempt(Quiz.objects.get(), enrollment)] * 2)

    for _ in range(ROUND_COUNT):
        first, second = run_race(enroll_user(exam.course))
        assert first.pk == second.pk
    assert Attempt.objects.count() == AttemptItem.objects.count() == ROUND_COUNT


def test_concurrent_saves_of_same_field_reject_one(exam):
    def run_race(attempt):
        first, second = run_concurrently(
            lambda: save_slope(attempt, "1", "a"), lambda: save_slope(attempt, "2", "b")
        )
        assert bool(first.refused) != bool(second.refused)
        assert load_item_answers(attempt) == {"slope": "2" if first.refused else "1"}

    run_rounds(exam, run_race)


def test_save_concurrent_with_submit_is_counted_or_late(exam):
    def run_race(attempt):
        saved, _ = run_concurrently(
            lambda: save_slope(attempt), lambda: submit_attempt(attempt, {"1.sse": "2.4"})
        )
        assert_counted_or_late(attempt, saved)
        assert attempt.items.get().answers["sse"] == "2.4"

    run_rounds(exam, run_race)


def test_save_concurrent_with_expiry_is_counted_or_late(exam, monkeypatch):
    # The expiry's clock is ahead of the save's, so both try to update the attempt.
    monkeypatch.setattr("quizzes.attempts.services.lifecycle.get_expiry_cutoff", lambda: add_to_now(days=1))

    def run_race(attempt):
        saved, _ = run_concurrently(
            lambda: save_slope(attempt), lambda: close_expired_attempts(Attempt.objects.all())
        )
        assert_counted_or_late(attempt, saved)

    run_rounds(exam, run_race)


def test_add_time_concurrent_with_expiry_reports_actual_state(exam, instructor):
    def run_race(attempt):
        set_remaining_seconds(attempt, -saving.GRACE_PERIOD.total_seconds() - 1)
        attempts = Attempt.objects.filter(pk=attempt.pk)
        extended_count, _ = run_concurrently(
            lambda: add_time(instructor, exam, attempts.all(), 5),
            lambda: close_expired_attempts(attempts.all()),
        )
        assert attempts.get().is_open == (extended_count == 1)

    run_rounds(exam, run_race)


def test_concurrent_submits_are_graded_once(exam):
    run_rounds(
        exam, lambda attempt: run_concurrently(*[lambda: submit_attempt(attempt, {"1.slope": "0.6"})] * 2)
    )
    run_jobs()

    assert list(Grade.objects.values_list("points", flat=True)) == [1] * ROUND_COUNT


def test_reopen_concurrent_with_grading_leaves_no_current_grade(exam, instructor):
    def run_race(attempt):
        submit_attempt(attempt, {})
        run_concurrently(grade_submitted, lambda: reopen_attempt(instructor, attempt, 5))
        assert Attempt.objects.get(pk=attempt.pk).is_open
        assert not attempt.grades.filter(superseded=False).exists()

    run_rounds(exam, run_race)


def test_concurrent_checks_are_counted_once(instructor):
    def run_race(attempt):
        save_slope(attempt)
        run_concurrently(*[lambda: check_problem(attempt, 1)] * 2)
        assert attempt.items.get().checks_used == 1

    run_rounds(make_quiz(instructor, checks=2), run_race)
