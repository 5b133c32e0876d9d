from django.db import models

from quizzes.models.banks import Problem
from quizzes.models.courses import Enrollment
from quizzes.models.fields import JSONText
from quizzes.models.quizzes import Slot


class Rubric(models.Model):
    """How staff mark one part of a problem in a slot. It applies to every version of that problem."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="rubrics", db_index=False)
    problem = models.ForeignKey(Problem, models.CASCADE, related_name="+")
    part = models.CharField(max_length=60)
    # [{"id": ..., "description": ..., "hundredths": ...}]. Without items, markers type the points.
    items = JSONText(default=list)
    is_deductive = models.BooleanField(default=False)  # items come off `out_of`, instead of adding to 0
    # Its own scale. Marks are scaled to the part's maximum when they are read, so a regrade can change that.
    out_of = models.DecimalField(max_digits=9, decimal_places=2)
    is_anonymous = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=0)  # incremented when the items or the scale change

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slot", "problem", "part"], name="one_rubric_per_part")
        ]

    def __str__(self) -> str:
        return f"Rubric for {self.part}"


class MarkerAssignment(models.Model):
    """The marker in whose queue one student's answers appear. It grants no access."""

    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="assignments", db_index=False)
    # Without a reverse name, so that merging two enrollments keeps one assignment.
    student = models.ForeignKey(Enrollment, models.CASCADE, related_name="+")
    marker = models.ForeignKey(Enrollment, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rubric", "student"], name="one_marker_per_student")]

    def __str__(self) -> str:
        return f"Marker {self.marker_id} for student {self.student_id}"
