"""Run each form submission once. A duplicate (a double click, a reload) receives the first response."""

import hashlib
from collections.abc import Callable
from typing import Any, Self

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import reverse
from pydantic import BaseModel, ConfigDict

from quizzes.operations.services.idempotency import IdempotentSubmission
from quizzes.web import errors

KEY_FIELD = "idempotency_key"
# An exam's start, check and submit are idempotent under the attempt's own constraints and row lock,
# and their query counts are fixed.
EXEMPT_ROUTES = frozenset({"quiz", "attempt", "save_attempt"})


class StoredResponse(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    session_keys: list[str]  # before and after the request, which differ if it signed in or out

    @classmethod
    def from_response(cls, request: HttpRequest, response: HttpResponse) -> Self:
        new_session = response.cookies.get(settings.SESSION_COOKIE_NAME)
        return cls(
            status=response.status_code,
            headers=dict(response.headers),
            cookies=[cookie.OutputString() for cookie in response.cookies.values()],
            content=response.content,
            session_keys=[_get_session_key(request), *([new_session.value] if new_session else [])],
        )

    def to_response(self) -> HttpResponse:
        location = self.headers.get("Location")
        response = HttpResponseRedirect(location) if location else HttpResponse(self.content)
        response.status_code = self.status
        for name, value in self.headers.items():
            response[name] = value
        for cookie in self.cookies:
            response.cookies.load(cookie)
        return response


class IdempotencyMiddleware:
    """Must precede the session, CSRF and message middleware, so that a replay includes their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        submission: IdempotentSubmission | None = getattr(request, "claimed_submission", None)
        if submission is None:
            return response
        if isinstance(response, HttpResponse) and _is_replayable(response):
            stored = StoredResponse.from_response(request, response)
            submission.store_response(stored.model_dump_json().encode())
        else:
            submission.release_claim()
        return response

    def process_view(self, request: HttpRequest, *view_call: Any) -> HttpResponse | None:
        if not _has_idempotency_key(request):
            return None
        submission = IdempotentSubmission(_compute_fingerprint(request))
        try:
            serialized = submission.claim_or_wait()
        except TimeoutError:
            return errors.render_pending_submission(request)
        if serialized is None:
            request.claimed_submission = submission  # type: ignore[attr-defined]
            return None
        stored = StoredResponse.model_validate_json(serialized)
        # On a shared computer, Back and reload must not show the previous user's result.
        if _get_session_key(request) not in stored.session_keys:
            return errors.render_stale_form(request)
        return stored.to_response()


def _has_idempotency_key(request: HttpRequest) -> bool:
    assert request.resolver_match, "request.resolver_match is unset: the URL has not been resolved"
    return (
        request.method == "POST"
        and request.resolver_match.view_name not in EXEMPT_ROUTES
        and not request.path.startswith("/api/")  # its parsers need the unread body
        and bool(request.POST.get(KEY_FIELD))
    )


def _is_replayable(response: HttpResponse) -> bool:
    """A failed or unauthenticated request can be retried, and a download writes nothing."""
    requires_sign_in = response.get("Location", "").startswith(f"{reverse(settings.LOGIN_URL)}?next=")
    return response.status_code < 400 and not requires_sign_in and "Content-Disposition" not in response


def _compute_fingerprint(request: HttpRequest) -> bytes:
    """Hash the URL, fields and files. The same key with other values is a separate submission."""
    fields = {name: values for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"}
    fingerprint = hashlib.sha256(orjson.dumps([request.get_full_path(), fields]))
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            for chunk in upload.chunks():
                fingerprint.update(chunk)
            upload.seek(0)
    return fingerprint.digest()


def _get_session_key(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
