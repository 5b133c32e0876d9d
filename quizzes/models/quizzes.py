from decimal import Decimal
from typing import Any

from django.db import models
from django.urls import reverse

from quizzes.models.banks import ProblemVersion
from quizzes.models.courses import Course, Enrollment
from quizzes.models.grading_schemes import GradeCategory


class Quiz(models.Model):
    class Kind(models.TextChoices):
        PRACTICE = "practice"
        HOMEWORK = "homework"
        EXAM = "exam"
        MASTERY = "mastery", "Mastery assignment"

    class Counted(models.TextChoices):
        BEST = "best", "The best attempt"
        LATEST = "latest", "The latest attempt"
        FIRST = "first", "The first attempt"
        AVERAGE = "average", "The average of all attempts"

    class Release(models.TextChoices):
        ON_SUBMIT = "on_submit", "As soon as the student submits"
        AFTER_CLOSE = "after_close", "After it has closed for everyone"
        WITHHELD = "withheld", "When I release them"

    class Curve(models.TextChoices):
        NONE = "none", "No curve"
        ADD = "add", "Add points to every score"
        SCALE = "scale", "Count a lower score as full marks, and scale the others up"
        ROOT = "root", "Square root: 49% becomes 70%, and 81% becomes 90%"

    course = models.ForeignKey(Course, models.CASCADE, related_name="quizzes")
    title = models.CharField(max_length=200)
    instructions = models.TextField(max_length=10_000, blank=True)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.HOMEWORK)
    published = models.BooleanField(default=False)
    shuffle = models.BooleanField("shuffle the problems", default=False)
    paper_only = models.BooleanField("sat on paper only", default=False)

    opens_at = models.DateTimeField("opens", null=True, blank=True)
    due_at = models.DateTimeField("due", null=True, blank=True)
    closes_at = models.DateTimeField("closes", null=True, blank=True)
    time_limit = models.PositiveSmallIntegerField("time limit in minutes", null=True, blank=True)
    max_attempts = models.PositiveSmallIntegerField("attempts", null=True, blank=True, default=1)
    counted = models.CharField("the score is", max_length=7, choices=Counted, default=Counted.BEST)
    late_penalty = models.PositiveSmallIntegerField("percent off per day late", default=0)
    access_code = models.CharField(max_length=40, blank=True)
    # The lab rules.
    allowed_networks = models.TextField(max_length=5000, blank=True)
    one_browser = models.BooleanField("one browser at a time", default=False)
    requires_seb = models.BooleanField("require Safe Exam Browser", default=False)
    seb_start_url = models.URLField("first page in Safe Exam Browser", max_length=500, blank=True)
    checks = models.PositiveSmallIntegerField("checks per problem before submitting", default=0)
    hints = models.BooleanField("offer hints", default=False)
    hint_cost = models.PositiveSmallIntegerField("percent off a part for each hint", default=0)
    retries = models.PositiveSmallIntegerField("retries of each problem", default=0)
    retry_cost = models.PositiveSmallIntegerField("percent off for each retry", default=0)
    # A mastery assignment credits a skill at this level, reached over at least this many problems.
    mastery_percent = models.PositiveSmallIntegerField("level to reach", default=80)
    mastery_problem_count = models.PositiveSmallIntegerField("fewest problems in each skill", default=3)
    marks_release = models.CharField(
        "students see their marks", max_length=11, choices=Release, default=Release.ON_SUBMIT
    )
    solutions_release = models.CharField(
        "students see keys and solutions", max_length=11, choices=Release, default=Release.ON_SUBMIT
    )
    # Released by hand, whatever the policies above say.
    marks_released = models.BooleanField(default=False)
    solutions_released = models.BooleanField(default=False)

    category = models.ForeignKey(
        GradeCategory, models.SET_NULL, null=True, blank=True, related_name="quizzes"
    )
    # Its points are added to those earned, but not to those possible.
    extra_credit = models.BooleanField(default=False)
    curve = models.CharField(max_length=5, choices=Curve, default=Curve.NONE)
    # The points that ADD adds, or the score that SCALE counts as full marks.
    curve_points = models.DecimalField(max_digits=9, decimal_places=2, null=True, blank=True)
    # The quiz's maximum then, so that the curve keeps its proportion after a regrade.
    curve_out_of = models.DecimalField(max_digits=9, decimal_places=2, null=True, blank=True)

    # The grades that count. A regrade writes a whole new edition beside this one and then changes
    # this number, so no reader ever sees old and new marks together.
    edition = models.PositiveIntegerField(default=0)
    # Incremented by every change to its clarifications. Each reply to a save carries it.
    clarification_revision = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "quizzes"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("quiz", args=[self.pk])

    def get_paper_url(self) -> str:
        return reverse("quiz_paper", args=[self.pk])

    @property
    def is_mastery(self) -> bool:
        return self.kind == self.Kind.MASTERY

    @property
    def has_lab_rules(self) -> bool:
        """The autosave's SQL has the same condition."""
        return bool(self.allowed_networks or self.one_browser or self.requires_seb)

    @property
    def papers(self) -> models.QuerySet[Any]:  # of Attempt, whose module imports this one
        return self.attempts.exclude(paper_code="")

    @property
    def problem_count(self) -> int:
        """The number of problems in each attempt."""
        return sum(slot.pick for slot in self.slots.all())

    @property
    def max_points(self) -> Decimal:
        """The sum of the slots' maxima. Prefetch `slots` when reading this for several quizzes."""
        return sum((slot.max_points for slot in self.slots.all()), Decimal("0.00"))


class Slot(models.Model):
    """A position in a quiz, where each student gets `pick` of `entries`. One entry is a fixed problem."""

    class Treatment(models.TextChoices):
        MARKED = "marked", "Marked as usual"
        DROPPED = "dropped", "Dropped from the quiz"
        CREDITED = "credited", "Full credit for everyone"

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="slots")
    position = models.PositiveSmallIntegerField()
    pick = models.PositiveSmallIntegerField(default=1)
    points = models.DecimalField("points per problem", max_digits=6, decimal_places=2)
    treatment = models.CharField(max_length=8, choices=Treatment, default=Treatment.MARKED)
    skill = models.CharField(max_length=40, blank=True)  # in a mastery assignment, instead of entries

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return f"Slot {self.position}"

    @property
    def is_marked(self) -> bool:
        """False if dropped, credited or worth 0 points: then it needs no marker and ignores overrides."""
        return self.treatment == self.Treatment.MARKED and self.points > 0

    @property
    def worth(self) -> Decimal:
        return Decimal(0) if self.treatment == self.Treatment.DROPPED else self.points

    @property
    def max_points(self) -> Decimal:
        return self.worth * self.pick


class SlotProblem(models.Model):
    """A problem in a slot: the version that students see, and the one that marks them."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="entries")
    version = models.ForeignKey(ProblemVersion, models.PROTECT, related_name="entries")
    marking_version = models.ForeignKey(ProblemVersion, models.PROTECT, related_name="+")
    # Copied from the course when the problem is added, so that a later change cannot alter answer keys.
    conventions = models.JSONField(default=dict)
    # Not assigned to new attempts, but kept for the attempts that have it.
    retired = models.BooleanField(default=False)

    class Meta:
        db_table = "quizzes_entry"
        ordering = ["pk"]
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return str(self.version)


class Accommodation(models.Model):
    """One student's dates and extra attempts for one quiz. A null field inherits the quiz's value."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="accommodations")
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="accommodations")
    opens_at = models.DateTimeField("opens", null=True, blank=True)
    due_at = models.DateTimeField("due", null=True, blank=True)
    closes_at = models.DateTimeField("closes", null=True, blank=True)
    # False: the dates are an extension, and the class's apply wherever they are later.
    separate_sitting = models.BooleanField(default=False)
    extra_attempts = models.PositiveSmallIntegerField(default=0)
    # Spent by the student from the course's allowance. They apply after the dates above.
    late_days = models.PositiveSmallIntegerField(default=0)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["quiz", "enrollment"], name="one_accommodation")]

    def __str__(self) -> str:
        return f"{self.enrollment} in {self.quiz}"
