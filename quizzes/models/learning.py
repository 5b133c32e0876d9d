import math

from django.db import models
from django.urls import reverse
from django.utils import timezone

from quizzes.models.attempts import Attempt
from quizzes.models.banks import Problem, ProblemVersion
from quizzes.models.courses import Course, Enrollment
from quizzes.models.datasets import VariantField
from quizzes.models.fields import JSONText
from quizzes.models.jobs import Job
from quizzes.models.quizzes import Quiz, Slot


class Exercise(models.Model):
    """One practice problem of a student. It is marked once, and earns credit only in a mastery assignment."""

    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="exercises")
    skill = models.CharField(max_length=40)  # the skill that it was selected for
    slug = models.CharField(max_length=100)
    # The mastery assignment that it counts for, or the exam whose practice set it belongs to.
    quiz = models.ForeignKey(Quiz, models.SET_NULL, null=True, related_name="exercises")
    mistake = models.TextField(blank=True)  # the label of the mistake that a practice set selected it for
    # Set for an instructor's own problem. Then `spec` has only its title and family, and no key.
    version = models.ForeignKey(ProblemVersion, models.PROTECT, null=True, related_name="exercises")
    # Copied, since a later release may reword the built-in problem.
    spec = JSONText()
    conventions = JSONText()
    variant = VariantField()
    answers = JSONText(default=dict)
    # [[skill, result from 0 to 1, [labels of the mistakes]]]. Empty if only the solution was asked for.
    results = JSONText(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    marked_at = models.DateTimeField(null=True)
    skipped_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.spec["title"]

    def get_absolute_url(self) -> str:
        return reverse("exercise", args=[self.enrollment.course_id, self.pk])


class PracticeProblem(models.Model):
    """An instructor's own problem that practice in `course` may use."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="practice_problems", db_index=False)
    problem = models.ForeignKey(Problem, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "problem"], name="one_practice_problem")]

    def __str__(self) -> str:
        return f"{self.problem} in {self.course}"


class PracticeSet(models.Model):
    """What one student should practise after an exam. Its exercises are generated on demand."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="practice_sets", db_index=False)
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="practice_sets")
    targets = JSONText()  # [[skill, mistake label or "", title of the exam problem]]
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # A job that runs twice must write one set.
        constraints = [models.UniqueConstraint(fields=["quiz", "enrollment"], name="one_practice_set")]

    def __str__(self) -> str:
        return f"Practice after {self.quiz}"


class SkillProgress(models.Model):
    """One student's level in one skill of a mastery assignment, from that assignment's exercises alone."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="skill_progress", db_index=False)
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, related_name="skill_progress")
    mean = models.FloatField(default=0)
    problem_count = models.PositiveIntegerField(default=0)
    reached_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "skill progress"
        constraints = [models.UniqueConstraint(fields=["slot", "enrollment"], name="one_progress_per_skill")]

    def __str__(self) -> str:
        return f"{self.enrollment} in {self.slot}"


class Mastery(models.Model):
    """One student's skill levels, cached from their practice and released marks."""

    # No reverse relation, so that merging two enrollments deletes one row instead of moving it.
    enrollment = models.OneToOneField(Enrollment, models.CASCADE, related_name="+")
    levels = JSONText()  # {skill: [mean, problems]}
    mistakes = JSONText()  # [[skill, label, times]]
    scores = JSONText()  # [[quiz id, points]]
    course_percent = models.FloatField(null=True)

    class Meta:
        verbose_name_plural = "masteries"

    def __str__(self) -> str:
        return f"Mastery of {self.enrollment}"


class Analysis(models.Model):
    """The cache state of a course's `Mastery` rows or, with `quiz`, of that quiz's `Resemblance` rows."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    quiz = models.OneToOneField(Quiz, models.CASCADE, null=True, related_name="+")
    stamp = models.CharField(max_length=64, blank=True)  # hash of the marks in the last finished run
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "analyses"
        # Concurrent requests must start one job.
        constraints = [
            models.UniqueConstraint(
                fields=["course"], condition=models.Q(quiz=None), name="one_class_analysis"
            )
        ]

    def __str__(self) -> str:
        return f"Analysis of {self.quiz or self.course}"


class Resemblance(models.Model):
    """Wrong answers in one attempt that are right for the variants of another, beyond chance."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="+")
    source = models.ForeignKey(Attempt, models.CASCADE, related_name="+")
    matches = JSONText()  # [[problem title, part label, value]]
    chance = models.FloatField()

    def __str__(self) -> str:
        return f"{len(self.matches)} matching answers"

    @property
    def odds(self) -> int:
        """1 / `chance`, rounded down to a power of ten and capped at a million, the estimate's limit."""
        return 10 ** math.floor(-math.log10(max(self.chance, 1e-6)) + 1e-9)
