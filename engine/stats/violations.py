"""Standardised errors that break one assumption of least squares. Arrays are (rows, variants)."""

import numpy as np

from engine.quantities import Array

UNUSUAL_ROW_VIOLATIONS = ("outlier", "leverage", "influential")
_AUTOCORRELATION = 0.85
# The size of the unusual row's error, in standard deviations.
_UNUSUAL_ERRORS = {"outlier": (4.5, 6), "leverage": (0, 0.5), "influential": (6, 8)}


def sample_errors(
    violation: str | None, means: Array, x: Array, unusual_rows: Array, rng: np.random.Generator
) -> Array:
    """Return errors in the shape of `means`. A curve runs along `x`. `unusual_rows` is (variants,)."""
    count = means.shape[1]
    errors: Array = rng.standard_normal(means.shape)
    signs = rng.choice([-1, 1], count)
    match violation:
        case "curve":
            errors += signs * 5 * ((2 * _scale_to_unit(x) - 1) ** 2 - 1 / 3)
        case "funnel":
            errors *= 0.15 + 1.6 * _scale_to_unit(means)
        case "autocorrelation":
            for row in range(1, len(errors)):
                errors[row] = (
                    _AUTOCORRELATION * errors[row - 1] + (1 - _AUTOCORRELATION**2) ** 0.5 * errors[row]
                )
        case "skew":
            errors = rng.standard_exponential(means.shape) - 1
        case "heavy_tails":
            errors = rng.standard_t(3, means.shape) / 3**0.5
        case "outlier" | "leverage" | "influential":
            errors[unusual_rows, np.arange(count)] = signs * rng.uniform(*_UNUSUAL_ERRORS[violation], count)
    return errors


def _scale_to_unit(values: Array) -> Array:
    return (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)
