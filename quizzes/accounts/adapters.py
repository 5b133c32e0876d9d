"""django-allauth adapters for password and OpenID Connect sign-in."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from requests import RequestException

from quizzes.accounts.services import throttle
from quizzes.accounts.services.users import store_verified_claims
from quizzes.accounts.views.rate_limits import build_password_limits, set_device_cookie
from quizzes.enrollments.services.registration import claim_verified_enrollments
from quizzes.exceptions import BusinessRuleError
from quizzes.models import User

logger = logging.getLogger(__name__)

CREDENTIALS_MISMATCH_MESSAGE = "That username or password is not right."


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": CREDENTIALS_MISMATCH_MESSAGE,
        "email_password_mismatch": CREDENTIALS_MISMATCH_MESSAGE,
    }

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        if not settings.PASSWORDS:
            raise ValidationError("This site does not use passwords.")
        limits = build_password_limits(request, credentials["username"])
        try:
            throttle.check_limits(*limits)
        except BusinessRuleError as error:
            raise ValidationError(str(error)) from None
        user = super().authenticate(request, **credentials)
        if user is None:
            throttle.record_hit(*limits)
        return user

    def post_login(self, request: HttpRequest, user: User, **kwargs: Any) -> HttpResponse:
        if social_login := (kwargs["signal_kwargs"] or {}).get("sociallogin"):
            store_verified_claims(user, social_login.account.get_provider_account().get_user_data())
            claim_verified_enrollments(user)
            request.session.set_expiry(0)  # the computer may be shared, and signing in again is one click
        response = super().post_login(request, user, **kwargs)
        set_device_cookie(response, user)
        return response

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        return redirect_to_sign_in(
            request, "This account has been deactivated. Ask the site's administrator."
        )

    def add_message(self, request: HttpRequest, level: int, *args: Any, **kwargs: Any) -> None:
        if level >= messages.WARNING:  # suppress allauth's redundant success messages
            super().add_message(request, level, *args, **kwargs)


class CampusAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Hide the email from allauth, which would block its owner if another account had entered it."""
        sociallogin.email_addresses = []
        if not sociallogin.is_existing:
            sociallogin.user.email = ""

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: object) -> str:
        return reverse("account")

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        message = "Signing in was cancelled or failed. Try again."
        if isinstance(error := kwargs.get("exception"), RequestException):
            logger.error("The OpenID Connect provider failed: %s", error)
            message = "The campus sign-on is not answering. Try again in a moment."
        raise ImmediateHttpResponse(redirect_to_sign_in(request, message))


def redirect_to_sign_in(request: HttpRequest, reason: str) -> HttpResponse:
    messages.error(request, reason)
    return redirect("account_login")
