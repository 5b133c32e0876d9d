"""The root control of the editor, with a child for each setting of a family."""

from typing import Any

from quizzes.banks.forms.editor.controls import CollapsibleSection, GroupControl
from quizzes.banks.forms.editor.dataset import DataSetControl
from quizzes.banks.forms.editor.fields import EditorControl, EditorForm, Schema
from quizzes.banks.forms.editor.parts import PartListControl
from quizzes.banks.forms.editor.schemas import build_family_schema


class SettingsControl(GroupControl):
    def __init__(self, form: EditorForm, family: str, initial: Any) -> None:
        self.family = family
        self.data_set: DataSetControl | None = None
        super().__init__(form, "", build_family_schema(family), initial)
        if self.data_set and self.data_set.table.columns and "scenario" in form.fields:
            scenarios = form.fields["scenario"].widget
            scenarios.choices = [("", "The headings of your data"), *scenarios.choices[1:]]

    def make_child(self, key: str, schema: Schema, initial: Any) -> EditorControl:
        if key == "family":
            return super().make_child(key, {"const": self.family}, initial)
        if key == "parts":
            return PartListControl(self.form, schema, initial, self.family)
        if key == "data":
            self.data_set = DataSetControl(self.form, key, schema, initial)
            self.data_set.has_multiple_predictors = "k" in self.schema["properties"]
            return self.data_set
        if self.data_set and key == "response":
            return self.data_set.build_response_control(initial)
        if self.data_set and key == "predictors":
            return self.data_set.build_predictors_control(initial)
        return super().make_child(key, schema, initial)

    def build_sections(self) -> list[CollapsibleSection]:
        """Return the sections that are particular to the family. They precede the common ones."""
        return []

    def list_section_keys(self) -> set[str]:
        return set()
