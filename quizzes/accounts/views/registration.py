"""Registration views. A password account requires a join code, a personal link or an invitation."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from quizzes.accounts.forms.users import JoinCodeForm, NewAccountForm, StudentIdForm
from quizzes.accounts.services import invitations
from quizzes.accounts.views.rate_limits import build_join_code_limits
from quizzes.accounts.views.sign_in import get_sign_in_methods, start_session
from quizzes.enrollments.services import registration
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Course, User


@login_not_required
@never_cache
def join_by_code(request: HttpRequest) -> HttpResponse:
    form = JoinCodeForm(request.POST or request.GET or None)
    if form.is_valid():
        try:
            course = registration.get_course_by_code(
                form.cleaned_data["code"], build_join_code_limits(request)
            )
        except BusinessRuleError as error:
            form.add_error("code", str(error))
        else:
            return _join_course(request, course)
    return render(request, "accounts/code.html", {"form": form})


def _join_course(request: HttpRequest, course: Course) -> HttpResponse:
    student_id_form = StudentIdForm(request.POST or None)

    def enroll_user(user: User) -> str:
        enrollment = registration.join_course(course, user, student_id_form.cleaned_data["student_id"])
        return course.get_absolute_url() if enrollment else "/"  # home shows the pending request

    return_path = reverse("join", query={"code": course.join_code})
    page_context = {
        "heading": f"Join {course}",
        "text": course.term,
        "code": course.join_code,
        "return_path": return_path,
    }
    return _handle_registration(request, enroll_user, page_context, student_id_form=student_id_form)


@login_not_required
@never_cache
def accept_personal_link(request: HttpRequest, token: str) -> HttpResponse:
    enrollment = registration.find_enrollment_by_token(token)
    if enrollment is None:
        return _render_invalid_link(request)

    def claim_for_user(user: User) -> str:
        registration.claim_enrollment(enrollment, user)
        return enrollment.course.get_absolute_url()

    page_context = {
        "heading": f"Join {enrollment.course}",
        "text": f"This link is for {enrollment} alone, as {enrollment.role}.",
    }
    initial = {
        "first_name": enrollment.given_name,
        "last_name": enrollment.family_name,
        "email": enrollment.email,
        "username": enrollment.username,
    }
    return _handle_registration(request, claim_for_user, page_context, initial=initial)


@login_not_required
@never_cache
def accept_invitation(request: HttpRequest, token: str) -> HttpResponse:
    valid_invitation = invitations.find_invitation(token)
    if valid_invitation is None:
        return _render_invalid_link(request)

    def accept_for_user(user: User) -> str:
        invitations.accept_invitation(valid_invitation, user)
        return "/"

    if valid_invitation.makes_administrator:
        page_context = {"heading": "Set up Leastwise", "text": "You will run this site, and can teach on it."}
    else:
        page_context = {
            "heading": "Teach on Leastwise",
            "text": "You are invited to create courses and problems.",
        }
    return _handle_registration(request, accept_for_user, page_context | {"action": "Accept"})


def _render_invalid_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/invalid_link.html", status=404)


def _handle_registration(
    request: HttpRequest,
    register_user: Callable[[User], str],
    page_context: dict[str, Any],
    *,
    initial: dict[str, str] | None = None,
    student_id_form: StudentIdForm | None = None,
) -> HttpResponse:
    """Call `register_user` with the signed-in user, or with a new one that is rolled back on failure."""
    is_posted, account_form, error_message = request.method == "POST", None, ""
    if request.user.is_anonymous and settings.PASSWORDS:
        account_form = NewAccountForm(request.POST if is_posted else None, initial=initial)
    if is_posted and (student_id_form is None or student_id_form.is_valid()):
        try:
            if isinstance(request.user, User):
                return redirect(register_user(request.user))
            if account_form and account_form.is_valid():
                user = account_form.build_user()
                with transaction.atomic():
                    user.save()
                    destination = register_user(user)
                return start_session(request, user, destination)
        except BusinessRuleError as error:
            error_message = str(error)
        except IntegrityError:  # concurrent requests with the same username
            error_message = "This username has just been taken. If that was you, sign in."
    context = {
        "return_path": request.path,
        "account_form": account_form,
        "student_id_form": student_id_form,
        "error_message": error_message,
    }
    return render(request, "accounts/register.html", context | get_sign_in_methods() | page_context)
