"""Composite editor controls, and the mapping from a JSON schema to a control class."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms

from quizzes.banks.forms.editor.fields import (
    POSTED,
    TEXTAREA_MIN_LENGTH,
    CheckboxControl,
    EditorControl,
    EditorForm,
    FieldControl,
    HiddenControl,
    MultiSelectControl,
    NumberControl,
    Schema,
    SelectControl,
    StringListControl,
    TextControl,
)
from quizzes.banks.forms.editor.image import ImageControl

# Visible beside the required settings of a group. The other settings are collapsed.
ALWAYS_VISIBLE_KEYS = frozenset(
    {
        "unit",
        "range",
        "slope",
        "mean",
        "correct",
        "mistakes",
        "several",
        "who",
        "cases",
        "accepted",
        "answers",
    }
)
# A group's collapsed section takes the label of the first of these keys that the group has.
SECTION_LABELS = {
    "solution": "Hints, solution and marking",
    "tolerance": "Tolerance and follow-through",
    "correct_if": "Feedback, a condition or a figure",
}
CUSTOM_CHOICE = "own"
# The singular noun for a row of each list.
ROW_NOUNS = {
    "answers": "answer",
    "coefficients": "coefficient",
    "hints": "hint",
    "mistakes": "wrong answer",
    "models": "model",
    "options": "option",
    "others": "predictor",
    "predictors": "predictor",
    "steps": "step",
}


def make_control(form: EditorForm, name: str, schema: Schema, initial: Any) -> EditorControl:
    return _get_control_class(schema)(form, name, schema, initial)


def _get_control_class(schema: Schema) -> type[EditorControl]:
    items = schema.get("items", {})
    if "const" in schema:
        return HiddenControl
    if schema.get("format") == "image":
        return ImageControl
    if "enum" in schema:
        return SelectOrCustomControl if "anyOf" in schema else SelectControl
    if "properties" in schema:
        return GroupControl
    if [item.get("type") for item in schema.get("prefixItems", ())] in (["number"] * 2, ["integer"] * 2):
        return RangeControl
    if "enum" in items:
        return MultiSelectControl
    if items.get("type") == "string" and items.get("maxLength", 0) < TEXTAREA_MIN_LENGTH:
        return StringListControl
    if items:
        return ListControl
    simple: dict[str, type[EditorControl]] = {
        "string": TextControl,
        "number": NumberControl,
        "integer": NumberControl,
        "boolean": CheckboxControl,
    }
    return simple.get(schema.get("type", ""), JsonControl)


def get_child_initial(initial: Any, key: str) -> Any:
    return initial if initial is POSTED else (initial or {}).get(key)


class JsonControl(FieldControl):
    """The fallback control, so that a setting with an unsupported schema can still be edited."""

    def make_field(self) -> forms.Field:
        return forms.Field(widget=forms.Textarea({"rows": 2}))

    def format_initial(self, initial: Any) -> list[str]:
        return [] if initial is None else [json.dumps(initial, ensure_ascii=False)]

    def get_value(self) -> Any:
        try:
            return forms.JSONField(required=False).clean(self.text)
        except forms.ValidationError:
            self.record_error("Write this as JSON.")


class RangeControl(EditorControl):
    template = "banks/controls/range.html"

    def build_fields(self, initial: Any) -> None:
        initials = initial if isinstance(initial, list) else [initial, initial]
        defaults = self.default or [None, None]
        for index, word in enumerate(["From", "To"]):
            schema = {"title": word, "default": defaults[index]}
            self.children[str(index)] = NumberControl(
                self.form, f"{self.name}.{index}", schema, initials[index]
            )

    def get_value(self) -> Any:
        """Return [low, high]. An empty bound takes its default, clamped to the other bound."""
        low, high = (child.get_value() for child in self.children.values())
        if low is None and high is None:
            return None
        defaults = self.default or [high, low]
        bounds = [
            min(defaults[0], high) if low is None else low,
            max(defaults[1], low) if high is None else high,
        ]
        if bounds[0] > bounds[1]:
            self.record_error("Put the lower number first.")
        return bounds


class GroupControl(EditorControl):
    template = "banks/controls/group.html"

    def build_fields(self, initial: Any) -> None:
        for key, schema in self.schema["properties"].items():
            self.children[key] = self.make_child(key, schema, get_child_initial(initial, key))

    def make_child(self, key: str, schema: Schema, initial: Any) -> EditorControl:
        return make_control(self.form, f"{self.name}.{key}".lstrip("."), schema, initial)

    def get_value(self) -> Any:
        values = {key: child.get_value() for key, child in self.children.items()}
        return {key: value for key, value in values.items() if value is not None} or None

    @property
    def visible_controls(self) -> list[EditorControl]:
        required = self.schema.get("required", ())
        optional = [
            key
            for key, child in self.children.items()
            if key not in required and (key in ALWAYS_VISIBLE_KEYS or child.schema.get("is_prominent"))
        ]
        return [self.children[key] for key in (*required, *optional)]

    @property
    def collapsed_controls(self) -> list[EditorControl]:
        visible = self.visible_controls
        return [control for control in self.children.values() if control not in visible]

    @property
    def collapsed_section(self) -> CollapsibleSection:
        label = next((label for key, label in SECTION_LABELS.items() if key in self.children), "More")
        return CollapsibleSection(f"{self.id}-more", label, self.collapsed_controls)


class CollapsibleSection:
    """A collapsible section of controls. It is expanded if one has an error or has just been added."""

    def __init__(
        self, html_id: str, label: str, controls: list[EditorControl], *, is_open: bool = False
    ) -> None:
        self.id = html_id
        self.label = label
        self.controls = controls
        self.is_open = is_open or any(control.needs_attention for control in controls)
        self.is_empty = all(isinstance(control, HiddenControl) for control in controls)


class SelectOrCustomControl(EditorControl):
    """A select with a custom option that has its own fields. Used for the scenario."""

    template = "banks/controls/select_or_custom.html"

    def build_fields(self, initial: Any) -> None:
        is_custom = isinstance(initial, Mapping)
        labels = {**self.schema["labels"], CUSTOM_CHOICE: "Your own names and units…"}
        choices = {**self.schema, "enum": list(labels), "labels": labels}
        model = next(option for option in self.schema["anyOf"] if "properties" in option)
        custom_initial = initial if is_custom or initial is POSTED else None
        self.select_control = SelectControl(
            self.form, self.name, choices, CUSTOM_CHOICE if is_custom else initial
        )
        self.custom_group = GroupControl(self.form, self.name, model | {"title": ""}, custom_initial)
        self.children = {"pick": self.select_control, CUSTOM_CHOICE: self.custom_group}

    def get_child(self, segment: str) -> EditorControl | None:
        return self.custom_group.get_child(segment)

    def record_error(self, message: str) -> None:
        self.select_control.record_error(message)

    def get_value(self) -> Any:
        if self.select_control.text != CUSTOM_CHOICE:
            return self.select_control.get_value()
        # Empty groups, so that a missing name is reported at its own field.
        return {key: {} for key in self.custom_group.schema["required"]} | (
            self.custom_group.get_value() or {}
        )


class ListControl(EditorControl):
    """A list of controls. Row keys are stable under reordering; buttons are NAME:add, :remove and :up."""

    template = "banks/controls/rows.html"

    def build_fields(self, initial: Any) -> None:
        items = self.schema["items"]
        self.models = {_get_kind(model): model for model in items.get("anyOf", [items])}
        self.noun = ROW_NOUNS.get(self.name.rpartition(".")[2], "value")
        self.limit = self.schema.get("maxItems", 100)
        if initial is POSTED:
            initials = dict.fromkeys(self._list_posted_keys(), POSTED)
        else:
            initials = {str(index): item for index, item in enumerate(initial or self.default or ())}
        for key, item in initials.items():
            self._add_row(key, item)
        added_kind = self.form.data.get(f"{self.name}:add")
        if added_kind in self.additions:
            key = str(max(map(int, initials), default=0) + 1)
            self._add_row(key, self.build_blank_row(added_kind)).is_added = True
        self.form.data.setlist(self.name, list(self.children))

    def _list_posted_keys(self) -> list[str]:
        data = self.form.data
        keys = [key for key in data.getlist(self.name)[: self.limit] if key.isdecimal() and len(key) < 9]
        if (moved_key := data.get(f"{self.name}:up")) in keys[1:]:
            index = keys.index(moved_key)
            keys.insert(index - 1, keys.pop(index))
        return [key for key in keys if key != data.get(f"{self.name}:remove")]

    def _add_row(self, key: str, initial: Any) -> EditorControl:
        name = f"{self.name}.{key}"
        if initial is POSTED:
            kind = self.form.data.get(f"{name}.kind", "")
        else:
            kind = initial.get("kind", "") if isinstance(initial, Mapping) else ""
        model = self.models.get(kind) or next(iter(self.models.values()))
        title = model["title"] if _get_kind(model) else f"{self.noun.capitalize()} {len(self.children) + 1}"
        self.children[key] = self.make_row(name, model | {"title": title}, initial)
        return self.children[key]

    def make_row(self, name: str, schema: Schema, initial: Any) -> EditorControl:
        return make_control(self.form, name, schema, initial)

    @property
    def additions(self) -> dict[str, str]:
        return self.get_row_choices() if len(self.children) < self.limit else {}

    def get_row_choices(self) -> dict[str, str]:
        return {kind: model["title"] if kind else f"Add {self.noun}" for kind, model in self.models.items()}

    def build_blank_row(self, kind: str) -> Any:
        model = self.models[kind]
        if "properties" not in model:
            return None
        # A choice question starts with as many empty options as it needs.
        lists = {
            key: schema
            for key, schema in model["properties"].items()
            if _get_control_class(schema) is ListControl
        }
        return {"kind": kind} | {key: [None] * schema.get("minItems", 0) for key, schema in lists.items()}

    def get_value(self) -> Any:
        values = {row: row.get_value() for row in self.children.values()}
        self.filled = [row for row, value in values.items() if value is not None]
        return [values[row] for row in self.filled] or ([] if self.default else None)

    def get_child(self, segment: str) -> EditorControl | None:
        return self.filled[int(segment)] if segment.isdecimal() and int(segment) < len(self.filled) else None


def _get_kind(model: Schema) -> str:
    return model.get("properties", {}).get("kind", {}).get("const", "")
