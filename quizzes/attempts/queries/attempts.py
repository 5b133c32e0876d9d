"""Queries for a student's attempts and an attempt's items."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, QuerySet

from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Enrollment, Quiz, Role, SlotProblem


def select_student_attempts(quiz: Quiz) -> QuerySet[Attempt]:
    """Return the attempts at `quiz`, excluding staff previews and papers not yet entered."""
    return quiz.attempts.filter(enrollment__role=Role.STUDENT).exclude(state=Attempt.State.PRINTED)


def list_attempts(quiz: Quiz, enrollment: Enrollment) -> list[Attempt]:
    """Return the attempts of `enrollment` at `quiz`, oldest first, each followed by its retries."""
    attempts = fetch_compiled(_select_attempts, quiz, enrollment)
    for attempt in attempts:
        attempt.quiz = quiz
    return attempts


def _select_attempts(quiz: Quiz, enrollment: Enrollment) -> QuerySet[Attempt]:
    return Attempt.objects.filter(quiz=quiz, enrollment=enrollment).order_by("number", "retry_number")


def list_used_attempts(quiz: Quiz, enrollment: Enrollment) -> list[Attempt]:
    """Return the attempts of `enrollment` at `quiz`, excluding papers not yet entered."""
    return [attempt for attempt in list_attempts(quiz, enrollment) if attempt.state != Attempt.State.PRINTED]


def count_whole_attempts(attempts: Iterable[Attempt]) -> int:
    """Count the `attempts` that are not retries, since only those are limited by `max_attempts`."""
    return sum(not attempt.retry_number for attempt in attempts)


def find_current_entry(entry: SlotProblem) -> SlotProblem:
    """Return the entry that has replaced `entry` with a later version, or else `entry`."""
    active_entries = SlotProblem.objects.filter(
        slot=entry.slot_id, version__problem=entry.version.problem_id, retired=False
    )
    return active_entries.first() or entry


def list_items(attempt: Attempt) -> list[AttemptItem]:
    """Return the items of `attempt` by position, with their entries and slots loaded."""
    items = fetch_compiled(_select_items, attempt)
    for item in items:
        item.attempt = attempt
    return items


def _select_items(attempt: Attempt) -> QuerySet[AttemptItem]:
    return AttemptItem.objects.filter(attempt=attempt).select_related("entry__slot").order_by("position")


def get_entries_by_position(attempt: Attempt) -> dict[int, SlotProblem]:
    return {entry.position: entry for entry in fetch_compiled(_select_entries, attempt)}


def _select_entries(attempt: Attempt) -> QuerySet[Any]:
    return SlotProblem.objects.filter(items__attempt=attempt).annotate(position=F("items__position"))


def has_late_saves(attempt: Attempt) -> bool:
    return bool(fetch_compiled(_select_late_save_id, attempt))


def _select_late_save_id(attempt: Attempt) -> QuerySet[AnswerRevision, int]:
    return AnswerRevision.objects.filter(attempt=attempt, outcome=AnswerRevision.Outcome.LATE).values_list(
        "pk", flat=True
    )[:1]
