"""A quiz's overview page: its policy, the start form and the student's attempts."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from engine.api import TextError, to_html
from engine.api import render as render_markdown
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.queries.attempts import count_whole_attempts, list_used_attempts
from quizzes.attempts.queries.due_dates import get_due_status
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.queries.release import get_check_limit, get_retry_limit
from quizzes.attempts.queries.visibility import get_pause_reason
from quizzes.attempts.services.lifecycle import (
    close_expired_attempts,
    compute_attempt_deadline,
    start_attempt,
)
from quizzes.attempts.services.saving import can_accept_answers
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.late_days import accepts_late_days
from quizzes.gradebook.queries.scores import MISSING, compute_effective_score, redact_unreleased_score
from quizzes.lab.guard import check_start
from quizzes.models import Attempt, Enrollment, Override, Quiz, Slot
from quizzes.permissions import get_quiz_or_404
from quizzes.web.requests import AuthenticatedRequest


@never_cache
def show_quiz_overview(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id)
    if quiz.is_mastery:
        return redirect("mastery", quiz_id)
    error = ""
    if request.method == "POST":
        check_start(request, quiz, actor)
        submitted_count = parse_int_param(request.POST, "submitted") if "submitted" in request.POST else None
        try:
            attempt = start_attempt(quiz, actor, request.POST.get("access_code", ""), submitted_count)
        except BusinessRuleError as exception:
            error = str(exception)
        else:
            request.session.renew_expiry()  # so that the session does not expire during the attempt
            return redirect(attempt)
    attempts = list_used_attempts(quiz, actor)
    if any(attempt.is_open and not can_accept_answers(attempt) for attempt in attempts):
        close_expired_attempts(quiz.attempts.filter(enrollment=actor))
        attempts = list_used_attempts(quiz, actor)
    policy, slots = get_attempt_policy(quiz, actor), fetch_compiled(_select_slots, quiz)
    has_closed = quiz.paper_only or (policy.closes_at and policy.closes_at <= timezone.now())
    # As an exam opens, a whole class requests this page and has no scores, so skip the score queries.
    may_have_score = not actor.is_staff and bool(
        attempts or has_closed or len(fetch_compiled(_select_override_ids, quiz, actor))
    )
    score = redact_unreleased_score(quiz, compute_effective_score(quiz, actor)) if may_have_score else MISSING
    scores = {attempt_score.attempt_id: attempt_score for attempt_score in score.attempts}
    next_attempt = Attempt(enrollment=actor, quiz=quiz)
    deadline = next_attempt.deadline = compute_attempt_deadline(next_attempt, policy)
    open_attempt = next((attempt for attempt in attempts if attempt.is_open), None)
    if open_attempt:
        open_attempt.enrollment = actor
    denial_reason = policy.get_start_denial_reason(
        next_attempt.started_at, count_whole_attempts(attempts)
    ) or get_pause_reason(actor, quiz)
    context = {
        "actor": actor,
        "quiz": quiz,
        "policy": policy,
        "instructions": render_instructions(quiz.instructions),
        "problem_count": sum(slot.pick for slot in slots),
        "max_points": sum(slot.max_points for slot in slots),
        "check_limit": get_check_limit(quiz),
        "retry_limit": get_retry_limit(quiz),
        "last_attempt": next((attempt for attempt in reversed(attempts) if not attempt.retry_number), None),
        "can_retry": get_retry_limit(quiz) and not policy.get_start_denial_reason(next_attempt.started_at, 0),
        "is_cut_short": deadline
        and policy.time_limit
        and deadline < next_attempt.started_at + policy.time_limit,
        "denial_reason": "" if actor.is_staff else denial_reason,
        "submitted_count": sum(not attempt.is_open for attempt in attempts),
        "open_attempt": open_attempt,
        "due": get_due_status(open_attempt or next_attempt, policy),
        "attempts": [(attempt, scores.get(attempt.pk)) for attempt in attempts],
        "score": score,
        "offers_late_days": not (actor.is_staff or has_closed) and accepts_late_days(quiz),
        "error": error,
    }
    return render(request, "attempts/overview.html", context)


def _select_slots(quiz: Quiz) -> QuerySet[Slot]:
    return Slot.objects.filter(quiz=quiz)


def _select_override_ids(quiz: Quiz, actor: Enrollment) -> QuerySet[Override, int]:
    return Override.objects.filter(quiz=quiz, enrollment=actor).values_list("pk", flat=True)


def render_instructions(markdown: str) -> str:
    try:
        return render_markdown(markdown)
    except TextError:  # invalid math markup must not block access to an exam
        return to_html(markdown)
