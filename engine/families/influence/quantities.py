"""The fit with and without the marked point P, and the measures that classify P."""

from collections.abc import Mapping

import numpy as np

from engine.quantities import SLOPE_MARGIN, Array, Mistake, Quantity, Values
from engine.stats.least_squares import LeastSquaresFit

SKILL = "influence"


def _fit_with(x: Array, y: Array) -> Array:
    """Return (4, variants): the intercept, the slope, R² and the residual standard error."""
    fit = LeastSquaresFit(x[None], y)
    return np.stack([*fit.coefficients, fit.r_squared, np.sqrt(fit.sse / (len(x) - 2))])


def _fit_without(x: Array, y: Array, row: Array) -> Array:
    indices = np.arange(len(x) - 1)[:, None]
    others = indices + (indices >= row - 1)
    return _fit_with(np.take_along_axis(x, others, axis=0), np.take_along_axis(y, others, axis=0))


def _select_row(column: Array, row: Array) -> Array:
    return np.take_along_axis(column, row.astype(int)[None] - 1, axis=0)[0]


_SOFTWARE = "In R, `lm(y ~ x, data[-{{row}}, ])` leaves that row out."
QUANTITIES = (
    Quantity("_fit_with", _fit_with, exact=True),
    Quantity("_fit_without", _fit_without, exact=True),
    Quantity("point_x", lambda x, row: _select_row(x, row), exact=True),
    Quantity("point_y", lambda y, row: _select_row(y, row), exact=True),
    Quantity(
        "leverage", lambda x, y, row: _select_row(LeastSquaresFit(x[None], y).leverages, row), exact=True
    ),
    Quantity("mean_leverage", lambda n: 2 / n, exact=True),
    Quantity(
        "departure",  # from the line of the other points, in their residual standard errors
        lambda _fit_without, point_x, point_y: (
            np.abs(point_y - _fit_without[0] - _fit_without[1] * point_x) / _fit_without[3]
        ),
        exact=True,
    ),
    Quantity("slope_ratio", lambda _fit_with, _fit_without: _fit_with[1] / _fit_without[1], exact=True),
    Quantity("r_squared_with", lambda _fit_with: _fit_with[2], exact=True),
    Quantity("r_squared_without", lambda _fit_without: _fit_without[2], exact=True),
    Quantity(
        "slope_with",
        lambda _fit_with: _fit_with[1],
        label="Slope with P",
        skill=SKILL,
        prompt="Find the least-squares slope from all the points.",
        working="Regress $y$ on $x$ with all {{n}} rows. The slope is {{slope_with}}.",
        is_printed=True,
        margin=SLOPE_MARGIN,
    ),
    Quantity(
        "slope_without",
        lambda _fit_without: _fit_without[1],
        label="Slope without P",
        skill=SKILL,
        prompt="Leave out P, and find the slope again.",
        working="Delete row {{row}} and fit again. The slope is {{slope_without}}. " + _SOFTWARE,
        is_printed=True,
        margin=SLOPE_MARGIN,
        mistakes=(
            Mistake(
                "point_kept",
                "Did not leave the point out",
                lambda _fit_with, slope_ratio: np.where(np.abs(slope_ratio - 1) > 0.1, _fit_with[1], np.nan),
                "That is the slope from all the points. Delete the row of P, and fit again.",
            ),
        ),
    ),
)


def classify_point(values: Values, *, is_strict: bool = False) -> Mapping[str, Array]:
    """Return a mask for each type of point. With `is_strict`, a point near a boundary has no type."""
    leverage, departure = values["leverage"] / values["mean_leverage"], values["departure"]
    tilt = np.abs(values["slope_ratio"] - 1)
    low, high = (leverage < 1, leverage > 3) if is_strict else (leverage < 2, leverage >= 2)
    near, far = (departure < 1, departure > 5) if is_strict else (departure < 3, departure >= 3)
    steady, tilted = (tilt < 0.04, tilt > 0.3) if is_strict else (tilt < 0.15, tilt >= 0.15)
    return {
        "ordinary": low & near & steady,
        "outlier": low & far & steady,
        "leverage": high & near & steady,
        "influential": high & far & tilted,
    }
