"""The settings of a family that fits a model formula to one of three data sources."""

from typing import Any

from engine.api import BUNDLED_DATASETS, ModelOutline, find_model_columns, load_dataset_columns
from quizzes.banks.forms.editor.controls import CollapsibleSection, GroupControl, get_child_initial
from quizzes.banks.forms.editor.dataset import REDRAW_ON_CHANGE
from quizzes.banks.forms.editor.fields import (
    POSTED,
    EditorControl,
    FieldControl,
    MultiSelectControl,
    Schema,
    SelectControl,
    format_input_value,
)
from quizzes.banks.forms.editor.model_controls import (
    BlankCellsControl,
    ColumnValuesControl,
    FormulaControl,
    ModelDataControl,
)
from quizzes.banks.forms.editor.settings import SettingsControl

INITIAL_MODELS = {
    "linear-model": {"dataset": "penguins", "model": "body_mass ~ flipper_length + species"},
    "logistic-regression": {"dataset": "election-1996", "model": "vote ~ age + ideology"},
}
SOURCE_LABELS = {"dataset": "A real data set", "data": "Your own file", "simulation": "A simulation"}
_LABELS = {
    "show": {"data": "The data, to fit themselves", "output": "The software's output", "both": "Both"},
    "tables": {
        "summary": "The summary",
        "anova": "The ANOVA table",
        "comparison": "The comparison with the reduced model",
        "confusion": "The confusion table",
    },
}
_EXAMPLE_SIMULATION = {
    "predictors": [{"name": "x", "range": [0, 20]}],
    "coefficients": [{"term": "(Intercept)", "value": [-3, -2]}, {"term": "x", "value": [0.2, 0.3]}],
}
_MAX_LISTED_VALUES = 50


class SourceControl(EditorControl):
    """The choice of a source, with the controls of each. Those not chosen stay on the page, hidden."""

    template = "banks/controls/source.html"

    def build_fields(self, initial: Any) -> None:
        key = initial if initial is POSTED else next(key for key in SOURCE_LABELS if initial.get(key))
        schema = {
            "title": "Rows come from",
            "enum": list(SOURCE_LABELS),
            "labels": SOURCE_LABELS,
            "default": "dataset",
        }
        self.select = _redraw_on_change(SelectControl(self.form, "source", schema, key))
        self.key = self.select.get_value() or "dataset"
        labels = {name: dataset.title for name, dataset in BUNDLED_DATASETS.items()}
        schema = {"title": "Data set", "enum": list(labels), "labels": labels, "default": ""}
        self.dataset = _redraw_on_change(
            SelectControl(self.form, "dataset", schema, get_child_initial(initial, "dataset"))
        )
        self.data = ModelDataControl(
            self.form, "data", self.schema["data"], get_child_initial(initial, "data")
        )
        simulation = get_child_initial(initial, "simulation") or _EXAMPLE_SIMULATION
        self.simulation = GroupControl(
            self.form, "simulation", self.schema["simulation"] | {"title": ""}, simulation
        )
        self.active: EditorControl = getattr(self, self.key)

    def get_value(self) -> Any:
        return None

    @property
    def bundled(self) -> Any:
        return BUNDLED_DATASETS.get(self.dataset.text) if self.key == "dataset" else None

    def list_columns(self, model: str) -> dict[str, Any]:
        """Return each column of the chosen source, with its values as far as they are known."""
        if self.key == "data":
            return self.data.columns
        if self.key == "dataset":
            return load_dataset_columns(self.dataset.text) if self.bundled else {}
        predictors = (self.simulation.get_value() or {}).get("predictors", ())
        columns = {
            row["name"]: row.get("levels") or _list_values(row.get("range"))
            for row in predictors
            if "name" in row
        }
        response = next(iter(find_model_columns(model, slice(1)) - columns.keys()), "y")
        return columns | {response: None}


class ModelSettingsControl(SettingsControl):
    def build_fields(self, initial: Any) -> None:
        properties = self.schema["properties"]
        self.source = SourceControl(self.form, "source", properties, initial)
        self.data_set = self.source.data if self.source.key == "data" else None
        self.formula = FormulaControl(
            self.form, "model", properties["model"], get_child_initial(initial, "model")
        )
        self._settle_formula(initial)
        self.inactive: list[EditorControl] = []
        for key, schema in properties.items():
            if key in SOURCE_LABELS and key != self.source.key:
                continue
            control = self.make_child(key, schema, get_child_initial(initial, key))
            if self._is_applicable(key):
                self.children[key] = control
            else:
                self.inactive.append(control)
        names = self.children["reduced_model"].get_value() if "reduced_model" in self.children else ""
        self.source.data.used_columns = frozenset(
            find_model_columns(self.formula.text) | find_model_columns(names or "")
        )

    def _settle_formula(self, initial: Any) -> None:
        """Apply the ticked terms, and replace an unedited formula that names columns of another source."""
        data = self.form.data
        self.formula.apply_selections(self._build_outline())
        self.outline = self._build_outline()
        if initial is not POSTED:
            data["model_suggestion"] = self.formula.text
        is_unedited = self.formula.text.strip() in ("", self.formula.suggestion.strip())
        if data.get("source_changed") and is_unedited and not self.outline.formula:
            table = self.source.data.table
            skipped = (
                [name for name in table.numeric_headings if table.is_index_column(name)]
                if self.data_set
                else []
            )
            if self.source.key == "simulation":
                data["model"] = ""  # so that the response is not named after another source's
            if suggestion := self._build_outline().suggest_formula(skipped):
                data["model"] = data["model_suggestion"] = suggestion
            self.outline = self._build_outline()
        self.formula.outline = self.outline

    def _build_outline(self) -> ModelOutline:
        text = self.formula.text
        return ModelOutline(text, self.source.list_columns(text), self.family == "logistic-regression")

    def _is_applicable(self, key: str) -> bool:
        show = self.form.data.get("show")
        return {
            "sample": self.source.key != "simulation",
            "tables": show != "data",
            "blank": show != "data",
            "starter_code": show != "output",
            "method": show == "data",
            "decimals": show == "data",
        }.get(key, True)

    def make_child(self, key: str, schema: Schema, initial: Any) -> EditorControl:
        match key:
            case "data" | "dataset" | "simulation":
                return self.source.active
            case "model":
                return self.formula
            case "show":
                return _redraw_on_change(
                    SelectControl(self.form, key, {**schema, "labels": _LABELS[key]}, initial)
                )
            case "tables":
                schema = {**schema, "items": schema["items"] | {"labels": _LABELS[key]}}
                self._tables = MultiSelectControl(self.form, key, schema, initial)
                return _redraw_on_change(self._tables)
            case "blank":
                tables = self._tables.get_value()
                columns = self.outline.list_output_columns(self._tables.default if tables is None else tables)
                return BlankCellsControl(self.form, schema, initial, dict(columns))
            case "predict_at" | "descriptions":
                return ColumnValuesControl(self.form, key, self._build_column_schema(key, schema), initial)
            case "term":
                current = self.form.data.get(key) if initial is POSTED else initial
                names = self.outline.design.column_names if self.outline.design else []
                labels = {name: name for name in (*names, *filter(None, [current]))}
                choices = {"enum": list(labels), "labels": labels, "default": None, "description": ""}
                blank = {"blank": "A different one for each student"}
                return SelectControl(self.form, key, {**schema, **choices, **blank}, initial or None)
        return super().make_child(key, schema, initial)

    def _build_column_schema(self, key: str, schema: Schema) -> Schema:
        formula, levels, bundled = self.outline.formula, self.outline.get_levels(), self.source.bundled
        properties: dict[str, Schema] = {}
        for column in self.outline.values:
            if key == "descriptions":
                properties[column] = {"type": "string", "default": bundled and bundled.columns[column]}
            elif column in levels and len(levels[column]) <= _MAX_LISTED_VALUES:
                labels = {level: format_input_value(level) for level in levels[column]}
                properties[column] = {"enum": levels[column], "labels": labels, "blank": "Drawn"}
            else:
                properties[column] = {"type": "string" if column in levels else "number"}
        visible = (
            () if not formula else formula.columns if key == "descriptions" else formula.predictor_columns
        )
        return {**schema, "properties": properties, "visible": visible}

    def build_sections(self) -> list[CollapsibleSection]:
        def list_controls(*keys: str) -> list[EditorControl]:
            return [self.children[key] for key in keys if key in self.children]

        has_output = "tables" in self.children
        return [
            CollapsibleSection("model-data", "Data", [self.source, *list_controls("sample")], is_open=True),
            CollapsibleSection(
                "model-formula", "Model", list_controls("model", "reduced_model"), is_open=True
            ),
            CollapsibleSection(
                "model-output",
                "Data or software output",
                [
                    *list_controls("show", "starter_code", "tables", "blank", "method", "decimals"),
                    HiddenControls(self.form, self.inactive),
                ],
                is_open=has_output,
            ),
            CollapsibleSection(
                "model-case", "The case and the coefficient asked about", list_controls("predict_at", "term")
            ),
            CollapsibleSection("model-words", "Describe the data", list_controls("context", "descriptions")),
        ]

    def list_section_keys(self) -> set[str]:
        keys = {control.name for section in self.build_sections() for control in section.controls}
        return keys | SOURCE_LABELS.keys()


class HiddenControls(EditorControl):
    """Controls that do not apply now. They stay on the page, so that their input returns when they do."""

    template = "banks/controls/hidden_controls.html"

    def __init__(self, form: Any, controls: list[EditorControl]) -> None:
        super().__init__(form, "", {}, None)
        self.controls = controls

    def build_fields(self, initial: Any) -> None:
        pass

    def get_value(self) -> Any:
        return None


def _redraw_on_change[T: FieldControl](control: T) -> T:
    control.field.field.widget.attrs |= {**REDRAW_ON_CHANGE, "hx-sync": "#settings:replace"}
    return control


def _list_values(bounds: list[float] | None) -> list[float] | None:
    """Return the whole numbers within whole `bounds`, if they are few, or else a sample of the range."""
    if not bounds:
        return None
    low, high = bounds
    if type(low) is type(high) is int and high - low < _MAX_LISTED_VALUES:
        return list(range(low, high + 1))
    return [low + (high - low) * index / _MAX_LISTED_VALUES for index in range(_MAX_LISTED_VALUES + 1)]
