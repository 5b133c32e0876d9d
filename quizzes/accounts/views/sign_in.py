"""Sign-in and password reset views."""

from typing import Any

from allauth.account.utils import perform_login
from allauth.account.views import LoginView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import INTERNAL_RESET_SESSION_TOKEN, PasswordResetConfirmView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from quizzes.accounts.forms.users import ForgottenPasswordForm, NewPasswordForm
from quizzes.enrollments.services import mail
from quizzes.models import User
from quizzes.web.error_reporting import report_form_errors


def get_sign_in_methods() -> dict[str, Any]:
    return {"passwords": settings.PASSWORDS, "campus": settings.OIDC_ISSUER and settings.OIDC_NAME}


def get_site_url(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")


def start_session(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    response = perform_login(request, user, redirect_url=destination)
    request.session.set_expiry(0)  # the computer may be shared
    return response


class SignInView(LoginView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | get_sign_in_methods()


@login_not_required
def handle_forgotten_password(request: HttpRequest) -> HttpResponse:
    if not settings.PASSWORDS:
        raise Http404
    form = ForgottenPasswordForm(request.POST or None)
    if settings.MAILERS and form.is_valid():
        with report_form_errors(form):
            mail.enqueue_reset_email(form.cleaned_data["email"], get_site_url(request))
            messages.success(request, "If an account has that address, a link is on its way.")
            return redirect("account_login")
    return render(
        request, "accounts/forgotten_password.html", {"form": form, "sends_email": bool(settings.MAILERS)}
    )


class ResetPasswordView(PasswordResetConfirmView):
    form_class = NewPasswordForm
    template_name = "accounts/reset.html"

    def get_user(self, uidb64: str) -> Any:
        return super().get_user(uidb64) if settings.PASSWORDS else None

    def form_valid(self, form: Any) -> HttpResponse:
        """Save and sign in directly, which also bypasses a rate limit that another client triggered."""
        del self.request.session[INTERNAL_RESET_SESSION_TOKEN]
        return start_session(self.request, form.save(), "/")
