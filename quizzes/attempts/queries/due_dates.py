"""The due time of an attempt in progress, and the penalty for submitting it now."""

from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from quizzes.attempts.queries.policy import AttemptPolicy
from quizzes.models import Attempt
from quizzes.models.attempts import compute_lateness_timestamp, compute_seconds_until


class DueStatus(NamedTuple):
    due_at: datetime
    days_late: int
    penalty_percent: int

    @property
    def seconds_left(self) -> float | None:
        return compute_seconds_until(self.due_at)


def get_due_status(attempt: Attempt, policy: AttemptPolicy) -> DueStatus | None:
    """Return None if the open `attempt` cannot be late under `policy`, since it ends first or is not due."""
    if policy.due_at is None or attempt.enrollment.is_staff:
        return None
    now = timezone.now()
    submitted_at = compute_lateness_timestamp(
        min(now, attempt.deadline or now), attempt.extra_time, attempt.first_ended_at, attempt.reopened_until
    )
    days_late = policy.count_days_late(submitted_at, attempt.quiz.course.zone)
    if days_late:
        return DueStatus(policy.due_at, days_late, min(100, days_late * attempt.quiz.late_penalty))
    due_at = max(filter(None, [policy.due_at + attempt.extra_time, attempt.reopened_until]))
    return None if attempt.deadline and attempt.deadline <= due_at else DueStatus(due_at, 0, 0)
