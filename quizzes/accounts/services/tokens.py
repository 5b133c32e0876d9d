"""Tokens for the REST API."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Token, User

MAX_TOKENS = 100
MAX_LIFETIME_DAYS = 3650


@transaction.atomic
def create_token(user: User, name: str = "", *, read_only: bool = False, days: int | None = None) -> str:
    """Create a token and return its secret, which is not stored. Without `days` it never expires."""
    if Token.objects.filter(user=user).count() >= MAX_TOKENS:
        raise BusinessRuleError(
            f"An account can have {MAX_TOKENS} tokens. Revoke one on its page of API tokens."
        )
    lifetime = timedelta(days=days) if days else None
    token, secret = Token.objects.create(user, lifetime, name=name, read_only=read_only)
    audit.record_site_event(user, f"Made API token {token.pk}")
    return secret


@transaction.atomic
def revoke_token(token: Token) -> None:
    audit.record_site_event(token.user, f"Revoked API token {token.pk}")
    token.delete()


def record_token_use(token: Token) -> None:
    """Store the date of the last use of `token`, so that reads write at most once a day."""
    if token.last_used_on != (today := timezone.localdate()):
        Token.objects.filter(pk=token.pk).update(last_used_on=today)


class TokenRevoker:
    """Revokes a user's tokens when their password changes, since whoever knew the old one could make them.

    It is a password validator because Django calls `password_changed` after every form or command that
    sets a password, and not when it only upgrades a hash.
    """

    def validate(self, password: str, user: User | None = None) -> None:
        """Accept every password."""

    def get_help_text(self) -> str:
        return "A new password revokes your API tokens."

    @transaction.atomic
    def password_changed(self, password: str, user: User) -> None:
        for token in Token.objects.filter(user=user).select_related("user"):
            revoke_token(token)
