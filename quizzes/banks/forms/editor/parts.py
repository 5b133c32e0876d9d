"""Editor controls for the ordered list of family-defined and custom parts."""

from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import Any

from engine.api import FAMILIES, AvailablePart, get_answer_type
from quizzes.banks.forms.editor.controls import GroupControl, ListControl, make_control
from quizzes.banks.forms.editor.fields import EditorControl, EditorForm, HiddenControl, Schema, format_label

NUMERIC_ONLY_KEYS = ("follow_through", "tolerance")


@cache
def get_available_parts(family: str) -> Mapping[str, AvailablePart]:
    return {part.name: part for part in FAMILIES[family].list_available_parts()}


class PartControl(GroupControl):
    """A part. The points field is beside the heading; the other settings are in a collapsible section."""

    template = "banks/controls/part.html"

    def make_child(self, key: str, schema: Schema, initial: Any) -> EditorControl:
        is_fixed = key == "name" and not self.is_custom
        return (HiddenControl if is_fixed else make_control)(self.form, f"{self.name}.{key}", schema, initial)

    @property
    def is_custom(self) -> bool:
        return "kind" in self.schema["properties"]

    @property
    def part_name(self) -> str:
        return self.form.data.get(f"{self.name}.name", "")

    @property
    def visible_controls(self) -> list[EditorControl]:
        if self.is_custom:
            return super().visible_controls
        return [self.children[key] for key in ("name", "prompt", "hints")]

    @property
    def collapsed_controls(self) -> list[EditorControl]:
        return [control for control in super().collapsed_controls if control is not self.children["points"]]

    @property
    def is_open(self) -> bool:
        """Whether the section is expanded. A newly added family-defined part needs no input."""
        return self.needs_attention and (self.is_custom or not self.is_added)


class PartListControl(ListControl):
    template = "banks/controls/parts.html"

    def __init__(self, form: EditorForm, schema: Schema, initial: Any, family: str) -> None:
        self.catalogue = get_available_parts(family)
        super().__init__(form, "parts", schema, initial)

    def make_row(self, name: str, schema: Schema, initial: Any) -> EditorControl:
        part = PartControl(self.form, name, schema, initial)
        if part.is_custom:
            answer_type = get_answer_type(schema["properties"]["kind"]["const"])
            is_number = answer_type.is_numeric or answer_type.is_expression
            part.label = self.form.data.get(f"{name}.label") or format_label(part.part_name) or part.label
        else:
            available_part = self.catalogue.get(part.part_name)
            is_number = not available_part or get_answer_type(available_part.kind).is_numeric
            part.label = available_part.label if available_part else format_label(part.part_name)
        if not is_number:
            part.children = {
                key: child for key, child in part.children.items() if key not in NUMERIC_ONLY_KEYS
            }
        return part

    def get_row_choices(self) -> dict[str, str]:
        used_names = self._get_part_names()
        custom_choices = {kind: label for kind, label in super().get_row_choices().items() if kind}
        return custom_choices | {
            f"part {name}": part.label for name, part in self.catalogue.items() if name not in used_names
        }

    def build_blank_row(self, kind: str) -> Any:
        if kind not in self.models:
            return {"name": kind.removeprefix("part ")}
        names = (f"part_{number}" for number in count(len(self.children) + 1))
        return super().build_blank_row(kind) | {
            "name": next(name for name in names if name not in self._get_part_names())
        }

    def _get_part_names(self) -> set[str]:
        return {row.part_name for row in self.children.values() if isinstance(row, PartControl)}

    def get_value(self) -> Any:
        """Return the parts. An empty list is an error, since omitting the key would select the defaults."""
        if not self.children:
            self.record_error("Add at least one part.")
        return [part["name"] if list(part) == ["name"] else part for part in super().get_value() or ()]
