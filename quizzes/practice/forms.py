from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from quizzes.models import Course, Problem
from quizzes.web.forms.versioning import VersionedFormMixin


class PracticeProblemsForm(VersionedFormMixin, forms.Form):
    """The problems that `course` offers for practice. Those that a colleague chose stay selectable."""

    problems = forms.TypedMultipleChoiceField(coerce=int, required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, course: Course, user_problems: QuerySet[Problem]) -> None:
        offered_ids = list(course.practice_problems.values_list("problem", flat=True))
        super().__init__(data, initial={"problems": offered_ids})
        usable = user_problems.filter(archived=False, latest__is_sound=True)
        rows = Problem.objects.filter(Q(pk__in=usable.values("pk")) | Q(pk__in=offered_ids))
        # Copies of built-in problems come last: practice has their originals already.
        self.rows = sorted(rows, key=lambda row: (bool(row.builtin_slug), row.title.casefold(), row.pk))
        self.fields["problems"].choices = [(row.pk, row.title) for row in self.rows]  # type: ignore[attr-defined]
