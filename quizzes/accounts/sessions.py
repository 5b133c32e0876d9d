"""Session store and authentication backend that use compiled queries, since both run per request."""

from datetime import datetime, timedelta
from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import User


class SessionStore(db.SessionStore):
    stored_expiry: datetime | None = None

    def load(self) -> dict[str, Any]:
        for data, expiry in fetch_compiled(_select_unexpired_session, self.session_key, timezone.now()):
            self.stored_expiry = expiry
            return self.decode(data)
        self._session_key = None
        return {}

    def renew_expiry(self) -> None:
        """Reset the session's expiry, at most once a day."""
        if self.stored_expiry is None or self.stored_expiry < self.get_expiry_date() - timedelta(days=1):
            self.modified = True


class CompiledQueryBackend(AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, fetch_compiled(_select_user, user_id)), None)


def _select_unexpired_session(key: str, now: datetime) -> QuerySet[Session, tuple[str, datetime]]:
    sessions = Session.objects.filter(session_key=key, expire_date__gt=now)
    return sessions.values_list("session_data", "expire_date")


def _select_user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)
