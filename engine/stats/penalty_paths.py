"""Ridge and lasso coefficients of one data set, over a range of penalties.

Predictors have mean 0 and variance 1 (divisor n). The lasso minimises SSE/2n + λΣ|b|, and ridge
SSE/2n + λΣb²/2.
"""

import numpy as np

from engine.quantities import Array

_STEP_COUNT = 61


def compute_ridge_path(predictors: Array, y: Array) -> tuple[Array, Array]:
    """Return rising penalties, (steps,), and coefficients, (k, steps), for `predictors`, (k, rows)."""
    gram, covariances = _compute_moments(predictors, y)
    eigenvalues, vectors = np.linalg.eigh(gram)
    penalties = np.logspace(-3, 3, _STEP_COUNT)
    return penalties, vectors @ ((covariances @ vectors)[:, None] / (eigenvalues[:, None] + penalties))


def compute_lasso_path(predictors: Array, y: Array) -> tuple[Array, Array]:
    """Return the same as `compute_ridge_path`, by least angle regression (Efron et al., 2004)."""
    gram, correlations = _compute_moments(predictors, y)
    penalty = max_penalty = float(np.abs(correlations).max()) or 1.0
    coefficients = np.zeros(len(gram))
    is_active = np.arange(len(gram)) == np.abs(correlations).argmax()
    knots, solutions = [penalty], [coefficients]
    while penalty > 0 and correlations.any() and len(knots) < 10 * len(gram) + 2:
        direction = np.zeros(len(gram))
        signs = np.sign(correlations[is_active])
        direction[is_active] = np.linalg.lstsq(gram[is_active][:, is_active], signs)[0]
        drift = gram @ direction
        with np.errstate(all="ignore"):
            entries = [(penalty - correlations) / (1 - drift), (penalty + correlations) / (1 + drift)]
            steps = np.where(is_active, -coefficients / direction, entries)
        steps = np.where(steps > 1e-12 * max_penalty, steps, np.inf).min(axis=0)
        index, step = steps.argmin(), min(steps.min(), penalty)
        coefficients, correlations = coefficients + step * direction, correlations - step * drift
        if step < penalty:
            coefficients[index] = 0  # it is about to enter, or has just left
            is_active[index] = not is_active[index]
        penalty -= step
        knots.append(penalty)
        solutions.append(coefficients)
    penalties = max_penalty * np.logspace(-2.5, 0.2, _STEP_COUNT)
    return penalties, np.array(
        [np.interp(penalties, knots[::-1], path) for path in np.array(solutions[::-1]).T]
    )


def _compute_moments(predictors: Array, y: Array) -> tuple[Array, Array]:
    """Return XᵀX/n and Xᵀy/n for the standardised `predictors`. A constant one counts as zeros."""
    centred = predictors - predictors.mean(axis=1, keepdims=True)
    scales = centred.std(axis=1, keepdims=True)
    standardised = centred / np.where(np.ptp(predictors, axis=1, keepdims=True) > 0, scales, np.inf)
    return standardised @ standardised.T / len(y), standardised @ (y - y.mean()) / len(y)
