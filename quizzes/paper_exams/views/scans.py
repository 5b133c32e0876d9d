"""Views that upload scans, list what needs review, and serve page images."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.files.responses import build_file_response
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import Attempt, Job, Paper, ScannedPage
from quizzes.paper_exams.forms import ScanUploadForm
from quizzes.paper_exams.queries import (
    get_papers,
    get_review_queue,
    get_scannable_papers,
    get_unmatched_pages,
)
from quizzes.paper_exams.scanned_papers import load_scanned_papers
from quizzes.paper_exams.services import scans
from quizzes.paper_exams.tables import CellReader
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.request_limits import allow_request_bytes
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 25
MAX_JOBS_SHOWN = 5


@allow_request_bytes(scans.MAX_UPLOAD_BYTES)
def show_scans(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    form = ScanUploadForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        with report_form_errors(form):
            scans.upload_scans(actor, quiz, form.cleaned_data["scans"])
            return redirect("scans", quiz.pk)
    jobs = permissions.get_visible_jobs(actor).filter(kind="scans", link=request.path).order_by("-pk")
    page = Paginator(get_review_queue(actor, quiz), PAGE_SIZE).get_page(request.GET.get("page"))
    waiting_papers = load_scanned_papers(list(page), CellReader(get_entries_by_id([quiz])))
    papers = get_papers(quiz, permissions.get_visible_students(actor))
    unseen = papers.filter(state=Attempt.State.PRINTED, paper__scan_status="")
    counts = dict(papers.values_list("paper__scan_status").annotate(count=Count("pk")))
    context = {
        "actor": actor,
        "quiz": quiz,
        "form": form,
        "max_megabytes": scans.MAX_UPLOAD_BYTES // 2**20,
        "max_pages": scans.MAX_UPLOAD_PAGES,
        "active_jobs": jobs.filter(state__in=Job.ACTIVE),
        "ended_jobs": jobs.exclude(state__in=Job.ACTIVE)[:MAX_JOBS_SHOWN],
        "page": page,
        "papers": waiting_papers,
        "has_blank_papers": any(paper.is_blank for paper in waiting_papers),
        "stored_count": counts.get(Paper.ScanStatus.STORED, 0),
        "unused_count": counts.get(Paper.ScanStatus.UNUSED, 0),
        "unseen_count": unseen.count(),
        "saved_attempt_id": request.session.pop("reviewed_paper", None),
        "unmatched_count": get_unmatched_pages(actor, quiz).count(),
    }
    return render(request, "paper_exams/scans.html", context)


@require_POST
def set_blank_papers_unused(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    count = scans.set_blank_papers_unused(actor, quiz, get_review_queue(actor, quiz))
    messages.success(request, f"Set {count} blank paper{'s' * (count != 1)} aside as not sat.")
    return redirect("scans", quiz.pk)


@require_GET
def show_page_image(request: AuthenticatedRequest, page_id: int) -> HttpResponseBase:
    """Serve a page to the staff who may review it and, once marks are released, to its student."""
    pages = ScannedPage.objects.select_related("image", "upload", "attempt")
    page = get_object_or_404(pages, pk=page_id, image__isnull=False)
    actor, quiz = permissions.get_quiz_or_404(request.user, page.upload.quiz_id, permissions.MEMBERS)
    if not actor.is_staff:
        attempt = permissions.get_user_attempt_or_404(request.user, page.attempt_id or 0)
        is_visible = page.status == ScannedPage.Status.MATCHED and get_attempt_visibility(attempt).marks
    elif page.attempt_id:
        is_visible = get_scannable_papers(actor, quiz).filter(pk=page.attempt_id).exists()
    else:
        is_visible = get_unmatched_pages(actor, quiz).filter(pk=page.pk).exists()
    if not (is_visible and page.image):
        raise Http404
    return build_file_response(page.image, inline=True)
