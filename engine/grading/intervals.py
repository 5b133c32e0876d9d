"""Interval arithmetic: the values that correct rounding can give at each step.

An interval is an array of shape (cells..., ends, branches, variants), with 2 ends, or 1 if it is exact.
Each formula is evaluated at every corner of its inputs' intervals, and the result is rounded outwards.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from weakref import proxy

import numpy as np

from engine.evaluation.graph import EvaluationPlan, ExactValues, PlanStep
from engine.grading.precision import (
    HALF_UNIT,
    PrecisionScales,
    build_symmetric_interval,
    compute_hand_scale,
    compute_significant_scale,
    expand_for_rounding,
    round_to_scale,
)
from engine.grading.printed_output import CASE_COUNT, PRINTED_DIGITS, list_printed_values
from engine.quantities import ROUNDING, Array, Formula, Habit

# The lowest and highest accepted answers, each (cells, branches, variants).
type Limits = tuple[Array, Array]

_DOUBLE_ROUNDING_BIASES = (HALF_UNIT - 0.5, 0.5 - HALF_UNIT)
_TIE_BIASES = (-1e-6, 1e-6)


def to_point_interval(value: Array) -> Array:
    """Convert `value`, (cells..., variants), to an exact interval, (cells..., 1, 1, variants)."""
    return value[..., None, None, :]


class RoundingIntervals:
    """Lazily computed intervals of a batch, each (cells..., ends, branches, variants)."""

    def __init__(self, exact_values: ExactValues) -> None:
        self.exact_values = exact_values
        self.graph = exact_values.graph
        self.precision = PrecisionScales(exact_values)
        self.is_software = exact_values.precision.is_software
        self.substituted_names: frozenset[str] = frozenset()
        self.by_habit = False
        self.count = exact_values.count
        self._rounded_cache: dict[str, Array] = {}
        self._unrounded_cache: dict[str, Array] = {}
        self._habit_cache: dict[Habit, tuple[RoundingIntervals, Array] | None] = {}

    def get_key(self, name: str) -> Array:
        """Return the exact value of `name`, (cells..., variants)."""
        return self.exact_values[name]

    def get_scale(self, name: str) -> float | Array:
        """Return the rounding scale of `name`: a float, or an array that broadcasts to an interval."""
        scale = self.precision[name]
        return scale if isinstance(scale, float) else to_point_interval(scale)

    def get_answer_scale(self, name: str, interval: Array, positions: Array | None = None) -> float | Array:
        """Return the scale to which a student rounds an answer to `name` that lies in the interval.

        `positions` are the batch indexes that the interval covers, if not all.
        """
        if self.is_software:
            return _compute_interval_scale(interval, self.precision.stated.get_significant_digits(name))
        scale = self.get_scale(name)
        if isinstance(scale, float):
            return scale
        # The key needs more decimals because it is tiny. A larger carried or mistaken value needs fewer.
        size = np.fmin.reduce(np.abs(interval), axis=-3, keepdims=True)
        own_scale = compute_hand_scale(size, self.precision.get_default_scale(name))
        has_one_sign = interval[..., :1, :, :] * interval[..., -1:, :, :] > 0
        scale = scale if positions is None else scale[..., positions]
        return np.where(has_one_sign & (size > 1e-3 / scale), np.minimum(own_scale, scale), scale)

    def get_limits(self, name: str, interval: Array, tolerance: float | None = None) -> Limits:
        """Return the answers in the interval of `name`, rounded as stated or within `tolerance`."""
        return compute_accepted_bounds(
            interval, HALF_UNIT / self.get_answer_scale(name, interval) if tolerance is None else tolerance
        )

    def get_rounded_interval(self, name: str) -> Array:
        """Return the interval of `name` after rounding, which is the input to later steps."""
        if name not in self._rounded_cache:
            self._rounded_cache[name] = self._compute_rounded(name)
        return self._rounded_cache[name]

    def get_unrounded_interval(self, name: str) -> Array:
        """Return the interval of `name`, computed from rounded inputs, before it is itself rounded."""
        if name not in self._unrounded_cache:
            self._unrounded_cache[name] = self._compute_unrounded(name)
        return self._unrounded_cache[name]

    def compute_formula_interval(self, formula: Formula, name: str) -> Array:
        """Return the unrounded interval of `name` as computed by `formula`, such as a mistake's."""
        [step] = self.graph.get_formula_plan(formula, self.substituted_names, self.by_habit).steps
        return _reduce_to_interval(self._evaluate_corners(step, name))

    def iter_method_intervals(self, name: str) -> Iterator[Array]:
        """Yield the interval of `name` by the default routes, then by each relevant habit."""
        if self.is_software:
            yield from self._iter_software_intervals(name)
            return
        yield self.get_unrounded_interval(name)
        for habit in self.graph.habits:
            if not self.graph.is_habit_relevant(habit, name, self.substituted_names):
                continue
            if habit not in self._habit_cache:
                self._habit_cache[habit] = self._expand_habit(habit)
            if habit_cases := self._habit_cache[habit]:
                yield _merge_cases(habit_cases[0].get_unrounded_interval(name), habit_cases[1], self.count)

    def substitute_values(
        self, substitutions: Mapping[str, Array], variants: Array, by_habit: bool = False
    ) -> RoundingIntervals:
        """Return intervals for the batch indexes `variants`, with substituted intervals for some names."""
        return _SubstitutedIntervals(self, substitutions, variants, by_habit)

    def _iter_software_intervals(self, name: str) -> Iterator[Array]:
        """Yield the key, and then what follows from the values that software prints."""
        if self.substituted_names:
            yield self.get_unrounded_interval(name)
            return
        yield to_point_interval(self.get_key(name))
        printed = self.graph.printed_names
        if name not in printed and (sources := self.graph.get_plan(name, printed, True).substituted_inputs):
            digits = self.precision.stated.get_significant_digits(name)
            substitutions = list_printed_values({source: self.get_key(source) for source in sources}, digits)
            variants = np.repeat(np.arange(self.count), CASE_COUNT)
            worked = _SubstitutedIntervals(self, substitutions, variants, by_habit=True, step_digits=digits)
            yield _merge_cases(worked.get_unrounded_interval(name), variants, self.count)

    def _get_plan(self, name: str) -> EvaluationPlan:
        return self.graph.get_plan(name, self.substituted_names, self.by_habit)

    def _compute_rounded(self, name: str) -> Array:
        if name not in self.graph.quantities:
            return to_point_interval(self.get_key(name))
        quantity = self.graph.quantities[name]
        if self.is_software and quantity.is_printed:
            interval = (
                self.get_unrounded_interval(name)
                if self.substituted_names
                else to_point_interval(self.get_key(name))
            )
            return expand_for_rounding(interval, _compute_interval_scale(interval, PRINTED_DIGITS))
        interval = self.get_unrounded_interval(name)
        return (
            interval
            if quantity.exact or self.is_software
            else expand_for_rounding(interval, self.get_scale(name))
        )

    def _compute_unrounded(self, name: str) -> Array:
        corners = [to_point_interval(self.get_key(name))]
        for step in self._get_plan(name).steps:
            if any(
                parent == ROUNDING or self.get_rounded_interval(parent).shape[-3] > 1
                for parent in step.inputs
            ):
                corners.append(self._evaluate_corners(step, name))
        return corners[0] if len(corners) == 1 else _reduce_to_interval(np.concatenate(corners, axis=-3))

    def _get_rounding_interval(self, name: str) -> Array:
        return (
            np.zeros((1, 1, 1))
            if self.is_software
            else build_symmetric_interval(HALF_UNIT / self.get_scale(name))
        )

    def _evaluate_corners(self, step: PlanStep, name: str) -> Array:
        """Evaluate `step` at every corner, by broadcasting one axis per inexact input."""
        if not step.inputs:
            return np.full((1, 1, self.count), step.formula())
        intervals = [
            self._get_rounding_interval(name) if parent == ROUNDING else self.get_rounded_interval(parent)
            for parent in step.inputs
        ]
        axes = sum([interval.shape[-3] - 1 for interval in intervals]) or 1
        arguments, axis_index = [], 0
        for interval, branch_indexes in zip(intervals, step.branch_indexes, strict=True):
            if branch_indexes is not None:
                interval = interval[..., branch_indexes, :]
            shape, ends = interval.shape, [1] * axes
            if shape[-3] == 2:
                ends[axis_index] = 2
                axis_index += 1
            arguments.append(interval.reshape(*shape[:-3], *ends, *shape[-2:]))
        values = np.asarray(step.formula(*arguments), dtype=float)
        return values.reshape(*values.shape[: -axes - 2], -1, *values.shape[-2:])

    def _expand_habit(self, habit: Habit) -> tuple[RoundingIntervals, Array] | None:
        """Return one case per distinct rounding of `habit`'s quantities, and each case's variant index."""
        names = [name for name in habit.rounds if name not in self.substituted_names]
        if all(self._needs_no_rounding(name) for name in names):
            return None
        roundings = [self._list_roundings(name, habit) for name in names]
        is_new = [_find_distinct_options(options) for options in roundings]
        if habit.mixed:
            cases = reduce(lambda combined, mask: combined[..., None, :] & mask, is_new)
        else:
            cases = reduce(np.logical_or, is_new)
            cases[1::2] |= cases[2::2]
            cases[2::2] = False
        cases[(0,) * (cases.ndim - 1)] = False  # nothing is rounded, which the default routes cover
        variants, *choices = np.nonzero(np.moveaxis(cases, -1, 0))
        if not len(variants):
            return None
        substitutions = {}
        for index, (name, options) in enumerate(zip(names, roundings, strict=True)):
            # Values rounded together form one case, in which each exact half may go either way.
            ends = [choices[index]] if habit.mixed else [choices[0], choices[0] + 1]
            substitutions[name] = options[..., np.array(ends), variants][..., None, :]
        for name in habit.keeps:
            substitutions[name] = expand_for_rounding(
                to_point_interval(self.get_key(name)), self.get_scale(name)
            )[..., variants]
        substitutions.update(
            {name: self.get_rounded_interval(name)[..., variants] for name in self.substituted_names}
        )
        return self.substitute_values(substitutions, variants, by_habit=True), variants

    def _needs_no_rounding(self, name: str) -> bool:
        key = to_point_interval(self.get_key(name))
        return expand_for_rounding(key, self.get_scale(name)) is key

    def _list_roundings(self, name: str, habit: Habit) -> Array:
        """Return (cells..., options, variants): the exact value, then each rounding with both tie rules."""
        key, scale = self.get_key(name)[..., None, :], self.get_scale(name)
        scale = scale if isinstance(scale, float) else scale[..., 0, :]
        finer = 10.0 ** np.repeat(habit.extra_decimals, 2)[:, None]
        biases = np.array(
            (_DOUBLE_ROUNDING_BIASES if habit.mixed else _TIE_BIASES) * len(habit.extra_decimals)
        )[:, None]
        return np.concatenate([key, round_to_scale(key, scale * finer, biases)], axis=-2)


class _SubstitutedIntervals(RoundingIntervals):
    def __init__(
        self,
        base: RoundingIntervals,
        substitutions: Mapping[str, Array],
        variants: Array,
        by_habit: bool,
        step_digits: int = 0,
    ) -> None:
        self._step_digits = step_digits  # to which each `is_rounded_step` may be rounded
        self.graph = base.graph
        self.substituted_names = frozenset(substitutions)
        self.by_habit = by_habit
        self.count = len(variants)
        self.precision = base.precision
        self.is_software = base.is_software
        # The base caches its habits' intervals. A strong reference back would keep a batch's arrays alive.
        self._base: RoundingIntervals = proxy(base)
        self._variants = variants
        self._rounded_cache = dict(substitutions)
        self._unrounded_cache = {}
        self._habit_cache = {}

    def get_key(self, name: str) -> Array:
        return self._base.get_key(name)[..., self._variants]

    def get_scale(self, name: str) -> float | Array:
        scale = self._base.get_scale(name)
        return scale if isinstance(scale, float) else scale[..., self._variants]

    def _compute_rounded(self, name: str) -> Array:
        if self.is_software and self.by_habit:  # only the substituted values are rounded
            is_affected, quantity = self._get_plan(name).substituted_inputs, self.graph.quantities.get(name)
            interval = (
                self.get_unrounded_interval(name) if is_affected else to_point_interval(self.get_key(name))
            )
            if self._step_digits and quantity and quantity.is_rounded_step:
                return expand_for_rounding(interval, _compute_interval_scale(interval, self._step_digits))
            return interval
        if self._get_plan(name).substituted_inputs:
            return super()._compute_rounded(name)
        return self._base.get_rounded_interval(name)[..., self._variants]

    def _compute_unrounded(self, name: str) -> Array:
        branches = [
            _reduce_to_interval(self._evaluate_corners(step, name)) for step in self._get_plan(name).steps
        ]
        return branches[0] if len(branches) == 1 else np.concatenate(branches, axis=-2)


def _compute_interval_scale(interval: Array, digits: int) -> Array:
    return compute_significant_scale(np.fmax.reduce(np.abs(interval), axis=-3, keepdims=True), digits)


def _reduce_to_interval(corners: Array) -> Array:
    interval = np.empty((*corners.shape[:-3], 2, *corners.shape[-2:]))
    np.fmin.reduce(corners, axis=-3, out=interval[..., 0, :, :])
    np.fmax.reduce(corners, axis=-3, out=interval[..., 1, :, :])
    return interval


def _find_distinct_options(options: Array) -> Array:
    """Return (options, variants): whether each differs from the exact value and the previous option."""
    cells = options.reshape(-1, *options.shape[-2:])
    noise = np.abs(cells[:, :1]) * 2e-15
    is_new = np.logical_or.reduce(np.abs(cells - cells[:, :1]) > noise)
    is_new[1:] &= np.logical_or.reduce(np.abs(cells[:, 1:] - cells[:, :-1]) > noise)
    is_new[0] = True
    return is_new


def _merge_cases(interval: Array, variants: Array, count: int) -> Array:
    """Convert each variant's cases to extra branches. `variants` is sorted; missing cases are NaN."""
    index = np.arange(len(variants)) - np.searchsorted(variants, variants)
    gathered = np.full((*interval.shape[:-1], index[index.argmax()] + 1, count), np.nan)
    gathered[..., index, variants] = interval
    return gathered.reshape(*interval.shape[:-2], -1, count)


def compute_accepted_bounds(interval: Array, absolute_tolerance: float | Array) -> Limits:
    """Return the lowest and highest accepted answers, each (cells, branches, variants)."""
    # The relative slack keeps the limits inclusive despite floating-point error.
    lowest, highest = interval[..., :1, :, :], interval[..., -1:, :, :]
    absolute_tolerance = np.abs(highest) * 1e-11 + absolute_tolerance * (1 + 1e-9)
    shape = (-1, *interval.shape[-2:])
    return (lowest - absolute_tolerance).reshape(shape), (highest + absolute_tolerance).reshape(shape)


def contains_answer(limits: Limits, submitted: Array) -> Array:
    """Return (cells, variants): whether each submitted value lies within some branch of `limits`."""
    submitted = submitted[:, None, :]
    fits = (limits[0] <= submitted) & (submitted <= limits[1])
    if len(fits) > 1 and fits.shape[1] > 1:
        # A table uses one branch throughout, so a branch must match most of the submitted cells.
        fits &= 2 * fits.sum(axis=0) > (~np.isnan(submitted)).sum(axis=0)
    return np.logical_or.reduce(fits, axis=1)
