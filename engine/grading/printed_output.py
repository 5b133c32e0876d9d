"""The digits that R, statsmodels, spreadsheets and calculators print for a fit's values."""

from collections.abc import Mapping

import numpy as np

from engine.grading.precision import compute_significant_scale, expand_for_rounding, round_to_scale
from engine.grading.stated_precision import MIN_SIGNIFICANT_DIGITS
from engine.quantities import Array

PRINTED_DIGITS = 4  # R's summary
CASE_COUNT = 5


def list_printed_values(exact_values: Mapping[str, Array], digits: int) -> dict[str, Array]:
    """Return each way of copying `exact_values` for an answer that needs `digits` significant digits.

    Each result is (cells..., 2, 1, variants × CASE_COUNT), with a variant's cases adjacent. The coarse ways
    are separate cases: with x in years, one interval around them would accept most wrong predictions.
    """
    sizes = np.concatenate([np.abs(value).reshape(-1, value.shape[-1]) for value in exact_values.values()])
    # R gives a column one number of decimals, set by its smallest value.
    shared_scale = compute_significant_scale(
        np.where(sizes > 0, sizes, sizes.max(axis=0)).min(axis=0), digits + 1
    )
    cases = {}
    for name, value in exact_values.items():
        scale = compute_significant_scale(value, digits)
        # statsmodels prints four decimals below 10,000. Below 0.001 that leaves too little to work from.
        has_four_decimals = (
            (np.abs(value) >= 1e-3) & (np.abs(value) < 1e4) & (digits == MIN_SIGNIFICANT_DIGITS)
        )
        scales = (scale, scale * 10, shared_scale, np.where(has_four_decimals, 1e4, scale * 10))
        intervals = [
            np.stack(
                [round_to_scale(value, case_scale, -1e-6), round_to_scale(value, case_scale, 1e-6)], axis=-2
            )[..., None, :]
            for case_scale in scales
        ]
        finer = expand_for_rounding(value[..., None, None, :], scale[..., None, None, :] * 100)
        stacked = np.stack([*intervals, np.broadcast_to(finer, intervals[0].shape)], axis=-1)
        cases[name] = stacked.reshape(*stacked.shape[:-2], -1)
    return cases
