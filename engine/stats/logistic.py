"""Logistic regression for a batch of data sets at once, by Newton's method on an orthonormal basis."""

import numpy as np
import scipy

from engine.quantities import Array

_MAX_ITERATIONS = 25
_STEP_TOLERANCE = 1e-7  # in log odds; convergence is quadratic, so the error left is far smaller
_R_DEVIANCE_TOLERANCE = 1e-8
_DEPENDENCE_THRESHOLD = 1e-7
_RIDGE = 1e-13  # keeps the information matrix invertible where weights vanish


def compute_binomial_deviance(y: Array, log_odds: Array, axis: int = 0) -> Array:
    """Return −2 × the log-likelihood of the outcomes `y`, each 0 or 1, summed over `axis`."""
    return 2 * np.add.reduce(np.logaddexp(0, log_odds) - y * log_odds, axis)


class LogisticFit:
    """`design` is (coefficients, rows, variants) and `y` is (rows, variants).

    Results have variants on their last axis. They are NaN for a singular design, and where the predictors
    separate the outcomes, since the likelihood then has no maximum.

    R's `glm` stops early, and takes its standard errors from the weights before its last step. The iteration
    here starts where R's does, so it also gives `r_standard_errors` and `r_iteration_counts`.
    """

    def __init__(self, design: Array, y: Array) -> None:
        size, _, count = design.shape
        y, matrix = np.ascontiguousarray(y.T), np.nan_to_num(design.T, nan=0, posinf=0, neginf=0)
        basis, triangle = np.linalg.qr(matrix)
        lengths = np.linalg.norm(triangle, axis=1)
        is_independent = (np.abs(np.diagonal(triangle, 0, 1, 2)) > _DEPENDENCE_THRESHOLD * lengths).all(
            axis=1
        )
        self.is_estimable = is_independent & np.isfinite(design).all(axis=(0, 1))
        triangle[~self.is_estimable] = np.eye(size)

        solutions = np.full((count, size, 1), np.nan)
        covariances, r_covariances = np.full((2, count, size, size), np.nan)
        self.r_iteration_counts = np.zeros(count)
        active = np.flatnonzero(self.is_estimable)
        q, outcomes = basis[active], y[active]
        log_odds = np.log(3) * (2 * outcomes - 1)
        deviances = compute_binomial_deviance(outcomes, log_odds, 1)
        for iteration in range(1, _MAX_ITERATIONS + 1):
            probabilities = scipy.special.expit(log_odds)
            weights = probabilities * (1 - probabilities)
            covariance = np.linalg.inv(q.mT @ (q * weights[..., None]) + _RIDGE * np.eye(size))
            solution = covariance @ (q.mT @ (weights * log_odds + outcomes - probabilities)[..., None])
            previous, log_odds = log_odds, (q @ solution)[..., 0]
            changes = deviances - (deviances := compute_binomial_deviance(outcomes, log_odds, 1))
            r_stops = (np.abs(changes) < _R_DEVIANCE_TOLERANCE * (deviances + 0.1)) & (
                self.r_iteration_counts[active] == 0
            )
            self.r_iteration_counts[active[r_stops]], r_covariances[active[r_stops]] = (
                iteration,
                covariance[r_stops],
            )
            if (is_done := np.abs(log_odds - previous).max(axis=1, initial=0) < _STEP_TOLERANCE).any():
                solutions[active[is_done]], covariances[active[is_done]] = (
                    solution[is_done],
                    covariance[is_done],
                )
                active, q, outcomes, log_odds, deviances = (
                    v[~is_done] for v in (active, q, outcomes, log_odds, deviances)
                )
            if not len(active):
                break

        inverse = np.linalg.inv(triangle)
        self.coefficients = (inverse @ solutions)[..., 0].T
        self.log_odds = (basis @ solutions)[..., 0].T
        self.standard_errors, self.r_standard_errors = (
            np.sqrt(np.add.reduce(inverse @ matrices * inverse, axis=2)).T
            for matrices in (covariances, r_covariances)
        )
        # Groups with equal proportions leave only rounding noise.
        self.coefficients[np.abs(self.coefficients) < 1e-10 * self.standard_errors] = 0
