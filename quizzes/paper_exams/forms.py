"""Forms that create, filter and discard papers, and accept their answers."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import BigIntegerField, Count, QuerySet
from django.http import QueryDict

from engine.api import Answer
from quizzes.gradebook.forms.filters import StudentFilterForm
from quizzes.models import Attempt, Enrollment, Quiz
from quizzes.paper_exams.queries import (
    AnswerField,
    get_default_page_size,
    get_papers,
    get_scannable_papers,
    get_spare_papers,
    load_sheet_layouts,
    normalize_code,
)
from quizzes.paper_exams.services.papers import MAX_SPARE_PAPERS
from quizzes.permissions import get_visible_students
from quizzes.templatetags.site import format_local_time
from quizzes.web.forms.students import find_student

MAX_ID = BigIntegerField.MAX_BIGINT
SPARES = "spares"
FOCUSED = {"autofocus": True, "autocomplete": "off"}


class CreatePapersForm(StudentFilterForm):
    section = forms.TypedChoiceField(label="For", coerce=int, required=False)
    q = forms.CharField(
        label="Or for one student", max_length=100, required=False, help_text="A name, ID or email."
    )
    student = forms.IntegerField(required=False, widget=forms.HiddenInput)
    paper_only = forms.BooleanField(
        label="Sat on paper only",
        help_text="Nobody can start it in a browser. Untick this if some will, or the papers are spares.",
        required=False,
    )

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["q"]:
            self.cleaned_data["paper_only"] = False  # a single paper must not block online attempts
            if (count := self.get_students().count()) != 1:
                self.add_error("q", f"{count or 'No'} students match. Try their student ID.")

    def get_students(self) -> QuerySet[Enrollment]:
        student_id = self.cleaned_data["student"]
        return super().get_students() if student_id is None else super().get_students().filter(pk=student_id)


class PrintForm(StudentFilterForm):
    made = forms.ChoiceField(required=False)
    page_size = forms.ChoiceField(
        label="Paper size", choices=[("a4", "A4"), ("letter", "Letter")], required=False
    )
    keys = forms.BooleanField(required=False, widget=forms.HiddenInput)
    # An attempt id, which overrides the other filters.
    papers = forms.IntegerField(min_value=1, max_value=MAX_ID, required=False, widget=forms.HiddenInput)

    def __init__(
        self, actor: Enrollment, quiz: Quiz, data: QueryDict | None, initial: dict[str, Any]
    ) -> None:
        super().__init__(actor, data, initial={"page_size": get_default_page_size(actor.course), **initial})
        self.quiz, spares = quiz, get_spare_papers(quiz)
        batch_counts = get_papers(quiz, self.visible).values_list("started_at").annotate(count=Count("pk"))
        batches = [
            (created_at.isoformat(), f"Made {format_local_time(created_at, actor.course.zone)} ({count})")
            for created_at, count in batch_counts.order_by("-started_at")
        ]
        spare_choices = [(SPARES, f"Spare papers ({spares.count()})")] if spares.exists() else []
        is_only_batch = len(batches) == 1 and initial.get("made") != batches[0][0]
        self.set_choices(
            "made", [("", "All students' papers"), *([] if is_only_batch else batches), *spare_choices]
        )
        self.fields["made"].label = "Which papers"
        if self["papers"].value():
            self.fields["made"].widget = self.fields["section"].widget = forms.HiddenInput()

    def clean_page_size(self) -> str:
        return str(self.cleaned_data["page_size"] or get_default_page_size(self.actor.course))

    def get_papers(self) -> QuerySet[Attempt]:
        data = self.cleaned_data
        if data["papers"]:
            return get_scannable_papers(self.actor, self.quiz).filter(pk=data["papers"])
        if data["made"] == SPARES:
            return get_spare_papers(self.quiz)
        papers = get_papers(self.quiz, self.get_students())
        return papers.filter(started_at=data["made"]) if data["made"] else papers


class ExtraPapersForm(forms.Form):
    spare_count = forms.IntegerField(
        label="Spare papers",
        min_value=1,
        max_value=MAX_SPARE_PAPERS,
        required=False,
        help_text="Each has its own data, and a line for a name. You say whose it is after the exam.",
    )
    resit_students = forms.CharField(
        label="Or resit papers for these students",
        max_length=50_000,
        required=False,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="A name, student ID or email on each line. The quiz's rule picks the score that counts.",
    )

    def __init__(self, actor: Enrollment, data: QueryDict | None) -> None:
        super().__init__(data)
        self.students = get_visible_students(actor)

    def clean_resit_students(self) -> QuerySet[Enrollment]:
        lines = filter(None, map(str.strip, self.cleaned_data["resit_students"].splitlines()))
        return self.students.filter(pk__in=[find_student(self.students, line).pk for line in lines])

    def clean(self) -> None:
        if (
            not self.errors
            and bool(self.cleaned_data["spare_count"]) == self.cleaned_data["resit_students"].exists()
        ):
            raise forms.ValidationError("Give either a number of spare papers, or the students who resit.")


class SpareOwnerForm(forms.Form):
    student = forms.CharField(
        label="Whose is it?",
        max_length=100,
        help_text="A name, student ID or email.",
        widget=forms.TextInput(FOCUSED),
    )

    def __init__(self, actor: Enrollment, data: QueryDict | None) -> None:
        super().__init__(data)
        self.students = get_visible_students(actor)

    def clean_student(self) -> Enrollment:
        return find_student(self.students, self.cleaned_data["student"])

    @property
    def is_confirmed(self) -> bool:
        """Whether the user has seen the student that the search found."""
        return self.data.get("confirmed") == str(self.cleaned_data["student"].pk)


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(MultipleFileField, self).clean(file, initial) for file in data or [None]]


class ScanUploadForm(forms.Form):
    scans = MultipleFileField(
        label="PDFs or photos",
        widget=MultipleFileInput({"accept": "application/pdf,image/*"}),
        help_text="In any order and any way up. Scan in greyscale, at 150 to 300 dpi.",
    )


class IdentifyPageForm(forms.Form):
    page = forms.CharField(
        label="Code and page",
        max_length=40,
        help_text="As printed at the foot of the page, such as K7MP4X A1.",
        widget=forms.TextInput(FOCUSED),
    )

    def __init__(self, papers: QuerySet[Attempt], data: QueryDict | None) -> None:
        super().__init__(data)
        self.papers = papers

    def clean_page(self) -> tuple[Attempt, str]:
        match = re.fullmatch(
            r"(\w+?)(?:PAGE)?([ABQ][1-9][0-9]{0,3})", normalize_code(self.cleaned_data["page"])
        )
        if match is None:
            raise forms.ValidationError("Type the paper's code and then the page, such as K7MP4X A1.")
        code, label = match.groups()
        if (attempt := self.papers.filter(paper_code=code).first()) is None:
            raise forms.ValidationError(f"None of your students has a paper with the code {code}.")
        sheet_labels = {block.page for block in load_sheet_layouts([attempt.pk])[attempt.pk]}
        if label.startswith("A") and label not in sheet_labels:
            raise forms.ValidationError(f"Paper {code} has no page {label}.")
        return attempt, label


class SheetTemplateForm(StudentFilterForm):
    format = forms.ChoiceField(choices=[("xlsx", "XLSX"), ("csv", "CSV")])


class SheetUploadForm(forms.Form):
    file = forms.FileField(
        label="The filled sheet",
        help_text="XLSX or CSV, up to 10 MB. You see what it holds before it is stored.",
    )


class DiscardPapersForm(forms.Form):
    unused = forms.BooleanField(label="Nobody has sat these papers")


class PaperEntryForm(forms.Form):
    """The answers of one paper. `submitted_answers` holds each exactly as posted, by column."""

    revision = forms.IntegerField(min_value=0, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict, answer_fields: Sequence[AnswerField], **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.submitted_answers: dict[str, Answer] = {
            answer_field.column: data.getlist(answer_field.column)
            if answer_field.answer_type.has_entry_box_per_field
            else data.get(answer_field.column, "")
            for answer_field in answer_fields
        }
