"""Editor controls for single settings, each built from the setting's JSON schema."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from engine.api import parse_number

Schema = Mapping[str, Any]

# Sentinel initial value: the control keeps its posted data.
POSTED = object()
TEXTAREA_MIN_LENGTH = 1000


class EditorForm(forms.Form):
    """The form that controls add their fields to. Always bound: controls write initial values to `data`."""

    data: QueryDict
    use_required_attribute = False


class EditorControl(ABC):
    template: ClassVar[str]
    is_added = False  # added by this request

    def __init__(self, form: EditorForm, name: str, schema: Schema, initial: Any) -> None:
        self.form = form
        self.name = name
        self.schema = schema
        self.label: str = schema.get("title", "")
        self.help: str = schema.get("description", "")
        self.default = schema.get("default")
        self.errors: list[str] = []
        self.children: dict[str, EditorControl] = {}
        self.build_fields(initial)

    @abstractmethod
    def build_fields(self, initial: Any) -> None: ...

    @abstractmethod
    def get_value(self) -> Any:
        """Return the value in problem file format, or None to omit the setting."""

    def get_child(self, segment: str) -> EditorControl | None:
        """Return the child control for `segment` of an error path, or None."""
        return self.children.get(segment)

    def walk_tree(self, *label_path: str) -> Iterator[tuple[EditorControl, tuple[str, ...]]]:
        """Yield this control and its descendants, each with its path of labels."""
        label_path = (
            (*label_path, self.label) if self.label and (self.label,) != label_path[-1:] else label_path
        )
        yield self, label_path
        for child in self.children.values():
            yield from child.walk_tree(*label_path)

    def record_error(self, message: str) -> None:
        """Record `message` unless the control already has an error: later errors follow from the first."""
        self.errors = self.errors or [message[:1].upper() + message[1:]]

    @property
    def id(self) -> str:
        return f"id_{self.name}"

    @property
    def needs_attention(self) -> bool:
        return any(control.errors or control.is_added for control, _ in self.walk_tree())


class FieldControl(EditorControl):
    """A control with one form field."""

    template = "banks/controls/entry.html"

    def build_fields(self, initial: Any) -> None:
        if initial is not POSTED:
            self.form.data.setlist(self.name, self.format_initial(initial))
        field = self.make_field()
        field.required, field.label, field.help_text = False, self.label, self.help
        self.form.fields[self.name] = field

    @abstractmethod
    def make_field(self) -> forms.Field: ...

    def format_initial(self, initial: Any) -> list[str]:
        return [] if initial is None else [format_input_value(initial)]

    def record_error(self, message: str) -> None:
        if not self.errors:
            super().record_error(message)
            self.form.add_error(self.name, self.errors[0])

    @property
    def field(self) -> forms.BoundField:
        return self.form[self.name]

    @property
    def text(self) -> str:
        return self.form.data.get(self.name, "").replace("\r\n", "\n").replace("\0", "")


class HiddenControl(FieldControl):
    template = "banks/controls/hidden.html"

    def make_field(self) -> forms.Field:
        return forms.Field(widget=forms.HiddenInput)

    def get_value(self) -> Any:
        return self.schema.get("const", self.text)


class TextControl(FieldControl):
    def make_field(self) -> forms.Field:
        attrs = {"placeholder": self.default} if self.default else {}
        if self.schema.get("maxLength", 0) >= TEXTAREA_MIN_LENGTH or "\n" in self.text:
            return forms.Field(widget=forms.Textarea({**attrs, "rows": 2}))
        return forms.Field(widget=forms.TextInput(attrs))

    def get_value(self) -> Any:
        if not self.text.strip():
            return None
        return self.text if isinstance(self.field.field.widget, forms.Textarea) else self.text.strip()


class NumberControl(FieldControl):
    def make_field(self) -> forms.Field:
        placeholder = "" if self.default is None else format_input_value(self.default)
        return forms.Field(widget=forms.TextInput({"class": "short", "placeholder": placeholder}))

    def get_value(self) -> Any:
        number, error_message = parse_number(self.text)
        if error_message:
            self.record_error(error_message)
        return None if number is None else normalize_number(number)


class CheckboxControl(FieldControl):
    def make_field(self) -> forms.Field:
        return forms.BooleanField()

    def format_initial(self, initial: Any) -> list[str]:
        return ["on"] if (self.default if initial is None else initial) else []

    def get_value(self) -> Any:
        return None if bool(self.text) == bool(self.default) else bool(self.text)


class SelectControl(FieldControl):
    """A select over the schema's `enum`, with the schema's `labels` if it has any."""

    def make_field(self) -> forms.Field:
        blank = [("", self.schema.get("blank", "Automatic"))] if self.default is None else []
        return forms.Field(widget=forms.Select(choices=[*blank, *build_choices(self.schema)]))

    def format_initial(self, initial: Any) -> list[str]:
        return super().format_initial(self.default if initial is None else initial)

    def get_value(self) -> Any:
        selected = next(
            (option for option in self.schema["enum"] if format_input_value(option) == self.text), None
        )
        return None if selected == self.default else selected


class MultiSelectControl(FieldControl):
    def make_field(self) -> forms.Field:
        return forms.Field(widget=forms.CheckboxSelectMultiple(choices=build_choices(self.schema["items"])))

    def format_initial(self, initial: Any) -> list[str]:
        return [format_input_value(option) for option in initial or self.default or ()]

    def get_value(self) -> Any:
        selected = self.form.data.getlist(self.name)
        options = [
            option for option in self.schema["items"]["enum"] if format_input_value(option) in selected
        ]
        return None if set(options) == set(self.default or ()) else options


class StringListControl(FieldControl):
    """A list of short strings, one per line."""

    def make_field(self) -> forms.Field:
        self.help = f"{self.help} One on each line.".strip()
        return forms.Field(widget=forms.Textarea({"rows": 2}))

    def format_initial(self, initial: Any) -> list[str]:
        return ["\n".join(initial or self.default or ())]

    def get_value(self) -> Any:
        lines = [line.strip() for line in self.text.split("\n") if line.strip()]
        return None if lines == list(self.default or ()) else lines


def build_choices(schema: Schema) -> Sequence[tuple[str, str]]:
    labels = schema.get("labels", {})
    return [
        (format_input_value(option), labels.get(option) or format_label(option)) for option in schema["enum"]
    ]


def format_label(name: object) -> str:
    return str(name).replace("_", " ").replace("-", " ").capitalize()


def normalize_number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def format_input_value(value: object) -> str:
    return str(normalize_number(value) if isinstance(value, float) else value)
