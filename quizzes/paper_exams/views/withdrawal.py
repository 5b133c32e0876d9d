"""Withdraw answers that were entered on the wrong student's paper."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quizzes import permissions
from quizzes.paper_exams.queries import get_papers
from quizzes.paper_exams.services import paper_entry
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest


def withdraw_paper(request: AuthenticatedRequest, quiz_id: int, attempt_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    papers = get_papers(quiz, permissions.get_visible_students(actor, with_dropped=True))
    attempt = get_object_or_404(papers.select_related("enrollment"), pk=attempt_id)
    if request.method != "POST":
        return render(
            request, "paper_exams/withdraw.html", {"actor": actor, "quiz": quiz, "attempt": attempt}
        )
    with report_outcome(request):
        paper_entry.withdraw_paper(actor, attempt, seen_revision=request.POST.get("revision"))
        messages.success(
            request, f"Withdrew the answers on paper {attempt.paper_code}, of {attempt.enrollment}."
        )
        return redirect("find_paper", quiz.pk)
    return redirect("inspect_attempt", attempt.pk)
