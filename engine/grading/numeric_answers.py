"""Classifies a batch of numeric answers as correct, follow-through or known mistakes."""

from collections.abc import Mapping

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.grading.findings import QuantityResult, is_possible_value
from engine.grading.follow_through import FollowThroughGrader
from engine.grading.intervals import RoundingIntervals
from engine.grading.precision import HALF_UNIT, SMALL_VALUE_DIGITS, PrecisionScales, round_to_scale
from engine.quantities import Array, reduce_any


def grade_numeric_answers(
    exact_values: ExactValues,
    submitted: Mapping[str, Array],
    tolerances: Mapping[str, float | None],
    bound_masks: Mapping[str, Array] | None = None,
) -> dict[str, QuantityResult]:
    """Grade the submitted values, (cells, variants) by quantity, in dependency order. NaN is a blank.

    `tolerances` has the quantities that are asked. Any other quantity is an optional, unmarked step.
    `bound_masks` is true, by quantity, where the submitted value is an upper bound, as in `<0.001`.
    """
    with np.errstate(all="ignore"):
        precision = PrecisionScales(exact_values)
        results = {}
        for name, numbers in submitted.items():
            results[name] = result = QuantityResult(
                numbers,
                _is_rounded_key(numbers, name, precision, tolerances.get(name)),
                np.zeros(numbers.shape, bool),
            )
            if bound_masks and name in bound_masks:
                _grade_upper_bounds(result, bound_masks[name], exact_values[name].reshape(numbers.shape))
        # Most answers are the rounded key. Intervals are computed only for the other variants.
        unresolved = reduce_any(np.concatenate([result.is_wrong for result in results.values()])).nonzero()[0]
        if len(unresolved):
            grader = FollowThroughGrader(
                RoundingIntervals(
                    exact_values
                    if len(unresolved) == exact_values.count
                    else exact_values.select_variants(unresolved)
                ),
                tolerances,
            )
            for name, result in results.items():
                _copy_subset_result(grader.grade_quantity(name, result, unresolved), result, unresolved)
    return results


def _grade_upper_bounds(result: QuantityResult, is_bound: Array, key: Array) -> None:
    """Mark each bound by whether `key` is below it. Later parts follow from the key, for a true bound."""
    is_true = is_bound & (key < result.submitted)
    result.submitted = np.where(is_true, key, result.submitted)
    result.is_correct = np.where(is_bound, is_true, result.is_correct)
    result.is_false_bound = is_bound & ~is_true


def _is_rounded_key(
    submitted: Array, name: str, precision: PrecisionScales, tolerance: float | None
) -> Array:
    key, scale = precision.exact[name], precision[name]
    error = np.abs(submitted.reshape(key.shape) - key)
    absolute_tolerance = HALF_UNIT / scale if tolerance is None else tolerance * (1 + 1e-9)
    right = error <= absolute_tolerance + np.abs(key) * 1e-12
    if tolerance is not None:
        return right.reshape(submitted.shape)
    if not (isinstance(scale, float) or precision.stated.is_software):
        # Accept one significant digit of a small value if it is within half the margin.
        first_digit = np.maximum(scale / 10 ** (SMALL_VALUE_DIGITS - 1), precision.get_default_scale(name))
        is_first_digit = (
            np.abs(submitted.reshape(key.shape) - round_to_scale(key, first_digit)) * scale < 1e-6
        )
        right |= is_first_digit & (error < precision.get_margin(name) / 2)
    return right.reshape(submitted.shape) & is_possible_value(submitted, name, precision)


def _copy_subset_result(part: QuantityResult, whole: QuantityResult, positions: Array) -> None:
    whole.is_correct[:, positions] = part.is_correct
    whole.is_follow_through[:, positions] = part.is_follow_through
    indexes = positions.tolist()
    whole.mistakes = {indexes[index]: mistake for index, mistake in part.mistakes.items()}
    whole.carried_from = {indexes[index]: names for index, names in part.carried_from.items()}
    whole.wrong_steps = {indexes[index]: step for index, step in part.wrong_steps.items()}
    whole.denied_follow_through = {indexes[index] for index in part.denied_follow_through}
