"""How unusual and how influential each row of a least-squares fit is."""

from typing import NamedTuple

import numpy as np

from engine.quantities import Array
from engine.stats.least_squares import LeastSquaresFit


class InfluenceMeasures(NamedTuple):
    """Arrays are (rows, batch...). The last two are NaN in a row of leverage 1, and in a perfect fit."""

    coefficient_count: int
    residuals: Array
    leverages: Array
    standardised_residuals: Array
    cooks_distances: Array


def measure_influence(fit: LeastSquaresFit) -> InfluenceMeasures:
    count, leverages = fit.k + fit.has_intercept, fit.leverages
    with np.errstate(all="ignore"):
        variances = fit.sse / (fit.n - count) * np.where(leverages < 1 - 1e-9, 1 - leverages, np.nan)
        standardised = fit.residuals / np.sqrt(variances)
        distances = standardised**2 / count * leverages / (1 - leverages)
    return InfluenceMeasures(count, fit.residuals, leverages, standardised, distances)
