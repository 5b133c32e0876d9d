"""Resolves the columns that a figure names: a heading of the data, or a formula."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.authored.steps import StepCompiler, wrap_field_errors
from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.parsing.formulas import FormulaNode, parse_formula
from engine.quantities import Array
from engine.stats.design import Design
from engine.text import render_plain
from engine.types import ProblemError, Variant

_HEADINGS = {
    "fitted": "Fitted value",
    "residuals": "Residual",
    "leverages": "Leverage",
    "standardized_residuals": "Standardised residual",
    "studentized_residuals": "Studentised residual",
    "cooks_distances": "Cook's distance",
}


class FigureColumn(NamedTuple):
    key: str  # the key in a variant's `data`, or else the author's text
    formula: FormulaNode | None  # None for a column of text
    heading: str = ""  # a template; without one, the family names the column

    def read_values(self, context: VariantContext) -> Array:
        return self.formula.evaluate(context) if self.formula else np.array(context.data[self.key])

    def render_heading(self, context: VariantContext) -> str:
        if self.heading:
            return render_plain(self.heading, context)
        family: Any = context.family
        heading = family.get_column_heading(context, self.key)
        return _HEADINGS.get(heading, heading) if self.key not in context.data else heading


class ColumnResolver:
    """`sample` is a variant of `family` with the author's variables. `steps` knows the other names."""

    def __init__(self, family: Family[Any], sample: Variant, steps: StepCompiler) -> None:
        data = sample.get("data") or {}
        self._steps = steps
        self._text_keys = {key for key in data if isinstance(data[key][0], str)}
        self._keys = {name: key for key, name in family.column_names.items() if key in data} | {
            key: key for key in data
        }
        self.design: Design | None = getattr(family, "design", None)  # of a family with a model formula
        self._variable_headings = {variable.name: variable.heading for variable in family.spec.variables}
        self.numeric_names = [key for key in data if key not in self._text_keys]
        self.inputs: dict[str, str] = {}  # maps the formula inputs that figures add to keys of `data`
        self.resolved: dict[str, FigureColumn] = {}  # by field path

    def resolve_column(
        self, text: str, field: str, label: str = "", *, allow_text: bool = False
    ) -> FigureColumn:
        text = text.strip()
        key = self._keys.get(text)
        if key in self._text_keys and not allow_text:
            raise ProblemError((field, f"{text} is a column of categories, and this needs numbers"))
        if key is None:
            formula: FormulaNode | None = self._parse_formula(text, field)
        else:
            formula = None if key in self._text_keys else self._add_input(f"_column_{key}", key)
        column = FigureColumn(key or text, formula, label or self._variable_headings.get(text, ""))
        self.resolved[field] = column
        return column

    def resolve_columns(self, texts: Sequence[str], field: str) -> list[FigureColumn]:
        return [self.resolve_column(text, f"{field}.{index}") for index, text in enumerate(texts)]

    def resolve_response(self, text: str, field: str) -> FigureColumn:
        """Resolve `text`, or else `y`. Under a model formula that is the response on the model's scale."""
        if self.design and not text.strip():
            return FigureColumn("y", self._parse_formula("y", field))
        return self.resolve_column(text.strip() or "y", field)

    def list_inputs(self, variant: Variant) -> Mapping[str, Any]:
        return {name: variant["data"][key] for name, key in self.inputs.items()}

    def _add_input(self, name: str, key: str) -> FormulaNode:
        self.inputs[name] = key
        return FormulaNode("name", text=name, is_column=True)

    def _parse_formula(self, text: str, field: str) -> FormulaNode:
        numbers, columns = self._steps.list_names()
        headings = (
            {name for name, key in self._keys.items() if key not in self._text_keys} - numbers - columns
        )
        try:
            with wrap_field_errors(field):
                formula = parse_formula(text, numbers, columns | headings)
        except ProblemError as error:
            reason = error.errors[0][1].partition(" You can use")[0]
            names = ", ".join(
                [*self._keys, *sorted(name for name in columns - {*self._keys} if name[0] != "_")]
            )
            raise ProblemError(
                (field, f"{reason} The columns are: {names or 'none in this problem'}.")
            ) from None
        if not formula.is_column:
            raise ProblemError((field, f"{text} is one number, and this needs a column"))
        for name in formula.names & headings:
            self._add_input(name, self._keys[name])
        return formula
