"""One-time links for teachers and for the first administrator. Only a link's hash is stored."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Invitation, User

INVITATION_LIFETIME = timedelta(days=7)


def invite_first_administrator() -> str | None:
    return None if _list_administrators().exists() else _create_invitation(makes_administrator=True)


def invite_teacher(note: str) -> str:
    return _create_invitation(note=note)


def list_valid_invitations() -> QuerySet[Invitation]:
    is_applicable = Q(makes_administrator=False) | ~Exists(_list_administrators())
    return Invitation.objects.filter(is_applicable, expires_at__gt=timezone.now())


def find_invitation(token: str) -> Invitation | None:
    return list_valid_invitations().filter(digest=_hash_token(token)).first()


def cancel_invitation(invitation: Invitation) -> None:
    invitation.delete()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    consumed_filter = Q(makes_administrator=True) if invitation.makes_administrator else Q(pk=invitation.pk)
    deleted_count, _ = Invitation.objects.filter(consumed_filter).delete()
    if not deleted_count:
        raise BusinessRuleError("This link has just been used.")
    user.can_teach = True
    user.is_superuser |= invitation.makes_administrator
    user.save(update_fields=["can_teach", "is_superuser"])
    audit.record_site_event(
        user, f"Accepted an invitation to {'administer' if invitation.makes_administrator else 'teach'}"
    )


def _create_invitation(**fields: object) -> str:
    token, now = secrets.token_urlsafe(24), timezone.now()
    Invitation.objects.filter(expires_at__lte=now).delete()
    Invitation.objects.create(digest=_hash_token(token), expires_at=now + INVITATION_LIFETIME, **fields)
    return reverse("invitation", args=[token])


def _hash_token(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _list_administrators() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True)
