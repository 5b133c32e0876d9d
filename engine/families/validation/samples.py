"""The `given` values of each validation exercise, from real fits. Axis 0 of each array indexes variants."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.quantities import Array
from engine.stats.least_squares import LeastSquaresFit

TUNING_VALUES = {"degree": (1, 2, 3, 4, 5, 6, 7, 8), "penalty": (0.1, 0.3, 1, 3, 10, 30, 100, 300)}
TUNING_CASE_COUNT, TUNING_FOLD_COUNT = 60, 5
_TRAINING_COUNT, _TEST_COUNT, _LOO_COUNT = 4, 3, 5
_RIDGE_PREDICTOR_COUNT = 36
_CANDIDATES_PER_VARIANT = 12


def _sample_points(
    scenarios: Sequence[Scenario], row_count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return integer x, distinct in each variant, and integer y, each (variants, `row_count`)."""
    settings = np.array([(*s.x.range, *s.x.slope, sum(s.intercept) / 2) for s in scenarios]).reshape(-1, 5)
    low, high, *slopes, intercept = settings.T[..., None]
    slope, step = rng.uniform(*slopes), np.maximum((high - low) // 11, 1)
    x = np.ceil(low) + step * rng.random((len(scenarios), 11)).argsort(axis=1)[:, :row_count]
    noise_sd = np.maximum(np.abs(slope) * step, 1.2)
    return x.astype(int), (intercept + slope * x + noise_sd * rng.standard_normal(x.shape)).round().astype(
        int
    )


def _sort_rows(x: Array, y: Array) -> tuple[Array, Array]:
    order = x.argsort(axis=1)
    return np.take_along_axis(x, order, 1), np.take_along_axis(y, order, 1)


def sample_holdout(scenarios: Sequence[Scenario], rng: np.random.Generator) -> dict[str, Array]:
    x, y = _sample_points(scenarios, _TRAINING_COUNT + _TEST_COUNT, rng)
    training_x, training_y = _sort_rows(x[:, :_TRAINING_COUNT], y[:, :_TRAINING_COUNT])
    test_x, test_y = _sort_rows(x[:, _TRAINING_COUNT:], y[:, _TRAINING_COUNT:])
    slope = (
        LeastSquaresFit(training_x.T[None].astype(float), training_y.T.astype(float)).coefficients[1].round(1)
    )
    return {
        "training_x": training_x,
        "training_y": training_y,
        "test_x": test_x,
        "test_y": test_y,
        "slope": slope + 0.0,
        "intercept": (training_y.mean(axis=1) - slope * training_x.mean(axis=1)).round(1) + 0.0,
    }


def sample_leave_one_out(scenarios: Sequence[Scenario], rng: np.random.Generator) -> dict[str, Array]:
    x, y = _sort_rows(*_sample_points(scenarios, _LOO_COUNT, rng))
    squares = (x - x.mean(axis=1, keepdims=True)) ** 2
    return {
        "loo_x": x,
        "loo_count": np.full(len(x), _LOO_COUNT),
        "residuals": LeastSquaresFit(x.T[None].astype(float), y.T.astype(float)).residuals.T.round(2) + 0.0,
        "leverages": (1 / _LOO_COUNT + squares / squares.sum(axis=1, keepdims=True)).round(2),
    }


def sample_folds(count: int, rng: np.random.Generator) -> dict[str, Sequence[object]]:
    """Cross-validate a model with 5 coefficients. Its errors do not depend on the true coefficients."""
    fold_counts, fold_sizes = rng.integers(4, 7, count), rng.integers(6, 16, count)
    fitted_errors: list[object] = [None] * count
    held_out_errors = list(fitted_errors)
    for fold_count, fold_size in set(zip(fold_counts.tolist(), fold_sizes.tolist(), strict=True)):
        indexes = np.flatnonzero((fold_counts == fold_count) & (fold_sizes == fold_size))
        noise = rng.standard_normal((fold_count * fold_size, len(indexes))) * rng.uniform(
            2.5, 6, len(indexes)
        )
        squares = (_build_fold_operators(fold_count, fold_size) @ noise) ** 2
        by_fold = squares.reshape(fold_count, fold_count, fold_size, -1).mean(
            axis=2
        )  # (round, fold, variants)
        held_out = by_fold.diagonal()
        fitted = (by_fold.sum(axis=1).T - held_out) / (fold_count - 1)
        for index, first, second in zip(
            indexes, fitted.round(1).tolist(), held_out.round(1).tolist(), strict=True
        ):
            fitted_errors[index], held_out_errors[index] = first, second
    return {
        "fold_count": fold_counts.tolist(),
        "case_count": (fold_counts * fold_sizes).tolist(),
        "fitted_errors": fitted_errors,
        "held_out_errors": held_out_errors,
    }


def _build_residual_operator(design: Array, is_fitted: Array, penalty: float = 0) -> Array:
    """Return (rows, rows), which maps y to the errors of a fit to the rows `is_fitted`."""
    penalties = np.diag([0] + [penalty] * (design.shape[1] - 1))  # the intercept is not penalised
    fitted_design = design.T * is_fitted
    return np.eye(len(design)) - design @ np.linalg.solve(fitted_design @ design + penalties, fitted_design)


@cache
def _build_fold_operators(fold_count: int, fold_size: int) -> Array:
    folds = np.arange(fold_count).repeat(fold_size)
    design = np.column_stack([np.ones(len(folds)), np.random.default_rng(0).standard_normal((len(folds), 4))])
    return np.stack([_build_residual_operator(design, folds != fold) for fold in range(fold_count)])


@cache
def _build_tuning_operators(tuned: str) -> tuple[Array, Array, Array]:
    """Return the largest design, and (settings, rows, rows) maps from y to training and test errors."""
    rows = np.arange(TUNING_CASE_COUNT)
    if tuned == "degree":  # x is denser at its ends, where a held-out case would otherwise swamp the error
        design = np.cos(np.outer((rows + 0.5) * np.pi / len(rows), np.arange(TUNING_VALUES[tuned][-1] + 1)))
        models = [(design[:, : int(degree) + 1], 0.0) for degree in TUNING_VALUES[tuned]]
    else:
        predictors = np.random.default_rng(0).standard_normal((len(rows), _RIDGE_PREDICTOR_COUNT))
        design = np.column_stack([np.ones(len(rows)), (predictors - predictors.mean(0)) / predictors.std(0)])
        models = [(design, penalty) for penalty in TUNING_VALUES[tuned]]
    training = np.stack(
        [_build_residual_operator(columns, rows >= 0, penalty) for columns, penalty in models]
    )
    held_out = np.empty_like(training)
    for fold in range(TUNING_FOLD_COUNT):
        is_held_out = rows % TUNING_FOLD_COUNT == fold
        for index, (columns, penalty) in enumerate(models):
            held_out[index, is_held_out] = _build_residual_operator(columns, ~is_held_out, penalty)[
                is_held_out
            ]
    return design, training, held_out


def find_one_se_index(cv_errors: Array, cv_standard_errors: Array, prefers_last: Array | bool) -> Array:
    """Return the simplest setting within a standard error of the best. Errors are (settings, variants)."""
    limit = np.take_along_axis(cv_errors + cv_standard_errors, cv_errors.argmin(axis=0)[None], 0)
    is_within = cv_errors <= limit
    return np.where(
        prefers_last, len(is_within) - 1 - is_within[::-1].argmax(axis=0), is_within.argmax(axis=0)
    )


def sample_tuning(tuned: str, count: int, needs_one_se: bool, rng: np.random.Generator) -> dict[str, Array]:
    """Return up to `count` error curves with a clear answer. Each answer is about equally frequent."""
    design, training, held_out = _build_tuning_operators(tuned)
    size, term_count = _CANDIDATES_PER_VARIANT * count + 100, design.shape[1]
    if tuned == "degree":
        is_present = np.arange(term_count)[:, None] <= rng.integers(1, 8, size)
        coefficients = (
            is_present * rng.uniform(0.3, 0.9, (term_count, size)) * rng.choice([-1, 1], (term_count, size))
        )
    else:
        coefficients = rng.standard_normal((term_count, size)) * 10 ** rng.uniform(-0.9, 0, size)
    y = (design @ coefficients + rng.standard_normal((len(design), size))) * rng.uniform(3, 7, size)
    fold_errors = ((held_out @ y) ** 2).reshape(len(held_out), -1, TUNING_FOLD_COUNT, size).mean(axis=1)
    errors = fold_errors.mean(axis=1).round(1)
    standard_errors = (fold_errors.std(axis=1, ddof=1) / np.sqrt(TUNING_FOLD_COUNT)).round(1)
    best, one_se = errors.argmin(axis=0), find_one_se_index(errors, standard_errors, tuned == "penalty")
    lowest, runner_up = np.sort(errors, axis=0)[:2]
    # The setting with the lowest training error is never the answer.
    is_clear = (runner_up > lowest * 1.02) & (best != (0 if tuned == "penalty" else len(errors) - 1))
    if needs_one_se:
        limit = lowest + standard_errors[best, np.arange(size)]
        is_clear &= (one_se != best) & (np.abs(errors - limit).min(axis=0) > 0.15)
    [candidates] = is_clear.nonzero()
    weights = np.ones(len(candidates))
    for keys in (best[candidates], one_se[candidates])[: 1 + needs_one_se] * 3:  # iterative raking
        weights /= np.bincount(keys, weights)[keys]
    chosen = rng.choice(candidates, min(count, len(candidates)), replace=False, p=weights / weights.sum())
    chosen = rng.permutation(chosen)
    return {
        "training_errors": ((training @ y[:, chosen]) ** 2).mean(axis=1).round(1).T,
        "cv_errors": errors.T[chosen],
        "cv_standard_errors": standard_errors.T[chosen],
        "tunes_penalty": np.full(len(chosen), int(tuned == "penalty")),
    }
