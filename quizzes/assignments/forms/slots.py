from collections.abc import Iterable, Iterator
from copy import deepcopy
from decimal import Decimal
from typing import Any

from django import forms

from quizzes.assignments.forms.quizzes import SlotForm
from quizzes.models import Slot
from quizzes.web.forms.versioning import VersionedFormMixin


class SlotPointsForm(VersionedFormMixin, forms.Form):
    """The points of each slot and the pick count of each pool. An omitted field keeps its stored value."""

    def __init__(self, data: Any, slots: Iterable[Slot]) -> None:
        super().__init__(data)
        self.slots = list(slots)
        for slot in self.slots:
            self.fields[f"{slot.pk}-points"] = _copy_field(
                "points", f"Problem {slot.position}, points", f"{float(slot.points):g}"
            )
            if len(slot.entries.all()) > 1:
                self.fields[f"{slot.pk}-pick"] = _copy_field(
                    "pick", f"Pool {slot.position}, problems for each student", str(slot.pick)
                )
        titles = (
            " or ".join(entry.version.problem.title for entry in slot.entries.all()) for slot in self.slots
        )
        self.related_state = {"The list of problems": "; ".join(titles)}

    def iter_rows(self) -> Iterator[tuple[Slot, forms.BoundField, forms.BoundField | None]]:
        """Yield each slot with its points field and, for a pool, its pick field."""
        for slot in self.slots:
            pick_name = f"{slot.pk}-pick"
            yield slot, self[f"{slot.pk}-points"], self[pick_name] if pick_name in self.fields else None

    def iter_changes(self) -> Iterator[tuple[Slot, Decimal, int]]:
        """Yield each edited slot with its new points and pick count."""
        values = {name: value for name, value in self.cleaned_data.items() if value is not None}
        for slot in self.slots:
            points = values.get(f"{slot.pk}-points", slot.points)
            pick = values.get(f"{slot.pk}-pick", slot.pick)
            if (points, pick) != (slot.points, slot.pick):
                yield slot, points, pick


def _copy_field(name: str, label: str, initial: str) -> forms.Field:
    field = deepcopy(SlotForm.base_fields[name])
    field.label, field.initial, field.required = label, initial, False
    return field
