from django.db import models

from quizzes.models.attempts import Attempt
from quizzes.models.courses import Enrollment
from quizzes.models.quizzes import Quiz


class LabStatus(models.Model):
    """One student under the lab rules of one quiz."""

    class Refusal(models.TextChoices):
        NETWORK = "network", "Outside the allowed networks"
        SEB = "seb", "Not in Safe Exam Browser with this quiz's configuration"
        BROWSER = "browser", "In a second browser"

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="lab_statuses", db_index=False)
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="lab_statuses")
    is_exempt = models.BooleanField(default=False)
    # `browser` is the digest of the one browser that may work on `attempt`; "" admits the next to ask.
    attempt = models.ForeignKey(Attempt, models.SET_NULL, null=True, related_name="+")
    browser = models.CharField(max_length=64, blank=True)
    # The browser that staff moved the student from. Its autosave must not claim the attempt again.
    revoked_browser = models.CharField(max_length=64, blank=True)
    # The latest refusal.
    refusal = models.CharField(max_length=7, choices=Refusal, blank=True)
    refused_address = models.CharField(max_length=45, blank=True)
    refused_at = models.DateTimeField(null=True)
    admitted_at = models.DateTimeField(null=True)  # the first admission after it

    class Meta:
        verbose_name_plural = "lab statuses"
        constraints = [
            models.UniqueConstraint(fields=["quiz", "enrollment"], name="one_lab_status_per_student")
        ]

    def __str__(self) -> str:
        return f"Lab status of enrollment {self.enrollment_id}"
