from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):  # type: ignore[django-manager-missing]  # knox has no types
    """A sign-in account. A person's identity on a roster is stored in their enrollment."""

    can_teach = models.BooleanField("may create courses and banks", default=False)
    # Verified by single sign-on, in lower case. Unlike user input, these may claim a roster enrollment.
    proven_email = models.EmailField(blank=True)
    proven_username = models.CharField(max_length=254, blank=True)

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    @property
    def teaches(self) -> bool:
        return self.can_teach or self.is_superuser


class Invitation(models.Model):
    """A single-use link that makes its user a teacher, or the first administrator."""

    digest = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=200, blank=True)
    makes_administrator = models.BooleanField(default=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.note


class RateLimitHit(models.Model):
    """One request that counts against a rate limit until `expires_at`."""

    key = models.CharField(max_length=64)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "quizzes_strike"
        # For counting the unexpired hits of one key.
        indexes = [models.Index(fields=["key", "expires_at"], name="strikes_by_key")]

    def __str__(self) -> str:
        return self.key
