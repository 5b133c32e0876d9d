"""Upload, remove and download the files of a part."""

import shutil
import threading

from django.contrib import messages
from django.core.files import File
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse, UnreadablePostError
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from engine.api import UploadLimits, parse_file_references
from quizzes import permissions
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.queries.answers import get_saved_answers
from quizzes.attempts.queries.visibility import get_attempt_visibility
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.exceptions import BusinessRuleError
from quizzes.files.backends import create_spool
from quizzes.files.responses import build_file_response
from quizzes.lab.guard import check_attempt
from quizzes.models import AttemptItem, Upload
from quizzes.uploads import services
from quizzes.uploads.queries import build_anonymous_name, find_upload_limits
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

# A slow upload occupies a server thread, so half of a process's threads are kept for saves and pages.
TRANSFER_SLOTS = threading.BoundedSemaphore(2)
UNCOUNTED_MESSAGE = (
    "That file does not count: the attempt had ended, or staff had replaced the problem. "
    "It is kept for staff to see."
)


def _get_item_and_limits(
    request: AuthenticatedRequest, attempt_id: int, position: int, part: str
) -> tuple[AttemptItem, UploadLimits]:
    attempt = permissions.get_user_attempt_or_404(request.user, attempt_id)
    check_attempt(request, attempt)
    item = get_object_or_404(attempt.items.select_related("entry"), position=position)
    limits = find_upload_limits(item.entry, part)
    if limits is None or not get_attempt_visibility(attempt).answers:
        raise Http404
    return item, limits


def edit_part_files(request: AuthenticatedRequest, attempt_id: int, position: int, part: str) -> HttpResponse:
    """The page for browsers without JavaScript. It has its own form, so a failure loses no typed answer."""
    item, limits = _get_item_and_limits(request, attempt_id, position, part)
    attempt = item.attempt
    if request.method == "POST":
        with report_outcome(request):
            _apply_form(request, item, part, limits)
        return redirect(request.path)
    if not attempt.is_open:
        return redirect(attempt)
    questions = get_displayed_problem(item.entry).render_statement(item.variant).questions
    context = {
        "attempt": attempt,
        "position": position,
        "question": next(question for question in questions if question.part.name == part),
        "limits": limits,
        "references": parse_file_references(get_saved_answers(attempt)[position].get(part)),
    }
    return render(request, "uploads/part_files.html", context)


def _apply_form(request: AuthenticatedRequest, item: AttemptItem, part: str, limits: UploadLimits) -> None:
    if token := request.POST.get("remove"):
        services.remove_upload(item, part, token)
    elif not (file := request.FILES.get("file")):
        raise BusinessRuleError("Choose a file first.")
    elif services.add_upload(item, part, limits, file, revision=parse_int_param(request.POST, "revision")):
        messages.success(request, f"“{file.name}” is saved.")
    else:
        messages.warning(request, UNCOUNTED_MESSAGE)


@require_POST
def transfer_file(request: AuthenticatedRequest, attempt_id: int, position: int, part: str) -> HttpResponse:
    """For uploads.js: store the body as the file "name", or remove the file "remove". A 429 is retried."""
    item, limits = _get_item_and_limits(request, attempt_id, position, part)
    try:
        if token := request.GET.get("remove"):
            services.remove_upload(item, part, token)
            return JsonResponse({"is_saved": True})
        if not TRANSFER_SLOTS.acquire(blocking=False):
            return HttpResponse(status=429, headers={"Retry-After": "1"})
        try:
            return _receive_file(request, item, part, limits)
        finally:
            TRANSFER_SLOTS.release()
    except BusinessRuleError as error:
        return JsonResponse({"error": str(error)}, status=400)
    except UnreadablePostError:
        return HttpResponse(status=408)


def _receive_file(
    request: AuthenticatedRequest, item: AttemptItem, part: str, limits: UploadLimits
) -> HttpResponse:
    with create_spool() as spool:
        shutil.copyfileobj(request, spool)
        file = File(spool, request.GET.get("name", ""))
        file.size = spool.tell()
        # A dropped connection ends the body early, without an error.
        if file.size != int(request.META.get("CONTENT_LENGTH") or 0):
            return HttpResponse(status=408)
        revision, request_key = parse_int_param(request.GET, "revision"), request.GET.get("key", "")[:40]
        is_counted = services.add_upload(item, part, limits, file, revision=revision, request_key=request_key)
    return JsonResponse({"is_saved": True} if is_counted else {"error": UNCOUNTED_MESSAGE})


@require_GET
def download_upload(request: AuthenticatedRequest, token: str) -> HttpResponseBase:
    """Send an upload to its student or their staff. With "anonymous", its name says nothing of its author."""
    upload = get_object_or_404(
        Upload.objects.select_related("file", "item__attempt__enrollment"), token=token
    )
    attempt = upload.item.attempt
    if attempt.enrollment.user_id != request.user.pk:
        permissions.get_student_attempt_or_404(request.user, attempt.pk)
    elif get_attempt_visibility(permissions.get_user_attempt_or_404(request.user, attempt.pk)).answers:
        check_attempt(request, attempt)
    else:
        raise Http404
    name = build_anonymous_name(upload) if "anonymous" in request.GET else ""
    return build_file_response(upload.file, name=name)
