"""A smooth curve through a scatter of points."""

import numpy as np

from engine.quantities import Array


def smooth_points(x: Array, y: Array, grid: Array, span: float = 2 / 3) -> Array:
    """Return local linear fits at `grid`, with tricube weights on the nearest `span` of the (rows,) points.

    This is lowess without its robustness steps. Where the neighbours share one x, it is their mean.
    """
    offsets = x - grid[:, None]
    distances = np.abs(offsets)
    rank = min(max(int(span * len(x)), 4), len(x)) - 1
    with np.errstate(all="ignore"):
        scaled = distances / (np.partition(distances, rank)[:, rank, None] * (1 + 1e-9) + 1e-300)
        weights = np.maximum(1 - scaled * scaled * scaled, 0)
        weights *= weights * weights
        weights /= weights.sum(axis=1, keepdims=True)
        centres = (weights * offsets).sum(axis=1)
        deviations = offsets - centres[:, None]
        variances = (weights * deviations * deviations).sum(axis=1)
        slopes = np.where(variances > 1e-9 * x.var(), (weights * deviations) @ y / variances, 0)
    return weights @ y - slopes * centres
