"""Forms that override a mark or request its review."""

from typing import Any

from django import forms

from quizzes.gradebook.queries.marks import PartMark
from quizzes.gradebook.queries.scores import EffectiveScore
from quizzes.models import Override
from quizzes.web.forms.versioning import VersionedFormMixin

MAX_NOTE_LENGTH = 2000


def _build_note_field(
    label: str, help_text: str = "", *, required: bool = True, rows: int = 2
) -> forms.CharField:
    widget = forms.Textarea({"rows": rows})
    return forms.CharField(
        label=label, help_text=help_text, max_length=MAX_NOTE_LENGTH, required=required, widget=widget
    )


class PointsField(forms.DecimalField):
    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off", "class": "points-input"})

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_digits=9, decimal_places=2, **kwargs)

    def to_python(self, value: Any) -> Any:
        """Parse `value`. With at most two decimal places, a comma can only be the decimal separator."""
        return super().to_python(value and str(value).replace(",", "."))


class PartOverrideForm(forms.Form):
    points = PointsField()
    comment = _build_note_field("Comment for the student", required=False)
    reply = _build_note_field("Reply to the student", rows=3)
    reason = _build_note_field("Reason", "Only staff see this.")
    replaces = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, mark: PartMark, *, is_queued: bool, has_review_request: bool) -> None:
        """Build the form for `mark`. A reason is required unless the part is queued or under review."""
        initial = {
            "points": mark.points,
            "comment": mark.comment,
            "replaces": mark.override and mark.override.pk,
        }
        super().__init__(data, initial=initial)
        self.fields["points"].label = f"Points, out of {float(mark.maximum):g}"
        self.fields["points"].disabled = mark.is_fixed
        self.fields["points"].widget.attrs["autofocus"] = True
        del self.fields["comment" if has_review_request else "reply"]
        if is_queued or has_review_request:
            del self.fields["reason"]

    @property
    def changes_mark(self) -> bool:
        return "points" in self.changed_data

    def require_score_choice(self, score: EffectiveScore, *, can_withdraw: bool) -> None:
        """Make the marker choose what happens to `score`, which staff set and no part's mark changes."""
        is_excused = score.points is None
        subject = "the excusal" if is_excused else f"the score of {float(score.points or 0):g}"
        choices = [("keep", f"Keep {subject}: this mark will not count")]
        if can_withdraw:
            choices.insert(0, ("withdraw", f"Withdraw {subject}, and count the marks"))
        self.fields["score_choice"] = forms.ChoiceField(
            label="This student is excused from the quiz"
            if is_excused
            else "Staff have set this quiz's score",
            choices=choices,
            widget=forms.RadioSelect,
            help_text="" if can_withdraw else "Only an instructor can withdraw it.",
            error_messages={"required": f"Not saved: choose what happens to {subject}."},
        )
        self.order_fields(["score_choice"])


class ScoreOverrideForm(VersionedFormMixin, forms.Form):
    decision = forms.ChoiceField(
        label="What to do",
        choices=[("total", "Set the score"), ("excuse", "Excuse the student from this quiz")],
        initial="total",
        widget=forms.RadioSelect,
    )
    points = PointsField(
        label="Score",
        required=False,
        help_text="No late penalty or later attempt changes it. In a regrade it keeps its percentage.",
    )
    reason = _build_note_field("Reason", "Only staff see this.")

    def __init__(self, data: Any, current_override: Override | None) -> None:
        super().__init__(data)
        if current_override is None:
            description = "Not set by staff"
        elif current_override.points is None:
            description = "Excused"
        else:
            description = f"Set to {float(current_override.points):g}"
        self.related_state = {"The score": description}

    def clean(self) -> None:
        if self.cleaned_data.get("decision") == "total" and self.cleaned_data.get("points", 0) is None:
            self.add_error("points", "Enter the score.")


class ReviewRequestForm(forms.Form):
    message = _build_note_field(
        "Why do you think the mark should change?", "You can ask once about each part.", rows=4
    )
