"""Rate limit keys. A class shares one IP address, so no strict limit is keyed on the IP alone."""

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.utils.crypto import get_random_string

from quizzes.accounts.services.throttle import RateLimit
from quizzes.models import User

DEVICE_COOKIE_NAME = "known_browser"
DEVICE_COOKIE_MAX_AGE = 365 * 24 * 60 * 60


def build_password_limits(request: HttpRequest, login: str) -> list[RateLimit]:
    """Return the rate limits for a sign-in as `login`.

    A browser with that account's device cookie has a separate limit, so others cannot lock it out.
    """
    matching_users = User.objects.filter(Q(username__iexact=login) | Q(email=login.lower()))
    user_ids = [str(pk) for pk in matching_users.values_list("pk", flat=True)]
    device_cookie = (
        request.get_signed_cookie(
            DEVICE_COOKIE_NAME, "", salt=DEVICE_COOKIE_NAME, max_age=DEVICE_COOKIE_MAX_AGE
        )
        or ""
    )
    # `login` must match only that account, since a user could set a classmate's email on it.
    if device_cookie and user_ids == device_cookie.split()[:1]:
        return [RateLimit(f"password known {device_cookie}", max_hits=5, window_seconds=60)]
    login = login.upper()
    return [
        RateLimit(f"password {login} browser {_get_browser_id(request)}", max_hits=5, window_seconds=60),
        RateLimit(f"password {login} address {_get_client_ip(request)}", max_hits=20, window_seconds=60),
        RateLimit(f"password {login}", max_hits=60, window_seconds=60),
    ]


def set_device_cookie(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        DEVICE_COOKIE_NAME,
        f"{user.pk} {get_random_string(12)}",
        salt=DEVICE_COOKIE_NAME,
        max_age=DEVICE_COOKIE_MAX_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def build_join_code_limits(request: HttpRequest) -> list[RateLimit]:
    if request.user.is_authenticated:
        return [RateLimit(f"join user {request.user.pk}", max_hits=10, window_seconds=60)]
    return [
        RateLimit(f"join browser {_get_browser_id(request)}", max_hits=10, window_seconds=60),
        RateLimit(f"join address {_get_client_ip(request)}", max_hits=600, window_seconds=60),
    ]


def _get_browser_id(request: HttpRequest) -> str:
    get_token(request)  # sets the CSRF cookie if it is missing
    return request.META["CSRF_COOKIE"]


def _get_client_ip(request: HttpRequest) -> str:
    return get_adapter().get_client_ip(request)
