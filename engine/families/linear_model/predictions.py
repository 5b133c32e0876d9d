"""Linear combinations of the coefficients, and the prediction for a new case with its two intervals."""

from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.linear_model.intervals import (
    LIMIT_COLUMNS,
    build_interval_working,
    build_limits,
    list_critical_value_mistakes,
)
from engine.families.linear_model.working import format_digits, format_weighted_sum
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import (
    PREDICTION_MARGIN,
    STATISTIC_MARGIN,
    Array,
    Formula,
    Mistake,
    Quantity,
    bind_inputs,
    get_input_names,
    total,
)
from engine.stats.design import Design
from engine.text import data_table

_PRODUCTS_SUFFIX = "_products"
INTERACTION_LEFT_OUT = mistakes.MistakeType("interaction_left_out", "Interaction left out")
OTHER_INTERVAL = mistakes.MistakeType("other_interval", "One interval for the other")


def _multiply_coefficients(coefficients: Array, weights: Array) -> Array:
    """Return the products, shaped as `weights`: (coefficients, batch...) or (coefficients, rows, ...)."""
    return (coefficients if weights.ndim == coefficients.ndim else coefficients[:, None]) * weights


def bind_weights(weights: str) -> Formula:
    """Return the coefficients times the quantity `weights`, summed, for use in `declare_combination`."""
    return bind_inputs([weights + _PRODUCTS_SUFFIX], total)


def declare_combination(name: str, weights: str, explanation: str, **settings: Any) -> tuple[Quantity, ...]:
    """Declare `name` as the coefficients times `weights`, summed: a number, or a table with `columns`."""

    def render_working(context: VariantContext) -> str:
        if "rows" not in settings:
            is_one_coefficient = np.abs(context[weights]).sum() == np.abs(context[weights]).max() == 1
            return context.render(
                explanation + " That gives $" + "{{sum}} = " * (not is_one_coefficient) + "{{result}}$.",
                sum=format_weighted_sum(context, context[weights]),
                result=format_digits(context, context[name]),
            )
        sums = [
            context.render_inline("${{sum}}$", sum=format_weighted_sum(context, row))
            for row in context[weights].T
        ]
        results = [format_digits(context, value) for value in context[name].tolist()]
        heading = context.render_inline(settings["columns"][0])
        table = data_table(
            [("", settings["rows"](context)), ("Working", sums), (heading, results)], row_headers=True
        )
        return context.render(explanation) + table

    quantity = Quantity(
        name, bind_weights(weights), working=render_working, is_rounded_step=True, is_reading=True, **settings
    )
    # The products are steps of their own, because the cells of one input are all rounded the same way.
    products = {
        step
        for formula in quantity.formulas
        for step in get_input_names(formula)
        if step.endswith(_PRODUCTS_SUFFIX)
    }
    return (
        *(
            Quantity(
                step,
                bind_inputs(["coefficients", step.removesuffix(_PRODUCTS_SUFFIX)], _multiply_coefficients),
                is_rounded_step=True,
            )
            for step in sorted(products)
        ),
        quantity,
    )


PREDICTION = declare_combination(
    "prediction",
    "x_new",
    "Multiply each coefficient by the value of its term in this case, and add.",
    label="Prediction",
    skill="multiple-regression",
    prompt="Predict `{{y_name}}` when {{new_case}}.",
    terms=lambda coefficients: coefficients[0],
    margin=PREDICTION_MARGIN,
    mistakes=(
        mistakes.INTERCEPT_LEFT_OUT.bind_formula(
            lambda x_new_products, coefficient_count, k: np.where(
                coefficient_count > k, total(x_new_products[1:]), np.nan
            ),
            "The intercept is missing. Add it to the other terms.",
        ),
        INTERACTION_LEFT_OUT.bind_formula(
            bind_weights("_main_case_weights"),
            "The interaction is missing. Its coefficient multiplies the product of its variables.",
        ),
    ),
)

MEAN_SE = Quantity(
    "mean_se",
    lambda rse, _new_leverage: rse * np.sqrt(_new_leverage),
    label="Standard error of the mean response",
    skill="intervals",
    prompt="Find the standard error of the estimated mean of `{{y_name}}` when {{new_case}}.",
    working=r"The estimated mean has the standard error $s \sqrt{x_0^\top (X^\top X)^{-1} x_0} = "
    r"{{mean_se}}$. "
    "R's `predict` gives it with `se.fit = TRUE`, and statsmodels' `get_prediction` as `se_mean`.",
    working_inputs=(),
    mistakes=(
        Mistake(
            "se_of_a_mean",
            "s/√n for the standard error",
            lambda rse, n: rse / np.sqrt(n),
            r"$s/\sqrt n$ holds only at the centre of the data. The fit is less certain farther from it.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

PREDICTION_SE = Quantity(
    "prediction_se",
    lambda mean_se, rse: np.hypot(mean_se, rse),
    label="Standard error of a new observation",
    skill="intervals",
    prompt="Find the standard error for predicting `{{y_name}}` in one new case where {{new_case}}.",
    working=r"A new case also scatters about the mean, with standard deviation $s = {{rse}}$. The variances "
    r"add, so its standard error is $\sqrt{ {{mean_se}}^2 + {{rse}}^2 } = {{prediction_se}}$.",
    working_inputs=("mean_se",),
    mistakes=(
        Mistake(
            "errors_added",
            "Standard errors added",
            lambda mean_se, rse: mean_se + rse,
            "Variances add, and standard errors do not. Square both, add, and take the root.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
)


def _build_response_interval(
    name: str, error: str, other_error: str, feedback: str, **settings: Any
) -> Quantity:
    def bind_error(standard_error: str) -> Formula:
        return bind_inputs(
            ["prediction", "_t_critical", standard_error], lambda centre, t, se: build_limits(centre, t * se)
        )

    return Quantity(
        name,
        bind_error(error),
        skill="intervals",
        columns=LIMIT_COLUMNS,
        rows=lambda context: [context.render_inline("`{{y_name}}`")],
        working=build_interval_working(name, "prediction", error),
        mistakes=(
            OTHER_INTERVAL.bind_formula(bind_error(other_error), feedback),
            *list_critical_value_mistakes("prediction", error),
        ),
        is_printed=True,
        **settings,
    )


_QUANTITIES = (
    *PREDICTION,
    Quantity(
        "_new_leverage",
        lambda x_new, _covariance_root: total(total(x_new[:, None] * _covariance_root) ** 2),
        exact=True,
    ),
    MEAN_SE,
    PREDICTION_SE,
    _build_response_interval(
        "confidence_interval",
        "mean_se",
        "prediction_se",
        "This is the prediction interval for one new case. The interval for the mean leaves out the scatter "
        "of single cases, so it is narrower.",
        label="Confidence interval for the mean response",
        prompt="Find a {{confidence}}% confidence interval for the mean of `{{y_name}}` when {{new_case}}.",
    ),
    _build_response_interval(
        "prediction_interval",
        "prediction_se",
        "mean_se",
        "This is the confidence interval for the mean. One new case also scatters about that mean, so its "
        "interval is wider.",
        label="Prediction interval",
        prompt="Find a {{confidence}}% prediction interval for `{{y_name}}` in one new case where "
        "{{new_case}}.",
    ),
)


def declare_predictions(design: Design) -> list[Quantity]:
    """Declare the quantities of the new case. Students may round a computed value, such as log(area)."""
    is_computed = np.array(
        [
            any(level is None and not variable.is_polynomial for variable, level in column)
            for column in design.columns
        ]
    )
    products = "x_new" + _PRODUCTS_SUFFIX
    return [
        *(quantity for quantity in _QUANTITIES if quantity.name != products),
        Quantity(
            "_computed_values",
            lambda x_new: (x_new.T * is_computed).T,
            has_shared_unit=False,
            is_rounded_step=True,
        ),
        Quantity(
            products,
            lambda coefficients, x_new, _computed_values: (
                coefficients * np.where(_computed_values, _computed_values, x_new)
            ),
            is_rounded_step=True,
        ),
    ]
