"""The button that retries one problem of a submitted attempt."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.services.retries import start_retry
from quizzes.lab.guard import check_start
from quizzes.permissions import get_user_attempt_or_404
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest


@require_POST
def retry_problem(request: AuthenticatedRequest, attempt_id: int, position: int) -> HttpResponse:
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    item = get_object_or_404(attempt.items.select_related("entry__slot"), position=position)
    check_start(request, attempt.quiz, attempt.enrollment)
    seen_retry_count = parse_int_param(request.POST, "retries") if "retries" in request.POST else None
    with report_outcome(request):
        return redirect(start_retry(item, request.POST.get("access_code", ""), seen_retry_count))
    return redirect(attempt)
