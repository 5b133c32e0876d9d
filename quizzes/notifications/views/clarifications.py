from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.exceptions import BusinessRuleError
from quizzes.lab.guard import check_attempt
from quizzes.notifications.forms import ClarificationForm
from quizzes.notifications.services.clarifications import send_clarification, withdraw_clarification
from quizzes.permissions import STAFF, get_quiz_or_404, get_user_attempt_or_404
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest


def manage_clarifications(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, STAFF)
    if quiz.is_mastery:
        raise Http404
    # A clarification reaches every section.
    can_send = actor.is_instructor or not actor.assisted_sections.exists()
    if request.method == "POST" and not can_send:
        raise PermissionDenied
    if clarification_id := parse_int_param(request.POST, "withdraw"):
        with report_outcome(request, "Withdrawn. It leaves the students' pages within a minute."):
            withdraw_clarification(actor, quiz, clarification_id)
        return redirect("clarifications", quiz_id)
    form = ClarificationForm(request.POST or None)
    if form.is_valid():
        try:
            send_clarification(actor, quiz, form.cleaned_data["text"])
        except BusinessRuleError as error:
            form.add_error("text", str(error))
        else:
            messages.success(request, "Sent. Students see it within a minute.")
            return redirect("clarifications", quiz_id)
    context = {
        "actor": actor,
        "quiz": quiz,
        "form": form,
        "can_send": can_send,
        "clarifications": quiz.clarifications.select_related("author"),
    }
    return render(request, "notifications/clarifications.html", context)


@require_GET
def show_attempt_clarifications(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    """Render the list that an attempt page loads when a save's reply has another revision."""
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    check_attempt(request, attempt)
    if not get_attempt_visibility(attempt).problems:
        raise Http404
    return render(request, "notifications/_clarification_list.html", {"quiz": attempt.quiz})
