"""The coefficient table, and the estimate, test and interval of one term. `_term` is that term's index."""

from dataclasses import replace

import numpy as np

from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.intervals import (
    LIMIT_COLUMNS,
    build_interval_working,
    build_limits,
    list_critical_value_mistakes,
)
from engine.families.linear_model.working import build_p_value_working, build_result_table, list_term_labels
from engine.families.shared import mistakes
from engine.families.shared.inference import build_t_statistic
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import SLOPE_MARGIN, STATISTIC_MARGIN, Array, Mistake, Quantity, Route, bind_inputs
from engine.stats.least_squares import compute_p_value

SMALL_P_VALUES = "Below 0.001, you may type <0.001."
# A p-value that underflows to 0 would be marked like a key of 0, to a fixed number of decimals.
MIN_P_VALUE = 1e-300
# Half of a smaller p-value could not be told from it at any precision.
_MIN_HALVED_P_VALUE = 1e-150


def _halve_p_value(p: Array) -> Array:
    return np.where(p > _MIN_HALVED_P_VALUE, p / 2, p)


def _build_one_tail_mistake(name: str) -> Mistake:
    return Mistake(
        "one_tail_for_two",
        "One tail for two",
        bind_inputs([name], _halve_p_value),
        "This is the area of one tail. The test is two-sided, so both tails count.",
    )


def _build_variance_mistake(name: str) -> Mistake:
    return mistakes.ROOT_LEFT_OUT.bind_formula(
        bind_inputs([name], np.square), "This is the variance of the estimate. Take its square root."
    )


COEFFICIENTS = Quantity(
    "coefficients",
    lambda _coefficients: _coefficients,
    label="Coefficients",
    skill="multiple-regression",
    prompt="Give the estimate of each coefficient.",
    columns=("Estimate",),
    rows=list_term_labels,
    working=(
        "Fit `{{model}}`. The estimates are `coef(fit)` in R, and `fit.params` in statsmodels, which may "
        "list them in another order.",
        build_result_table("coefficients"),
    ),
    mistakes=(
        Mistake(
            "intercept_last",
            "Intercept in the wrong place",
            lambda _coefficients: (
                np.roll(_coefficients, -1, axis=0) * (1 if len(_coefficients) > 1 else np.nan)
            ),
            "The values are in the wrong order. Match each one to the term named in its row.",
        ),
    ),
    has_shared_unit=False,
    margin=SLOPE_MARGIN,
    is_printed=True,
)

STANDARD_ERRORS = Quantity(
    "standard_errors",
    lambda rse, _unscaled_errors: rse * _unscaled_errors,
    label="Standard errors",
    skill="inference",
    prompt="Give the standard error of each coefficient.",
    columns=("Standard error",),
    rows=list_term_labels,
    working=(
        r"Each standard error is $s = {{rse}}$ times the root of a diagonal entry of $(X^\top X)^{-1}$. R's "
        "`summary(fit)` lists them under Std. Error, and statsmodels has them in `fit.bse`.",
        build_result_table("standard_errors"),
    ),
    working_inputs=(),
    mistakes=(_build_variance_mistake("standard_errors"),),
    bounds=NON_NEGATIVE,
    has_shared_unit=False,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

T_STATISTICS = replace(
    build_t_statistic(
        "t_statistics",
        "coefficients",
        "standard_errors",
        label="t statistics",
        prompt="Give the $t$ statistic of each coefficient.",
        columns=("$t$",),
        rows=list_term_labels,
        working=("Divide each estimate by its standard error.", build_result_table("t_statistics")),
        has_shared_unit=False,
        is_printed=True,
    ),
    skill="tests",
)

P_VALUES = Quantity(
    "p_values",
    lambda t_statistics, df: np.maximum(compute_p_value(t_statistics, df), MIN_P_VALUE),
    label="p-values",
    skill="tests",
    prompt=f"Give the two-sided p-value of each coefficient. {SMALL_P_VALUES}",
    columns=("p-value",),
    rows=list_term_labels,
    working=(
        "Each p-value is the area beyond $\\pm t$ in both tails of the $t$ distribution with {{df}} degrees "
        "of freedom.",
        build_result_table("p_values"),
    ),
    mistakes=(_build_one_tail_mistake("p_values"),),
    bounds=(0, 1),
    trivial=(0, 1),
    ratio=True,
    has_shared_unit=False,
    is_printed=True,
    is_p_value=True,
)

COEFFICIENT = Quantity(
    "coefficient",
    lambda coefficients, _term: select_cell(coefficients, _term),
    label="One coefficient",
    skill="multiple-regression",
    prompt="Give the estimated coefficient of `{{term}}`.",
    working="In the fit, the coefficient of `{{term}}` is $b_j = {{coefficient}}$.",
    margin=SLOPE_MARGIN,
    is_printed=True,
)

STANDARD_ERROR = Quantity(
    "standard_error",
    lambda standard_errors, _term: select_cell(standard_errors, _term),
    label="Its standard error",
    skill="inference",
    prompt="Give the standard error of the coefficient of `{{term}}`.",
    working=r"The row of `{{term}}` in the table of coefficients has $\mathrm{SE}(b_j) = "
    r"{{standard_error}}$.",
    working_inputs=(),
    mistakes=(
        _build_variance_mistake("standard_error"),
        Mistake(
            "rse_for_standard_error",
            "Residual standard error for a coefficient's",
            lambda rse: rse,
            "This is the residual standard error, which describes the points. Each coefficient has a "
            "standard error of its own, in its row of the table.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

T_STATISTIC = replace(
    build_t_statistic(
        "t_statistic",
        "coefficient",
        "standard_error",
        label="Its t statistic",
        prompt="Find the $t$ statistic for testing that the true coefficient of `{{term}}` is 0.",
        working=r"$$t = \frac{b_j}{\mathrm{SE}(b_j)} = \frac{ {{coefficient}} }{ {{standard_error}} }"
        r" = {{t_statistic}}$$",
    ),
    skill="tests",
)

P_VALUE = Quantity(
    "p_value",
    lambda t_statistic, df: np.maximum(compute_p_value(t_statistic, df), MIN_P_VALUE),
    label="Its p-value",
    skill="tests",
    prompt=f"Give the two-sided p-value for the coefficient of `{{{{term}}}}`. {SMALL_P_VALUES}",
    working=build_p_value_working(
        r"With {{df}} degrees of freedom, the area in both tails beyond $t = {{t_statistic}}$ is {{p}}.",
        "p_value",
    ),
    mistakes=(_build_one_tail_mistake("p_value"),),
    bounds=(0, 1),
    trivial=(0, 1),
    ratio=True,
    is_printed=True,
    is_p_value=True,
)

COEFFICIENT_INTERVAL = Quantity(
    "coefficient_interval",
    lambda coefficient, coefficient_margin: build_limits(coefficient, coefficient_margin),
    label="Its confidence interval",
    skill="intervals",
    prompt="Find a {{confidence}}% confidence interval for the coefficient of `{{term}}`.",
    columns=LIMIT_COLUMNS,
    rows=lambda context: [context.render_inline("`{{term}}`")],
    working=build_interval_working("coefficient_interval", "coefficient", "standard_error"),
    mistakes=list_critical_value_mistakes("coefficient", "standard_error"),
)

QUANTITIES = (
    Quantity(
        "_unscaled_errors",
        lambda _covariance_root: np.sqrt(np.add.reduce(_covariance_root**2, axis=1)),
        exact=True,
    ),
    COEFFICIENTS,
    STANDARD_ERRORS,
    T_STATISTICS,
    P_VALUES,
    COEFFICIENT,
    STANDARD_ERROR,
    T_STATISTIC,
    P_VALUE,
    Quantity(
        "coefficient_margin",
        lambda t_critical, standard_error: t_critical * standard_error,
        routes=(Route(lambda _t_critical, standard_error: _t_critical * standard_error),),
        is_rounded_step=True,
    ),
    COEFFICIENT_INTERVAL,
)
