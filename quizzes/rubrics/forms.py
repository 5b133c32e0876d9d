"""Forms that edit a rubric, choose its markers, and mark an answer with it."""

import hashlib
import secrets
from collections.abc import Collection
from copy import copy
from decimal import Decimal
from typing import Any, NamedTuple

import orjson
from django import forms

from quizzes.gradebook.forms.overrides import PartOverrideForm, PointsField
from quizzes.gradebook.queries.hundredths import divide_half_up, from_hundredths, to_hundredths
from quizzes.gradebook.queries.marks import PartMark
from quizzes.models import Rubric
from quizzes.rubrics.queries.markers import Marker
from quizzes.rubrics.queries.rubrics import RubricItem, apply_rubric, get_item_ids
from quizzes.web.forms.versioning import VersionedFormMixin

MAX_ITEMS = 30
MAX_POINTS = 1000
MAX_DESCRIPTION_LENGTH = 300
BLANK_ROW_COUNT = 3
MIN_ROW_COUNT = 6
NO_ITEM = "none"


def _format_hundredths(hundredths: int) -> str:
    return f"{from_hundredths(hundredths).normalize():f}"


class SignedPointsField(PointsField):
    def to_python(self, value: Any) -> Any:
        return super().to_python(value and str(value).replace("−", "-").replace("–", "-"))


class ItemRow(NamedTuple):
    description: forms.BoundField
    points: forms.BoundField
    remove: forms.BoundField | None


class RubricForm(VersionedFormMixin, forms.Form):
    """The fields of a stored item are named by its id, so that concurrent edits merge by item."""

    scoring = forms.ChoiceField(
        label="Each item",
        choices=[
            ("add", "Earns points, starting from 0"),
            ("deduct", "Costs points, starting from full marks"),
        ],
        widget=forms.RadioSelect,
    )
    out_of = PointsField(label="Out of", min_value=Decimal("0.01"), max_value=MAX_POINTS)

    def __init__(self, data: Any, rubric: Rubric) -> None:
        scoring = "deduct" if rubric.is_deductive else "add"
        super().__init__(data, initial={"scoring": scoring, "out_of": f"{rubric.out_of.normalize():f}"})
        self.rubric, self.stored_ids = rubric, [item["id"] for item in rubric.items]
        # A removed item has no fields, so an edit to it would otherwise be dropped without notice.
        self.related_state = {"The number of items": str(len(rubric.items))}
        for item in rubric.items:
            self.initial[f"description_{item['id']}"] = item["description"]
            self.initial[f"points_{item['id']}"] = _format_hundredths(item["hundredths"])
        # A posted row stays, even if another instructor's new items have left fewer blank rows.
        row_count = min(max(len(rubric.items) + BLANK_ROW_COUNT, MIN_ROW_COUNT), MAX_ITEMS)
        self.row_ids = self.stored_ids + [
            f"new{index}"
            for index in range(MAX_ITEMS)
            if index < row_count - len(rubric.items) or f"description_new{index}" in self.data
        ]
        for number, row_id in enumerate(self.row_ids, 1):
            self.fields[f"description_{row_id}"] = forms.CharField(
                label=f"Item {number}", max_length=MAX_DESCRIPTION_LENGTH, required=False
            )
            self.fields[f"points_{row_id}"] = SignedPointsField(
                label=f"Points of item {number}", min_value=-MAX_POINTS, max_value=MAX_POINTS, required=False
            )
            if row_id in self.stored_ids:
                self.fields[f"remove_{row_id}"] = forms.BooleanField(
                    label=f"Remove item {number}", required=False
                )

    @property
    def rows(self) -> list[ItemRow]:
        return [
            ItemRow(
                self[f"description_{row_id}"],
                self[f"points_{row_id}"],
                self[f"remove_{row_id}"] if row_id in self.stored_ids else None,
            )
            for row_id in self.row_ids
        ]

    @property
    def digest(self) -> str:
        """A hash of the cleaned values, by which a confirmation names the preview that it saw."""
        return hashlib.sha256(orjson.dumps(self.cleaned_data, default=str)).hexdigest()

    def clean(self) -> None:
        items = [item for row_id in self.row_ids if (item := self._clean_item(row_id))]
        if len(items) > MAX_ITEMS:
            raise forms.ValidationError(f"A rubric has {MAX_ITEMS} items at most.")
        self.edited = copy(self.rubric)
        self.edited.items, self.edited.out_of = items, self.cleaned_data.get("out_of", self.rubric.out_of)
        self.edited.is_deductive = self.cleaned_data.get("scoring") == "deduct"

    def _clean_item(self, row_id: str) -> RubricItem | None:
        names = f"description_{row_id}", f"points_{row_id}"
        description, points = (self.cleaned_data.get(name) for name in names)
        is_blank = not description and points is None
        if is_blank or self.cleaned_data.get(f"remove_{row_id}") or any(map(self.has_error, names)):
            return None
        if not description:
            self.add_error(names[0], "Say what this item is for.")
        elif points is None:
            self.add_error(names[1], "Enter its points, or 0.")
        elif points < 0 and self.cleaned_data.get("scoring") == "add":
            self.add_error(names[1], "An item that earns points cannot be negative.")
        else:  # a deduction can be typed as 1 or as -1
            item_id = row_id if row_id in self.stored_ids else secrets.token_hex(4)
            return RubricItem(id=item_id, description=description, hundredths=abs(to_hundredths(points)))
        return None


class MarkersForm(VersionedFormMixin, forms.Form):
    is_anonymous = forms.BooleanField(
        label="Hide students' names while marking",
        required=False,
        help_text="File names are hidden too. Tell students to leave their names out of what they write.",
    )
    markers = forms.TypedMultipleChoiceField(
        label="Divide the answers between",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each gets an even share of the unmarked answers, and of those to come, within their "
        "sections. With nobody ticked, everyone works from one queue.",
    )
    divides_again = forms.BooleanField(label="Even out the answers that are still unmarked", required=False)

    def __init__(
        self, data: Any, rubric: Rubric, staff: Collection[Marker], marker_ids: Collection[int]
    ) -> None:
        super().__init__(data, initial={"is_anonymous": rubric.is_anonymous, "markers": sorted(marker_ids)})
        self.fields["markers"].choices = [  # type: ignore[attr-defined]
            (enrollment.pk, f"{enrollment}{' (own sections only)' if section_ids else ''}")
            for enrollment, section_ids in staff
        ]
        if not marker_ids:
            del self.fields["divides_again"]


class RubricMarkForm(PartOverrideForm):
    """Replaces the typed points by rubric items. `cleaned_data["applied_rubric"]` holds the result."""

    items = forms.Field(required=False, widget=forms.CheckboxSelectMultiple)
    adjustment = SignedPointsField(
        label="Adjustment", min_value=-MAX_POINTS, max_value=MAX_POINTS, required=False
    )
    rubric_version = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)

    def __init__(self, data: Any, mark: PartMark, rubric: Rubric, *, has_review_request: bool) -> None:
        super().__init__(data, mark, is_queued=True, has_review_request=has_review_request)
        del self.fields["points"]
        self.fields["adjustment"].widget.attrs.pop("inputmode")  # a phone's decimal keypad has no minus sign
        self.rubric, self.initial["rubric_version"] = rubric, rubric.version
        if override := mark.override:
            if applied := override.applied_rubric:
                item_ids, adjustment = get_item_ids(applied), applied["adjustment"]
            else:  # typed points become an adjustment, so that saving the form unchanged keeps them
                assert override.points is not None and override.out_of, (
                    f"override {override.pk} has no points"
                )
                scaled = to_hundredths(override.points) * to_hundredths(rubric.out_of)
                total = divide_half_up(scaled, to_hundredths(override.out_of))
                item_ids, adjustment = [], total - apply_rubric(rubric, ())["total"]
            self.initial["items"] = item_ids or [NO_ITEM]
            self.initial["adjustment"] = from_hundredths(adjustment) if adjustment else None

    @property
    def selected_ids(self) -> list[str]:
        return self["items"].value() or []

    def clean(self) -> None:
        item_ids, adjustment = self.cleaned_data.get("items") or [], self.cleaned_data.get("adjustment")
        # Otherwise a second press of Enter would give the next student 0 or full marks.
        if not item_ids and adjustment is None and not self.has_error("adjustment"):
            raise forms.ValidationError("Not saved: tick the items that apply, or “None of these”.")
        applied = apply_rubric(self.rubric, item_ids, to_hundredths(adjustment or 0))
        self.cleaned_data["applied_rubric"] = applied
        self.cleaned_data["points"] = from_hundredths(applied["total"])

    @property
    def changes_mark(self) -> bool:
        return not {"items", "adjustment"}.isdisjoint(self.changed_data)
