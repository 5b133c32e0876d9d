"""The Lab tab, staff's exceptions to its rules, and the routes that Safe Exam Browser calls."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.lab import guard, safe_exam_browser, services
from quizzes.lab.forms import ExemptionForm, LabRulesForm
from quizzes.lab.networks import is_in_networks
from quizzes.lab.queries import get_visible_statuses
from quizzes.models import Enrollment, Quiz
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest


def show_lab(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    is_post = request.method == "POST"
    actor, quiz = _get_quiz_or_404(request, quiz_id, is_edit=is_post)
    is_exempting = "student" in request.POST
    # A copy, because validation writes to the instance.
    form = LabRulesForm(
        request.POST if is_post and not is_exempting else None, instance=Quiz.objects.get(pk=quiz.pk)
    )
    exemption_form = ExemptionForm(actor, request.POST if is_exempting else None)
    if exemption_form.is_valid():
        services.set_exemption(actor, quiz, exemption_form.cleaned_data["student"], True)
        return redirect("quiz_lab", quiz.pk)
    if form.is_valid():
        with report_form_errors(form):
            update_quiz(actor, quiz, **form.changed_values)
            messages.success(
                request, "The lab rules are saved. They hold at once, for attempts in progress too."
            )
            return redirect("quiz_lab", quiz.pk)
    address = guard.get_client_address(request)
    context = {
        "actor": actor,
        "form": form,
        "exemption_form": exemption_form,
        "exemptions": get_visible_statuses(actor, quiz)
        .filter(is_exempt=True)
        .order_by("enrollment__family_name"),
        "address": address,
        "is_address_allowed": is_in_networks(address, quiz.allowed_networks),
        "quit_password": safe_exam_browser.get_quit_password(quiz),
        **guard.build_seb_context(request, quiz),
    }
    return render(request, "lab/lab.html", context)


@require_POST
def set_exemption(request: AuthenticatedRequest, quiz_id: int, enrollment_id: int) -> HttpResponse:
    actor, quiz = _get_quiz_or_404(request, quiz_id, is_edit=True)
    student, is_exempt = _get_student_or_404(actor, enrollment_id), "end" not in request.POST
    services.set_exemption(actor, quiz, student, is_exempt)
    messages.success(
        request, f"{student} is {'now' if is_exempt else 'no longer'} exempt from the lab rules."
    )
    return redirect("quiz_attempts" if is_exempt else "quiz_lab", quiz.pk)


@require_POST
def move_student(request: AuthenticatedRequest, quiz_id: int, enrollment_id: int) -> HttpResponse:
    actor, quiz = _get_quiz_or_404(request, quiz_id)
    student = _get_student_or_404(actor, enrollment_id)
    with report_outcome(request, f"{student} can now carry on in the next browser that opens the attempt."):
        services.move_student(actor, quiz, student, seen_browser=request.POST.get("browser"))
    return redirect("quiz_attempts", quiz.pk)


@login_not_required
@require_GET
def download_configuration(request: HttpRequest, quiz_id: int, token: str) -> HttpResponse:
    if not constant_time_compare(token, safe_exam_browser.get_configuration_token(quiz_id)):
        raise Http404
    quiz = get_object_or_404(Quiz, pk=quiz_id, requires_seb=True)
    content = safe_exam_browser.write_configuration(safe_exam_browser.build_configuration(request, quiz))
    headers = {"Content-Disposition": 'attachment; filename="exam.seb"'}
    return HttpResponse(content, content_type="application/seb", headers=headers)


@require_POST
def verify_config_key(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    """Check the key that Safe Exam Browser's JavaScript API reports for the page at "url"."""
    _, quiz = permissions.get_quiz_or_404(request.user, quiz_id)
    url, key_hash = request.POST.get("url", ""), request.POST.get("key", "")
    is_own_page = url.startswith(request.build_absolute_uri("/"))
    return JsonResponse({"is_valid": is_own_page and guard.verify_seb(request, quiz, url, key_hash)})


@require_GET
def show_quit_page(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    """Safe Exam Browser quits instead of loading this URL. Any other browser returns to the quiz."""
    return redirect(permissions.get_quiz_or_404(request.user, quiz_id)[1])


def _get_quiz_or_404(
    request: AuthenticatedRequest, quiz_id: int, *, is_edit: bool = False
) -> tuple[Enrollment, Quiz]:
    roles = permissions.INSTRUCTORS if is_edit else permissions.STAFF
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, roles)
    if quiz.is_mastery:  # it has no attempts to supervise
        raise Http404
    return actor, quiz


def _get_student_or_404(actor: Enrollment, enrollment_id: int) -> Enrollment:
    return get_object_or_404(permissions.get_visible_students(actor), pk=enrollment_id)
