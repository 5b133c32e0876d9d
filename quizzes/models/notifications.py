import secrets

from django.db import models
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.courses import Enrollment
from quizzes.models.fields import JSONText
from quizzes.models.quizzes import Quiz


def generate_calendar_token() -> str:
    return secrets.token_urlsafe(24)


class Notification(models.Model):
    """An event for one student. Whether they may see it is decided each time that it is read."""

    class Kind(models.TextChoices):
        MARKS = "marks", "Your marks are ready"
        SCORE = "score", "Your score has changed"
        PART = "part", "Staff have marked an answer"
        REPLY = "reply", "Staff have replied to your second look request"
        FINAL = "final", "Your instructor has set your course grade"
        PRACTICE = "practice", "A practice set is ready for you"
        DUE = "due", "Due soon"
        RETRY = "retry", "You can try again"

    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="notifications", db_index=False)
    quiz = models.ForeignKey(Quiz, models.CASCADE, null=True, related_name="notifications")
    kind = models.CharField(max_length=8, choices=Kind)
    key = models.CharField(max_length=60)  # identifies the event within its kind
    path = models.CharField(max_length=200)
    detail = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    dismissed_at = models.DateTimeField(null=True)
    # When to enqueue its email. Null once that is done, or if it needs none.
    mail_after = models.DateTimeField(null=True)
    is_mailed = models.BooleanField(default=False)

    class Meta:
        # Scans overlap in time, and must not announce an event twice.
        constraints = [
            models.UniqueConstraint(fields=["enrollment", "kind", "key"], name="one_notification_per_event")
        ]
        # For finding the emails that are due.
        indexes = [
            models.Index(
                fields=["mail_after"],
                condition=models.Q(mail_after__isnull=False),
                name="notifications_to_mail",
            )
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class ScoreSnapshot(models.Model):
    """The scores of a quiz when it was last scanned with its marks released."""

    quiz = models.OneToOneField(Quiz, models.CASCADE, related_name="score_snapshot")
    scanned_at = models.DateTimeField()
    released_at = models.DateTimeField(null=True)  # null while the marks are withheld
    # {enrollment id: [hundredths or null, whether excused, submission count, last submission time]}
    scores = JSONText(default=dict)

    def __str__(self) -> str:
        return f"Scores of {self.quiz}"


class NotificationScan(models.Model):
    """A single row with the start time of the last complete scan."""

    started_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Scan at {self.started_at}"


class NotificationSettings(models.Model):
    """A user without a row has the defaults, and no calendar token yet."""

    user = models.OneToOneField(User, models.CASCADE, related_name="notification_settings")
    email_enabled = models.BooleanField(default=True)
    token = models.CharField(max_length=32, unique=True, default=generate_calendar_token)

    class Meta:
        verbose_name_plural = "notification settings"

    def __str__(self) -> str:
        return f"Notification settings of {self.user}"


class Clarification(models.Model):
    """A message from staff that is shown above every attempt at a quiz."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="clarifications")
    text = models.TextField(max_length=1000)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
