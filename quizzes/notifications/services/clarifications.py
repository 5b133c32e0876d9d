"""Send and withdraw clarifications. Attempt pages learn of both from the quiz's revision."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Clarification, Enrollment, Quiz

MAX_CLARIFICATIONS = 50


@transaction.atomic
def send_clarification(actor: Enrollment, quiz: Quiz, text: str) -> Clarification:
    _increment_revision(quiz)  # also locks the quiz
    if quiz.clarifications.filter(withdrawn_at=None).count() >= MAX_CLARIFICATIONS:
        raise BusinessRuleError(f"A quiz can show {MAX_CLARIFICATIONS} clarifications. Withdraw one first.")
    audit.record_event(actor, "Sent a clarification", quiz=quiz)
    return quiz.clarifications.create(text=text, author_id=actor.user_id)


@transaction.atomic
def withdraw_clarification(actor: Enrollment, quiz: Quiz, clarification_id: int) -> None:
    _increment_revision(quiz)
    active = quiz.clarifications.filter(pk=clarification_id, withdrawn_at=None)
    if not active.update(withdrawn_at=timezone.now()):
        raise BusinessRuleError("That clarification has already been withdrawn.")
    audit.record_event(actor, "Withdrew a clarification", quiz=quiz)


def _increment_revision(quiz: Quiz) -> None:
    Quiz.objects.filter(pk=quiz.pk).update(clarification_revision=F("clarification_revision") + 1)
