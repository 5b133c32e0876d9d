"""Create and answer review requests, and retry failed grading."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.attempts.services.grading import enqueue_grading
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.marking_queue import get_failed_attempts
from quizzes.models import Attempt, AttemptItem, Enrollment, ReviewRequest


def create_review_request(item: AttemptItem, part: str, message: str) -> ReviewRequest:
    attempt = item.attempt
    if attempt.enrollment.is_staff:
        raise BusinessRuleError("This is a preview, so nobody would see the request.")
    if attempt.state != Attempt.State.GRADED or not get_attempt_visibility(attempt).marks:
        raise BusinessRuleError("You can ask for a second look once your marks are out.")
    review_request, is_new = item.second_looks.get_or_create(part=part, defaults={"message": message})
    if not is_new and review_request.message != message:
        raise BusinessRuleError("You have already asked about this part.")
    return review_request


@transaction.atomic
def answer_review_request(actor: Enrollment, review_request: ReviewRequest, reply: str) -> None:
    unanswered = ReviewRequest.objects.filter(pk=review_request.pk, answered_at=None)
    if not unanswered.update(reply=reply, answered_by=actor.user_id, answered_at=timezone.now()):
        raise BusinessRuleError("Someone has just answered this request.")
    attempt = review_request.item.attempt
    position = review_request.item.position
    summary = f"Answered a request for a second look at problem {position} of attempt {attempt.number}"
    audit.record_event(actor, summary, about=attempt.enrollment, quiz=attempt.quiz)


@transaction.atomic
def retry_marking(students: QuerySet[Enrollment]) -> int:
    """Queue each failed attempt of `students` for grading again. Return the number queued."""
    count = get_failed_attempts(students).update(state=Attempt.State.SUBMITTED)
    if count:
        enqueue_grading()
    return count
