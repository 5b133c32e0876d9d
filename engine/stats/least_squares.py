"""Least squares for a batch of data sets at once, by QR on centred, scaled columns.

The normal equations square the condition number, and keep no correct digit on NIST's Filip set.
"""

from functools import cached_property

import numpy as np
import scipy

from engine.quantities import Array, mean, total

# Exactly dependent columns leave about 1e-15 here, and Filip's tenth power, which is not, about 1e-8.
_DEPENDENCE_THRESHOLD = 1e-11


class LeastSquaresFit:
    """`predictors` is (k, rows, batch...) and `y` is (rows, batch...). A singular fit gives NaN.

    `residuals` is (rows, batch...); `sse`, `sst` and `r_squared` are (batch...). Without an intercept, `sst`
    is the sum of squares about 0, as in R. `effects` is (k, batch...): the square of each is the fall in SSE
    when that predictor joins the earlier ones.
    """

    def __init__(self, predictors: Array, y: Array, has_intercept: bool = True) -> None:
        self.k, self.n = predictors.shape[:2]
        self.has_intercept = has_intercept
        self._means = np.add.reduce(predictors, axis=1) / self.n * has_intercept
        self._mean_y = mean(y) * has_intercept
        self._basis = columns = predictors - self._means[:, None]  # orthonormal once the loop ends
        self.residuals = y - self._mean_y
        self.sst = total(self.residuals**2)
        self._r = np.zeros((self.k, self.k, *y.shape[1:]))
        self.effects = np.empty((self.k, *y.shape[1:]))
        with np.errstate(all="ignore"):
            self._scales = np.sqrt(np.add.reduce(columns**2, axis=1))
            # Centring a constant column, such as 0.1 in every row, leaves only rounding noise.
            self._scales[self._scales < 1e-14 * self.n * np.abs(self._means)] = np.nan
            columns /= self._scales[:, None]
            # Modified Gram-Schmidt with y as a last column is as stable as Householder's method, and each
            # of its steps is one array operation over the whole batch.
            for j, column in enumerate(columns):
                length = np.sqrt(total(column**2))
                self._r[j, j] = np.where(length > _DEPENDENCE_THRESHOLD, length, np.nan)
                column /= self._r[j, j]
                self._r[j, j + 1 :] = np.add.reduce(columns[j + 1 :] * column, axis=1)
                columns[j + 1 :] -= self._r[j, j + 1 :, None] * column
                self.effects[j] = total(column * self.residuals)
                self.residuals = self.residuals - self.effects[j] * column
        self.residuals *= np.abs(self.residuals).max(axis=0) > 1e-13 * np.abs(y).max(axis=0)  # a perfect fit
        self.sse = total(self.residuals**2)

    @property
    def is_dependent(self) -> Array:
        """(k, batch...): true from the first column that is constant, or a combination of earlier ones."""
        return np.isnan(self._r[range(self.k), range(self.k)])

    @property
    def independence(self) -> Array:
        """(batch...): the smallest share of a predictor's length that earlier columns leave unexplained."""
        lengths = np.sqrt(self._scales**2 + self.n * self._means**2)
        return (self._r[range(self.k), range(self.k)] * self._scales / lengths).min(axis=0)

    @cached_property
    def coefficients(self) -> Array:
        """(coefficients, batch...): the intercept if there is one, then a slope for each predictor."""
        projections = self.effects * (np.abs(self.effects) > 1e-15 * np.sqrt(self.sst))
        scaled = self._solve_triangular(projections)
        slopes = scaled * (np.abs(scaled) > 1e-14 * np.sqrt(self.sst)) / self._scales
        if not self.has_intercept:
            return slopes + 0.0
        terms = slopes * self._means
        intercept = self._mean_y - total(terms)
        return (
            np.concatenate([[intercept * (np.abs(intercept) > 1e-14 * total(np.abs(terms)))], slopes]) + 0.0
        )

    @cached_property
    def covariance_root(self) -> Array:
        """(coefficients, coefficients, batch...): W such that WWᵀ = (XᵀX)⁻¹."""
        identity = np.eye(self.k).reshape(self.k, self.k, *[1] * self.sse.ndim)
        spread = self._solve_triangular(identity) / self._scales[:, None]
        if not self.has_intercept:
            return spread
        root = np.zeros((self.k + 1, self.k + 1, *self.sse.shape))
        root[0, 0], root[0, 1:], root[1:, 1:] = self.n**-0.5, -total(spread * self._means[:, None]), spread
        return root

    @cached_property
    def standard_errors(self) -> Array:
        """(coefficients, batch...), in the order of `coefficients`."""
        variances = np.add.reduce(self.covariance_root**2, axis=1)
        with np.errstate(all="ignore"):
            return np.sqrt(variances * self.sse / (self.n - len(variances)))

    @property
    def leverages(self) -> Array:
        """(rows, batch...): the diagonal of the hat matrix."""
        return np.einsum("j...,j...->...", self._basis, self._basis) + self.has_intercept / self.n

    @property
    def t(self) -> Array:
        with np.errstate(all="ignore"):
            return self.coefficients / self.standard_errors

    @property
    def r_squared(self) -> Array:
        with np.errstate(all="ignore"):
            return 1 - self.sse / self.sst

    def _solve_triangular(self, right: Array) -> Array:
        """Return R⁻¹ times `right`, (k, ...), by back substitution."""
        solved: dict[int, Array] = {}
        for j in reversed(range(self.k)):
            solved[j] = (right[j] - sum(self._r[j, later] * row for later, row in solved.items())) / self._r[
                j, j
            ]
        return np.stack([solved[j] for j in range(self.k)])


def compute_p_value(t: Array, df: Array) -> Array:
    """Return the two-sided p-value of `t` with `df` degrees of freedom, in their broadcast shape."""
    return 2 * scipy.special.stdtr(df, -np.abs(t))
