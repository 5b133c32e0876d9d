"""Error samplers with one distinct feature each, and the diagnostics that a sample must pass.

A statistically significant pattern is not necessarily visible, so clear curves are at least five noise
standard deviations deep and clear funnels widen tenfold. Realistic ones are three deep, and widen fivefold.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from numpy.random import Generator

from engine.quantities import Array
from engine.stats.residual_tests import ResidualDiagnostics
from engine.stats.sampling import sample_stratified_uniform


class ResidualFeature(NamedTuple):
    # Maps x positions in [0, 1] to errors. Both have shape (n, samples), with rows in observation order.
    sample_errors: Callable[[Array, Generator], Array]
    is_clear: Callable[
        [ResidualDiagnostics], Array
    ]  # shape (samples,): this feature is strong, and no other present


def _sample_noise(positions: Array, rng: Generator) -> Array:
    return scipy.special.ndtri(sample_stratified_uniform(positions.shape, rng))


def _sample_signs(positions: Array, rng: Generator) -> Array:
    return rng.choice([-1, 1], positions.shape[1:2])


def _sample_curved_errors(positions: Array, rng: Generator, depths: tuple[float, float] = (5.5, 8)) -> Array:
    depth = rng.uniform(*depths, positions.shape[1]) * _sample_signs(positions, rng)
    return _sample_noise(positions, rng) + depth * (2 * positions - 1) ** 2


def _sample_funnel_errors(positions: Array, rng: Generator, growths: tuple[float, float] = (11, 18)) -> Array:
    along = 0.5 + (positions - 0.5) * _sample_signs(positions, rng)
    # Truncated tails fill the funnel to its edges and produce no apparent outlier.
    noise = scipy.special.ndtri(0.07 + 0.86 * sample_stratified_uniform(positions.shape, rng))
    return noise * (1 + rng.uniform(*growths, positions.shape[1]) * along)


def _sample_autocorrelated_errors(
    positions: Array, rng: Generator, weights: tuple[float, float] = (1.3, -0.4)
) -> Array:
    errors = _sample_noise(positions, rng)
    for row in range(2, len(errors)):
        errors[row] += weights[0] * errors[row - 1] + weights[1] * errors[row - 2]
    return errors


def _sample_outlier_errors(positions: Array, rng: Generator, sizes: tuple[float, float] = (8, 11)) -> Array:
    errors = _sample_noise(positions, rng)
    count = positions.shape[1]
    # Avoid the extremes of x, where the point's leverage would tilt the line and mimic a funnel.
    row = np.abs(positions - rng.uniform(0.3, 0.7, count)).argmin(axis=0)
    errors[row, np.arange(count)] = rng.uniform(*sizes, count) * _sample_signs(positions, rng)
    return errors


def _is_between(values: Array, lowest: float, highest: float) -> Array:
    return (lowest < values) & (values < highest)


def _is_linear(diagnostics: ResidualDiagnostics) -> Array:
    return (diagnostics.square_term_p > 0.2) & (diagnostics.reset_p > 0.2)


def _is_homoscedastic(diagnostics: ResidualDiagnostics) -> Array:
    return (diagnostics.breusch_pagan_p > 0.2) & (diagnostics.spread_ratio < 1.35)


def _is_independent(diagnostics: ResidualDiagnostics) -> Array:
    is_near_2 = np.abs(diagnostics.durbin_watson - 2) < 2.3 / np.sqrt(diagnostics.n)
    return (
        is_near_2 & (diagnostics.compute_ljung_box_p(1) > 0.2) & (diagnostics.compute_ljung_box_p(5) > 0.15)
    )


def _is_even_in_order(diagnostics: ResidualDiagnostics) -> Array:
    return (diagnostics.order_spread_ratio < 1.35) & (diagnostics.order_drift < 1.5)


def _has_no_outlier(diagnostics: ResidualDiagnostics) -> Array:
    return diagnostics.largest_studentised < 2.95


def _is_well_specified(diagnostics: ResidualDiagnostics) -> Array:
    return (
        _is_linear(diagnostics)
        & _is_homoscedastic(diagnostics)
        & (diagnostics.white_p > 0.2)
        & _is_independent(diagnostics)
    )


PATTERNS = {
    "none": ResidualFeature(
        _sample_noise, lambda t: _is_well_specified(t) & _has_no_outlier(t) & _is_even_in_order(t)
    ),
    "curve": ResidualFeature(
        _sample_curved_errors,
        lambda t: (t.curve_share > 0.7) & _is_homoscedastic(t) & _is_independent(t) & _has_no_outlier(t),
    ),
    "funnel": ResidualFeature(
        _sample_funnel_errors,
        lambda t: (
            (t.spread_ratio > 4)
            & (t.breusch_pagan_p < 1e-4)
            & _is_linear(t)
            & _is_independent(t)
            & _has_no_outlier(t)
        ),
    ),
    "autocorrelation": ResidualFeature(
        _sample_autocorrelated_errors,
        lambda t: (
            (t.durbin_watson < 0.3)
            & _is_linear(t)
            & _is_homoscedastic(t)
            & (t.white_p > 0.2)
            & _has_no_outlier(t)
        ),
    ),
    "outlier": ResidualFeature(
        _sample_outlier_errors, lambda t: (t.largest_studentised > 7.5) & _is_well_specified(t)
    ),
}
REALISTIC_PATTERNS = {
    "none": PATTERNS["none"],
    "curve": ResidualFeature(
        partial(_sample_curved_errors, depths=(3, 4)),
        lambda t: (
            _is_between(t.curve_share, 0.42, 0.6)
            & _is_homoscedastic(t)
            & _is_independent(t)
            & _has_no_outlier(t)
        ),
    ),
    "funnel": ResidualFeature(
        partial(_sample_funnel_errors, growths=(4, 6)),
        lambda t: (
            _is_between(t.spread_ratio, 2.7, 3.7)
            & (t.breusch_pagan_p < 1e-3)
            & _is_linear(t)
            & _is_independent(t)
            & _has_no_outlier(t)
        ),
    ),
    "autocorrelation": ResidualFeature(
        partial(_sample_autocorrelated_errors, weights=(0.75, 0)),
        lambda t: (
            _is_between(t.durbin_watson, 0.4, 0.7)
            & _is_linear(t)
            & _is_homoscedastic(t)
            & (t.white_p > 0.2)
            & _has_no_outlier(t)
        ),
    ),
    "outlier": ResidualFeature(
        partial(_sample_outlier_errors, sizes=(4.8, 6)),
        lambda t: _is_between(t.largest_studentised, 4.7, 6.2) & _is_well_specified(t),
    ),
}


def classify_pattern(x: Array, y: Array) -> Array:
    """Return each sample's index in `PATTERNS`. Thresholds lie between absent and realistic."""
    diagnostics = ResidualDiagnostics(x, y)
    conditions = [
        diagnostics.curve_share > 0.3,
        diagnostics.spread_ratio > 2.5,
        diagnostics.durbin_watson < 1,
        diagnostics.largest_studentised > 4,
    ]
    return np.select(conditions, [1, 2, 3, 4], 0)


def _sample_skewed_errors(positions: Array, rng: Generator) -> Array:
    return np.exp(rng.uniform(0.65, 0.8, positions.shape[1]) * _sample_noise(positions, rng))


def _has_no_pattern(diagnostics: ResidualDiagnostics) -> Array:
    return _is_linear(diagnostics) & (diagnostics.breusch_pagan_p > 0.2) & _is_independent(diagnostics)


def _is_symmetric(diagnostics: ResidualDiagnostics) -> Array:
    return _has_no_pattern(diagnostics) & (np.abs(diagnostics.skewness) < 0.4)


SHAPES = {
    "normal": ResidualFeature(_sample_noise, lambda t: _is_symmetric(t) & (np.abs(t.kurtosis - 3) < 0.4)),
    "right_skew": ResidualFeature(_sample_skewed_errors, lambda t: _has_no_pattern(t) & (t.skewness > 1.5)),
    "left_skew": ResidualFeature(
        lambda positions, rng: -_sample_skewed_errors(positions, rng),
        lambda t: _has_no_pattern(t) & (t.skewness < -1.5),
    ),
    "heavy_tails": ResidualFeature(
        lambda positions, rng: scipy.special.stdtrit(
            1.5, 0.015 + 0.97 * sample_stratified_uniform(positions.shape, rng)
        ),
        lambda t: _is_symmetric(t) & (t.kurtosis > 5.5),
    ),
    "light_tails": ResidualFeature(
        lambda positions, rng: sample_stratified_uniform(positions.shape, rng),
        lambda t: _is_symmetric(t) & (t.kurtosis < 1.95),
    ),
}


def classify_shape(x: Array, y: Array) -> Array:
    """Return each sample's index in `SHAPES`. `x` and `y` have shape (n, samples)."""
    diagnostics = ResidualDiagnostics(x, y)
    conditions = [
        diagnostics.skewness > 1,
        diagnostics.skewness < -1,
        diagnostics.kurtosis > 4.4,
        diagnostics.kurtosis < 2.2,
    ]
    return np.select(conditions, [1, 2, 3, 4], 0)
