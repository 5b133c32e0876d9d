"""Views that make spare and resit papers, and give a paper to the student who sat it."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from quizzes import permissions
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.models import ScannedPage
from quizzes.paper_exams.forms import ExtraPapersForm, SpareOwnerForm
from quizzes.paper_exams.queries import get_scannable_papers
from quizzes.paper_exams.scan_crops import render_name_crop
from quizzes.paper_exams.services import papers, scans
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest


def create_extra_papers(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    form = ExtraPapersForm(actor, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with report_form_errors(form):
            if spare_count := form.cleaned_data["spare_count"]:
                papers.create_spare_papers(actor, quiz, spare_count)
            else:
                papers.create_resit_papers(actor, quiz, form.cleaned_data["resit_students"])
            return redirect("quiz_paper", quiz.pk)
    return render(request, "paper_exams/extra.html", {"actor": actor, "quiz": quiz, "form": form})


def assign_spare_paper(request: AuthenticatedRequest, quiz_id: int, attempt_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    attempt = get_object_or_404(get_scannable_papers(actor, quiz).select_related("enrollment"), pk=attempt_id)
    review = redirect("review_scanned_paper", quiz.pk, attempt.pk)
    form = SpareOwnerForm(actor, request.POST if request.method == "POST" else None)
    seen_owner_id = parse_int_param(request.GET, "owner")  # set to take a paper from its student
    if not (form.is_bound or attempt.enrollment.is_staff or seen_owner_id):
        return review
    if form.is_valid() and form.is_confirmed:
        with report_form_errors(form):
            papers.assign_paper(actor, attempt, form.cleaned_data["student"], seen_owner_id)
            scans.store_clear_papers(actor, quiz, [attempt.pk])
            return review
    pages = attempt.scanned_pages.filter(status=ScannedPage.Status.MATCHED, is_aligned=True).order_by("label")
    context = {"actor": actor, "quiz": quiz, "attempt": attempt, "form": form}
    return render(
        request, "paper_exams/spare.html", context | {"crops": list(map(render_name_crop, pages[:3]))}
    )
