"""Quantity graph of multiple regression. `predictors` has shape (k, rows, ..., variants)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.multiple_regression.exhibits import compute_integer_inverse, render_matrix
from engine.families.shared import goodness_of_fit, mistakes, residuals, sums
from engine.families.shared.inference import build_t_statistic
from engine.quantities import (
    PREDICTION_MARGIN,
    SLOPE_MARGIN,
    Array,
    Habit,
    Mistake,
    Quantity,
    Route,
    declare_constant,
    mean,
    subtract_without_noise,
    total,
)
from engine.rendering.number_formatting import format_number
from engine.stats.least_squares import LeastSquaresFit, compute_p_value
from engine.text import Tex, data_table
from engine.types import Conventions

HABITS = (
    Habit(("coefficients",), mixed=False),
    Habit(("slopes",), mixed=False),
)
KEEP_FRACTIONS = r"Keep $(X^\top X)^{-1}$ exact, as fractions: rounding it throws the coefficients far out."
OUTPUT_DIGITS = 4


def _add_intercept_row(rows: Array) -> Array:
    return np.concatenate([np.ones_like(rows[:1]), rows])


def _stack_coefficients(intercept: Array, slopes: Array) -> Array:
    return np.stack(np.broadcast_arrays(intercept, *slopes))


def _compute_inverse(matrix: Array) -> Array:
    """Invert `matrix`, of shape (p, p, ...). Return NaN where it is singular, as a submitted one may be."""
    stacked = np.moveaxis(matrix, (0, 1), (-2, -1))
    size = np.abs(np.linalg.det(stacked))[..., None, None]
    is_regular = (size > 0) & np.isfinite(size)
    inverse = np.linalg.inv(np.where(is_regular, stacked, np.eye(len(matrix))))
    return np.moveaxis(np.where(is_regular, inverse, np.nan), (-2, -1), (0, 1))


def _apply_matrix(matrix: Array, vector: Array) -> Array:
    return np.add.reduce(matrix * vector, axis=1)


def _fit_predictors_separately(predictors: Array, y: Array) -> Array:
    means = np.add.reduce(predictors, axis=1) / len(y)
    deviations = predictors - means[:, None]
    slopes = _apply_matrix(deviations, y) / np.add.reduce(deviations**2, axis=1)
    return _stack_coefficients(mean(y) - total(slopes * means), slopes) * (1 if len(slopes) > 1 else np.nan)


def _select_element(selected_index: Array, values: Array) -> Array:
    return sum(value * (selected_index == index) for index, value in enumerate(values))  # type: ignore[return-value]


def round_to_output_digits(values: Array) -> Array:
    """Round `values` to `OUTPUT_DIGITS` significant digits, as the output table does."""
    scale = 10.0 ** (OUTPUT_DIGITS - 1 - np.floor(np.log10(np.abs(values) + (values == 0))))
    return np.rint(values * scale) / scale


def render_term_labels(context: VariantContext) -> list[str]:
    return [context.render_inline(f"$b_{{{index}}}$") for index in range(int(context["k"]) + 1)]


def _render_coefficient_table(context: VariantContext) -> str:
    values = [format_number(value) for value in context["coefficients"].tolist()]
    return data_table([("", render_term_labels(context)), ("Estimate", values)], row_headers=True)


def _format_dot_product(left: Array, right: Array) -> Tex:
    terms = (
        rf"{_format_factor(a)} \times {_format_factor(b)}"
        for a, b in zip(left.tolist(), right.tolist(), strict=True)
    )
    return Tex(" + ".join(terms))


def _format_factor(value: float) -> str:
    digits = format_number(abs(value)).replace("\u202f", "")
    return f"(-{digits})" if value < 0 else digits


_INTERCEPT_COLUMN = "The first column of $X$ is all ones, for the intercept."


def _build_normal_equations(size: int) -> tuple[Quantity, ...]:
    square = tuple(str(column + 1) for column in range(size))
    return (
        Quantity("design", lambda predictors: _add_intercept_row(predictors), exact=True),
        Quantity(
            "xtx",
            lambda design: np.einsum("ir...,jr...->ij...", design, design),
            label="XᵀX",
            is_working=True,
            skill="multiple-regression",
            prompt=rf"Find $X^\top X$. {_INTERCEPT_COLUMN}",
            working=(
                r"Each entry sums the products of two columns of $X$. So the first row holds $n$ and "
                r"the predictors' sums, the diagonal holds sums of squares, and the matrix is symmetric.",
                lambda context: render_matrix(context["xtx"]),
            ),
            columns=square,
        ),
        Quantity(
            "xty",
            lambda design, y: _apply_matrix(design, y),
            label="Xᵀy",
            is_working=True,
            skill="multiple-regression",
            prompt=rf"Find $X^\top y$. {_INTERCEPT_COLUMN}",
            working=r"Multiply each column of $X$ by $y$, and sum: $\sum y$, $\sum x_1 y$ and so on. "
            "That gives {{xty}}.",
            columns=(r"$X^\top y$",),
        ),
        Quantity(
            "xtx_inverse",
            lambda xtx: _compute_inverse(xtx),
            label="(XᵀX)⁻¹",
            is_working=True,
            skill="multiple-regression",
            prompt=r"Find $(X^\top X)^{-1}$. Fractions keep the next step exact.",
            working=(
                r"Divide each cofactor of $X^\top X$ by its determinant, or use row reduction.",
                lambda context: render_matrix(context["xtx_inverse"]),
            ),
            columns=square,
        ),
    )


_BY_MATRICES = (
    r"The normal equations $X^\top X B = X^\top y$ give $B = (X^\top X)^{-1} X^\top y$. Each coefficient is "
    r"one row of the inverse times the column $X^\top y$."
)
_BY_SOFTWARE = (
    "Fit by software: `summary(lm(y ~ ., data))` in R, or `OLS(y, add_constant(X)).fit()` in statsmodels, "
    "where `y` is the response's column. The same fit gives the residuals and their sum of squares."
)


def _render_matrix_working(context: VariantContext) -> str:
    if not (inverse := compute_integer_inverse(context)):
        return context.render(_BY_MATRICES)
    return context.render(
        _BY_MATRICES + r" So $b_0 = ({{products}}) / {{divisor}}$, and likewise for the others.",
        products=_format_dot_product(inverse[0][0], context["xty"]),
        divisor=inverse[1],
    )


def _render_prediction_working(context: VariantContext) -> str:
    return context.render(
        r"Multiply each slope by its predictor's value, and add the intercept: "
        r"$\hat y = {{first}} + {{products}} = {{prediction}}$.",
        first=context["coefficients"][0],
        products=_format_dot_product(context["coefficients"][1:], context["x_new"]),
    )


COEFFICIENTS = Quantity(
    "coefficients",
    lambda exact_coefficients: exact_coefficients,
    label="Coefficients",
    skill="multiple-regression",
    prompt="Find the least-squares coefficients.",
    columns=("Estimate",),
    rows=render_term_labels,
    working=(_BY_SOFTWARE, _render_coefficient_table),
    routes=(
        Route(lambda intercept_from_means, slopes: _stack_coefficients(intercept_from_means, slopes)),
        Route(
            lambda xtx_inverse, xty, k, rounding: _apply_matrix(xtx_inverse, xty) + (k + 1) * rounding,
            needs=("xtx_inverse",),
        ),
        Route(lambda xtx, xty: _apply_matrix(_compute_inverse(xtx), xty), needs=("xtx", "xty")),
    ),
    mistakes=(
        Mistake(
            "separate_fits",
            "Each predictor fitted alone",
            _fit_predictors_separately,
            "These slopes fit each predictor alone. Fit them together, so that each allows for the rest.",
        ),
        Mistake(
            "intercept_last",
            "Intercept in the wrong place",
            lambda exact_coefficients: np.roll(exact_coefficients, -1, axis=0),
            "The values are in the wrong order. The intercept comes first.",
        ),
        Mistake(
            "inverse_left_out",
            "XᵀX not inverted",
            lambda xtx, xty: _apply_matrix(xtx, xty),
            r"You multiplied by $X^\top X$ itself. Multiply by its inverse.",
        ),
    ),
    has_shared_unit=False,
    margin=SLOPE_MARGIN,
    is_printed=True,
)

PREDICTION = Quantity(
    "prediction",
    lambda prediction_terms: total(prediction_terms),
    label="Prediction",
    skill="multiple-regression",
    prompt="Predict {{y_name}} when {{new_case}}.",
    unit="{{y_unit}}",
    terms=lambda coefficients: coefficients[0],
    margin=PREDICTION_MARGIN,
    working=_render_prediction_working,
    mistakes=(
        mistakes.INTERCEPT_LEFT_OUT.bind_formula(
            lambda prediction_terms: total(prediction_terms[1:]),
            "The intercept is missing. Add it to the predictors' terms.",
        ),
    ),
)

T_STATISTIC = build_t_statistic(
    "t_statistic",
    "focus_estimate",
    "focus_se",
    label="t statistic",
    prompt="Find the $t$ statistic for the coefficient of {{focus_name}}.",
    working="Divide the estimate by its standard error: "
    r"$t = {{focus_estimate}} / {{focus_se}} = {{t_statistic}}$.",
)

_SHARED = (
    declare_constant("focus", 1),
    Quantity("x_new", lambda predictors: predictors[:, 0], exact=True),
    Quantity(
        "exact_coefficients", lambda predictors, y: LeastSquaresFit(predictors, y).coefficients, exact=True
    ),
    Quantity(
        "exact_errors", lambda predictors, y: LeastSquaresFit(predictors, y).standard_errors, exact=True
    ),
    Quantity("exact_residuals", lambda predictors, y: LeastSquaresFit(predictors, y).residuals, exact=True),
    Quantity(
        "p_values",
        lambda exact_coefficients, exact_errors, df: compute_p_value(exact_coefficients / exact_errors, df),
        exact=True,
    ),
    Quantity("prediction_terms", lambda coefficients, x_new: coefficients * _add_intercept_row(x_new)),
    Quantity("focus_estimate", lambda focus, coefficients: _select_element(focus, coefficients)),
    Quantity("focus_se", lambda focus, standard_errors: _select_element(focus, standard_errors)),
    PREDICTION,
    T_STATISTIC,
    *residuals.DEGREES_OF_FREEDOM,
    *goodness_of_fit.ADJUSTMENT,
)

# Rounded coefficients are enumerated case by case: far from x = 0 they cause large errors in fitted values.
_FITTED = Quantity(
    "fitted",
    lambda y, exact_residuals, rounding: y - exact_residuals + rounding,
    working_inputs=("coefficients",),
    routes=(
        Route(
            lambda coefficients, design, k, rounding: total(coefficients[:, None] * design) + k * rounding,
            needs=("coefficients", "xtx", "xty", "xtx_inverse"),
        ),
        Route(
            lambda intercept_from_means, slopes, predictors, k, rounding: (
                intercept_from_means + total(slopes[:, None] * predictors) + k * rounding
            ),
            needs=("slopes",),
        ),
    ),
)


def build_data_quantities(conventions: Conventions, k: int, by_hand: bool) -> Sequence[Quantity]:
    adjusted = goodness_of_fit.ADJUSTED_R_SQUARED
    by_matrices = replace(
        COEFFICIENTS,
        working=(_render_matrix_working, _render_coefficient_table),
        working_inputs=("xty",),
        prompt=f"{COEFFICIENTS.prompt} {KEEP_FRACTIONS}",
    )
    return (
        *_build_normal_equations(k + 1),
        by_matrices if by_hand else COEFFICIENTS,
        *_SHARED,
        Quantity(
            "standard_errors", lambda exact_errors: exact_errors, has_shared_unit=False, is_printed=True
        ),
        Quantity("slopes", lambda exact_coefficients: exact_coefficients[1:], has_shared_unit=False),
        Quantity("means", lambda predictors, n: np.add.reduce(predictors, axis=1) / n, has_shared_unit=False),
        Quantity("terms_at_means", lambda slopes, means: slopes * means),
        Quantity(
            "intercept_from_means",
            lambda mean_y, terms_at_means: subtract_without_noise(mean_y, total(terms_at_means)),
        ),
        _FITTED,
        *residuals.ERRORS,
        *(
            replace(step, label="")
            for step in sums.build_mean_quantities("y") + sums.build_centred_sum("y", "y", from_sums=False)
        ),
        goodness_of_fit.SST.exclude_mistakes("explained_sum"),
        *residuals.build_mean_squares(conventions),
        residuals.MAE,
        residuals.RSE,
        goodness_of_fit.R_SQUARED.exclude_mistakes("r_for_r_squared"),
        replace(adjusted, routes=(*adjusted.routes, goodness_of_fit.FROM_VARIANCES)),
    )


# The student sees only the output table, so the keys derive from its rounded values.
OUTPUT_QUANTITIES = (
    *(step for step in _SHARED if step.name not in ("error_variance", "variance_y")),
    Quantity(
        "coefficients",
        lambda exact_coefficients: round_to_output_digits(exact_coefficients),
        has_shared_unit=False,
    ),
    Quantity(
        "standard_errors", lambda exact_errors: round_to_output_digits(exact_errors), has_shared_unit=False
    ),
    Quantity(
        "r_squared", lambda predictors, y: round_to_output_digits(LeastSquaresFit(predictors, y).r_squared)
    ),
    goodness_of_fit.ADJUSTED_R_SQUARED,
)
