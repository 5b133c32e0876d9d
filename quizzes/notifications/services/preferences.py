"""What a user controls: dismissing notifications, email, and the calendar feed's URL."""

from collections.abc import Collection

from django.core import signing
from django.utils import timezone

from quizzes.models import Notification, NotificationSettings, User
from quizzes.models.notifications import generate_calendar_token

UNSUBSCRIBE_SALT = "unsubscribe"


def dismiss_notifications(user: User, ids: Collection[int]) -> None:
    rows = Notification.objects.filter(pk__in=ids, enrollment__user=user, dismissed_at=None)
    rows.update(dismissed_at=timezone.now(), mail_after=None)


def get_or_create_settings(user: User) -> NotificationSettings:
    return NotificationSettings.objects.get_or_create(user=user)[0]


def set_email_enabled(user: User, is_enabled: bool) -> None:
    NotificationSettings.objects.update_or_create(user=user, defaults={"email_enabled": is_enabled})


def reset_calendar_token(user: User) -> None:
    NotificationSettings.objects.update_or_create(user=user, defaults={"token": generate_calendar_token()})


def build_unsubscribe_token(user: User) -> str:
    """Return a token that can only turn the email of `user` off."""
    return signing.Signer(salt=UNSUBSCRIBE_SALT).sign(str(user.pk))


def find_unsubscribing_user(token: str) -> User | None:
    try:
        return User.objects.filter(pk=signing.Signer(salt=UNSUBSCRIBE_SALT).unsign(token)).first()
    except signing.BadSignature:
        return None


def find_email_address(user: User) -> str:
    """Return the account's address, or else the one on the newest class list, or ""."""
    listed = user.enrollments.filter(dropped=False).exclude(email="").order_by("-pk")
    return user.email or listed.values_list("email", flat=True).first() or ""
