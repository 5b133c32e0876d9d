"""Staff views of a course's LMS connection."""

from collections import Counter
from collections.abc import Collection

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes.accounts.queries.search import search_people
from quizzes.gradebook.queries.scores import load_quiz_snapshots
from quizzes.lti import grade_passback, line_items, provisioning, roster
from quizzes.lti.passback_status import (
    DIFFERENT,
    STATES,
    PassbackState,
    PassbackStatus,
    list_passback_statuses,
)
from quizzes.lti.vendors import get_vendor
from quizzes.models import Enrollment, Job, LtiColumn, LtiLink, Quiz, Role
from quizzes.permissions import (
    INSTRUCTORS,
    STAFF,
    get_enrollment_or_404,
    get_quiz_or_404,
    get_visible_jobs,
    get_visible_students,
)
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest


def show_connection(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor, link = _get_link_or_404(request, course_id, STAFF)
    columns = list(link.columns.select_related("quiz").order_by("quiz", "pk"))
    linked_quiz_ids = [column.quiz_id for column in columns]
    statuses_by_column = list_passback_statuses(
        columns, load_quiz_snapshots(Quiz.objects.filter(pk__in=linked_quiz_ids)), get_visible_students(actor)
    )
    recent_jobs = get_visible_jobs(actor).order_by("-pk")
    sync_job, line_item_job = (recent_jobs.filter(kind=kind).first() for kind in ("lti_roster", "lti_column"))
    context = {
        "actor": actor,
        "link": link,
        "columns": [(column, _count_states(statuses_by_column[column.pk])) for column in columns],
        "unlinked_quizzes": actor.course.quizzes.filter(published=True)
        .exclude(pk__in=linked_quiz_ids)
        .order_by("pk"),
        "jobs": [
            job
            for job in (sync_job, line_item_job)
            if job and (job.is_active or job.state == Job.State.FAILED)
        ],
        "vendor": get_vendor(link.platform),
        "counts": sync_job.result if sync_job and _is_latest_sync(sync_job, link) else None,
        "departed_members": roster.list_departed_members(link)[:2_000],
    }
    return render(request, "lti/course.html", context)


@require_POST
def sync_roster(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor, link = _get_link_or_404(request, course_id)
    with report_outcome(request):
        roster.start_sync(actor, link)
    return redirect(link)


@require_POST
def drop_departed_members(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor, link = _get_link_or_404(request, course_id)
    roster.drop_departed_members(actor, link, set(request.POST.getlist("drop")))
    messages.success(request, "Dropped. Their work is kept, and you can restore them under People.")
    return redirect(link)


@require_POST
def disconnect_course(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor, link = _get_link_or_404(request, course_id)
    provisioning.disconnect_course(actor, link)
    messages.success(request, f"The course is no longer connected to {link.platform}.")
    return redirect("course_settings", course_id)


@require_POST
def add_column(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    link = get_object_or_404(LtiLink, course=actor.course)
    with report_outcome(request):
        line_items.enqueue_line_item_job(actor, link, quiz)
    return redirect(link)


def show_column(request: AuthenticatedRequest, course_id: int, column_id: int) -> HttpResponse:
    actor, column = _get_column_or_404(request, course_id, column_id, STAFF)
    [quiz] = load_quiz_snapshots(Quiz.objects.filter(pk=column.quiz_id))
    students = search_people(get_visible_students(actor), request.GET.get("q", ""))
    rows = sorted(
        list_passback_statuses([column], [quiz], students)[column.pk], key=lambda row: STATES.index(row.state)
    )
    page = Paginator(rows, 100).get_page(request.GET.get("page"))
    students_by_id = Enrollment.objects.in_bulk([row.student_id for row in page])
    context = {
        "actor": actor,
        "column": column,
        "quiz": quiz,
        "vendor": get_vendor(column.link.platform),
        "is_deleted": column.error == line_items.DELETED_COLUMN_ERROR,
        "has_differences": any(row.state == DIFFERENT for row in rows),
        "state_counts": _count_states(rows),
        "page": page,
        "rows": [(students_by_id[row.student_id], row) for row in page],
    }
    return render(request, "lti/column.html", context)


@require_POST
def republish_scores(request: AuthenticatedRequest, course_id: int, column_id: int) -> HttpResponse:
    actor, column = _get_column_or_404(request, course_id, column_id)
    grade_passback.republish_scores(actor, column)
    messages.success(request, "Every released score is on its way again.")
    return redirect(column)


@require_POST
def compare_results(request: AuthenticatedRequest, course_id: int, column_id: int) -> HttpResponse:
    _, column = _get_column_or_404(request, course_id, column_id)
    grade_passback.request_comparison(column)
    messages.success(request, f"Reading the grades in {column.link.platform}. Reload in a few seconds.")
    return redirect(column)


@require_POST
def toggle_passback(request: AuthenticatedRequest, course_id: int, column_id: int) -> HttpResponse:
    actor, column = _get_column_or_404(request, course_id, column_id)
    grade_passback.set_paused(actor, column, "resume" not in request.POST)
    return redirect(column)


def _is_latest_sync(job: Job, link: LtiLink) -> bool:
    return bool(job.finished_at and link.synced_at and job.finished_at >= link.synced_at)


def _count_states(rows: list[PassbackStatus]) -> list[tuple[PassbackState, int]]:
    counts = Counter(row.state for row in rows)
    return [(state, counts[state]) for state in STATES if counts[state]]


def _get_link_or_404(
    request: AuthenticatedRequest, course_id: int, roles: Collection[Role] = INSTRUCTORS
) -> tuple[Enrollment, LtiLink]:
    actor = get_enrollment_or_404(request.user, course_id, roles)
    return actor, get_object_or_404(LtiLink.objects.select_related("platform"), course=actor.course)


def _get_column_or_404(
    request: AuthenticatedRequest, course_id: int, column_id: int, roles: Collection[Role] = INSTRUCTORS
) -> tuple[Enrollment, LtiColumn]:
    actor, link = _get_link_or_404(request, course_id, roles)
    return actor, get_object_or_404(link.columns, pk=column_id)
