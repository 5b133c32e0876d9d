"""Data whose residuals show a given feature. All other properties are independent of the feature."""

from collections.abc import Sequence

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.families.residual_pattern.patterns import ResidualFeature
from engine.quantities import Array
from engine.stats.residual_tests import ResidualDiagnostics
from engine.stats.sampling import sample_stratified_uniform
from engine.types import ProblemError

_CANDIDATES_PER_ROUND = 4
_MAX_ROUNDS = 100


def generate_samples(
    feature: ResidualFeature, n: int, scenarios: Sequence[Scenario], rng: np.random.Generator
) -> list[dict[str, list[float]]]:
    """Return a sample of `n` points for each of `scenarios`, tested for `feature` after rounding."""
    # Sampled once, outside the retry loop, so that the axis ranges are independent of `feature`.
    settings = np.array([_sample_plot_ranges(scenario, rng) for scenario in scenarios])
    samples: dict[int, dict[str, list[float]]] = {}
    for _ in range(_MAX_ROUNDS):
        pending = [index for index in range(len(scenarios)) if index not in samples]
        if not pending:
            return [samples[index] for index in range(len(scenarios))]
        scenario_indices = np.repeat(pending, _CANDIDATES_PER_ROUND)
        x_min, width, y_start, rise, max_residual = settings[scenario_indices].T
        positions = sample_stratified_uniform((n, len(scenario_indices)), rng)
        errors = ResidualDiagnostics(positions, feature.sample_errors(positions, rng)).residuals
        x = _round_to_resolution(x_min + width * positions, width)
        y = _round_to_resolution(
            y_start + rise * positions + errors * (max_residual / np.abs(errors).max(axis=0)), max_residual
        )
        for column in np.flatnonzero(feature.is_clear(ResidualDiagnostics(x, y))):
            if scenario_indices[column] not in samples:
                samples[int(scenario_indices[column])] = {
                    "x": x[:, column].tolist(),
                    "y": y[:, column].tolist(),
                }
    raise ProblemError(("scenario", "the ranges are too narrow for their magnitude to show a clear pattern"))


def _sample_plot_ranges(scenario: Scenario, rng: np.random.Generator) -> tuple[float, ...]:
    """Return (minimum x, width of x, line's start, line's rise, maximum absolute residual)."""
    x_min, x_max = scenario.x.range
    rise = rng.uniform(*scenario.x.slope) * (x_max - x_min) or 1
    y_start = rng.uniform(*scenario.intercept) + rise / (x_max - x_min) * x_min
    max_residual = abs(rise) * rng.uniform(0.2, 0.4)
    if scenario.y.limits:
        lower, upper = scenario.y.limits
        scale = min(1, (upper - lower) / (abs(rise) + 2.1 * max_residual)) or 1
        rise, max_residual = rise * scale, max_residual * scale
        y_start = min(
            max(y_start, lower + 1.05 * max_residual - min(rise, 0)),
            upper - 1.05 * max_residual - max(rise, 0),
        )
    return x_min, x_max - x_min, y_start, rise, max_residual


def _round_to_resolution(values: Array, size: Array) -> Array:
    """Round `values` to `size` / 100 or finer, so that rounding causes no visible banding."""
    scale = 10.0 ** np.maximum(np.ceil(2 - np.log10(size)), 0)
    return np.round(values * scale) / scale + 0.0
