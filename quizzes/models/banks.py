from django.db import models
from django.urls import reverse

from engine.api import SKILLS
from quizzes.models.accounts import User
from quizzes.models.fields import JSONText


class Bank(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="banks")
    title = models.CharField(max_length=200)
    shared_with = models.ManyToManyField(User, blank=True, related_name="shared_banks")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("bank", args=[self.pk])


class Problem(models.Model):
    """A problem's identity. Its versions hold the content; the searchable fields copy the latest one."""

    class Difficulty(models.IntegerChoices):
        EASY = 1
        MEDIUM = 2
        HARD = 3

    bank = models.ForeignKey(Bank, models.CASCADE, related_name="problems")
    latest = models.ForeignKey("ProblemVersion", models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=200)
    family = models.CharField(max_length=40)
    difficulty = models.PositiveSmallIntegerField(choices=Difficulty, default=Difficulty.MEDIUM)
    skills = models.JSONField(default=list)
    tags = models.JSONField(default=list)
    builtin_slug = models.CharField(max_length=100, blank=True)
    archived = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        """Return the problem's URL. An unsaved instance represents a built-in problem."""
        if self.pk:
            return reverse("problem", args=[self.pk])
        return reverse("builtin_problem", args=[self.builtin_slug])

    @property
    def current(self) -> ProblemVersion:
        """`latest`, which is null only inside the transaction that creates the problem."""
        assert self.latest is not None
        return self.latest

    @property
    def skill_labels(self) -> list[str]:
        return [SKILLS[skill].label for skill in self.skills]


class ProblemVersion(models.Model):
    """One version of a problem. `spec` is immutable, so compiled problems can be cached."""

    problem = models.ForeignKey(Problem, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    spec = JSONText()
    audit = JSONText(default=dict)
    # Null while a large import waits for its audit.
    is_sound = models.BooleanField("passed the audit", default=True, null=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        # Prevents two concurrent edits from both succeeding the same version.
        constraints = [models.UniqueConstraint(fields=["problem", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.spec['title']}, version {self.number}"
