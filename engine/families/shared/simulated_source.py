"""Simulates rows from true coefficients. Columns are (rows, variants), with text as its level's index."""

import math
from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from engine.families.shared.simulation_spec import (
    BinarySimulationSpec,
    NumericSimulationSpec,
    SimulatedPredictor,
    SimulationSpec,
)
from engine.parsing.formulas import FormulaError
from engine.parsing.model_expressions import parse_sides, quote_name
from engine.parsing.model_formulas import parse_model_formula
from engine.quantities import Array, reduce_all
from engine.rendering.number_formatting import count_decimals
from engine.specs import MAX_MAGNITUDE
from engine.stats.design import Design, sort_levels
from engine.stats.violations import UNUSUAL_ROW_VIOLATIONS, sample_errors
from engine.types import ProblemError, Variant

_MAX_NUMERIC_LEVELS = 30
_MAX_SIZES_PER_DRAW = 4
# By response, with {} for its column.
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "{}": np.positive,
    "log({})": np.exp,
    "log10({})": lambda value: 10**value,
    "log2({})": np.exp2,
    "log1p({})": np.expm1,
    "sqrt({})": lambda value: np.where(value >= 0, value**2, np.nan),
    "I(1/{})": np.reciprocal,
    "1/{}": np.reciprocal,
}
# Each maps a standard normal value into [0, 1].
_SHAPES: dict[str, Callable[[Array], Array]] = {
    "uniform": lambda z: scipy.special.ndtr(z),
    "normal": lambda z: 0.5 + z.clip(-2.8, 2.8) / 5.6,
    "skewed": lambda z: np.expm1(0.6 * (z.clip(-2.5, 2.5) + 2.5)) / math.expm1(3),
}


class SimulatedSource:
    """A `DataSource` whose response follows `spec.true_model`, or else `model`."""

    is_fixed = False

    def __init__(self, spec: SimulationSpec, model: str) -> None:
        self._spec = spec
        self.sizes = spec.n
        self._predictors = _index_predictors(spec.predictors)
        self._numeric_names = [name for name, predictor in self._predictors.items() if predictor.range]
        field = "simulation.true_model" if spec.true_model else "model"
        try:
            self._response = self._find_response_column(spec.true_model or model)
            self.column_names: Sequence[str] = [*self._predictors, self._response]
            formula = parse_model_formula(spec.true_model or model, self.column_names)
            self._text_levels = {
                name: sort_levels(p.levels) for name, p in self._predictors.items() if p.levels
            }
            numeric_levels = {name: self.list_levels(name) for name in formula.factor_columns}
            self._design = Design(formula, numeric_levels | self._text_levels)
        except FormulaError as error:
            raise ProblemError((field, str(error))) from None
        self._coefficient_indices = self._locate_coefficients()
        self._violation = spec.violation if isinstance(spec, NumericSimulationSpec) else None
        if self._violation in ("curve", "leverage", "influential") and not self._numeric_names:
            raise ProblemError(("simulation.violation", f"{self._violation} needs a predictor with a range"))
        if isinstance(spec, BinarySimulationSpec) and spec.outcomes:
            self._text_levels[self._response] = sort_levels(spec.outcomes)
        inverses = {form.format(quote_name(self._response)): inverse for form, inverse in _INVERSES.items()}
        if formula.response.name not in inverses:
            message = f"{formula.response.name} cannot be simulated. Use one of {', '.join(inverses)}"
            raise ProblemError((field, message))
        self._invert_response = inverses[formula.response.name]

    def _find_response_column(self, model: str) -> str:
        names = {node.text for node in parse_sides(model)[0].iter_nodes() if node.kind == "name"}
        if len(names) != 1 or names & self._predictors.keys():
            raise FormulaError("A simulated response is one new column, which is not among the predictors.")
        return names.pop()

    def _locate_coefficients(self) -> list[int]:
        names = self._design.column_names
        by_key = {_normalize_term(name): index for index, name in enumerate(names)}
        indices: list[int] = []
        for position, coefficient in enumerate(self._spec.coefficients):
            field, term = f"simulation.coefficients.{position}.term", coefficient.term
            index = names.index(term) if term in names else by_key.get(_normalize_term(term))
            if index is None:
                raise ProblemError(
                    (field, f"the model has no coefficient {term!r}. It has {', '.join(names)}")
                )
            if index in indices:
                raise ProblemError((field, f"{names[index]} is given twice"))
            indices.append(index)
        return indices

    def select_columns(self, names: Sequence[str], factor_names: Collection[str]) -> SimulatedSource:
        source = copy(self)
        source.column_names = names
        return source

    def is_categorical(self, column: str) -> bool:
        return column in self._text_levels

    def list_levels(self, column: str) -> Sequence[Any]:
        if column in self._text_levels:
            return self._text_levels[column]
        if column == self._response:
            return [0, 1]
        first, last, decimals = _get_grid(self._predictors[column])
        if last - first >= _MAX_NUMERIC_LEVELS:
            raise ProblemError(
                ("simulation.predictors", f"{column} has too many values for a factor: give it levels")
            )
        return _convert_to_lists(np.arange(first, last + 1) / 10**decimals, decimals)

    def get_all_rows(self) -> None:
        return None

    def list_notes(self) -> Sequence[str]:
        return ()

    def sample_variants(self, count: int, rng: np.random.Generator) -> list[Variant]:
        # Variants of one size form a batch, so each draw uses only a few sizes.
        sizes = rng.choice(rng.integers(self.sizes[0], self.sizes[1] + 1, _MAX_SIZES_PER_DRAW), count)
        variants = [
            variant
            for size, size_count in zip(*np.unique(sizes, return_counts=True), strict=True)
            for variant in self._sample_batch(int(size), int(size_count), rng)
        ]
        return [variants[index] for index in rng.permutation(len(variants))]

    def _sample_batch(self, row_count: int, count: int, rng: np.random.Generator) -> list[Variant]:
        columns, unusual_rows = self._sample_columns(row_count, count, rng)
        decimals = {name: _get_grid(self._predictors[name])[2] for name in self._numeric_names}
        decimals[self._response] = self._response_decimals
        columns[self._response] = y = columns[self._response].round(self._response_decimals)
        limits = self._spec.limits if isinstance(self._spec, NumericSimulationSpec) else None
        lowest, highest = limits or (-MAX_MAGNITUDE, MAX_MAGNITUDE)
        is_valid = reduce_all(
            (lowest <= y) & (y <= highest) & np.isfinite(self._design.build_response(columns))
        )
        lists = [
            np.array(self._text_levels[name], object)[columns[name].T[is_valid].astype(int)].tolist()
            if name in self._text_levels
            else _convert_to_lists(columns[name].T[is_valid], decimals[name])
            for name in self.column_names
        ]
        has_unusual_row = self._violation in UNUSUAL_ROW_VIOLATIONS
        return [
            {
                "data": dict(zip(self.column_names, values, strict=True)),
                "given": {"unusual_row": row + 1} if has_unusual_row else {},
            }
            for row, *values in zip(unusual_rows[is_valid].tolist(), *lists, strict=True)
        ]

    @cached_property
    def _response_decimals(self) -> int:
        if not isinstance(self._spec, NumericSimulationSpec):
            return 0
        if self._spec.decimals is not None:
            return self._spec.decimals
        y = self._sample_columns(self.sizes[1], 20, np.random.default_rng(0))[0][self._response]
        y = y[np.isfinite(y)]
        spread = float(np.subtract(*np.percentile(y, [75, 25]))) if y.size else 0
        return min(10, max(0, 2 - math.floor(math.log10(spread or 1))))

    def _sample_columns(
        self, row_count: int, count: int, rng: np.random.Generator
    ) -> tuple[dict[str, Array], Array]:
        """Return every column, with the response unrounded, and (variants,) indices of the unusual rows."""
        columns = self._sample_predictors((row_count, count), rng)
        unusual_rows = rng.integers(0, row_count, count)
        if self._violation in ("leverage", "influential"):
            first, last, decimals = _get_grid(self._predictors[self._numeric_names[0]])
            steps = np.rint(last + rng.uniform(0.8, 1.3, count) * (last - first))
            columns[self._numeric_names[0]][unusual_rows, np.arange(count)] = steps / 10**decimals
        coefficients = np.zeros((len(self._design.columns), 1, count))
        for index, coefficient in zip(self._coefficient_indices, self._spec.coefficients, strict=True):
            is_kept = rng.random(count) >= coefficient.null_probability
            coefficients[index] = rng.uniform(*coefficient.value, count) * is_kept
        with np.errstate(all="ignore"):
            means = np.add.reduce(coefficients * self._design.build_matrix(columns))
            if isinstance(self._spec, NumericSimulationSpec):
                x = columns[self._numeric_names[0]] if self._numeric_names else means
                errors = sample_errors(self._violation, means, x, unusual_rows, rng)
                y = self._invert_response(means + rng.uniform(*self._spec.error_sd, count) * errors)
            else:
                y = np.where(np.isfinite(means), rng.logistic(size=means.shape) < means, np.nan)
        return columns | {self._response: y}, unusual_rows

    def _sample_predictors(self, shape: tuple[int, int], rng: np.random.Generator) -> dict[str, Array]:
        """Draw correlated normal scores, and map each to its predictor's values: a Gaussian copula."""
        scores, columns = dict[str, Array](), {}
        for name, predictor in self._predictors.items():
            z = rng.standard_normal(shape)
            if predictor.correlated_with:
                rho = predictor.correlation
                if predictor.shape == self._predictors[predictor.correlated_with].shape == "uniform":
                    rho = 2 * math.sin(math.pi * rho / 6)  # the copula's parameter for this Pearson r
                z = rho * scores[predictor.correlated_with] + math.sqrt(1 - rho**2) * z
            scores[name] = z
            if predictor.levels:  # by rank, so that the groups have equal sizes
                codes = np.array([self._text_levels[name].index(level) for level in predictor.levels], float)
                columns[name] = codes[z.argsort(axis=0).argsort(axis=0) * len(codes) // shape[0]]
            else:
                first, last, decimals = _get_grid(predictor)
                steps = np.floor(first + _SHAPES[predictor.shape](z) * (last - first + 1))
                columns[name] = np.minimum(steps, last) / 10**decimals
        return columns


def _index_predictors(predictors: Sequence[SimulatedPredictor]) -> dict[str, SimulatedPredictor]:
    by_name: dict[str, SimulatedPredictor] = {}
    for index, predictor in enumerate(predictors):
        field = f"simulation.predictors.{index}"
        if predictor.name in by_name:
            raise ProblemError((f"{field}.name", f"{predictor.name} is given twice"))
        if predictor.correlated_with not in (None, *by_name):
            message = f"there is no predictor {predictor.correlated_with!r} above this one"
            raise ProblemError((f"{field}.correlated_with", message))
        if predictor.range and (grid := _get_grid(predictor))[0] >= grid[1]:
            raise ProblemError(
                (f"{field}.decimals", "the range needs more decimals than this to hold two values")
            )
        by_name[predictor.name] = predictor
    return by_name


def _get_grid(predictor: SimulatedPredictor) -> tuple[int, int, int]:
    """Return the first and the last value of `predictor` in units of its last decimal, and its decimals."""
    low, high = predictor.range or (0, 1)
    decimals = predictor.decimals
    if decimals is None:
        decimals = max(count_decimals(low), count_decimals(high))
        if decimals:
            decimals = max(decimals, 1 - math.floor(math.log10(high - low)))
    return math.ceil(low * 10**decimals - 1e-9), math.floor(high * 10**decimals + 1e-9), decimals


def _convert_to_lists(values: Array, decimals: int) -> list[Any]:
    return (values + 0.0 if decimals else values.astype(np.int64)).tolist()


def _normalize_term(term: str) -> frozenset[str]:
    """Return a key for `term` that ignores spaces, brackets, letter case and the order of an interaction."""
    return frozenset(term.casefold().translate(dict.fromkeys(map(ord, " `()"))).split(":"))
