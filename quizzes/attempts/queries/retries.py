"""Which problems of a student's attempts can be retried on new data, and at what cost."""

from collections.abc import Sequence

from django.utils import timezone

from engine.api import get_answer_type
from quizzes.attempts.queries.attempts import list_used_attempts
from quizzes.attempts.queries.policy import AttemptPolicy, get_attempt_policy
from quizzes.attempts.queries.release import find_repeating_parts, get_retry_limit
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz, SlotProblem


def list_item_retries(item: AttemptItem, attempts: Sequence[Attempt]) -> list[Attempt]:
    return [attempt for attempt in attempts if attempt.retried_item_id == item.pk]


def compute_retry_cost(quiz: Quiz, used_retry_count: int) -> int:
    """Return the percent deducted from the retry that follows `used_retry_count` others."""
    return min(100, quiz.retry_cost * (used_retry_count + 1))


def get_retry_denial_reason(item: AttemptItem, attempts: Sequence[Attempt], policy: AttemptPolicy) -> str:
    """Return why `item` cannot be retried, or "" if it can. `attempts` is from `list_used_attempts`."""
    attempt, quiz = item.attempt, item.attempt.quiz
    if not (retry_limit := get_retry_limit(quiz)) or attempt.paper_code or attempt.retry_number:
        return "This problem cannot be retried."
    if reason := policy.get_start_denial_reason(timezone.now(), used_attempt_count=0):
        return reason
    if quiz.solutions_released:
        return "The solutions have been released, so retries have ended."
    if not _can_count(attempt, attempts):
        return f"{quiz.get_counted_display()} counts, so only its problems can be retried."
    if reason := _get_unsuitable_reason(item.entry):
        return reason
    if len(list_item_retries(item, attempts)) >= retry_limit:
        return "You have used all your retries of this problem."
    return ""


def list_retryable_entries(quiz: Quiz, enrollment: Enrollment) -> list[SlotProblem]:
    """Return the entries of `quiz` that `enrollment` is retrying, or can retry now or later."""
    if not get_retry_limit(quiz):
        return []
    attempts = {attempt.pk: attempt for attempt in list_used_attempts(quiz, enrollment)}
    attempt_list = list(attempts.values())
    policy = get_attempt_policy(quiz, enrollment)._replace(opens_at=None)
    items = AttemptItem.objects.filter(attempt__in=attempts).select_related("entry__slot", "entry__version")
    entries = []
    for item in items.defer("variant", "entry__version__spec", "entry__version__audit"):
        item.attempt = attempts[item.attempt_id]
        if item.attempt.is_open or not get_retry_denial_reason(item, attempt_list, policy):
            entries.append(item.entry)
    return entries


def _can_count(attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
    """Return whether the counting rule of its quiz can use `attempt`."""
    numbers = [other.number for other in attempts if not other.is_open] or [attempt.number]
    counted_numbers = {Quiz.Counted.FIRST.value: min(numbers), Quiz.Counted.LATEST.value: max(numbers)}
    return counted_numbers.get(attempt.quiz.counted, attempt.number) == attempt.number


def _get_unsuitable_reason(entry: SlotProblem) -> str:
    problem = get_displayed_problem(entry)
    if not entry.slot.is_marked:
        return "This problem no longer affects your score."
    if any(get_answer_type(part.kind).is_marked_by_staff for part in problem.parts):
        return "Staff mark this problem, so it cannot be retried."
    if len(find_repeating_parts(problem)) == len(problem.parts):
        return "This problem is the same every time, so it cannot be retried."
    return ""
