"""Start a retry: an attempt with one item, which is saved, submitted and graded like any other."""

from django.db import IntegrityError, transaction

from quizzes.attempts.queries.attempts import find_current_entry, list_used_attempts
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.queries.retries import compute_retry_cost, get_retry_denial_reason, list_item_retries
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.attempts.services.item_builder import get_fresh_variant
from quizzes.attempts.services.lifecycle import check_access_code, compute_attempt_deadline
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.banks.services.datasets import store_datasets
from quizzes.db.locks import lock_row, lock_shared
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt, AttemptItem, Enrollment, Quiz

IN_PROGRESS_MESSAGE = "Finish the work that you have in progress on this quiz first."


def start_retry(item: AttemptItem, access_code: str = "", seen_retry_count: int | None = None) -> Attempt:
    """Return the open retry of `item`, or create one on a new variant.

    `seen_retry_count` is the number of retries that the caller's page showed. If there are more now,
    return the last one, so that a stale button does not consume another.
    """
    quiz, enrollment = item.attempt.quiz, item.attempt.enrollment
    if not enrollment.is_staff:
        check_access_code(quiz, enrollment, access_code)
    entry = find_current_entry(item.entry)
    variant = get_fresh_variant(get_displayed_problem(entry))
    try:
        return _create_retry(
            item, AttemptItem(entry=entry, position=item.position, variant=variant), seen_retry_count
        )
    except IntegrityError:  # a whole attempt was started or reopened concurrently
        raise BusinessRuleError(IN_PROGRESS_MESSAGE) from None


@transaction.atomic
def _create_retry(item: AttemptItem, new_item: AttemptItem, seen_retry_count: int | None) -> Attempt:
    original, quiz = item.attempt, item.attempt.quiz
    # The first lock blocks during a change to the policy, and the second serializes duplicate requests.
    lock_shared(Quiz, id=quiz.pk)
    enrollment = lock_row(Enrollment, original.enrollment_id)
    quiz.refresh_from_db()
    attempts, policy = list_used_attempts(quiz, enrollment), get_attempt_policy(quiz, enrollment)
    retries = list_item_retries(item, attempts)
    if retries and (
        retries[-1].is_open or (seen_retry_count is not None and len(retries) > seen_retry_count)
    ):
        return retries[-1]
    if any(attempt.is_open for attempt in attempts):
        raise BusinessRuleError(IN_PROGRESS_MESSAGE)
    if original.state != Attempt.State.GRADED or not get_attempt_visibility(original).marks:
        raise BusinessRuleError("You can retry a problem once you can see its marks.")
    if denial_reason := get_retry_denial_reason(item, attempts, policy):
        raise BusinessRuleError(denial_reason)
    retry = new_item.attempt = Attempt(
        quiz=quiz,
        enrollment=enrollment,
        number=original.number,
        retried_item=item,
        retry_number=max(other.retry_number for other in attempts if other.number == original.number) + 1,
        retry_cost=compute_retry_cost(quiz, len(retries)),
    )
    retry.deadline = compute_attempt_deadline(retry, policy)
    retry.save()
    store_datasets([new_item])
    new_item.save()
    return retry
