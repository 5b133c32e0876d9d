"""A student's effective dates, time limit, attempt limit and lateness for a quiz."""

from datetime import UTC, datetime, timedelta
from math import ceil
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import QuerySet

from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import Accommodation, Attempt, Enrollment, Quiz


class AttemptPolicy(NamedTuple):
    opens_at: datetime | None
    due_at: datetime | None
    closes_at: datetime | None
    time_limit: timedelta | None
    max_attempts: int | None
    paper_only: bool = False

    def get_start_denial_reason(self, now: datetime, used_attempt_count: int) -> str:
        """Return the reason why a new attempt cannot start at `now`, or "" if it can."""
        if self.paper_only:
            return "This quiz is sat on paper."
        if self.opens_at and now < self.opens_at:
            return "This quiz has not opened yet."
        if self.closes_at and now >= self.closes_at:
            return "This quiz has closed."
        if self.max_attempts and used_attempt_count >= self.max_attempts:
            return "You have used all your attempts."
        return ""

    def find_date_conflict(self) -> tuple[str, str] | None:
        """Return the name of a date that contradicts the others and the reason, or None."""
        if self.opens_at and self.closes_at and self.closes_at <= self.opens_at:
            return "closes_at", "it would close before it opens, so the student could never start"
        if self.opens_at and self.due_at and self.due_at <= self.opens_at:
            return "due_at", "it would be due before it opens"
        return None

    def compute_deadline(self, attempt: Attempt) -> datetime | None:
        end_times = [self.closes_at, attempt.started_at + self.time_limit if self.time_limit else None]
        end_time = min(filter(None, end_times), default=None)
        return end_time + attempt.extra_time if end_time else None

    def add_late_days(self, day_count: int, zone: ZoneInfo) -> AttemptPolicy:
        """Return a copy whose due time, or else closing time, is `day_count` days later in `zone`."""
        timestamp = self.due_at or self.closes_at
        if timestamp is None:
            return self
        # Back in UTC, because two times of one zone are compared by the wall clock.
        later = (timestamp.astimezone(zone) + timedelta(days=day_count)).astimezone(UTC)
        return self._replace(due_at=self.due_at and later, closes_at=_get_later_time(self.closes_at, later))

    def count_days_late(self, submitted_at: datetime, zone: ZoneInfo) -> int:
        """Return the days from `due_at` to `submitted_at`, rounded up.

        Days are wall-clock days in `zone`, so a 25-hour day counts as one.
        """
        if self.due_at is None or submitted_at <= self.due_at:
            return 0
        # Python subtracts two times of one zone by the wall clock.
        return max(
            1, ceil((submitted_at.astimezone(zone) - self.due_at.astimezone(zone)) / timedelta(days=1))
        )


def build_attempt_policy(
    quiz: Quiz, time_multiplier: float, accommodation: Accommodation | None
) -> AttemptPolicy:
    """Return the policy of `quiz`, adjusted by `time_multiplier` and `accommodation`.

    Extra time also extends the due and closing times, unless `accommodation` sets them.
    """
    time_limit = timedelta(minutes=quiz.time_limit) if quiz.time_limit else None
    base_duration = time_limit
    if not time_limit and quiz.kind == Quiz.Kind.EXAM and quiz.opens_at and quiz.closes_at:
        base_duration = quiz.closes_at - quiz.opens_at
    extra_time = base_duration * (time_multiplier - 1) if base_duration else timedelta()
    due_at = quiz.due_at + extra_time if quiz.due_at else None
    closes_at = quiz.closes_at + extra_time if quiz.closes_at else None
    policy = AttemptPolicy(
        quiz.opens_at,
        due_at,
        closes_at,
        time_limit + extra_time if time_limit else None,
        quiz.max_attempts,
        quiz.paper_only,
    )
    if accommodation is None:
        return policy
    apply_dates = _replace_dates if accommodation.separate_sitting else _extend_dates
    policy = apply_dates(policy, accommodation)._replace(
        max_attempts=quiz.max_attempts and quiz.max_attempts + accommodation.extra_attempts
    )
    return (
        policy.add_late_days(accommodation.late_days, quiz.course.zone) if accommodation.late_days else policy
    )


def _replace_dates(policy: AttemptPolicy, accommodation: Accommodation) -> AttemptPolicy:
    """Return `policy` with each date that `accommodation` sets, even an earlier one."""
    due_at = accommodation.due_at or policy.due_at
    closes_at = accommodation.closes_at or _get_later_time(policy.closes_at, due_at)
    if due_at and closes_at and closes_at < due_at:  # the class's due time would mislead this student
        due_at = None
    opens_at = accommodation.opens_at or policy.opens_at
    return policy._replace(opens_at=opens_at, due_at=due_at, closes_at=closes_at)


def _extend_dates(policy: AttemptPolicy, accommodation: Accommodation) -> AttemptPolicy:
    """Return `policy` with the dates of `accommodation` that widen the class's window."""
    class_due_at = policy.due_at or policy.closes_at
    due_at = _get_later_time(class_due_at, accommodation.due_at)
    closes_at = _get_later_time(_get_later_time(policy.closes_at, accommodation.closes_at), due_at)
    if due_at != class_due_at or closes_at != policy.closes_at:
        opens_at = accommodation.opens_at or policy.opens_at
        due_at = policy.due_at if due_at == class_due_at else due_at
        return policy._replace(opens_at=opens_at, due_at=due_at, closes_at=closes_at)
    if not (policy.opens_at and accommodation.opens_at):
        return policy
    # Once the class has moved past a make-up window, its opening time must not grant early access.
    ends_at = accommodation.closes_at or accommodation.due_at
    if ends_at and ends_at <= policy.opens_at:
        return policy
    return policy._replace(opens_at=min(policy.opens_at, accommodation.opens_at))


def _get_later_time(limit: datetime | None, candidate: datetime | None) -> datetime | None:
    """Return the later time. A `limit` of None is unlimited, and a `candidate` of None is ignored."""
    return max(limit, candidate) if limit and candidate else limit


def get_attempt_policy(quiz: Quiz, enrollment: Enrollment) -> AttemptPolicy:
    accommodation = next(iter(fetch_compiled(_select_accommodation, quiz, enrollment)), None)
    return build_attempt_policy(quiz, float(enrollment.time_multiplier), accommodation)


def _select_accommodation(quiz: Quiz, enrollment: Enrollment) -> QuerySet[Accommodation]:
    return Accommodation.objects.filter(quiz=quiz, enrollment=enrollment)
