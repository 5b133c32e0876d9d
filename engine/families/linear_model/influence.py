"""Leverage, scaled residuals and the effect of leaving a row out. `observation` counts rows from 1."""

import math

import numpy as np

from engine.families.linear_model.anova import COUNT_MARGIN
from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.working import build_result_table, list_term_labels
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE, REVERSED
from engine.quantities import SLOPE_MARGIN, STATISTIC_MARGIN, Array, Mistake, Quantity, mean, total

# A row with a leverage this close to 1 has a coefficient to itself, so nothing can predict it.
_MIN_RESIDUAL_SHARE = 1e-9
OTHER_RESIDUAL = mistakes.MistakeType("other_scaled_residual", "Standardised and studentised exchanged")
LEVERAGE_LEFT_OUT = mistakes.MistakeType("leverage_left_out", "Leverage left out")
ROW_KEPT = mistakes.MistakeType("row_not_removed", "Row not removed")
# For each value of `choose_observation`, the column whose largest absolute value marks the row.
OBSERVATION_RULES = {
    "largest_residual": "studentized_residuals",
    "highest_leverage": "leverages",
    "most_influential": "cooks_distances",
}


def _subtract_leverage(leverage: Array) -> Array:
    return np.where(1 - leverage > _MIN_RESIDUAL_SHARE, 1 - leverage, np.nan)


def _standardize(residual: Array, rse: Array, leverage: Array) -> Array:
    return residual / (rse * np.sqrt(_subtract_leverage(leverage)))


def _studentize(standardized: Array, df: Array) -> Array:
    return standardized * np.sqrt(np.where(df > 1, df - 1, np.nan) / (df - standardized**2))


def _compute_cooks_distance(standardized: Array, leverage: Array, coefficient_count: Array) -> Array:
    return standardized**2 / coefficient_count * leverage / _subtract_leverage(leverage)


def find_largest_row(column: Array) -> Array:
    """Return (variants,): the row, from 1, at which `column` is largest in size."""
    return np.nan_to_num(np.abs(column)).argmax(axis=0) + 1


def _compute_shift(
    _covariance_root: Array, _observed_terms: Array, _residuals: Array, leverages: Array, observation: Array
) -> Array:
    """Return how far the observation moves each coefficient: (XᵀX)⁻¹x e / (1 − h)."""
    direction = np.add.reduce(_covariance_root * total(_observed_terms[:, None] * _covariance_root), axis=1)
    row = observation - 1
    return direction * select_cell(_residuals, row) / _subtract_leverage(select_cell(leverages, row))


_COLUMNS = (
    Quantity(
        "standardized_residuals",
        lambda _residuals, _sse, _df, leverages: _standardize(_residuals, np.sqrt(_sse / _df), leverages),
        exact=True,
    ),
    Quantity(
        "studentized_residuals",
        lambda standardized_residuals, _df: _studentize(standardized_residuals, _df),
        exact=True,
    ),
    Quantity(
        "cooks_distances",
        lambda standardized_residuals, leverages, coefficient_count: _compute_cooks_distance(
            standardized_residuals, leverages, coefficient_count
        ),
        exact=True,
    ),
)

RESIDUAL = Quantity(
    "residual",
    lambda _residuals, observation: select_cell(_residuals, observation - 1),
    label="Residual of one row",
    skill="prediction",
    prompt="Give the residual of row {{observation}}.",
    working=r"Row {{observation}} has $y = {{observed_y}}$ and $\hat y = {{observed_fitted}}$, so its "
    r"residual is $e = y - \hat y = {{residual}}$.",
    mistakes=(mistakes.RESIDUAL_REVERSED.bind_formula(lambda residual: -residual, REVERSED),),
    is_printed=True,
)

LEVERAGE = Quantity(
    "leverage",
    lambda leverages, observation: select_cell(leverages, observation - 1),
    label="Leverage",
    skill="influence",
    prompt="Give the leverage $h$ of row {{observation}}.",
    working="Leverage measures how unusual a row's predictors are. R's `hatvalues(fit)`, or "
    "`hat_matrix_diag` of statsmodels' `fit.get_influence()`, gives $h = {{leverage}}$ for row "
    "{{observation}}. The average is ${{coefficient_count}} / {{n}} = {{mean_leverage}}$.",
    mistakes=(
        Mistake(
            "mean_leverage",
            "Average leverage",
            lambda mean_leverage: mean_leverage,
            "This is the average over all rows. Each row has a leverage of its own.",
        ),
    ),
    bounds=(0, 1),
    trivial=(0, 1),
    ratio=True,
    is_printed=True,
)

STANDARDIZED_RESIDUAL = Quantity(
    "standardized_residual",
    lambda residual, rse, leverage: _standardize(residual, rse, leverage),
    label="Standardised residual",
    skill="influence",
    prompt=r"Find the standardised (internally studentised) residual of row {{observation}}.",
    working=r"$$r = \frac{e}{s \sqrt{1 - h}} = \frac{ {{residual}} }{ {{rse}} \sqrt{1 - {{leverage}} } }"
    r" = {{standardized_residual}}$$",
    mistakes=(
        LEVERAGE_LEFT_OUT.bind_formula(
            lambda residual, rse: residual / rse,
            r"You divided by $s$ alone. A row pulls the fit towards itself, so divide by $s \sqrt{1 - h}$.",
        ),
        mistakes.ROOT_LEFT_OUT.bind_formula(
            lambda residual, rse, leverage: residual / rse / (1 - leverage),
            "You divided by $1 - h$. Divide by its square root.",
        ),
        OTHER_RESIDUAL.bind_formula(
            lambda standardized_residual, df: _studentize(standardized_residual, df),
            "This is the externally studentised residual. The standardised one uses the $s$ of all the rows.",
        ),
    ),
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

STUDENTIZED_RESIDUAL = Quantity(
    "studentized_residual",
    lambda standardized_residual, df: _studentize(standardized_residual, df),
    label="Studentised residual",
    skill="influence",
    prompt="Find the externally studentised (deleted) residual of row {{observation}}.",
    working=r"This takes $s$ from the fit without the row. R's `rstudent(fit)` gives it, and it also follows "
    r"from the standardised residual:$$t = r \sqrt{\frac{\text{df} - 1}{\text{df} - r^2}} = "
    r"{{standardized_residual}} \sqrt{\frac{ {{df}} - 1}{ {{df}} - {{standardized_residual:()}}^2}}"
    r" = {{studentized_residual}}$$",
    mistakes=(
        OTHER_RESIDUAL.bind_formula(
            lambda standardized_residual: standardized_residual,
            "This is the standardised residual. The studentised one takes $s$ from the fit without this row.",
        ),
    ),
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

COOKS_DISTANCE = Quantity(
    "cooks_distance",
    lambda standardized_residual, leverage, coefficient_count: _compute_cooks_distance(
        standardized_residual, leverage, coefficient_count
    ),
    label="Cook's distance",
    skill="influence",
    prompt="Find Cook's distance for row {{observation}}.",
    working=r"Influence needs both a residual and leverage. With $p = {{coefficient_count}}$ coefficients,"
    r"$$D = \frac{r^2}{p} \cdot \frac{h}{1 - h} = \frac{ {{standardized_residual:()}}^2 }{ "
    r"{{coefficient_count}} } \cdot \frac{ {{leverage}} }{1 - {{leverage}} } = {{cooks_distance}}$$",
    mistakes=(
        Mistake(
            "intercept_not_counted",
            "Intercept not counted",
            lambda cooks_distance, coefficient_count, k: np.where(
                coefficient_count > k, cooks_distance * coefficient_count / k, np.nan
            ),
            "Divide by the number of all coefficients, the intercept included.",
        ),
        LEVERAGE_LEFT_OUT.bind_formula(
            lambda standardized_residual, coefficient_count: standardized_residual**2 / coefficient_count,
            "A residual alone is not influence. Multiply by $h / (1 - h)$.",
        ),
    ),
    bounds=NON_NEGATIVE,
    ratio=True,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

_REFIT_ADVICE = "Remove row {{observation}}, and fit the same model to the other rows."
_ROW_KEPT_FEEDBACK = "This is the fit to all the rows. Remove the row first. Python counts rows from 0."

REFIT_COEFFICIENTS = Quantity(
    "refit_coefficients",
    lambda _coefficients, _shift: _coefficients - _shift,
    label="Coefficients without one row",
    skill="influence",
    prompt="Refit the model without row {{observation}}, and give each coefficient.",
    columns=("Estimate",),
    rows=list_term_labels,
    working=(_REFIT_ADVICE, build_result_table("refit_coefficients")),
    mistakes=(ROW_KEPT.bind_formula(lambda _coefficients: _coefficients, _ROW_KEPT_FEEDBACK),),
    has_shared_unit=False,
    margin=SLOPE_MARGIN,
    is_printed=True,
)

REFIT_COEFFICIENT = Quantity(
    "refit_coefficient",
    lambda refit_coefficients, _term: select_cell(refit_coefficients, _term),
    label="One coefficient without one row",
    skill="influence",
    prompt="Refit the model without row {{observation}}, and give the coefficient of `{{term}}`.",
    working=_REFIT_ADVICE
    + " The coefficient of `{{term}}` goes from {{coefficient}} to {{refit_coefficient}}.",
    working_inputs=(),
    mistakes=(ROW_KEPT.bind_formula(lambda coefficient: coefficient, _ROW_KEPT_FEEDBACK),),
    margin=SLOPE_MARGIN,
    is_printed=True,
)

MOST_INFLUENTIAL = Quantity(
    "most_influential",
    lambda cooks_distances: find_largest_row(cooks_distances),
    label="Most influential row",
    skill="influence",
    prompt="Which row has the largest Cook's distance? Count the rows from 1.",
    working="R's `which.max(cooks.distance(fit))` gives row {{most_influential}}. Python's `argmax` counts "
    "from 0, so add 1 to it.",
    mistakes=(
        Mistake(
            "residual_for_influence",
            "Large residual taken for influence",
            lambda _residuals, most_influential: _mask_if_equal(
                find_largest_row(_residuals), most_influential
            ),
            "This row has the largest residual. Influence also depends on leverage.",
        ),
        Mistake(
            "leverage_for_influence",
            "High leverage taken for influence",
            lambda leverages, most_influential: _mask_if_equal(find_largest_row(leverages), most_influential),
            "This row has the highest leverage. Influence also depends on the residual.",
        ),
        Mistake(
            "counted_from_zero",
            "Rows counted from 0",
            lambda most_influential: most_influential - 1,
            "Python counts rows from 0, and the question counts them from 1.",
        ),
    ),
    bounds=(1, math.inf),
    margin=COUNT_MARGIN,
    exact=True,
)


def _mask_if_equal(row: Array, key: Array) -> Array:
    return np.where(row == key, np.nan, row)


LOOCV_MSE = Quantity(
    "loocv_mse",
    lambda _residuals, leverages: mean((_residuals / _subtract_leverage(leverages)) ** 2),
    label="Leave-one-out MSE",
    skill="validation",
    prompt="Find the leave-one-out cross-validation estimate of the mean squared prediction error.",
    working=r"Without row $i$, the fit misses that row by $e_i / (1 - h_i)$, so one fit is enough:"
    r"$$\frac{1}{n} \sum \left(\frac{e_i}{1 - h_i}\right)^2 = {{loocv_mse}}$$",
    mistakes=(
        Mistake(
            "training_error",
            "Training error for test error",
            lambda _sse, n: _sse / n,
            "This is the error on the rows that were fitted. Each row must be predicted by a fit without it.",
        ),
        mistakes.SUM_FOR_MEAN.bind_formula(
            lambda loocv_mse, n: loocv_mse * n, "This is the sum, known as PRESS. Divide it by $n$."
        ),
        Mistake(
            "root_for_mean_square",
            "Root taken",
            lambda loocv_mse: np.sqrt(loocv_mse),
            "This is the root of the mean squared error. The question asks for the mean square itself.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

QUANTITIES = (
    *_COLUMNS,
    Quantity("mean_leverage", lambda coefficient_count, n: coefficient_count / n, exact=True),
    Quantity("leverage_threshold", lambda mean_leverage: 2 * mean_leverage, exact=True),
    Quantity("cooks_threshold", lambda n: 4 / n, exact=True),
    Quantity("observed_y", lambda y, observation: select_cell(y, observation - 1), exact=True),
    Quantity("observed_fitted", lambda fitted, observation: select_cell(fitted, observation - 1), exact=True),
    Quantity("_shift", _compute_shift, exact=True),
    RESIDUAL,
    LEVERAGE,
    STANDARDIZED_RESIDUAL,
    STUDENTIZED_RESIDUAL,
    COOKS_DISTANCE,
    REFIT_COEFFICIENTS,
    REFIT_COEFFICIENT,
    MOST_INFLUENTIAL,
    LOOCV_MSE,
)
