"""A quiz's Paper tab: generate papers and list their entry status."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.accounts.queries.search import search_people
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.gradebook.queries.rows import list_ids_by_name
from quizzes.gradebook.queries.scores import compute_effective_scores
from quizzes.models import Attempt, Enrollment, Job, Quiz, Role
from quizzes.paper_exams.forms import CreatePapersForm, DiscardPapersForm, SheetTemplateForm, SheetUploadForm
from quizzes.paper_exams.queries import (
    filter_students_without_papers,
    get_papers,
    get_review_queue,
    get_spare_papers,
    get_unmatched_pages,
)
from quizzes.paper_exams.services import papers
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 25
MAX_SHEETS_SHOWN = 3


@require_GET
def show_overview(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    students = permissions.get_visible_students(actor)
    job = papers.get_paper_jobs(quiz).defer("payload").order_by("pk").last()
    can_view_job = job and (actor.is_instructor or job.started_by_id == actor.user_id)
    context: dict[str, Any] = {"actor": actor, "quiz": quiz, "job": job if can_view_job else None}
    if job and can_view_job and job.is_active:
        return render(request, "paper_exams/making.html", context)
    if not quiz.papers.exists():
        has_online_attempts = quiz.attempts.filter(enrollment__role=Role.STUDENT).exists()
        form = CreatePapersForm(actor, initial={"paper_only": not has_online_attempts})
        return _render_setup_page(request, form, context)
    counts = get_papers(quiz, students).aggregate(
        all=Count("pk"), waiting=Count("pk", filter=Q(state=Attempt.State.PRINTED))
    )
    last_batch_count = (
        get_papers(quiz, students).filter(started_at=job.created_at).count() if job and can_view_job else 0
    )
    matching_students = search_people(students, request.GET.get("q", "")[:100])
    if status_filter := request.GET.get("show"):
        waiting = quiz.attempts.filter(state=Attempt.State.PRINTED).values("enrollment")
        matching_students = (
            matching_students.filter(pk__in=waiting)
            if status_filter == "waiting"
            else filter_students_without_papers(quiz, matching_students)
        )
    page = Paginator(list_ids_by_name(matching_students), PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {
        "counts": counts | {"entered": counts["all"] - counts["waiting"]},
        "missing_paper_count": filter_students_without_papers(quiz, students).count(),
        "has_job_failed": can_view_job and job and job.state == Job.State.FAILED,
        "page": page,
        "rows": _build_student_rows(quiz, list(page)),
        "last_batch_count": last_batch_count if last_batch_count < counts["all"] else 0,
        "spare_count": get_spare_papers(quiz).count(),
        "review_count": get_review_queue(actor, quiz).count() + get_unmatched_pages(actor, quiz).count(),
        "template_form": SheetTemplateForm(actor),
        "upload_form": SheetUploadForm(),
        "sheets": permissions.get_visible_sheets(actor, quiz)
        .select_related("author")
        .order_by("-pk")[:MAX_SHEETS_SHOWN],
    }
    return render(request, "paper_exams/overview.html", context)


def _render_setup_page(
    request: AuthenticatedRequest, form: CreatePapersForm, context: dict[str, Any]
) -> HttpResponse:
    return render(
        request, "paper_exams/first.html", context | {"form": form, "has_students": form.visible.exists()}
    )


def _build_student_rows(quiz: Quiz, ids: list[int]) -> list[tuple]:
    """Return (student, paper or None, score or None) tuples. A student can have several papers."""
    students = Enrollment.objects.filter(pk__in=ids)
    attempt_scores = {
        attempt_score.attempt_id: attempt_score
        for score in compute_effective_scores([quiz], students).values()
        for attempt_score in score.attempts
    }
    papers_by_student: dict[int, list[tuple]] = defaultdict(list)
    for paper in get_papers(quiz, students):
        papers_by_student[paper.enrollment_id].append((paper, attempt_scores.get(paper.pk)))
    by_id = students.select_related("section").in_bulk()
    return [(by_id[pk], *paper) for pk in ids for paper in papers_by_student[pk] or [(None, None)]]


@require_POST
def create_papers(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    form = CreatePapersForm(actor, request.POST)
    if not form.is_valid():
        return _render_setup_page(request, form, {"actor": actor, "quiz": quiz})
    paper_only = form.cleaned_data["paper_only"] if actor.is_instructor and "first" in request.POST else None
    with report_outcome(request):
        papers.create_papers(actor, quiz, form.get_students(), paper_only=paper_only)
    return redirect("quiz_paper", quiz.pk)


@require_POST
def set_paper_only(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    update_quiz(actor, quiz, paper_only="paper_only" in request.POST)
    return redirect("quiz_paper", quiz.pk)


def discard_papers(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    form = DiscardPapersForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with report_form_errors(form):
            papers.discard_papers(actor, quiz)
            messages.success(request, "The papers were discarded. Throw away any copies that you printed.")
            return redirect("quiz_paper", quiz.pk)
    count = quiz.papers.count()
    return render(
        request, "paper_exams/discard.html", {"actor": actor, "quiz": quiz, "form": form, "count": count}
    )
