"""Tests on the residuals of a straight line, for a batch at once. Rows lie along the first axis."""

from functools import cached_property

import numpy as np
import scipy

from engine.quantities import Array, mean, total


def _normalize_column(column: Array) -> Array:
    return column / np.sqrt(total(column * column))


def _remove_projections(column: Array, *directions: Array) -> Array:
    """Return `column` minus its mean and its projections on the orthonormal `directions`."""
    column = column - mean(column)
    for direction in directions:
        column = column - direction * total(column * direction)
    return column


class ResidualDiagnostics:
    """Lazily computed statistics, each (batch...). `x` and `y` are (rows, batch...), in observation order."""

    def __init__(self, x: Array, y: Array) -> None:
        self.n = len(x)
        self.linear = _normalize_column(_remove_projections(x))
        self.residuals = _remove_projections(y, self.linear)
        self.squares = self.residuals * self.residuals
        self.sse = total(self.squares)

    @cached_property
    def quadratic(self) -> Array:
        return _normalize_column(_remove_projections(self.linear * self.linear, self.linear))

    @cached_property
    def curve_share(self) -> Array:
        """The share of the residuals' variation that a square term explains."""
        return total(self.quadratic * self.residuals) ** 2 / self.sse

    @cached_property
    def square_term_p(self) -> Array:
        return self._compute_added_terms_p(self.curve_share, 1)

    @cached_property
    def reset_p(self) -> Array:
        """Ramsey's RESET, with squares and cubes."""
        cubic = _normalize_column(
            _remove_projections(self.linear * self.quadratic, self.linear, self.quadratic)
        )
        return self._compute_added_terms_p(
            self.curve_share + total(cubic * self.residuals) ** 2 / self.sse, 2
        )

    def _compute_added_terms_p(self, share: Array, terms: int) -> Array:
        df = self.n - 2 - terms
        return scipy.special.fdtrc(terms, df, share / (1 - share) * df / terms)

    @cached_property
    def breusch_pagan_p(self) -> Array:
        """In Koenker's form, which does not assume normal errors."""
        return scipy.special.chdtrc(
            1, self.n * total(self.linear * _normalize_column(_remove_projections(self.squares))) ** 2
        )

    @cached_property
    def white_p(self) -> Array:
        spread = _normalize_column(_remove_projections(self.squares))
        return scipy.special.chdtrc(
            2, self.n * (total(self.linear * spread) ** 2 + total(self.quadratic * spread) ** 2)
        )

    @cached_property
    def spread_ratio(self) -> Array:
        """The residuals' root mean square in the wider outer quarter of x, over that in the narrower."""
        by_x = np.take_along_axis(self.squares, np.argsort(self.linear, axis=0), axis=0)
        quarter = self.n // 4
        ratio = np.sqrt(total(by_x[:quarter]) / total(by_x[-quarter:]))
        return np.maximum(ratio, 1 / ratio)

    @cached_property
    def order_spread_ratio(self) -> Array:
        """The largest root mean square residual in a quarter of the rows, over the smallest."""
        spreads = np.stack([mean(quarter) for quarter in np.array_split(self.squares, 4)])
        return np.sqrt(spreads.max(axis=0) / spreads.min(axis=0))

    @cached_property
    def order_drift(self) -> Array:
        """The residuals' largest mean in a quarter of the observation order, in standard errors."""
        means = np.stack([mean(quarter) for quarter in np.array_split(self.residuals, 4)])
        return np.abs(means).max(axis=0) * self.n / np.sqrt(4 * self.sse)

    @cached_property
    def durbin_watson(self) -> Array:
        return total(np.diff(self.residuals, axis=0) ** 2) / self.sse

    def compute_ljung_box_p(self, lags: int) -> Array:
        e, n = self.residuals, self.n
        terms = [(total(e[lag:] * e[:-lag]) / self.sse) ** 2 / (n - lag) for lag in range(1, lags + 1)]
        return scipy.special.chdtrc(lags, n * (n + 2) * sum(terms))

    @cached_property
    def largest_studentised(self) -> Array:
        """The largest residual, in standard errors of a fit that leaves its own point out."""
        removed = (self.squares / (1 - 1 / self.n - self.linear * self.linear)).max(axis=0)
        return np.sqrt(removed * (self.n - 3) / (self.sse - removed))

    @cached_property
    def skewness(self) -> Array:
        return mean(self.squares * self.residuals) / (self.sse / self.n) ** 1.5

    @cached_property
    def kurtosis(self) -> Array:
        """3 for a normal distribution."""
        return mean(self.squares * self.squares) / (self.sse / self.n) ** 2
