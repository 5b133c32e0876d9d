"""The lab's sections of the attempt pages. Templates call them only for a quiz that has lab rules."""

from typing import Any

from django import template

from quizzes.lab import guard
from quizzes.lab.queries import get_refusals
from quizzes.models import Attempt, Enrollment, Quiz

MAX_REFUSALS_SHOWN = 50

register = template.Library()


@register.inclusion_tag("lab/_rules.html", name="lab_rules", takes_context=True)
def build_rules_context(context: template.RequestContext, actor: Enrollment, quiz: Quiz) -> dict[str, Any]:
    request = context.request
    return {
        "is_exempt": quiz.lab_statuses.filter(enrollment=actor, is_exempt=True).exists(),
        "is_in_seb": quiz.requires_seb and guard.is_in_seb(request, quiz),
        "has_open_attempt": quiz.attempts.filter(enrollment=actor, state=Attempt.State.OPEN).exists(),
        "csrf_token": context["csrf_token"],
        **guard.build_seb_context(request, quiz),
    }


@register.inclusion_tag("lab/_refusals.html", name="lab_refusals", takes_context=True)
def build_refusals_context(context: template.RequestContext, actor: Enrollment, quiz: Quiz) -> dict[str, Any]:
    refusals = get_refusals(actor, quiz)
    shown = {"refusals": refusals[:MAX_REFUSALS_SHOWN], "refusal_count": refusals.count()}
    return {"actor": actor, "quiz": quiz, "csrf_token": context["csrf_token"], **shown}


@register.simple_tag(name="lab_status")
def find_lab_status(attempt: Attempt) -> Any:
    return attempt.quiz.lab_statuses.filter(attempt=attempt).first()
