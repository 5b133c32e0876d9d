"""Enforce a quiz's lab rules. Every route that starts, shows or saves an open attempt calls this module."""

import hashlib
import re
from typing import Any

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from quizzes.lab import safe_exam_browser
from quizzes.lab.services import LabClient, admit_student
from quizzes.models import Attempt, Enrollment, LabStatus, Quiz

BROWSER_COOKIE = "lab_browser"
BROWSER_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow, so that it never expires in an exam
SEB_SESSION_KEY = "seb_quizzes"
# The scripts take 403 to mean signed out, and show the message of any other status.
SCRIPT_REFUSAL_STATUS = 423
SCRIPT_ROUTES = {"save_attempt", "transfer_file"}
MESSAGES = {
    LabStatus.Refusal.NETWORK: "This quiz can be taken only on the exam room's network.",
    LabStatus.Refusal.SEB: "This quiz can be taken only in Safe Exam Browser, opened from the quiz's page.",
    LabStatus.Refusal.BROWSER: "This attempt is open in another browser. Ask staff to move you to this one.",
}


class LabRefusalError(Exception):
    def __init__(self, quiz: Quiz, student: Enrollment, refusal: LabStatus.Refusal) -> None:
        super().__init__(MESSAGES[refusal])
        self.quiz, self.student, self.refusal = quiz, student, refusal


def check_start(request: HttpRequest, quiz: Quiz, actor: Enrollment) -> None:
    """Raise LabRefusalError if `request` may not start an attempt at `quiz`."""
    _check_rules(request, quiz, actor, None)


def check_attempt(request: HttpRequest, attempt: Attempt) -> None:
    """Raise LabRefusalError if `attempt` is open, and `request` may not show or save it."""
    if attempt.is_open and attempt.quiz.has_lab_rules:
        _check_rules(request, attempt.quiz, attempt.enrollment, attempt)


def get_client_address(request: HttpRequest) -> str:
    """Return the last entry of X-Forwarded-For behind the proxy, which adds it, and otherwise the peer."""
    return str(get_adapter().get_client_ip(request))


def is_in_seb(request: HttpRequest, quiz: Quiz) -> bool:
    """Return whether this session has shown the Config Key of `quiz`, in this request's header or before."""
    if quiz.pk in request.session.get(SEB_SESSION_KEY, ()):
        return True
    key_hash = request.headers.get(safe_exam_browser.HEADER, "")
    return bool(key_hash) and verify_seb(request, quiz, request.build_absolute_uri(), key_hash)


def verify_seb(request: HttpRequest, quiz: Quiz, url: str, key_hash: str) -> bool:
    """Return whether `key_hash` is right for `url`, and if so remember it for the session."""
    if is_valid := safe_exam_browser.is_valid_hash(request, quiz, url, key_hash):
        request.session[SEB_SESSION_KEY] = [*request.session.get(SEB_SESSION_KEY, ())[-9:], quiz.pk]
    return is_valid


def build_seb_context(request: HttpRequest, quiz: Quiz) -> dict[str, Any]:
    """Return the context of lab/_launch.html."""
    return {
        "quiz": quiz,
        "launch_url": safe_exam_browser.build_launch_url(request, quiz),
        "configuration_url": safe_exam_browser.get_configuration_url(quiz),
    }


def _check_rules(request: HttpRequest, quiz: Quiz, actor: Enrollment, attempt: Attempt | None) -> None:
    if not quiz.has_lab_rules or actor.is_staff:
        return
    browser = hashlib.sha256(_get_browser_token(request).encode()).hexdigest()
    client = LabClient(get_client_address(request), browser, quiz.requires_seb and is_in_seb(request, quiz))
    if refusal := admit_student(quiz, actor, client, attempt):
        raise LabRefusalError(quiz, actor, refusal)


def _get_browser_token(request: HttpRequest) -> str:
    """Return the token of the browser's cookie, which outlasts signing in again.

    A new one is derived from the session, so that simultaneous first requests agree.
    """
    token = request.COOKIES.get(BROWSER_COOKIE, "")
    if not re.fullmatch("[0-9a-f]{64}", token):
        token = salted_hmac(BROWSER_COOKIE, request.session.session_key or "", algorithm="sha256").hexdigest()
    request.lab_browser_token = token  # type: ignore[attr-defined]
    return token


class LabMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, LabRefusalError):
            return None
        if request.resolver_match and request.resolver_match.view_name in SCRIPT_ROUTES:
            message = f"Not saved. {error} Your work stays on this page."
            return JsonResponse({"error": message}, status=SCRIPT_REFUSAL_STATUS)
        error.student.course = error.quiz.course
        context = {"actor": error.student, "refusal": error.refusal, "message": str(error)}
        context |= {"address": get_client_address(request), **build_seb_context(request, error.quiz)}
        return render(request, "lab/refused.html", context, status=403)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        token = getattr(request, "lab_browser_token", None)
        if token and token != request.COOKIES.get(BROWSER_COOKIE):
            options: dict[str, Any] = {
                "secure": settings.SESSION_COOKIE_SECURE,
                "httponly": True,
                "samesite": "Lax",
            }
            response.set_cookie(BROWSER_COOKIE, token, BROWSER_COOKIE_SECONDS, **options)
        return response
