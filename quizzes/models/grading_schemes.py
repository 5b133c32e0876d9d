from django.db import models
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.courses import Course, Enrollment


class GradeCategory(models.Model):
    """A weighted group of quizzes. A course without categories is graded on total points."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="grade_categories")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=60)
    weight = models.DecimalField(max_digits=6, decimal_places=2)
    drop_lowest = models.PositiveSmallIntegerField(default=0)
    # The weight is then percentage points that are added to the weighted mean of the other categories.
    extra_credit = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]
        verbose_name_plural = "grade categories"

    def __str__(self) -> str:
        return self.name


class LetterCutoff(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="letter_cutoffs")
    letter = models.CharField(max_length=20)
    minimum = models.DecimalField(max_digits=5, decimal_places=2)  # per cent

    class Meta:
        ordering = ["-minimum"]

    def __str__(self) -> str:
        return self.letter


class FinalGradeOverride(models.Model):
    """A course percentage, letter or both that replace the calculated ones. The audit log has its history."""

    enrollment = models.OneToOneField(Enrollment, models.CASCADE, related_name="final_grade_override")
    percent = models.DecimalField(max_digits=5, decimal_places=2, null=True)
    letter = models.CharField(max_length=20, blank=True)
    reason = models.TextField(max_length=2000)  # for staff
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        percent = "" if self.percent is None else f"{float(self.percent):g}%"
        return ", ".join(filter(None, [percent, self.letter]))
