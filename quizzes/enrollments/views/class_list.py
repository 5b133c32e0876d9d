"""Views for the enrollment list, personal links and roster matching."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from quizzes import permissions
from quizzes.accounts.queries.search import search_people
from quizzes.accounts.views.sign_in import get_site_url
from quizzes.enrollments.forms.members import MatchForm
from quizzes.enrollments.queries.join_requests import count_pending_requests, has_class_list
from quizzes.enrollments.queries.mail import get_mail_backlog, list_failed_links
from quizzes.enrollments.queries.matches import (
    list_self_declared_students,
    list_suggested_matches,
    list_unclaimed_students,
)
from quizzes.enrollments.services import mail
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.enrollments.services.registration import build_link_path
from quizzes.models import Enrollment, Role
from quizzes.web.downloads import build_table_download
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

NAME_ORDERING = ("family_name", "given_name", "pk")
MAX_MATCHES_SHOWN = 1_000
STUDENT_FILTERS = {
    "all": ("All students", Q(dropped=False)),
    "waiting": ("Not joined yet", Q(dropped=False, user=None)),
    "code": ("Joined by code", Q(dropped=False, self_declared=True)),
    "dropped": ("Dropped", Q(dropped=True)),
}


def list_enrollments(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    course, students = actor.course, permissions.get_visible_students(actor, with_dropped=True)
    sections = course.sections.all()
    groups = STUDENT_FILTERS | {
        f"section-{section.pk}": (section.name, Q(dropped=False, section=section)) for section in sections
    }
    _, group_filter = groups.get(request.GET.get("show", ""), STUDENT_FILTERS["all"])
    matching_students = (
        search_people(students.filter(group_filter), request.GET.get("q", ""))
        .select_related("section")
        .order_by(*NAME_ORDERING)
    )
    staff = course.enrollments.exclude(role=Role.STUDENT).prefetch_related("assisted_sections")
    context = {
        "actor": actor,
        "page": Paginator(matching_students, 50).get_page(request.GET.get("page")),
        "counts": students.aggregate(
            **{f"{key}_count": Count("pk", filter=q) for key, (_, q) in STUDENT_FILTERS.items()}
        ),
        "groups": [(key, label) for key, (label, _) in groups.items()],
        "sections": sections,
        "staff": staff.order_by("dropped", "-role", *NAME_ORDERING),
        "join_link": get_site_url(request) + reverse("join", query={"code": course.join_code}),
        "has_class_list": has_class_list(course),
        "pending_request_count": count_pending_requests(course),
        "sends_email": bool(settings.MAILERS),
    }
    if settings.MAILERS and actor.is_instructor:
        context |= {"mail_backlog": get_mail_backlog(course), "failed_links": list_failed_links(course)}
    return render(request, "enrollments/people.html", context)


def _list_unclaimed_by_name(actor: Enrollment) -> QuerySet[Enrollment]:
    return list_unclaimed_students(actor.course).order_by(*NAME_ORDERING)


def download_links(request: AuthenticatedRequest, course_id: int) -> StreamingHttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    site_url = get_site_url(request)
    rows = [
        [
            enrollment.given_name,
            enrollment.family_name,
            enrollment.email,
            enrollment.username,
            enrollment.student_id,
            site_url + build_link_path(enrollment),
        ]
        for enrollment in _list_unclaimed_by_name(actor)
    ]
    header = ["Given name", "Family name", "Email", "Username", "Student ID", "Link"]
    return build_table_download([header, *rows], f"{actor.course} links")


@require_POST
def send_link_emails(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    with report_outcome(request):
        unclaimed = _list_unclaimed_by_name(actor)
        queued_count = mail.enqueue_link_emails(unclaimed, get_site_url(request))
        messages.success(
            request, f"Links are on their way to {queued_count} of {len(unclaimed)}: all who have an address."
        )
    return redirect("people", course_id)


def match_enrollments(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    suggested = {
        f"{match.joined.pk}-{match.listed.pk}": match for match in list_suggested_matches(actor.course)
    }
    form = MatchForm(request.POST if "joined" in request.POST else None, actor.course)
    if form.is_valid():
        pairs = [(form.cleaned_data["joined"], form.cleaned_data["listed"])]
    else:
        selected_keys = set(request.POST.getlist("match"))
        pairs = [(match.joined, match.listed) for key, match in suggested.items() if key in selected_keys]
    if pairs:
        with report_outcome(request, f"Matched {len(pairs)} to the class list, with all their work."):
            merge_enrollments(actor, pairs)
        return redirect("matches", course_id)
    context = {
        "actor": actor,
        "form": form,
        "suggested": list(suggested.items())[:MAX_MATCHES_SHOWN],
        "can_match": list_self_declared_students(actor.course).exists()
        and list_unclaimed_students(actor.course).exists(),
    }
    return render(request, "enrollments/matches.html", context)
