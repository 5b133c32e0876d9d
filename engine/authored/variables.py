"""Samples an author's random variables. Each is rounded before any other value is computed from it."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from engine.authored.steps import wrap_field_errors
from engine.parsing.formulas import FormulaNode, parse_formula, round_half_up
from engine.parsing.numbers import parse_number
from engine.quantities import Array, Values
from engine.rendering.number_formatting import count_decimals
from engine.specs import AnyVariable, FormulaVariable, ListVariable, NormalVariable, RangeVariable
from engine.types import ProblemError, Variant

MAX_STEPS_IN_RANGE = 10**12

# Takes the earlier variables and the output shape: (variants,) or (rows, variants).
Sampler = Callable[[Values, tuple[int, ...], np.random.Generator], Array]


class VariableSampler:
    def __init__(
        self,
        specs: Mapping[str, AnyVariable],
        rows: tuple[int, int] | None,
        family_dimensions: Mapping[str, int],
    ) -> None:
        """`specs` is keyed by field path. `rows` bounds the row count; None forbids columns.

        Formulas may use earlier variables, and the family's values in `family_dimensions`.
        """
        self._family_dimensions = family_dimensions
        self.family_names: set[str] = set()  # the family's values that are used
        self.are_random = any(not isinstance(spec, FormulaVariable) for spec in specs.values())
        self._specs = list(specs.values())
        self._rows = rows or (0, 0)
        self._numeric: list[str] = []
        self._columns: set[str] = set()
        self._samplers = {spec.name: self._build_sampler(spec, field) for field, spec in specs.items()}
        self.dimensions = {name: 2 if name in self._columns else 1 for name in self._numeric}
        for field, spec in specs.items():
            if self._is_column(spec) and not rows:
                raise ProblemError((field, "only the custom family takes columns of your own"))

    def add_variables(
        self, variants: list[Variant], rng: np.random.Generator, family_values: Values
    ) -> list[Variant]:
        """Return `variants` with their variables. `family_values` has each of `family_names` for them."""
        variants = [{"data": {}, **variant, "given": dict(variant.get("given", {}))} for variant in variants]
        for variant in variants if self._columns else ():
            variant["data"] = dict(variant["data"])
        lengths = rng.integers(*self._rows, size=len(variants), endpoint=True)
        for rows in np.unique(lengths).tolist():
            indices = np.flatnonzero(lengths == rows)
            batch = [variants[index] for index in indices]
            values = {name: family_values[name][..., indices] for name in self.family_names}
            for spec in self._specs:
                shape = (rows, len(batch)) if self._is_column(spec) else (len(batch),)
                values[spec.name] = np.broadcast_to(self._samplers[spec.name](values, shape, rng), shape)
                section = "data" if self._is_column(spec) and not spec.hidden else "given"
                for variant, value in zip(batch, values[spec.name].T.tolist(), strict=True):
                    variant[section][spec.name] = value
        return variants

    def _is_column(self, spec: AnyVariable) -> bool:
        return spec.name in self._columns

    def _build_sampler(self, spec: AnyVariable, field: str) -> Sampler:
        used: list[FormulaNode] = []

        def parse_setting(setting: str) -> FormulaNode:
            with wrap_field_errors(f"{field}.{setting}"):
                numbers, columns = (
                    {
                        *names,
                        *(name for name, count in self._family_dimensions.items() if count == dimensions),
                    }
                    for names, dimensions in ((self._numeric, 1), (self._columns, 2))
                )
                used.append(parse_formula(getattr(spec, setting), numbers, columns))
            self.family_names |= used[-1].names & self._family_dimensions.keys()
            return used[-1]

        match spec:
            case RangeVariable():
                sampler = _build_range_sampler(spec, field, self._rows[1])
            case ListVariable():
                options = _parse_options(spec, field)
                sampler = _build_list_sampler(options)
                if isinstance(options[0], str):
                    return sampler
            case NormalVariable():
                sampler = _build_normal_sampler(parse_setting("mean"), parse_setting("sd"), spec.decimals)
            case FormulaVariable():
                sampler = _build_formula_sampler(parse_setting("formula"), spec.decimals)
        self._numeric.append(spec.name)
        if spec.column or getattr(spec, "distinct", False) or any(formula.is_column for formula in used):
            self._columns.add(spec.name)
        return sampler


def _build_range_sampler(spec: RangeVariable, field: str, max_rows: int) -> Sampler:
    low, high = spec.range
    step = spec.step or 10.0 ** -max(count_decimals(low), count_decimals(high))
    decimals = max(count_decimals(low), count_decimals(step))
    count = math.floor((high - low) / step + 1e-9) + 1
    if count > MAX_STEPS_IN_RANGE:
        raise ProblemError((f"{field}.step", "this step is too small for the range"))
    if spec.distinct and count < max_rows:
        raise ProblemError(
            (f"{field}.range", f"it holds {count} different values, too few for {max_rows} rows")
        )

    def sample_range(values: Values, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        if spec.distinct:
            # Sample with replacement, sort, and add the rank to make the values distinct.
            rows = shape[0]
            steps = np.sort(rng.integers(count - rows + 1, size=shape), axis=0) + np.arange(rows)[:, None]
        else:
            steps = rng.integers(count, size=shape)
        return np.round(low + step * steps, decimals) + 0.0

    return sample_range


def _parse_options(spec: ListVariable, field: str) -> list[Any]:
    numbers = [parse_number(value, arithmetic=False).value for value in spec.values]
    if None not in numbers and not re.search(r"[^-−+\d.,/ eE]", "".join(spec.values)):
        return numbers
    if spec.column:
        raise ProblemError((f"{field}.values", "a column holds numbers only"))
    return list(spec.values)


def _build_list_sampler(options: list[Any]) -> Sampler:
    return lambda values, shape, rng: rng.choice(options, shape)


def _build_normal_sampler(mean: FormulaNode, sd: FormulaNode, decimals: int) -> Sampler:
    return lambda values, shape, rng: round_half_up(
        mean.evaluate(values) + sd.evaluate(values) * rng.standard_normal(shape), decimals
    )


def _build_formula_sampler(formula: FormulaNode, decimals: int) -> Sampler:
    return lambda values, shape, rng: round_half_up(formula.evaluate(values), decimals)
