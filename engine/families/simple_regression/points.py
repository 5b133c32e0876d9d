"""Sample points around a line. Their means terminate, so the deviations need no rounding."""

from typing import NamedTuple

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.quantities import Array
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.sampling import (
    SamplingGrid,
    adjust_to_round_mean,
    choose_rounding_exponent,
    compute_mean_modulus,
    scale_noise,
    scale_steps,
)

# A weaker fit than this gets a flatter line. More noise would leave the scenario's plausible values.
_MIN_NOISE_R_SQUARED = 0.4


class TargetFit(NamedTuple):
    slope: Array  # (variants,)
    r_squared: tuple[float, float]
    is_null: Array  # (variants,): the true slope is 0, and `slope` sets only the level and spread of y
    is_slope_fixed: bool  # the author chose its range


def sample_points(
    scenario: Scenario,
    grid: SamplingGrid,
    n: int,
    fit: TargetFit,
    decimals: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return x and y, each of shape (`n`, variants)."""
    slope, r_squared = fit.slope, fit.r_squared
    count = len(slope)
    x = scale_steps(
        grid.sample_steps(n, count, rng, compute_mean_modulus(n, grid.exponent, decimals)), grid.exponent
    )
    low, high = grid.get_value(0), grid.get_value(grid.points - 1)
    # Keep y at the scenario's level for any `x_range`.
    level = (
        rng.uniform(min(scenario.intercept), max(scenario.intercept), count)
        + slope * sum(scenario.x.range) / 2
    )
    if r_squared[0] == 1:
        slope = np.where(fit.is_null, 0, slope)
        exponent = min(grid.exponent, 0) - 1
        return x, scale_steps(
            np.rint((level.round() + slope.round(1) * (x - low)) / 10.0**exponent), exponent
        )
    signal = level + slope * (x - (low + high) / 2)
    errors = rng.standard_normal(x.shape)
    residuals = np.nan_to_num(LeastSquaresFit(x[None].astype(float), errors).residuals)
    target = rng.uniform(*r_squared, count)
    deviations = signal - level + scale_noise(residuals, signal, target)
    if not fit.is_slope_fixed:
        deviations *= np.sqrt(np.clip(target, 1e-3, _MIN_NOISE_R_SQUARED) / _MIN_NOISE_R_SQUARED)
    # Residuals are orthogonal to x, so they would give a sample slope of exactly 0.
    y = level + np.where(fit.is_null, errors * deviations.std(axis=0), deviations)
    exponent = choose_rounding_exponent(float(np.abs(slope).mean()) * (high - low), scenario.y.decimals)
    steps = adjust_to_round_mean(
        np.rint(y / 10.0**exponent), compute_mean_modulus(n, exponent, decimals), rng
    )
    return x, scale_steps(steps, exponent)
