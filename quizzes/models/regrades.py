from typing import TypedDict

from django.db import models
from django.urls import reverse

from quizzes.models.accounts import User
from quizzes.models.fields import JSONText
from quizzes.models.jobs import Job
from quizzes.models.quizzes import Quiz


class MarkingRules(TypedDict):
    """How a quiz is marked. Keys are ids, as text."""

    points: dict[str, str]  # by slot
    treatments: dict[str, str]  # by slot
    versions: dict[str, int]  # the marking version, by entry


class Regrade(models.Model):
    """A new edition of a quiz's grades. It is a preview until the quiz is switched to it."""

    class State(models.TextChoices):
        PREVIEW = "preview", "Not applied"
        APPLIED = "applied"
        UNDONE = "undone"
        DISCARDED = "discarded"

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="regrades")
    edition = models.PositiveIntegerField()
    base_edition = models.PositiveIntegerField()
    before = models.JSONField()
    after = models.JSONField()
    never_lower = models.BooleanField(default=False)
    reason = models.CharField(max_length=300, blank=True)
    state = models.CharField(max_length=9, choices=State, default=State.PREVIEW)
    # [enrollment id, old score, new score] for each score that changes, the largest decrease first.
    # A score is null while it is unmarked.
    changes = JSONText(default=list)
    unchanged = models.PositiveIntegerField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["quiz", "edition"], name="one_regrade_per_edition")]

    def __str__(self) -> str:
        return f"Regrade {self.edition}"

    def get_absolute_url(self) -> str:
        return reverse("regrade", args=[self.quiz_id, self.edition])
