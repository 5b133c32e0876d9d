from django.db import models
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.courses import Course, Enrollment
from quizzes.models.quizzes import Quiz


class AuditEntry(models.Model):
    """A change to a grade, a deadline or a role, written in the transaction that made it."""

    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="audit_entries")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    is_automatic = models.BooleanField(default=False)  # made by no user, as opposed to a deleted one
    # The person affected is named only here, never in the summary, so that erasing them is complete.
    enrollment = models.ForeignKey(Enrollment, models.SET_NULL, null=True, related_name="audit_entries")
    quiz = models.ForeignKey(Quiz, models.SET_NULL, null=True, related_name="+")
    summary = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return self.summary
