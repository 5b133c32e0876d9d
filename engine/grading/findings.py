"""The result of grading one quantity in a batch, and the acceptance tests that all passes share."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.grading.intervals import Limits, RoundingIntervals, to_point_interval
from engine.grading.precision import PrecisionScales
from engine.quantities import Array, Mistake, bind_inputs

# A looser bound on a p-value is true of too many keys to earn the mark.
MAX_P_VALUE_BOUND = 0.001
TOO_FEW_DECIMALS = Mistake(
    "too_few_decimals",
    "Rounded too far",
    bind_inputs((), lambda: np.nan),
    "This is close, but it is rounded to fewer digits than the question asks for.",
)


@dataclass(slots=True)
class QuantityResult:
    """The result for one quantity. Arrays are (cells, variants); other fields use the variant index."""

    submitted: Array  # NaN where there is no number
    is_correct: Array
    is_follow_through: Array
    mistakes: dict[int, Mistake] = field(default_factory=dict)
    carried_from: dict[int, frozenset[str]] = field(default_factory=dict)
    denied_follow_through: set[int] = field(default_factory=set)  # the source value is trivial or impossible
    # The unasked step whose error alone makes the answer wrong. `mistakes` then has that step's mistake.
    wrong_steps: dict[int, str] = field(default_factory=dict)
    # Where `submitted` is an upper bound that the key does not meet. It can only follow through.
    is_false_bound: Array | None = None

    @property
    def is_wrong(self) -> Array:
        return ~(self.is_correct | self.is_follow_through | np.isnan(self.submitted))


def iter_accepted_limits(
    intervals: RoundingIntervals, name: str, tolerance: float | None, with_alternatives: bool = True
) -> Iterator[Limits]:
    """Yield the accepted limits of `name` for each method, each (cells, branches, variants)."""
    method_intervals = (
        intervals.iter_method_intervals(name)
        if tolerance is None
        else [to_point_interval(intervals.get_key(name))]
    )
    for interval in method_intervals:
        yield intervals.get_limits(name, interval, tolerance)
    for formula in intervals.graph.quantities[name].alternatives if with_alternatives else ():
        is_exact = intervals.is_software or tolerance is not None
        interval = (
            to_point_interval(intervals.exact_values.evaluate_formula(formula))
            if is_exact
            else intervals.compute_formula_interval(formula, name)
        )
        yield intervals.get_limits(name, interval, tolerance)
    output = intervals.graph.output
    if output and tolerance is None and (values := output.list_worked_values(intervals.exact_values, name)):
        yield intervals.get_limits(name, _select_worked_values(intervals, name, values, with_alternatives))


def _select_worked_values(
    intervals: RoundingIntervals, name: str, values: list[Array], with_bounds: bool
) -> Array:
    """Return `values` as the branches of an interval. An indirect route that magnifies rounding is NaN.

    A p-value that may be typed as a bound has no error margin, so it counts only `with_bounds`.
    """
    key, stacked = intervals.get_key(name), np.stack(np.broadcast_arrays(*values), axis=-2)
    is_kept = (
        np.abs(stacked - key[..., None, :])
        < np.broadcast_to(intervals.precision.get_margin(name), key.shape)[..., None, :] / 2
    )
    is_kept[..., 0, :] = True
    if intervals.graph.quantities[name].is_p_value:
        is_kept = np.where(key[..., None, :] < MAX_P_VALUE_BOUND, with_bounds, is_kept)
    return np.where(is_kept, stacked, np.nan)[..., None, :, :]


def is_possible_value(submitted: Array, name: str, precision: PrecisionScales) -> Array:
    """Return (cells, variants): false for a value that no rounding can excuse, however wide the range."""
    quantity, key = precision.exact.graph.quantities[name], precision.exact[name].reshape(submitted.shape)
    lowest, highest = quantity.key_bounds or quantity.bounds
    has_sign = (submitted * np.sign(key) > 0) | ~precision.requires_sign(name).reshape(submitted.shape)
    return has_sign & (lowest <= submitted) & (submitted <= highest)
