"""Forms about one student's course grade: its override, a target, and late days."""

from typing import Any

from django import forms

from quizzes.gradebook.forms.filters import StudentFilterForm
from quizzes.gradebook.forms.overrides import MAX_NOTE_LENGTH
from quizzes.gradebook.forms.schemes import PercentField
from quizzes.gradebook.services.schemes import MAX_PERCENT
from quizzes.models import FinalGradeOverride
from quizzes.web.forms.versioning import VersionedFormMixin


class FinalGradeForm(VersionedFormMixin, forms.Form):
    percent = PercentField(
        label="Percentage",
        min_value=0,
        max_value=MAX_PERCENT,
        required=False,
        help_text="Empty keeps the calculated one.",
    )
    letter = forms.CharField(
        max_length=20,
        required=False,
        help_text="Any text, such as I for incomplete. Empty follows the percentage.",
    )
    reason = forms.CharField(
        max_length=MAX_NOTE_LENGTH, widget=forms.Textarea({"rows": 2}), help_text="Only staff see this."
    )

    def __init__(self, data: Any, override: FinalGradeOverride | None = None) -> None:
        super().__init__(data, initial=forms.model_to_dict(override) if override else {})

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["percent"] is None and not self.cleaned_data["letter"]:
            self.add_error("letter", "Give a percentage, a letter or both.")


class TargetForm(forms.Form):
    target = PercentField(
        label="Another target, in per cent", min_value=0, max_value=MAX_PERCENT, required=False
    )


class RiskFilter(StudentFilterForm):
    below = PercentField(label="Course grade below (%)", min_value=0, max_value=MAX_PERCENT)


class LateDaysForm(VersionedFormMixin, forms.Form):
    days = forms.TypedChoiceField(
        label="Late days on this quiz",
        coerce=int,
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": "That choice is no longer open. Choose again."},
    )

    def __init__(self, data: Any, spent_count: int, labels: dict[int, str]) -> None:
        super().__init__(data, initial={"days": spent_count})
        self.fields["days"].choices = list(labels.items())  # type: ignore[attr-defined]
