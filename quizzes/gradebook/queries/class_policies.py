"""Attempt policies for a whole class, from tuples: late days give most students an accommodation."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from quizzes.attempts.queries.policy import AttemptPolicy, build_attempt_policy
from quizzes.models import Accommodation, Quiz

DATE_FIELDS = ("due_at", "opens_at", "closes_at", "separate_sitting", "late_days")

# The values of DATE_FIELDS, or an empty tuple for a student without an accommodation.
AccommodatedDates = tuple[Any, ...]
PolicyCache = Callable[[int, Decimal | int, AccommodatedDates], AttemptPolicy]


def select_accommodated_dates(condition: Q) -> QuerySet[Any, Any]:
    """Select (enrollment id, quiz id, *DATE_FIELDS) of the accommodations that match `condition`."""
    return Accommodation.objects.filter(condition).values_list("enrollment", "quiz", *DATE_FIELDS)


def build_policy_cache(quizzes: Sequence[Quiz]) -> PolicyCache:
    """Return a memoized function of (quiz id, time multiplier, accommodated dates)."""
    by_id = {quiz.pk: quiz for quiz in quizzes}

    @cache
    def get_policy(quiz_id: int, multiplier: Decimal | int, dates: AccommodatedDates) -> AttemptPolicy:
        accommodation = Accommodation(**dict(zip(DATE_FIELDS, dates, strict=True))) if dates else None
        return build_attempt_policy(by_id[quiz_id], float(multiplier), accommodation)

    return get_policy
