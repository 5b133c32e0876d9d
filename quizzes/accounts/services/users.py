"""Account updates, made by their owners and administrators but never by instructors."""

from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from quizzes.accounts.queries.users import is_email_taken
from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.models import User

PERMISSION_LABELS = {"can_teach": "may teach", "is_superuser": "administrator", "is_active": "may sign in"}


@transaction.atomic
def set_permissions(administrator: User, user: User, permission_flags: dict[str, bool]) -> None:
    # Locked, or two administrators could each remove the other.
    administrators = User.objects.filter(is_superuser=True, is_active=True).select_for_update(no_key=True)
    if list(administrators.order_by("pk")) == [user] and not (
        permission_flags["is_superuser"] and permission_flags["is_active"]
    ):
        raise BusinessRuleError("The site needs an administrator. Make someone else one first.")
    User.objects.filter(pk=user.pk).update(**permission_flags)
    granted_labels = (
        ", ".join(label for permission, label in PERMISSION_LABELS.items() if permission_flags[permission])
        or "nothing"
    )
    audit.record_site_event(administrator, f"Set the rights of account {user.pk} to: {granted_labels}")


def build_reset_path(user: User) -> str:
    """Return a password reset path, valid for a day or until `user` signs in or changes password."""
    encoded_user_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("reset_password", args=[encoded_user_id, default_token_generator.make_token(user)])


def create_audited_reset_path(administrator: User, user: User) -> str:
    audit.record_site_event(administrator, f"Made a password link for account {user.pk}")
    return build_reset_path(user)


def store_verified_claims(user: User, claims: dict[str, Any]) -> None:
    """Store the email and username from the OpenID Connect `claims` on `user`."""
    email = str(claims.get("email") or "").lower()
    is_verified = settings.OIDC_TRUST_EMAIL or claims.get("email_verified") in (True, "true")
    user.proven_email = email if is_verified else ""
    user.proven_username = str(claims.get(settings.OIDC_USERNAME_CLAIM) or "").lower()
    if not (user.email or is_email_taken(email, user)):
        user.email = email
    user.save(update_fields=["proven_email", "proven_username", "email"])
