from django.db import models
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.attempts import Attempt, AttemptItem
from quizzes.models.courses import Enrollment
from quizzes.models.fields import JSONText
from quizzes.models.quizzes import Quiz

# {entry id: {part: [points, verdict, mistake]}}. Lists keep a regrade's rows small.
StoredMarks = dict[str, dict[str, list]]


class GradeQuerySet(models.QuerySet["Grade"]):
    def current(self) -> GradeQuerySet:
        return self.filter(superseded=False, edition=models.F("attempt__quiz__edition"))


class Grade(models.Model):
    """The engine's marks for one attempt in one edition, before overrides and penalties."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="grades")
    edition = models.PositiveIntegerField()
    points = models.DecimalField(max_digits=9, decimal_places=2)
    marks = JSONText()
    # {entry id: the engine's remarks}, cached for the review page, which recomputes any that are missing.
    remarks = JSONText(default=dict)
    parts_for_staff = models.PositiveSmallIntegerField(default=0)
    # For a retry: the automatic hundredths of the retried item in this edition, cached so that a gradebook
    # parses no marks. Null if that item had no grade yet. Ignored once its attempt has been reopened.
    original_hundredths = models.PositiveIntegerField(null=True)
    # The attempt was reopened, or its answers were entered again.
    superseded = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = GradeQuerySet.as_manager()

    class Meta:
        constraints = [
            # A task that runs twice must not grade twice.
            models.UniqueConstraint(
                fields=["attempt", "edition"], condition=models.Q(superseded=False), name="graded_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.points} points"


class Override(models.Model):
    """A staff decision that regrades do not change. It is immutable, except for `ended_at`."""

    class Kind(models.TextChoices):
        PART = "part"  # also how a text answer is marked
        TOTAL = "total"
        EXCUSE = "excuse"

    quiz = models.ForeignKey(Quiz, models.PROTECT, related_name="overrides")
    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="overrides")
    kind = models.CharField(max_length=6, choices=Kind)
    item = models.ForeignKey(AttemptItem, models.PROTECT, null=True, related_name="overrides")
    part = models.CharField(max_length=60, blank=True)
    points = models.DecimalField(max_digits=9, decimal_places=2, null=True)
    # The maximum of the part or quiz then, so that the decision keeps its proportion if that changes.
    out_of = models.DecimalField(max_digits=9, decimal_places=2, null=True)
    # The answer that staff marked, and the engine's verdict on it. A different answer is marked again.
    answer = JSONText(default=str)
    verdict = models.CharField(max_length=14, blank=True)
    reason = models.TextField(max_length=2000, blank=True)  # for staff
    comment = models.TextField(max_length=2000, blank=True)  # for the student
    # The `AppliedRubric` that gave the points, as it read then. Empty if the marker typed them.
    applied_rubric = JSONText(default=dict)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)  # withdrawn or replaced

    class Meta:
        # Concurrent markers must leave one active override.
        constraints = [
            models.UniqueConstraint(
                fields=["item", "part"], condition=models.Q(ended_at=None), name="one_override_per_part"
            ),
            models.UniqueConstraint(
                fields=["enrollment", "quiz"],
                condition=models.Q(ended_at=None, item=None),
                name="one_override_per_score",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} override"


class ReviewRequest(models.Model):
    """A student's request that staff review the mark of one part, and the reply."""

    item = models.ForeignKey(AttemptItem, models.PROTECT, related_name="second_looks", db_index=False)
    part = models.CharField(max_length=60)
    message = models.TextField(max_length=2000)
    created_at = models.DateTimeField(default=timezone.now)
    reply = models.TextField(max_length=2000, blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "quizzes_secondlook"
        # Prevents duplicate submissions, and limits a student's requests.
        constraints = [models.UniqueConstraint(fields=["item", "part"], name="one_second_look_per_part")]

    def __str__(self) -> str:
        return f"Second look at {self.part}"
