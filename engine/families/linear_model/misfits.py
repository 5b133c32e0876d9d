"""Mistakes in the fit itself, such as the wrong logarithm. They are named once, and carried to every part.

The input `_model_index` selects the design that is fitted: 0 for the right one. A mistake exchanges it with
the input that holds the index of its own design, which is how the grader carries it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.grading.stated_precision import StatedPrecision
from engine.parsing.model_formulas import ModelFormula, parse_model_formula, quote_name
from engine.quantities import Array, Mistake, Quantity, bind_inputs, reduce_all
from engine.stats.design import Design

MODEL_INDEX = "_model_index"
_MAX_WRONG_VALUE = 1e100  # exp of an untransformed prediction, which nobody would type
_UNUSED_PRECISION = StatedPrecision("software", 3)


def _replace_logarithm(formula: ModelFormula) -> str:
    # Quoted text is matched first, so that it is kept as it is.
    return re.sub(r"(`[^`]*`|\"[^\"]*\")|(?<![\w.])log\(", lambda match: match[1] or "log10(", formula.text)


def _drop_transformation(formula: ModelFormula) -> str:
    if formula.response.function not in ("log", "log10", "log2", "log1p", "sqrt"):
        return formula.text
    return quote_name(formula.response.columns[0]) + formula.text.removeprefix(formula.response.name)


class Misfit(NamedTuple):
    name: str
    label: str
    feedback: str
    rewrite_formula: Callable[[ModelFormula], str]

    @property
    def input_name(self) -> str:
        return f"_{self.name}"


_MISFITS = (
    Misfit(
        "log10_for_ln",
        "Fitted with base 10 logarithms",
        "This comes from a fit with base 10 logarithms. In a model formula, `log` is the natural logarithm, "
        "which a spreadsheet calls LN.",
        _replace_logarithm,
    ),
    Misfit(
        "response_not_transformed",
        "Response not transformed",
        "This comes from a fit to the raw response. Transform it first, as the left side of the model says.",
        _drop_transformation,
    ),
)


def list_misfits(formula: ModelFormula) -> list[Misfit]:
    return [misfit for misfit in _MISFITS if misfit.rewrite_formula(formula) != formula.text]


def build_designs(
    design: Design, misfits: Sequence[Misfit], levels: Mapping[str, Sequence[Any]]
) -> list[Design]:
    """Return `design`, then the design that each of `misfits` fits in its place."""
    formula = design.formula
    designs = [design]
    for misfit in misfits:
        wrong = Design(parse_model_formula(misfit.rewrite_formula(formula), formula.columns), levels)
        # A formula with both log(x) and log10(x) loses a term, which no student would overlook.
        designs.append(wrong if len(wrong.columns) == len(design.columns) else design)
    return designs


def add_misfit_mistakes(
    quantities: Sequence[Quantity], misfits: Sequence[Misfit], asked: Collection[str]
) -> Iterator[Quantity]:
    """Yield `quantities`, with a mistake for each of `misfits` on those in `asked`, and their steps."""
    graph = QuantityGraph(quantities)
    for misfit in misfits:
        fit_inputs = bind_inputs(["_columns", misfit.input_name], graph.quantities["_fit"].formula)
        yield Quantity(f"{misfit.input_name}_fit", fit_inputs, exact=True)
    for quantity in quantities:
        if quantity.name not in asked or quantity.exact:
            yield quantity
            continue
        added = []
        for misfit in misfits:
            yield (step := _declare_wrong_value(graph, quantity.name, misfit))
            formula, swapped = bind_inputs([step.name], np.positive), (MODEL_INDEX, misfit.input_name)
            added.append(Mistake(misfit.name, misfit.label, formula, misfit.feedback, swapped))
        yield replace(quantity, mistakes=(*quantity.mistakes, *added))


def _declare_wrong_value(graph: QuantityGraph, name: str, misfit: Misfit) -> Quantity:
    """Declare the value of `name` under `misfit`, or NaN where that is the key.

    It starts from the fits, so that a student's earlier answers are never substituted into it.
    """
    names = sorted({*graph.get_ancestors(name) - graph.quantities.keys(), MODEL_INDEX, "_fit"})

    def compute_value(wrong_index: Array, wrong_fit: Array, *values: Array) -> Array:
        inputs = dict(zip(names, values, strict=True))
        key, value = (
            ExactValues(graph, batch, len(wrong_index), _UNUSED_PRECISION)[name]
            for batch in (inputs, inputs | {MODEL_INDEX: wrong_index, "_fit": wrong_fit})
        )
        is_unchanged = np.isclose(value, key, rtol=1e-7, atol=0).reshape(-1, len(wrong_index))
        return np.where(reduce_all(is_unchanged) | (np.abs(value) > _MAX_WRONG_VALUE), np.nan, value)

    formula = bind_inputs([misfit.input_name, f"{misfit.input_name}_fit", *names], compute_value)
    return Quantity(f"{misfit.input_name}_of_{name}", formula, exact=True)
