from django.db import models

from quizzes.models.quizzes import SlotProblem


class PrecisionNotice(models.Model):
    """Tells the instructor that release 0.2.0 marked `entry` at a precision that lets wrong answers pass."""

    entry = models.OneToOneField(SlotProblem, models.CASCADE, related_name="precision_notice")
    message = models.TextField()
    # The last edition marked before the upgrade. The notice is hidden while a later one is in force, so
    # applying a regrade hides it, and undoing that regrade shows it again.
    last_outdated_edition = models.PositiveIntegerField(default=0)
    is_dismissed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.message
