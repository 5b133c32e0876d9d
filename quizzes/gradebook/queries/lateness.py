"""Compute how late attempts were submitted, under each student's attempt policy."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import GreaterThan

from quizzes.gradebook.queries.class_policies import build_policy_cache, select_accommodated_dates
from quizzes.models import Attempt, Quiz
from quizzes.models.attempts import compute_lateness_timestamp

# An attempt that does not match this can be late only through a due date accommodation.
PAST_DUE = GreaterThan(F("submitted_at"), F("quiz__due_at"))


def get_due_date_accommodations(condition: Q) -> QuerySet[Any, Any]:
    return select_accommodated_dates(condition & (Q(due_at__isnull=False) | Q(late_days__gt=0)))


def compute_days_late(
    quizzes: Sequence[Quiz],
    student_filter: Q,
    accommodations: Iterable[tuple[Any, ...]],
    past_due_quiz_ids: Collection[int],
) -> dict[int, int]:
    """Return days late by attempt id. `past_due_quiz_ids` holds the ids of quizzes with any PAST_DUE attempt.

    A paper attempt is never late, because its submission time is the time of data entry.
    """
    by_id = {quiz.pk: quiz for quiz in quizzes}
    dates = {(row[0], row[1]): row[2:] for row in accommodations}
    # Late days only postpone a due time, so they make no attempt late that is not PAST_DUE.
    own_due_keys = [key for key, (due_at, *_) in dates.items() if due_at]
    if not (own_due_keys or past_due_quiz_ids):
        return {}
    get_policy = build_policy_cache(quizzes)
    candidates = Attempt.objects.filter(
        student_filter,
        Q(PAST_DUE) | Q(enrollment__in={student for student, _ in own_due_keys}, submitted_at__isnull=False),
        quiz__in={*past_due_quiz_ids, *(quiz_id for _, quiz_id in own_due_keys)},
    ).exclude(ending=Attempt.Ending.STAFF)
    rows = candidates.values_list(
        *("pk", "enrollment", "quiz", "enrollment__time_multiplier"),
        *("submitted_at", "extra_time", "first_ended_at", "reopened_until"),
    )
    return {
        pk: get_policy(quiz_id, multiplier, dates.get((student, quiz_id), ())).count_days_late(
            compute_lateness_timestamp(*times), by_id[quiz_id].course.zone
        )
        for pk, student, quiz_id, multiplier, *times in rows
    }
