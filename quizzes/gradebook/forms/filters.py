"""Forms that select the students and quizzes whose grades are shown or exported."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import QuerySet

from quizzes.accounts.queries.search import search_people
from quizzes.gradebook.tables.lms_formats import FORMATS
from quizzes.models import Enrollment, Quiz, Section
from quizzes.permissions import get_visible_students


class StudentFilterForm(forms.Form):
    """Filter the students visible to the acting enrollment by section."""

    section = forms.TypedChoiceField(coerce=int, required=False)

    def __init__(self, actor: Enrollment, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.actor, self.visible = actor, get_visible_students(actor)
        sections = Section.objects.filter(pk__in=self.visible.values("section"))
        self.set_choices("section", [("", "All sections"), *sections.values_list("pk", "name")])

    def set_choices(self, name: str, choices: Sequence[tuple[Any, Any]]) -> None:
        """Set the `choices` of field `name`. Hide an optional field that has only one choice."""
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices
        if len(choices) == 1 and not field.required:
            field.widget = forms.HiddenInput()

    def get_students(self) -> QuerySet[Enrollment]:
        students = get_visible_students(self.actor, with_dropped=self.cleaned_data.get("dropped", False))
        section = self.cleaned_data.get("section")
        return search_people(
            students.filter(section=section) if section else students, self.cleaned_data.get("q", "")
        )


class GradebookFilter(StudentFilterForm):
    q = forms.CharField(label="Name, ID or email", max_length=100, required=False, widget=forms.SearchInput)
    dropped = forms.BooleanField(label="Include dropped students", required=False)
    sort = forms.CharField(max_length=20, required=False, widget=forms.HiddenInput)


class ActivityFilter(StudentFilterForm):
    q = forms.CharField(label="Student", max_length=100, required=False, widget=forms.SearchInput)
    quiz = forms.TypedChoiceField(coerce=int, required=False)

    def __init__(self, actor: Enrollment, *args: Any, **kwargs: Any) -> None:
        super().__init__(actor, *args, **kwargs)
        self.set_choices(
            "quiz", [("", "All quizzes"), *actor.course.quizzes.order_by("pk").values_list("pk", "title")]
        )

    def clean(self) -> dict[str, Any]:
        return self.cleaned_data | {"dropped": True}


class GradeExportForm(StudentFilterForm):
    quiz = forms.TypedChoiceField(coerce=int, required=False)
    zeros = forms.BooleanField(
        label="Give 0 for all work that is not started",
        help_text="Even in open quizzes, and for papers not entered. Never for excused or unmarked work.",
        required=False,
    )

    def __init__(self, actor: Enrollment, quizzes: Sequence[Quiz], *args: Any, **kwargs: Any) -> None:
        super().__init__(actor, *args, **kwargs)
        self.quizzes = quizzes

    @property
    def chosen_quiz(self) -> Quiz | None:
        return next((quiz for quiz in self.quizzes if quiz.pk == self.cleaned_data["quiz"]), None)


class SpreadsheetExportForm(GradeExportForm):
    format = forms.ChoiceField(choices=[("xlsx", "Excel (XLSX)"), ("csv", "CSV")])
    field_order = ["quiz", "format", "section", "zeros"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, auto_id="sheet_%s", **kwargs)
        self.fields["quiz"].label = "Contents"
        by_part = [(quiz.pk, quiz.title) for quiz in self.quizzes]
        self.set_choices("quiz", [("", "Scores for every quiz"), ("Marks for each part of", by_part)])


class LmsExportForm(GradeExportForm):
    format = forms.ChoiceField(label="LMS", choices=[(name, lms.label) for name, lms in FORMATS.items()])
    column = forms.ChoiceField(label="Column in the LMS", required=False)
    maximum = forms.DecimalField(
        label="The column is out of",
        help_text="Scores are scaled to it. If empty, the uploaded gradebook's maximum is used.",
        min_value=Decimal("0.01"),
        max_digits=8,
        decimal_places=2,
        required=False,
    )
    field_order = ["format", "quiz", "column", "maximum", "section", "zeros"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, auto_id="lms_%s", **kwargs)
        self.set_choices(
            "quiz", [*((quiz.pk, quiz.title) for quiz in self.quizzes), ("", "Every quiz but practice")]
        )
        self.fields["quiz"].initial = self.quizzes[0].pk if self.quizzes else None
        columns = [
            column
            for column in self.actor.course.lms_columns
            if any(lms.parse_column_title(column) for lms in FORMATS.values())
        ]
        self.set_choices(
            "column", [("", "The one with the quiz's title"), *zip(columns, columns, strict=True)]
        )

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["maximum"] and not self.chosen_quiz:
            self.add_error("maximum", "One maximum fits one quiz. Choose the quiz.")
        if self.errors or not (column := self.cleaned_data["column"]):
            return
        lms = FORMATS[self.cleaned_data["format"]]
        if not self.chosen_quiz:
            self.add_error("column", "One column takes one quiz. Choose the quiz.")
        elif not lms.parse_column_title(column):
            self.add_error("column", f"That column did not come from {lms.label}.")
