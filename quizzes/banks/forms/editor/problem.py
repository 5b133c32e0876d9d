"""The problem editor form: converts a spec to controls and back."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.http import QueryDict
from django.utils.text import slugify

from engine.api import FAMILIES, CompiledProblem, Conventions, ProblemError
from quizzes.banks.forms.editor.controls import CollapsibleSection
from quizzes.banks.forms.editor.fields import POSTED, EditorControl, EditorForm
from quizzes.banks.forms.editor.model_settings import INITIAL_MODELS, ModelSettingsControl
from quizzes.banks.forms.editor.parts import get_available_parts
from quizzes.banks.forms.editor.settings import SettingsControl

Spec = dict[str, Any]

BASIC_KEYS = (
    *("title", "family", "scenario", "n", "k", "model_count", "patterns", "derivations"),
    *("method", "decimals"),
)
DATA_SET_KEYS = ("data", "response", "predictors", "sample")
CUSTOM_VALUE_KEYS = ("variables", "rows", "steps", "conditions")
FIGURE_KEYS = ("figures", "figures_only")
MARKING_KEYS = ("follow_through", "arithmetic")
METADATA_KEYS = ("difficulty", "skills", "tags")

# The initial spec of a family with no predefined parts. An example is easier to edit than an empty form.
EXAMPLE_SPEC: Spec = {
    "title": "Predict from a line",
    "text": "A fitted line is $\\hat y = {{a}} + {{b}}x$.",
    "variables": [
        {"kind": "range", "name": "a", "range": [2, 9]},
        {"kind": "range", "name": "b", "range": [1.1, 3.9]},
        {"kind": "range", "name": "x0", "range": [3, 12]},
    ],
    "parts": [
        {
            "kind": "number",
            "name": "prediction",
            "prompt": "Predict $y$ at $x = {{x0}}$.",
            "formula": "a + b * x0",
            "skill": "prediction",
        }
    ],
}


class EditorError(NamedTuple):
    anchor: str
    label_path: str
    message: str


def build_initial_spec(family: str) -> Spec:
    example = INITIAL_MODELS.get(family, {}) if get_available_parts(family) else EXAMPLE_SPEC
    return {"title": FAMILIES[family].label, "family": family, **example}


class ProblemEditor:
    """An editor for the spec `original`, bound to the posted `data` and `files` if there are any."""

    def __init__(self, original: Spec, data: QueryDict | None = None, files: Any = None) -> None:
        self.original = original
        family = original["family"]
        self.family_label = FAMILIES[family].label
        settings_class = ModelSettingsControl if family in INITIAL_MODELS else SettingsControl
        initial_settings = settings_class(EditorForm(QueryDict(mutable=True)), family, _expand_spec(original))
        self._initial_values = initial_settings.get_value()
        self.settings = (
            settings_class(EditorForm(data.copy(), files), family, POSTED) if data else initial_settings
        )
        self.controls = self.settings.children
        parts = list(self.controls["parts"].children.values())
        if not data and len(parts) == 1:
            parts[0].is_added = True  # a single custom part starts expanded

    @cached_property
    def spec(self) -> Spec:
        """The edited spec. Unchanged settings keep their stored values, bypassing field normalization."""
        current, initial = self.settings.get_value(), self._initial_values
        if current == initial:
            return self.original
        kept = {key: value for key, value in self.original.items() if current.get(key) == initial.get(key)}
        edited = {key: value for key, value in current.items() if value != initial.get(key)}
        # Always save the displayed parts, since the default parts depend on other settings.
        spec = {"parts": current["parts"], **kept, **edited}
        return {key: spec[key] for key in [*self.original, *current] if key in spec}

    def compile_problem(self, conventions: Conventions) -> CompiledProblem | None:
        """Return the compiled problem, or None after recording its errors on their controls."""
        spec, data_set = self.spec, self.settings.data_set
        if data_set and data_set.errors:
            return None  # the engine would only report the invalid column as missing
        try:
            compiled = CompiledProblem(spec, conventions)
        except ProblemError as error:
            self.record_errors(error)
            return None
        return None if self.errors else compiled

    def record_errors(self, error: ProblemError) -> None:
        for path, message in error.errors:
            control: EditorControl = self.settings
            for segment in path.split("."):
                if (child := control.get_child(segment)) is None:
                    break
                control = child
            control.record_error(message)

    @property
    def errors(self) -> list[EditorError]:
        return [
            EditorError(control.id, " › ".join(label_path), message)
            for control, label_path in self.settings.walk_tree()
            for message in control.errors
        ]

    @property
    def basic_controls(self) -> list[EditorControl]:
        return self._list_controls(BASIC_KEYS)

    @property
    def scenario_sections(self) -> list[CollapsibleSection]:
        assigned_keys = {
            *BASIC_KEYS,
            *DATA_SET_KEYS,
            *CUSTOM_VALUE_KEYS,
            *FIGURE_KEYS,
            *MARKING_KEYS,
            *METADATA_KEYS,
            "parts",
            "text",
        }
        return self.settings.build_sections() + self._build_sections(
            {
                "Ranges and other settings": [key for key in self.controls if key not in assigned_keys],
                "Your own data set": DATA_SET_KEYS,
                "Your own wording": ["text"],
                "Your own variables and conditions": CUSTOM_VALUE_KEYS,
                "Plots and images": FIGURE_KEYS,
            }
        )

    @property
    def footer_sections(self) -> list[CollapsibleSection]:
        return self._build_sections({"Marking": MARKING_KEYS, "Difficulty, skills and tags": METADATA_KEYS})

    def _build_sections(self, sections: Mapping[str, Sequence[str]]) -> list[CollapsibleSection]:
        in_use = {key for key in ("data", "text", *CUSTOM_VALUE_KEYS, *FIGURE_KEYS) if self.original.get(key)}
        return [
            CollapsibleSection(slugify(label), label, controls, is_open=not in_use.isdisjoint(keys))
            for label, keys in sections.items()
            if (controls := self._list_controls(keys))
        ]

    def _list_controls(self, keys: Sequence[str]) -> list[EditorControl]:
        available = self.controls.keys() - self.settings.list_section_keys()
        return [self.controls[key] for key in keys if key in available]


def _expand_spec(spec: Spec) -> Spec:
    """Expand the shorthand in `spec`: list every part, and set `kind` on every part, variable and figure."""
    parsed = FAMILIES[spec["family"]].spec_class.parse_fields(spec)
    full = parsed.model_dump(mode="json", exclude_unset=True)
    for key in ("parts", "variables", "figures"):
        for item, fields in zip(getattr(parsed, key) or (), full.get(key) or (), strict=True):
            fields["kind"] = getattr(item, "kind", "")
    return full | {
        "parts": full.get("parts") or [{"name": part.name} for part in CompiledProblem(spec).parts]
    }
