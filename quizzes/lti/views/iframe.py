"""The only views that an LMS may embed in an iframe. They read no cookie and start no session."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csp import csp_override
from django.views.decorators.csrf import csrf_exempt

from quizzes.accounts.views.sign_in import get_site_url
from quizzes.exceptions import BusinessRuleError
from quizzes.lti import launches, line_items, registration
from quizzes.lti.claims import LaunchClaims
from quizzes.lti.keys import build_jwks
from quizzes.lti.vendors import get_vendor
from quizzes.models import LtiPlatform, Quiz, Role

logger = logging.getLogger(__name__)

LOGIN_FIELDS = ("iss", "login_hint", "client_id", "lti_message_hint", "target_link_uri")
MAX_LOGIN_PARAMETERS_LENGTH = 12_000  # characters


def enable_framing(view: Callable[..., HttpResponse]) -> Callable[..., Any]:
    """Allow any origin to embed `view`: hosted Canvas uses per-campus hosts that no claim names."""

    @wraps(view)
    def call_view(request: HttpRequest, **path_parameters: str) -> HttpResponse:
        try:
            return view(request, **path_parameters)
        except BusinessRuleError as error:
            logger.warning("An LTI request to %s was refused: %s", view.__name__, error)
            return _render_page("error", {"reason": error}, status=400)

    allow_framing = csp_override(settings.SECURE_CSP | {"frame-ancestors": ["*"]})
    return login_not_required(csrf_exempt(xframe_options_exempt(allow_framing(call_view))))


@login_not_required
def serve_jwks(request: HttpRequest) -> HttpResponse:
    return JsonResponse(build_jwks())


@enable_framing
def start_login(request: HttpRequest) -> HttpResponse:
    request_data = request.POST or request.GET
    login_parameters = {name: str(request_data[name]) for name in LOGIN_FIELDS if name in request_data}
    if sum(map(len, login_parameters.values())) > MAX_LOGIN_PARAMETERS_LENGTH:
        raise BusinessRuleError(
            f"The LMS's request is longer than the limit of {MAX_LOGIN_PARAMETERS_LENGTH:,} characters."
        )
    platform = launches.find_platform(login_parameters)
    is_deep_linking = login_parameters.get("target_link_uri", "").endswith(reverse("lti_pick"))
    if not (
        is_deep_linking or "own_window" in request_data or request.headers.get("Sec-Fetch-Dest") == "document"
    ):
        # Before the handshake, since Canvas and Moodle answer each hint only once.
        return _render_page("new_window", {"login_parameters": login_parameters})
    authorization_url, secret = launches.start_launch(
        platform, login_parameters, get_site_url(request) + reverse("lti_launch")
    )
    response = HttpResponseRedirect(authorization_url, status=303)
    if not is_deep_linking:
        response.set_cookie(
            "lti",
            secret,
            max_age=launches.HANDSHAKE_TIMEOUT + launches.LAUNCH_LIFETIME,
            path=reverse("lti_enter", args=[launches.compute_nonce(secret)]),  # a separate cookie per launch
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


@enable_framing
def handle_launch(request: HttpRequest) -> HttpResponse:
    row = launches.accept_launch(request.POST.get("state", ""), request.POST.get("id_token", ""))
    message = LaunchClaims.model_validate(row.claims)
    if not message.is_deep_linking:
        # This POST is cross-site, so SameSite cookies are sent only with the next request.
        return HttpResponseRedirect(reverse("lti_enter", args=[row.nonce]), status=303)
    if message.role == Role.STUDENT:
        raise BusinessRuleError("Only a course's staff can add Leastwise to it.")
    context = {"ticket": _get_signer().sign(row.nonce), "deep_linking": message.picking}
    return _render_page("pick", context | {"quizzes": _list_linkable_quizzes(row.platform, message)})


@enable_framing
def submit_deep_links(request: HttpRequest) -> HttpResponse:
    """Return the selected links. The signed ticket replaces a session, and covers only this course."""
    try:
        nonce = _get_signer().unsign(request.POST.get("ticket", ""))
    except signing.BadSignature:
        raise BusinessRuleError("Choose a quiz from inside your LMS.") from None
    platform, message = launches.get_pending_launch(nonce)
    assert message.picking, "launch has no deep linking settings"
    choices = {"course": None} | {
        str(quiz.pk): quiz for quiz in _list_linkable_quizzes(platform, message) or []
    }
    selected_keys = [] if "cancel" in request.POST else request.POST.getlist("link")
    selected_quizzes = [quiz for key, quiz in choices.items() if key in selected_keys]
    launch_url = get_site_url(request) + reverse("lti_launch")
    response_jwt = line_items.build_deep_link_response(
        platform,
        message,
        selected_quizzes if message.picking.accept_multiple else selected_quizzes[:1],
        launch_url,
    )
    launches.finish_launch(nonce)
    return _render_page(
        "picked",
        {"response_jwt": response_jwt, "return_url": message.picking.deep_link_return_url, "lms": platform},
    )


@enable_framing
def register_platform(request: HttpRequest, token: str) -> HttpResponse:
    """Handle dynamic registration. A GET only renders a form, so that a link preview registers nothing."""
    registration.verify_url_token(token)
    if "openid_configuration" not in request.GET:
        raise BusinessRuleError("Paste this address into your LMS, where it asks for a registration URL.")
    if request.method != "POST":
        return _render_page("register", {})
    platform = registration.register_platform(
        token,
        request.GET["openid_configuration"],
        request.GET.get("registration_token", ""),
        get_site_url(request),
    )
    return _render_page("registered", {"lms": platform, "vendor": get_vendor(platform)})


def _list_linkable_quizzes(platform: LtiPlatform, message: LaunchClaims) -> list[Quiz] | None:
    link = launches.find_link(platform, message)
    return list(link.course.quizzes.order_by("pk").prefetch_related("slots")) if link else None


def _render_page(name: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return HttpResponse(render_to_string(f"lti/{name}.html", context), status=status)


def _get_signer() -> signing.Signer:
    return signing.Signer(salt="LTI picker")
