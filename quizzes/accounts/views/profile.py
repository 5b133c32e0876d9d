"""Profile and password views for the signed-in user."""

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from quizzes.accounts.forms.users import ChangePasswordForm, ProfileForm
from quizzes.accounts.services import throttle
from quizzes.accounts.views.sign_in import get_sign_in_methods
from quizzes.exceptions import BusinessRuleError
from quizzes.models import User
from quizzes.web.requests import AuthenticatedRequest


def edit_profile(request: AuthenticatedRequest) -> HttpResponse:
    form = ProfileForm(request.POST or None, instance=User.objects.get(pk=request.user.pk))
    if form.is_valid():
        form.instance.save(update_fields=form.changed_data)
        messages.success(request, "Your details are saved.")
        return redirect("account")
    is_connected = SocialAccount.objects.filter(user=request.user).exists()
    return render(
        request, "accounts/account.html", {"form": form, "is_connected": is_connected} | get_sign_in_methods()
    )


@never_cache
def change_password(request: AuthenticatedRequest) -> HttpResponse:
    if not (settings.PASSWORDS and request.user.has_usable_password()):
        raise Http404
    form = ChangePasswordForm(request.user, request.POST or None)
    if form.is_bound:
        limit = throttle.RateLimit(f"old password {request.user.pk}", max_hits=5, window_seconds=60)
        try:
            throttle.check_limits(limit)
        except BusinessRuleError as error:
            messages.error(request, str(error))
            return redirect("change_password")
        if form.is_valid():
            update_session_auth_hash(request, form.save())
            messages.success(request, "Your password is changed, and your other devices are signed out.")
            return redirect("account")
        if form.has_error("old_password"):
            throttle.record_hit(limit)
    return render(request, "accounts/password.html", {"form": form})
