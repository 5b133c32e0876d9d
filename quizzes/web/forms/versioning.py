"""Optimistic concurrency for edit forms: a three-way merge of opened, stored and submitted values."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from django import forms
from django.core import signing

VERSION_FIELD = "form_version"

# A field's value as a browser submits it: sorted strings, and no string for an empty value.
FieldValue = list[str]


class StaleValue(NamedTuple):
    """Display text for a value that changed after the form was opened."""

    label: str
    opened: str
    stored: str
    submitted: str = ""  # set only if the user edited the same field


class VersionedFormMixin(forms.BaseForm):
    """Invalidate a form whose initial values changed after it was rendered.

    The stale form takes the stored value of each field that the user did not edit, and keeps the others.
    It carries the new version, so a second submission saves what it shows. A template that renders the
    fields one by one must include "web/forms/version.html". Data without VERSION_FIELD is not checked.
    """

    # Label and text of stored state that a submission replaces, but that is not the value of a field.
    related_state: Mapping[str, str] = {}

    def full_clean(self) -> None:
        if self.stale_values:
            self.data = self._merge_stored_values()
        super().full_clean()

    def is_valid(self) -> bool:
        return super().is_valid() and not self.stale_values

    @property
    def version(self) -> str:
        return signing.Signer(salt=VERSION_FIELD).sign_object(self._stored_values, compress=True)

    @property
    def changed_values(self) -> dict[str, Any]:
        """`cleaned_data` of the edited fields. Saving only these cannot revert a concurrent write."""
        return {
            name: self.cleaned_data[name]
            for name, value in self._submitted_values.items()
            if value != self._stored_values[name]
        }

    @cached_property
    def stale_values(self) -> dict[str, StaleValue]:
        """Stale values by field name or `related_state` label, except changes that the user also made."""
        if VERSION_FIELD not in self.data:
            return {}
        stale_values = {}
        for name, stored in self._stored_values.items():
            original = self._opened_values.get(name, [])
            submitted = self._submitted_values.get(name, original)
            if stored not in (original, submitted):
                values = [original, stored] if submitted == original else [original, stored, submitted]
                texts = [self._format_value(name, value) for value in values]
                stale_values[name] = StaleValue(self.get_stale_label(name), *texts)
        return stale_values

    def get_stale_label(self, name: str) -> str:
        return str(self[name].label) if name in self.fields else name

    @cached_property
    def _stored_values(self) -> dict[str, FieldValue]:
        values = {
            name: _serialize_value(field.widget, field.prepare_value(self[name].initial))
            for name, field in self.fields.items()
        }
        return values | {label: [text] for label, text in self.related_state.items()}

    @cached_property
    def _submitted_values(self) -> dict[str, FieldValue]:
        return {name: _serialize_value(field.widget, self[name].data) for name, field in self.fields.items()}

    @cached_property
    def _opened_values(self) -> dict[str, FieldValue]:
        try:
            return signing.Signer(salt=VERSION_FIELD).unsign_object(self.data[VERSION_FIELD])
        except signing.BadSignature:  # every stored value that the submission would replace is then stale
            return {}

    def _merge_stored_values(self) -> Any:
        data = self.data.copy()  # type: ignore[attr-defined]
        for name, stale_value in self.stale_values.items():
            if name in self.fields and not stale_value.submitted:
                data.pop(self.add_prefix(name), None)
                for text in self._stored_values[name]:
                    data.appendlist(self.add_prefix(name), text)
        return data

    def _format_value(self, name: str, value: FieldValue) -> str:
        widget = self.fields[name].widget if name in self.fields else None
        if isinstance(widget, forms.CheckboxInput):
            return "Yes" if value else "No"
        if isinstance(widget, forms.DateTimeInput):
            value = [text.replace("T", " ") for text in value]
        elif isinstance(widget, forms.widgets.ChoiceWidget):
            labels = {str(key): str(label) for key, label in widget.choices}
            value = [labels.get(key, "(deleted)") for key in value]
        return ", ".join(value) or "(empty)"


def _serialize_value(widget: forms.Widget, value: Any) -> FieldValue:
    if isinstance(widget, forms.CheckboxInput):
        return ["on"] if value else []
    formatted = widget.format_value(value) or []
    texts = [formatted] if isinstance(formatted, str) else formatted
    return sorted(filter(None, (text.replace("\r\n", "\n").strip() for text in texts)))
