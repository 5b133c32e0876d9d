"""Checks on variants: the marking invariants, and the further qualities that are kept where possible."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.grading.findings import iter_accepted_limits
from engine.grading.intervals import (
    Limits,
    RoundingIntervals,
    compute_accepted_bounds,
    contains_answer,
    to_point_interval,
)
from engine.grading.precision import expand_for_rounding
from engine.quantities import Array, Quantity, reduce_all, reduce_any

# A mistake that is this close to the key, in relative terms, gives the same number.
_COINCIDENCE_TOLERANCE = 1e-9


class FairnessCheckType(IntEnum):
    """In order of priority. Only those in `INVARIANTS` can raise the stated precision."""

    PREFERENCE = 0
    IMPOSSIBLE_ACCEPTED = 1
    SIGN_ACCEPTED = 2
    MARGIN_EXCEEDED = 3
    MISTAKE_ACCEPTED = 4
    MISTAKE_PASSES = 5  # also where it coincides with the key
    ZERO_PASSES = 6  # also where the key rounds to 0
    NEAR_MISS_PASSES = 7
    WIDE_RANGE = 8
    MISTAKES_ALIKE = 9


INVARIANTS = {
    FairnessCheckType.IMPOSSIBLE_ACCEPTED: "honest rounding can give an impossible value",
    FairnessCheckType.SIGN_ACCEPTED: "0 or the wrong sign would be marked right",
    FairnessCheckType.MARGIN_EXCEEDED: "an answer far from the key would be marked right",
    FairnessCheckType.MISTAKE_ACCEPTED: "a known mistake would be marked right",
}


class FairnessCheck(NamedTuple):
    check_type: FairnessCheckType
    quantity: str
    subjects: tuple[str, ...] = ()  # mistake names, or a preference's description


def check_fairness(
    exact_values: ExactValues, tolerances: Mapping[str, float | None]
) -> dict[FairnessCheck, Array]:
    """Return a (variants,) mask for each check of the quantities in `tolerances`: true where it passes."""
    intervals, results = RoundingIntervals(exact_values), dict[FairnessCheck, Array]()
    with np.errstate(all="ignore"):
        for name, tolerance in tolerances.items():
            for check, passed in _check_quantity(intervals, exact_values.graph.quantities[name], tolerance):
                # An author's tolerance replaces the invariants.
                if tolerance is None or check.check_type not in INVARIANTS:
                    results[check] = passed & results.get(check, True)
    return results


def compute_all_limits(
    intervals: RoundingIntervals, name: str, tolerance: float | None, with_alternatives: bool = False
) -> Limits:
    """Return the accepted limits of `name` for all methods, each (cells, branches, variants)."""
    lowest, highest = zip(*iter_accepted_limits(intervals, name, tolerance, with_alternatives), strict=True)
    return np.concatenate(lowest, axis=1), np.concatenate(highest, axis=1)


def _check_quantity(
    intervals: RoundingIntervals, quantity: Quantity, tolerance: float | None
) -> Iterator[tuple[FairnessCheck, Array]]:
    name = quantity.name
    accepted_limits = compute_all_limits(intervals, name, tolerance)
    every_limit = compute_all_limits(intervals, name, tolerance, True) if quantity.alternatives else None
    yield from _check_mistakes(intervals, quantity, every_limit or accepted_limits)
    yield from _check_range(intervals, quantity, accepted_limits)
    key = intervals.get_key(name).reshape(-1, intervals.count)
    yield (
        FairnessCheck(FairnessCheckType.ZERO_PASSES, name),
        ~reduce_all(contains_answer(accepted_limits, np.zeros_like(key))),
    )
    if quantity.tight and tolerance is None and not intervals.is_software:
        # The near miss may itself be rounded, which brings it up to half a unit closer.
        unit = 1 / intervals.precision.get_default_scale(name)
        near, far = (quantity.tight - 0.5) * unit, (quantity.tight + 0.5) * unit
        key_column = key[:, None]
        misses = _is_disjoint(accepted_limits, (key_column + near, key_column + far)) & _is_disjoint(
            accepted_limits, (key_column - far, key_column - near)
        )
        yield FairnessCheck(FairnessCheckType.NEAR_MISS_PASSES, name), misses
        yield (
            FairnessCheck(FairnessCheckType.WIDE_RANGE, name),
            ~reduce_any(_is_out_of_range(accepted_limits, key_column - near, key_column + near)),
        )


def _check_mistakes(
    intervals: RoundingIntervals, quantity: Quantity, accepted_limits: Limits
) -> Iterator[tuple[FairnessCheck, Array]]:
    name, key = quantity.name, intervals.get_key(quantity.name)
    wrong = []
    for mistake in quantity.mistakes:
        value = np.broadcast_to(intervals.exact_values.evaluate_formula(mistake.formula), key.shape)
        interval = (
            to_point_interval(value)
            if intervals.is_software
            else intervals.compute_formula_interval(mistake.formula, name)
        )
        scale = intervals.get_answer_scale(name, interval)
        # Intermediate rounding can move a mistake onto the key. Only values within 10% of it count.
        nearby = np.clip(
            interval,
            to_point_interval(value - 0.1 * np.abs(value)),
            to_point_interval(value + 0.1 * np.abs(value)),
        )
        is_disjoint = _is_disjoint(
            accepted_limits, compute_accepted_bounds(expand_for_rounding(nearby, scale), 0.0)
        )
        coincides = np.abs(value - key) <= _COINCIDENCE_TOLERANCE * intervals.exact_values.get_magnitude(name)
        # Without an exact value, as for a division by a key of 0, nobody can make the mistake.
        is_exempt = reduce_all((coincides | ~np.isfinite(value)).reshape(-1, intervals.count))
        yield (
            FairnessCheck(FairnessCheckType.MISTAKE_ACCEPTED, name, (mistake.name,)),
            is_disjoint | is_exempt,
        )
        is_disjoint = _is_disjoint(
            accepted_limits, compute_accepted_bounds(expand_for_rounding(interval, scale), 0.0)
        )
        yield FairnessCheck(FairnessCheckType.MISTAKE_PASSES, name, (mistake.name,)), is_disjoint
        wrong.append((mistake.name, intervals.get_limits(name, interval)))
    for (first, first_limits), (second, second_limits) in combinations(wrong, 2):
        yield (
            FairnessCheck(FairnessCheckType.MISTAKES_ALIKE, name, (first, second)),
            _is_disjoint(first_limits, second_limits),
        )


def _check_range(
    intervals: RoundingIntervals, quantity: Quantity, accepted_limits: Limits
) -> Iterator[tuple[FairnessCheck, Array]]:
    name, precision = quantity.name, intervals.precision
    key, margin, needs_sign, scale = (
        np.broadcast_to(values, intervals.get_key(name).shape).reshape(-1, 1, intervals.count)
        for values in (
            intervals.get_key(name),
            precision.get_margin(name),
            precision.requires_sign(name),
            precision[name],
        )
    )
    sign = np.sign(key)  # a product with the key itself underflows for a tiny p-value
    has_wrong_sign = (accepted_limits[0] * sign <= 0) | (accepted_limits[1] * sign <= 0)
    yield (
        FairnessCheck(FairnessCheckType.SIGN_ACCEPTED, name),
        ~reduce_any((has_wrong_sign & needs_sign).any(axis=1)),
    )

    below, above = key - margin, key + margin
    if quantity.margin:  # the wrong answer may itself be rounded towards the key, unless it becomes the key
        rounded_below, rounded_key, rounded_above = (
            np.rint(value * scale) / scale for value in (below, key, above)
        )
        below = np.where(rounded_below < rounded_key, np.maximum(below, rounded_below), below)
        above = np.where(rounded_above > rounded_key, np.minimum(above, rounded_above), above)
    yield (
        FairnessCheck(FairnessCheckType.MARGIN_EXCEEDED, name),
        ~reduce_any(_is_out_of_range(accepted_limits, below, above)),
    )

    lowest, highest = quantity.key_bounds or quantity.bounds
    if not intervals.is_software and np.isfinite([lowest, highest]).any():
        # A key on a bound, as in a perfect fit, has rounding errors on both sides at any precision.
        slack = 0.557 / scale + np.abs(key) * 2e-11
        is_inside = ~np.isclose(key, lowest, 1e-12, 0) & ~np.isclose(key, highest, 1e-12, 0)
        crosses = _is_out_of_range(accepted_limits, lowest - slack, highest + slack) & is_inside[:, 0]
        yield FairnessCheck(FairnessCheckType.IMPOSSIBLE_ACCEPTED, name), ~reduce_any(crosses)


def _is_out_of_range(limits: Limits, below: Array, above: Array) -> Array:
    """Return (cells, variants): whether some branch of `limits` reaches `below` or `above`."""
    return np.logical_or.reduce((limits[0] <= below) | (limits[1] >= above), axis=1)


def _is_disjoint(first: Limits, second: Limits) -> Array:
    """Return (variants,): whether the two limits are disjoint in some cell. The second has one branch."""
    return ~reduce_all(np.logical_or.reduce((first[0] <= second[1]) & (second[0] <= first[1]), axis=1))
