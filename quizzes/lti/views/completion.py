"""Complete a launch in a top-level window: resolve the user, the course and the destination."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from quizzes.accounts.views.sign_in import start_session
from quizzes.courses.forms import NewCourseForm
from quizzes.exceptions import BusinessRuleError
from quizzes.lti import launches, line_items, provisioning, staff
from quizzes.lti.claims import LaunchClaims
from quizzes.lti.forms import ExistingCourseForm
from quizzes.models import Enrollment, LtiLink, LtiPlatform, Role, User


@login_not_required
def complete_launch(request: HttpRequest, nonce: str) -> HttpResponse:
    try:
        if launches.compute_nonce(request.COOKIES.get("lti", "")) != nonce:
            raise BusinessRuleError(
                f"This launch has been used, or began in another browser. {launches.RETRY_HINT}"
            )
        return _complete_launch(request, nonce)
    except BusinessRuleError as error:
        return render(request, "lti/error.html", {"reason": error}, status=403)


def _complete_launch(request: HttpRequest, nonce: str) -> HttpResponse:
    platform, launch = launches.get_pending_launch(nonce)
    if launch.is_deep_linking:
        raise BusinessRuleError("Choose a quiz from inside your LMS.")
    link = launches.find_link(platform, launch)
    if link is None and launch.role != Role.INSTRUCTOR:
        raise BusinessRuleError(
            "This course is not ready yet. A teacher who may edit it, and is not limited to a section, "
            "must open Leastwise from it first."
        )
    if link:
        staff.suspend_former_assistant(link, launch)
    user, current_user = provisioning.find_account(platform, launch), None
    if user is None:
        current_user = (
            provisioning.list_unconnected_accounts(platform).filter(pk=request.user.pk or 0).first()
        )
        if prompt_response := _render_account_prompt(request, platform, link, launch, current_user):
            return prompt_response
    if link is None and user and user == request.user:
        link_or_response = _choose_course(request, platform, launch, user)
        if isinstance(link_or_response, HttpResponse):
            return link_or_response
        link = link_or_response
    with transaction.atomic():  # an error rolls back the new account
        user = user or provisioning.connect_account(
            platform, launch, current_user if request.POST.get("account") == "mine" else None
        )
        if link:
            enrollment = provisioning.provision_enrollment(link, launch, user)
            launches.finish_launch(nonce)
    destination = _resolve_destination(request, link, launch, enrollment) if link else request.path
    response = redirect(destination) if user == request.user else start_session(request, user, destination)
    if link:
        response.delete_cookie("lti", path=request.path)
    return response


def _render_account_prompt(
    request: HttpRequest,
    platform: LtiPlatform,
    link: LtiLink | None,
    launch: LaunchClaims,
    current_user: User | None,
) -> HttpResponse | None:
    """Render the account prompt, or return None if it is answered or no account is likely to exist."""
    enrolled_user_id = provisioning.find_enrolled_user_id(link, launch)
    can_connect = current_user is not None and enrolled_user_id in (None, current_user.pk)
    choice = request.POST.get("account")
    if (choice == "mine" and can_connect) or (choice == "new" and not enrolled_user_id):
        return None
    if not (
        enrolled_user_id or current_user or provisioning.should_prompt_for_account(platform, link, launch)
    ):
        return None
    context = {
        "lms": platform,
        "display_name": str(launch),
        "has_enrolled_account": bool(enrolled_user_id),
        "can_connect": can_connect,
    }
    return render(request, "lti/account.html", context)


def _choose_course(
    request: HttpRequest, platform: LtiPlatform, launch: LaunchClaims, user: User
) -> LtiLink | HttpResponse:
    enrollments, choice = provisioning.list_connectable_enrollments(user), request.POST.get("course")
    existing_course_form = ExistingCourseForm(request.POST if choice == "existing" else None, enrollments)
    new_course_form = NewCourseForm(
        request.POST if choice == "new" else None, initial={"title": launch.context_title}
    )
    if existing_course_form.is_valid():
        return provisioning.connect_course(platform, launch, existing_course_form.cleaned_data["enrollment"])
    if new_course_form.is_valid():
        return provisioning.create_course(platform, launch, user, **new_course_form.cleaned_data)
    context = {"lms": platform, "title": launch.context_title, "form": new_course_form}
    return render(
        request, "lti/connect.html", context | {"existing": existing_course_form if enrollments else None}
    )


def _resolve_destination(
    request: HttpRequest, link: LtiLink, launch: LaunchClaims, enrollment: Enrollment
) -> str:
    quiz = line_items.resolve_launched_quiz(link, launch)
    if quiz and (quiz.published or enrollment.is_staff):
        return quiz.get_absolute_url()
    if launch.quiz and enrollment.is_staff:
        messages.warning(
            request, f"That link's quiz is not in this course. Pick it again in {link.platform}."
        )
    elif launch.quiz:
        messages.warning(request, "That quiz is not open yet.")
    return link.course.get_absolute_url()
