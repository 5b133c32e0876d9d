"""Error responses that state the cause and the next step, as HTML or, under /api/, as JSON."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


def render_bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return render_too_large(request, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    if isinstance(exception, DisallowedHost):
        text = "If you run this site, set LEASTWISE_URL to the address in your browser and start it again."
        return _render_error(request, 400, "signpost-split", "The site is not set up for this address", text)
    text = "Go back, reload the page and try again."
    if isinstance(exception, TooManyFieldsSent):
        text = f"A form can hold {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields at most."
    return _render_error(request, 400, "question-circle", "That request could not be read", text)


def render_forbidden(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    text = "Your account does not have the role that it needs. If it should, ask the course's instructor."
    return _render_error(request, 403, "lock", "You cannot open this page", text, show_user=True)


def render_stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = (
        "You may have signed in or out in another tab, or your browser may be blocking cookies. "
        "Go back, copy anything that you typed, reload the page and send it again."
    )
    return _render_error(request, 403, "arrow-clockwise", "That form is out of date", text)


def render_not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    text = "The link may be wrong, or it may lead to a course or quiz that is not open to your account."
    return _render_error(request, 404, "compass", "There is no such page", text, show_user=True)


def render_deleted_object(request: HttpRequest) -> HttpResponse:
    text = "Someone deleted it while you were working on it. Go back to copy anything that you typed."
    return _render_error(request, 404, "trash", "That has just been deleted", text, show_user=True)


def render_write_conflict(request: HttpRequest) -> HttpResponse:
    text = "Someone deleted or changed something that it depends on. Go back, reload the page and try again."
    return _render_error(request, 409, "arrow-clockwise", "That did not go through", text, show_user=True)


def render_pending_submission(request: HttpRequest) -> HttpResponse:
    text = (
        "The first request has not finished, so it was not repeated. Reload this page to see its result. "
        "If none comes, check whether it took effect before you open the form again."
    )
    return _render_error(request, 409, "hourglass-split", "You have already sent this form", text)


def render_too_large(request: HttpRequest, limit_bytes: int) -> HttpResponse:
    text = f"The limit is {limit_bytes // 2**20} MB. Nothing was changed."
    return _render_error(request, 413, "file-earmark-x", "That is too large to send", text)


def render_server_error(request: HttpRequest) -> HttpResponse:
    text = "Answers that were shown as saved are safe. Wait a moment, then reload the page."
    return _render_error(request, 500, "tools", "Something went wrong on our side", text)


def _render_error(
    request: HttpRequest, status: int, icon_name: str, heading: str, text: str, *, show_user: bool = False
) -> HttpResponse:
    """Render an error response. `show_user` needs the database, which may be what failed."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{heading}. {text}"}, status=status)
    context = {"status": status, "symbol": icon_name, "heading": heading, "text": text}
    page = render_to_string("web/error.html", context, request if show_user else None)
    return HttpResponse(page, status=status)
