"""What a student's retries have earned, and what another retry could."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from django.utils import timezone

from quizzes.attempts.queries.attempts import list_items, list_used_attempts
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.queries.release import get_retry_limit
from quizzes.attempts.queries.retries import compute_retry_cost, get_retry_denial_reason, list_item_retries
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.gradebook.queries.hundredths import divide_half_up, from_hundredths, to_hundredths
from quizzes.gradebook.queries.marks import get_attempt_marks
from quizzes.gradebook.queries.scores import AttemptScore, EffectiveScore, compute_effective_score
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz


class RetryOffer(NamedTuple):
    """The retries of one item of a whole attempt. Points are after costs and the late penalty."""

    item: AttemptItem
    retries: list[tuple[Attempt, AttemptScore | None]]
    original_points: Decimal
    best_points: Decimal
    remaining_count: int
    cost: int  # of the next retry, in percent
    days_late: int  # of a retry that is submitted now
    max_points: Decimal  # that it can earn
    denial_reason: str

    @property
    def open_retry(self) -> Attempt | None:
        return next((retry for retry, _ in self.retries if retry.is_open), None)

    @property
    def can_gain(self) -> bool:
        return not self.denial_reason and self.max_points > self.best_points


def list_retry_offers(attempt: Attempt, score: EffectiveScore) -> list[RetryOffer]:
    """Return an offer for each item of the graded, whole `attempt`. `score` is its owner's at its quiz."""
    quiz, items = attempt.quiz, list_items(attempt)
    if not (marks := get_attempt_marks(attempt, items)):
        return []
    attempts = list_used_attempts(quiz, attempt.enrollment)
    policy = get_attempt_policy(quiz, attempt.enrollment)
    scores = {attempt_score.attempt_id: attempt_score for attempt_score in score.attempts}
    original_days_late = scores[attempt.pk].days_late if attempt.pk in scores else 0
    days_late = policy.count_days_late(timezone.now(), quiz.course.zone)
    offers = []
    for item in items:
        retries = [(retry, scores.get(retry.pk)) for retry in list_item_retries(item, attempts)]
        earned = sum((mark.points or Decimal(0) for mark in marks[item.position].values()), Decimal(0))
        original_points = _deduct_percent(earned, original_days_late * quiz.late_penalty)
        cost = compute_retry_cost(quiz, len(retries))
        offers.append(
            RetryOffer(
                item,
                retries,
                original_points,
                best_points=max([original_points, *(row.points for _, row in retries if row and row.points)]),
                remaining_count=get_retry_limit(quiz) - len(retries),
                cost=cost,
                days_late=days_late if quiz.late_penalty else 0,
                max_points=_deduct_percent(
                    _deduct_percent(item.entry.slot.worth, cost), days_late * quiz.late_penalty
                ),
                denial_reason="Staff have decided your score, so a retry would not change it."
                if score.overridden
                else get_retry_denial_reason(item, attempts, policy),
            )
        )
    return offers


def iter_retryable_attempts(student: Enrollment) -> Iterator[tuple[Attempt, Sequence[RetryOffer]]]:
    """Yield each attempt in which `student` can gain points by a retry now, with those problems' offers."""
    attempts = student.attempts.filter(
        state=Attempt.State.GRADED, retry_number=0, quiz__retries__gt=0, quiz__kind=Quiz.Kind.HOMEWORK
    )
    for attempt in attempts.select_related("quiz__course").order_by("quiz", "number"):
        policy = get_attempt_policy(attempt.quiz, student)
        if not policy.get_start_denial_reason(timezone.now(), 0) and get_attempt_visibility(attempt).marks:
            offers = list_retry_offers(attempt, compute_effective_score(attempt.quiz, student))
            if gainful_offers := [offer for offer in offers if offer.can_gain]:
                yield attempt, gainful_offers


def _deduct_percent(points: Decimal, percent: int) -> Decimal:
    return from_hundredths(divide_half_up(to_hundredths(points) * max(0, 100 - percent), 100))
