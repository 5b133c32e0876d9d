"""The `given` values of each ridge and lasso exercise. Axis 0 of each array indexes variants."""

from collections.abc import Sequence

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.families.ridge_lasso.quantities import apply_soft_threshold
from engine.families.shared.scenario_family import round_for_display
from engine.quantities import Array

PATH_PENALTIES = np.logspace(-1.2, 0.8, 21)
PATH_PREDICTOR_COUNT = 4
_SWEEP_COUNT = 25


def sample_sums(scenarios: Sequence[Scenario], rng: np.random.Generator) -> dict[str, Array]:
    count = len(scenarios)
    low, high, *slopes, intercept = (
        np.array([(*s.x.range, *s.x.slope, sum(s.intercept) / 2) for s in scenarios]).reshape(-1, 5).T
    )
    n, slope = rng.integers(8, 21, count), rng.uniform(*slopes)
    mean_x = round_for_display(low + (high - low) * rng.uniform(0.4, 0.6, count), 1)
    sxx = round_for_display(n * (high - low) ** 2 / rng.uniform(10, 16, count), 0)
    sxy = round_for_display(slope * sxx, 0)
    return {
        "n": n,
        "mean_x": mean_x,
        "mean_y": round_for_display(intercept + slope * mean_x, 1),
        "sxx": sxx,
        "sxy": sxy,
        "ridge_penalty": round_for_display(sxx * rng.uniform(0.2, 0.8, count), -9).round(9),
        "lasso_penalty": round_for_display(np.abs(sxy) * rng.uniform(0.3, 1.3, count), -9).round(9),
    }


def sample_estimates(count: int, rng: np.random.Generator) -> dict[str, Array]:
    """Return an intercept and four slopes, of which one or two lie within the lasso's threshold."""
    penalty = rng.choice([1, 1.4, 1.6, 2.4, 3, 4], count)
    is_small = rng.permuted(np.arange(4) < rng.integers(1, 3, (count, 1)), axis=1)
    sizes = np.where(is_small, rng.uniform(0.35, 0.85, (count, 4)), rng.uniform(1.3, 4.5, (count, 4)))
    slopes = sizes * penalty[:, None] / 2 * rng.choice([-1, 1], (count, 4))
    return {"penalty": penalty, "estimates": np.column_stack([rng.uniform(4, 9, count), slopes]).round(1)}


def sample_paths(signs: Array, is_lasso: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Return the paths of correlated predictors whose least-squares slopes have `signs`, (variants, 4)."""
    count, size = signs.shape
    loadings = rng.uniform(-0.65, 0.65, (count, size))
    correlations = loadings[:, :, None] * loadings[:, None, :] * (1 - np.eye(size))  # without the diagonal
    estimates = signs * rng.permuted(
        np.array([1, 1.9, 3, 4.3]) * rng.uniform(0.85, 1.15, (count, size)), axis=1
    )
    covariances = estimates + np.einsum("vij,vj->vi", correlations, estimates)
    # The largest is the penalty at which the last lasso path reaches 0, which must lie within the plot.
    covariances *= rng.uniform(3.5, 5.5, (count, 1)) / np.abs(covariances).max(axis=1, keepdims=True)
    penalties = np.where(is_lasso[:, None], PATH_PENALTIES, 0), np.where(is_lasso[:, None], 0, PATH_PENALTIES)
    paths = np.zeros((count, size, len(PATH_PENALTIES)))
    for _ in range(_SWEEP_COUNT):  # coordinate descent, for every penalty at once
        for index in range(size):
            partial = covariances[:, index, None] - (correlations[:, index, None] @ paths)[:, 0]
            paths[:, index] = apply_soft_threshold(partial, penalties[0]) / (1 + penalties[1])
    # The marker goes where some slopes are 0, at the penalty before too, and the others are visibly not.
    is_zero = paths == 0
    is_clear = ((is_zero & np.roll(is_zero, 1, axis=2)) | (np.abs(paths) > 0.4)).all(axis=1)
    is_clear &= is_zero.any(axis=1) & ~is_zero.all(axis=1)
    return {
        "paths": paths.round(2) + 0.0,
        "is_lasso": is_lasso.astype(int),
        "marked_index": (is_clear * rng.uniform(0.1, 1, is_clear.shape)).argmax(axis=1),
    }
