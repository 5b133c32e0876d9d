"""Design matrices of a model formula for a batch of data sets, with R's treatment coding and names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from engine.parsing.formulas import FormulaError
from engine.parsing.model_expressions import format_r_number
from engine.parsing.model_formulas import MAX_COEFFICIENTS, ModelFormula, ModelVariable, format_term
from engine.quantities import Array

INTERCEPT = "(Intercept)"


class Level(NamedTuple):
    label: str
    code: float  # the variable's value at this level


# The factors of one column's product: a numeric variable with None, or a factor with one of its levels.
type DesignColumn = tuple[tuple[ModelVariable, Level | None], ...]


def sort_levels(values: Iterable[Any]) -> list[Any]:
    """Return the distinct `values` in R's order: numbers by size, and text alphabetically in any case."""
    return sorted(
        set(values), key=lambda value: (value.casefold(), value.swapcase()) if type(value) is str else value
    )


class Design:
    """The columns of a model's design matrix. Raises FormulaError if `formula` does not suit `levels`.

    `levels` has the sorted levels of each text column, and of each numeric column inside `factor`. In the
    `columns` that methods take, each is a float array of one shape, and text is the index of its level.
    """

    def __init__(self, formula: ModelFormula, levels: Mapping[str, Sequence[Any]]) -> None:
        self.formula = formula
        # The reference level comes first.
        self.factors = {
            variable: found for variable in formula.variables if (found := _list_levels(variable, levels))
        }
        self.term_labels = [format_term(term) for term in formula.terms]
        self.columns: list[DesignColumn] = [()] * formula.has_intercept
        self.term_indices = [0] * formula.has_intercept  # for each column: 0 for the intercept, then from 1
        for index, choices in enumerate(self._list_coded_levels()):
            if len(self.columns) + math.prod(map(len, choices)) > MAX_COEFFICIENTS:
                raise FormulaError(self._describe_excess(index))
            # The levels of the first variable vary fastest.
            for combination in product(*reversed(choices)):
                self.columns.append(tuple(zip(formula.terms[index], reversed(combination), strict=True)))
                self.term_indices.append(index + 1)
        self.column_names = [
            ":".join(variable.name + (level.label if level else "") for variable, level in column)
            or INTERCEPT
            for column in self.columns
        ]
        if repeated := [name for name, count in Counter(self.column_names).items() if count > 1]:
            raise FormulaError(
                f"Two coefficients would both be named {repeated[0]}. Rename a column or a level."
            )

    def _list_coded_levels(self) -> list[list[Sequence[Level | None]]]:
        """Return the levels that get an indicator, for each variable of each term.

        A factor loses its reference level only where the rest of its term is already in the model.
        """
        terms, needs_constant = self.formula.terms, not self.formula.has_intercept
        coded: list[list[Sequence[Level | None]]] = []
        for index, term in enumerate(terms):
            coded.append([])
            for variable in term:
                rest = set(term) - {variable}
                has_margin = not rest or any(rest.issubset(earlier) for earlier in terms[:index])
                if variable not in self.factors:
                    coded[-1].append([None])
                    continue
                if has_margin and needs_constant:  # without an intercept, the first such factor keeps all
                    has_margin = needs_constant = False
                coded[-1].append(self.factors[variable][has_margin:])
        return coded

    def _describe_excess(self, term_index: int) -> str:
        counts = "".join(
            f" {variable.name} has {len(self.factors[variable])} levels."
            for variable in self.formula.terms[term_index]
            if variable in self.factors
        )
        label = self.term_labels[term_index]
        return f"The term {label} takes the model past the limit of {MAX_COEFFICIENTS} coefficients.{counts}"

    def evaluate_variables(self, columns: Mapping[str, Array]) -> dict[ModelVariable, Array]:
        return {variable: variable.expression.evaluate(columns) for variable in self.formula.variables}

    def build_response(self, columns: Mapping[str, Array]) -> Array:
        return self.formula.response.expression.evaluate(columns)

    def build_matrix(self, columns: Mapping[str, Array]) -> Array:
        """Return (coefficients, shape...) for `columns` of that shape, such as (rows, variants)."""
        return self.build_from_variables(self.evaluate_variables(columns), next(iter(columns.values())).shape)

    def build_from_variables(self, values: Mapping[ModelVariable, Any], shape: tuple[int, ...]) -> Array:
        """Return (coefficients, *shape) from the variables' `values`, which broadcast to `shape`."""
        matrix = np.empty((len(self.columns), *shape))
        with np.errstate(all="ignore"):
            for index, column in enumerate(self.columns):
                factors = (
                    values[variable] == level.code if level else values[variable]
                    for variable, level in column
                )
                matrix[index] = reduce(np.multiply, factors) if column else 1
        return matrix


def _list_levels(variable: ModelVariable, levels: Mapping[str, Sequence[Any]]) -> list[Level]:
    """Return the levels of `variable` with its reference first, or none if it is numeric."""
    text_columns = [name for name in variable.columns if name in levels and type(levels[name][0]) is str]
    if text_columns and not variable.is_column:
        raise FormulaError(
            f"The term {variable.name} needs numbers, but the column {text_columns[0]} is text."
        )
    if variable.is_logical:
        return [Level("FALSE", 0), Level("TRUE", 1)]
    if not (text_columns or variable.is_factor):
        return []
    [column] = variable.columns
    found = [
        Level(value, index) if text_columns else Level(format_r_number(value), value)
        for index, value in enumerate(levels[column])
    ]
    labels = [level.label for level in found]
    if len(found) < 2:
        raise FormulaError(
            f"The term {variable.name} needs two levels or more, but the column {column} has only "
            f"{labels[0]}."
        )
    if variable.reference is None:
        return found
    if variable.reference not in labels:
        raise FormulaError(
            f"In the term {variable.name}, the column {column} has no level “{variable.reference}”. "
            f"Its levels are {', '.join(labels[:20])}."
        )
    return sorted(found, key=lambda level: level.label != variable.reference)
