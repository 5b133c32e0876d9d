"""Samples and recognises the shapes that a rising data set with a given correlation can have."""

import numpy as np

from engine.families.shared.plot_sets import sample_normal_scores, sample_plain_clouds, standardise_columns
from engine.quantities import Array, mean
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.residual_tests import ResidualDiagnostics
from engine.stats.sampling import sample_stratified_uniform

SHAPES = ("plain", "curve", "outlier", "lone_point", "clusters")


def sample_shape(name: str, n: int, correlation: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return x and errors, each (n, variants) and on any scale, for each rising `correlation`."""
    shape = (n, len(correlation))
    if name == "plain":
        return sample_plain_clouds(sample_stratified_uniform, *shape, rng)
    x, signs = sample_stratified_uniform(shape, rng), rng.choice([-1, 1], shape[1])
    if name == "curve":
        return x, signs * (x - 0.5) ** 2
    if name == "outlier":
        return x, signs * (x.argsort(axis=0).argsort(axis=0) == rng.integers(n // 4, n - n // 4, shape[1]))
    noise = sample_normal_scores(shape, rng)
    if name == "lone_point":
        return signs * (x == x.max(axis=0)), noise
    # Two clusters with no trend inside either: y is the cluster's level plus noise that is unrelated to x.
    level = standardise_columns(np.sign(x - np.median(x, axis=0) - 1e-9))
    x = standardise_columns(level + 0.16 * sample_normal_scores(shape, rng))
    noise = standardise_columns(LeastSquaresFit(np.stack([x, level]), noise).residuals)
    return x, level + noise * np.sqrt((mean(x * level) / correlation) ** 2 - 1)


def classify_shapes(x: Array, y: Array) -> Array:
    """Return the index in `SHAPES` of each data set. `x` and `y` are (rows, batch...)."""
    tests, ordered = ResidualDiagnostics(x, y), np.sort(x, axis=0)
    widest_gap = np.diff(ordered, axis=0).max(axis=0) / (ordered[-1] - ordered[0])
    conditions = [
        widest_gap > 0.95,
        widest_gap > 0.3,
        tests.curve_share > 0.9,
        tests.squares.max(axis=0) > 0.7 * tests.sse,
    ]
    return np.select(conditions, [3, 4, 1, 2], 0)
