"""Samplers of mutually consistent summary statistics. The first axis of each array indexes variants."""

import numpy as np

from engine.families.shared.scenario_family import round_for_display
from engine.quantities import Array


def _sample_signed_uniform(
    low: float, high: float, size: int | tuple[int, int], rng: np.random.Generator
) -> Array:
    return rng.uniform(low, high, size) * rng.choice([-1, 1], size)


def sample_correlation_matrices(count: int, rng: np.random.Generator) -> Array:
    """Return shape (`count`, 4, 4): three predictors, two of them highly correlated, then the response."""
    pair_correlation = _sample_signed_uniform(0.8, 0.95, count, rng)
    # Each variable is a linear combination of four independent factors, so the matrix is positive definite.
    loadings = np.zeros((count, 4, 4))
    loadings[:, 0, 0] = 1
    loadings[:, 1, 0], loadings[:, 1, 1] = pair_correlation, np.sqrt(1 - pair_correlation**2)
    loadings[:, 2, :2], loadings[:, 2, 2] = rng.uniform(-0.45, 0.45, (count, 2)), 1
    loadings[:, 3] = np.einsum("vp,vps->vs", _sample_signed_uniform(0.2, 1, (count, 3), rng), loadings[:, :3])
    loadings[:, 3, 3] = rng.uniform(0.3, 0.6, count)
    loadings /= np.linalg.norm(loadings, axis=2, keepdims=True)
    order = np.column_stack([rng.random((count, 3)).argsort(), np.full(count, 3)])
    loadings = np.take_along_axis(loadings, order[..., None], axis=1)
    return (loadings @ loadings.transpose(0, 2, 1)).round(2) + 0.0


def sample_added_predictors(slope: Array, n: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Return x's slope, its standard error and R² before and after z is added, in shape (variants, 2)."""
    count = len(n)
    is_collinear, improves_fit = rng.random((2, count)) < 0.5
    r_xz = np.where(is_collinear, rng.uniform(0.975, 0.99, count), rng.uniform(-0.04, 0.04, count))
    partial = np.where(
        improves_fit,
        _sample_signed_uniform(0.6, 0.72, count, rng),
        _sample_signed_uniform(0.05, 0.13, count, rng),
    )
    r_squared = rng.uniform(0.35, 0.55, count)
    error = np.abs(slope) * np.sqrt((1 / r_squared - 1) / (n - 2))
    shift = error * np.sqrt(n - 2) * partial * r_xz / np.sqrt(1 - r_xz**2)
    growth = np.sqrt((1 - partial**2) / (1 - r_xz**2) * (n - 2) / (n - 3))
    return {
        "slopes": round_for_display(np.column_stack([slope, slope - shift]), 2),
        "errors": round_for_display(np.column_stack([error, error * growth]), 3),
        "fits": np.column_stack([r_squared, r_squared + (1 - r_squared) * partial**2]).round(3),
    }


def sample_separate_fits(count: int, rng: np.random.Generator) -> dict[str, Array]:
    """Return fits to three predictors of different scales, so that slope does not indicate correlation."""
    strengths = rng.permuted(np.tile([0.3, 0.5, 0.7], (count, 1)), axis=1) + rng.uniform(
        -0.06, 0.06, (count, 3)
    )
    spreads = np.column_stack(
        [rng.choice(sizes, count) for sizes in ([0.2, 0.4, 0.5], [2, 2.5, 3], [12, 15, 20])]
    )
    spreads = rng.permuted(spreads, axis=1)
    y_spread = rng.choice([4, 5, 8], count)
    slopes = strengths * rng.choice([-1, 1], (count, 3)) * y_spread[:, None] / spreads
    return {"lone_slopes": slopes.round(2), "spreads": spreads, "y_spread": y_spread}


def sample_p_values(count: int, rng: np.random.Generator) -> dict[str, Array]:
    """Return p-values of shape (`count`, 4). Some rows lie on one side of 0.05, so selection can stop."""
    significant = rng.choice(5, (count, 1), p=[0.2, 0.15, 0.3, 0.15, 0.2]) > np.arange(4)
    small = np.array([1, 8, 18, 30]) + rng.integers(0, 6, (count, 4))
    large = np.array([90, 220, 400, 620]) + rng.integers(0, 110, (count, 4))
    return {"p_values": rng.permuted(np.where(significant, small, large), axis=1) / 1000}
