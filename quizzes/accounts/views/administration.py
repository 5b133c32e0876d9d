"""Account administration views."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import model_to_dict
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes import permissions
from quizzes.accounts.forms.users import InvitationForm, UserPermissionsForm
from quizzes.accounts.queries.search import search_people
from quizzes.accounts.services import invitations
from quizzes.accounts.services import users as user_services
from quizzes.accounts.views.sign_in import get_site_url
from quizzes.models import User
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest


def list_users(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_administrator(request.user)
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        note = form.cleaned_data["note"]
        path = invitations.invite_teacher(note)
        return _show_link(request, f"Invitation for {note}", path, "It works once, within 7 days.")
    matching_users = search_people(
        User.objects.all(), request.GET.get("q", ""), ["first_name", "last_name", "username", "email"]
    )
    ordered_users = matching_users.order_by("-is_superuser", "-can_teach", "last_name", "username")
    context = {
        "form": form,
        "page": Paginator(ordered_users, 50).get_page(request.GET.get("page")),
        "invitations": invitations.list_valid_invitations().order_by("pk"),
    }
    return render(request, "accounts/users.html", context)


@require_POST
def cancel_invitation(request: AuthenticatedRequest, invitation_id: int) -> HttpResponse:
    permissions.require_administrator(request.user)
    invitations.cancel_invitation(get_object_or_404(invitations.list_valid_invitations(), pk=invitation_id))
    messages.success(request, "The invitation is cancelled.")
    return redirect("admin_users")


def edit_user(request: AuthenticatedRequest, user_id: int) -> HttpResponse:
    permissions.require_administrator(request.user)
    target_user = get_object_or_404(User, pk=user_id)
    permission_flags = model_to_dict(target_user, list(user_services.PERMISSION_LABELS))
    form = UserPermissionsForm(request.POST if request.method == "POST" else None, initial=permission_flags)
    if form.is_valid():
        with report_form_errors(form):
            user_services.set_permissions(request.user, target_user, form.cleaned_data)
            messages.success(request, f"The account of {target_user} is saved.")
            return redirect("admin_users")
    context = {
        "form": form,
        "person": target_user,
        "enrollments": permissions.filter_active_enrollments(target_user),
        "passwords": settings.PASSWORDS,
    }
    return render(request, "accounts/user.html", context)


@require_POST
def create_reset_link(request: AuthenticatedRequest, user_id: int) -> HttpResponse:
    permissions.require_administrator(request.user)
    if not settings.PASSWORDS:
        raise Http404
    target_user = get_object_or_404(User, pk=user_id)
    path = user_services.create_audited_reset_path(request.user, target_user)
    return _show_link(request, f"Password link for {target_user}", path, "It works once, within a day.")


def _show_link(request: AuthenticatedRequest, heading: str, path: str, validity_text: str) -> HttpResponse:
    context = {"heading": heading, "link_url": get_site_url(request) + path, "validity_text": validity_text}
    return render(request, "accounts/link.html", context)
