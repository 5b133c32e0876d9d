"""Views that add, edit, drop and restore one enrollment."""

from copy import copy

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from quizzes import permissions
from quizzes.accounts.views.sign_in import get_site_url
from quizzes.enrollments.forms.members import EnrollmentForm
from quizzes.enrollments.services import mail, members
from quizzes.enrollments.services.registration import build_link_path
from quizzes.models import Enrollment, Role
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest


def add_enrollment(request: AuthenticatedRequest, course_id: int, role: str) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    if role not in Role.values:
        raise Http404
    form = EnrollmentForm(request.POST or None, actor.course, Enrollment(role=role))
    if form.is_valid():
        with report_form_errors(form):
            enrollment = members.add_enrollment(actor, role=role, **form.cleaned_data)
            messages.success(request, f"{enrollment} is added. Give them their link.")
            return redirect("person", enrollment.pk)
    return render(request, "enrollments/add.html", {"actor": actor, "form": form, "role": role})


def edit_enrollment(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, enrollment = permissions.get_member_or_404(request.user, enrollment_id)
    form = EnrollmentForm(request.POST or None, actor.course, copy(enrollment))
    if form.is_valid():
        with report_form_errors(form):
            members.update_enrollment(actor, enrollment, **form.changed_values)
            messages.success(request, f"The changes to {form.instance} are saved.")
            return _redirect_after_change(actor, enrollment)
    context = {
        "actor": actor,
        "person": enrollment,
        "form": form,
        "link_url": not (enrollment.user_id or enrollment.dropped)
        and get_site_url(request) + build_link_path(enrollment),
        "sends_email": bool(settings.MAILERS),
    }
    return render(request, "enrollments/person.html", context)


@require_POST
def drop_enrollment(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, enrollment = permissions.get_member_or_404(request.user, enrollment_id)
    with report_outcome(request, f"{enrollment} is dropped. Their work is kept."):
        members.drop_enrollment(actor, enrollment)
    return _redirect_after_change(actor, enrollment)


@require_POST
def restore_enrollment(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, enrollment = permissions.get_member_or_404(request.user, enrollment_id)
    with report_outcome(request, f"{enrollment} is back in the course."):
        members.restore_enrollment(actor, enrollment)
    return redirect("person", enrollment.pk)


@require_POST
def renew_link(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, enrollment = permissions.get_member_or_404(request.user, enrollment_id)
    with report_outcome(request, f"{enrollment} has a new link. Earlier ones no longer work."):
        members.renew_link(actor, enrollment)
    return redirect("/") if enrollment == actor else redirect("person", enrollment.pk)


@require_POST
def send_link_email(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    _, enrollment = permissions.get_member_or_404(request.user, enrollment_id)
    with report_outcome(request, f"The link is on its way to {enrollment.email}."):
        mail.enqueue_link_emails([enrollment], get_site_url(request))
    return redirect("person", enrollment.pk)


def _redirect_after_change(actor: Enrollment, enrollment: Enrollment) -> HttpResponse:
    """Redirect to the enrollment list, or home if `actor` changed itself and may have lost access."""
    return redirect("/") if enrollment == actor else redirect("people", actor.course_id)
