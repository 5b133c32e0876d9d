"""Editor controls that follow a model formula: its terms, a value for each column, and blank output cells."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from django import forms

from engine.api import MAX_COLUMNS, ModelOutline
from quizzes.banks.forms.editor.dataset import DataSetControl
from quizzes.banks.forms.editor.fields import (
    POSTED,
    EditorControl,
    EditorForm,
    FieldControl,
    NumberControl,
    Schema,
    SelectControl,
    TextControl,
    format_input_value,
    format_label,
)

_CELL_LABELS = {
    "coefficients": "Estimate",
    "standard_errors": "Std. error",
    "t_statistics": "t",
    "z_statistics": "z",
    "p_values": "p",
    "rse": "Residual standard error",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "pseudo_r_squared": "Pseudo-R² (Python)",
    "f_statistic": "F",
    "f_p_value": "p-value of F",
    "df": "Residual df",
    "df_total": "Null df (R)",
    "k": "Model df",
    "aic": "AIC (R)",
    "deviance": "Residual deviance (R)",
    "null_deviance": "Null deviance (R)",
    "log_likelihood": "Log-likelihood (Python)",
    "null_log_likelihood": "Null log-likelihood (Python)",
    "deviance_p_value": "Likelihood-ratio p-value (Python)",
    "anova_df": "df",
    "anova_sums": "Sum Sq",
    "anova_mean_squares": "Mean Sq",
    "anova_f": "F",
    "anova_p_values": "p",
    "sse": "SSE",
    "reduced_sse": "SSE of the reduced model",
    "extra_df": "Extra df",
    "extra_sum": "Extra sum of squares",
    "partial_f": "Partial F",
    "partial_f_p_value": "p-value of the partial F",
    "confusion_table": "Count",
}


def _hash_name(name: str) -> str:
    """Return a key for an id or a field name. `name` may hold any character, and its index can change."""
    return sha256(name.encode()).hexdigest()[:8]


class Checkbox(NamedTuple):
    value: str  # empty for a gap in a grid
    label: str
    is_checked: bool

    @property
    def key(self) -> str:
        return _hash_name(self.value)


class CheckboxGrid(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Checkbox]]]


class ModelDataControl(DataSetControl):
    """An uploaded table whose columns are chosen by the formulas, as `used_columns`."""

    used_columns: frozenset[str] = frozenset()

    @property
    def selected_headings(self) -> list[str]:
        used = {name.casefold() for name in self.used_columns}
        return [heading for heading in self.table.columns if heading.casefold() in used]

    @property
    def columns(self) -> dict[str, Any]:
        """Every column's values, or None for one that has an invalid cell."""
        return {heading: self._parsed_columns[0].get(heading) for heading in self.table.columns}

    def get_value(self) -> Any:
        (columns, errors), selected = self._parsed_columns, self.selected_headings
        for heading in selected:
            if heading in errors:
                self.record_error(errors[heading])
        kept = sorted(columns, key=lambda heading: heading not in selected)[:MAX_COLUMNS]
        return {heading: values for heading, values in columns.items() if heading in kept} or None

    @property
    def decimal_warnings(self) -> list[str]:
        numeric = [heading for heading in self.selected_headings if heading in self.table.numeric_headings]
        return [] if self.mark.text else self.table.list_decimal_warnings(numeric)


class FormulaControl(TextControl):
    """The formula, with a box for each term. Only what was ticked or unticked changes the typed text."""

    template = "banks/controls/formula.html"
    outline: ModelOutline

    def make_field(self) -> forms.Field:
        # Any other request replaces this redraw, so that the click which ends the typing is not lost.
        attrs = {"hx-post": "", "hx-trigger": "change", "hx-sync": "#settings:abort", "spellcheck": "false"}
        return forms.Field(widget=forms.Textarea({**attrs, "rows": 1, "autocapitalize": "none"}))

    def apply_selections(self, outline: ModelOutline) -> None:
        data = self.form.data
        shown, ticked = data.getlist("model_shown_terms"), data.getlist("model_terms")
        added, removed = [term for term in ticked if term not in shown], {*shown} - {*ticked}
        response = data.get("model_response", "")
        is_response_new = response != data.get("model_shown_response", "")
        if added or removed or is_response_new:
            data[self.name] = outline.rewrite_formula(response * is_response_new, added, removed)

    @property
    def suggestion(self) -> str:
        """The last formula that the author did not write, which a change of source may replace."""
        return self.form.data.get("model_suggestion", "")

    @property
    def response(self) -> str:
        return self.outline.formula.response.name if self.outline.formula else ""

    @property
    def grid(self) -> CheckboxGrid:
        terms = self.outline.list_terms()
        rows = [
            (column, [Checkbox(term, term, term in terms) for term in offered])
            for column, *offered in self.outline.list_column_terms()
        ]
        return CheckboxGrid(("As it is", "Log", "Square", "Factor"), rows)

    @property
    def further_terms(self) -> list[Checkbox]:
        terms = self.outline.list_terms()
        return [Checkbox(term, term, term in terms) for term in self.outline.list_further_terms()]


class ColumnValuesControl(EditorControl):
    """A field for each column of `schema["properties"]`. Only `schema["visible"]` are saved."""

    template = "banks/controls/column_values.html"

    def build_fields(self, initial: Any) -> None:
        values = (
            {} if initial is POSTED else {key.casefold(): value for key, value in (initial or {}).items()}
        )
        self.hidden_controls = []
        for column, schema in self.schema["properties"].items():
            name = f"{self.name}.{_hash_name(column)}"
            value = POSTED if initial is POSTED else values.get(column.casefold())
            control = self._build_control(name, {"title": column, **schema}, value)
            if column in self.schema["visible"]:
                self.children[column] = control
            elif control.text:
                self.hidden_controls.append(control)

    def _build_control(self, name: str, schema: Schema, value: Any) -> FieldControl:
        if "enum" not in schema:
            return (NumberControl if schema["type"] == "number" else TextControl)(
                self.form, name, schema, value
            )
        if value not in (POSTED, None):
            levels = {format_input_value(level).casefold(): level for level in schema["enum"]}
            value = value if value in schema["enum"] else levels.get(format_input_value(value).casefold())
        return SelectControl(self.form, name, schema, value)

    def get_value(self) -> Any:
        values = {column: control.get_value() for column, control in self.children.items()}
        return {column: value for column, value in values.items() if value is not None} or None


class BlankCellsControl(EditorControl):
    """A box for each cell of `columns`, which maps each quantity to its rows."""

    template = "banks/controls/blank_cells.html"

    def __init__(
        self, form: EditorForm, schema: Schema, initial: Any, columns: Mapping[str, Sequence[str]]
    ) -> None:
        self.columns = columns
        super().__init__(form, "blank", schema, initial)

    def build_fields(self, initial: Any) -> None:
        references = self.form.data.getlist(self.name) if initial is POSTED else initial or ()
        self.selected = [
            cell for reference in references for cell in self._list_cells(reference.strip()) or [reference]
        ]

    def _list_cells(self, name: str) -> list[str]:
        return [f"{name}[{row}]" for row in self.columns.get(name, ())]

    def get_value(self) -> Any:
        """Return the ticked cells that the output still has, with a whole column as its name alone."""
        references = []
        for name in self.columns:
            cells = self._list_cells(name) or [name]
            ticked = [cell for cell in cells if cell in self.selected]
            references += [name] if ticked == cells else ticked
        return references or None

    def _build_checkbox(self, name: str, row: str = "") -> Checkbox:
        label = _CELL_LABELS.get(name) or format_label(name)
        if row and row not in self.columns[name]:
            return Checkbox("", "", False)
        value = f"{name}[{row}]" if row else name
        return Checkbox(value, f"{label}, {row}" if row else label, value in self.selected)

    @property
    def grids(self) -> list[CheckboxGrid]:
        """A grid for each table: the columns of one start with the same row."""
        tables: dict[tuple[bool, str], list[str]] = {}
        for name, rows in self.columns.items():
            if rows:
                tables.setdefault((name.startswith("anova_"), rows[0]), []).append(name)
        return [
            CheckboxGrid(
                [_CELL_LABELS[name] for name in names],
                [
                    (row, [self._build_checkbox(name, row) for name in names])
                    for row in self.columns[names[0]]
                ],
            )
            for names in tables.values()
        ]

    @property
    def single_cells(self) -> list[Checkbox]:
        return [self._build_checkbox(name) for name, rows in self.columns.items() if not rows]
