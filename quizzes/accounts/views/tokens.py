"""API token views for the signed-in user."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes.accounts.forms.tokens import TokenForm
from quizzes.accounts.services import tokens
from quizzes.accounts.views.sign_in import get_site_url
from quizzes.permissions import get_user_tokens
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest


def list_tokens(request: AuthenticatedRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        with report_form_errors(form):
            # Shown in this response: a redirect would have to store it.
            secret, form = tokens.create_token(request.user, **form.cleaned_data), TokenForm()
    context = {
        "form": form,
        "secret": secret,
        "tokens": get_user_tokens(request.user).order_by("-pk"),
        "site": get_site_url(request),
    }
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: AuthenticatedRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(get_user_tokens(request.user), pk=token_id)
    tokens.revoke_token(token)
    messages.success(request, f"“{token}” is revoked, and no longer works.")
    return redirect("tokens")
