"""Residuals and error metrics. Inputs: `y`, `fitted`, `n` and `df`."""

import math

import numpy as np

from engine.families.shared import mistakes
from engine.quantities import (
    STATISTIC_MARGIN,
    Mistake,
    Quantity,
    Route,
    compute_clamped_sqrt,
    side_by_side,
    subtract_without_noise,
    total,
)
from engine.rendering.worked_solutions import build_table_renderer
from engine.types import Conventions

NON_NEGATIVE = (0, math.inf)
REVERSED = r"A residual is observed minus predicted, $y - \hat y$. You subtracted the other way round."

_RESIDUAL_COLUMNS = {r"$\hat y$": "fitted", r"$e = y - \hat y$": "residuals", "$e^2$": "squared_residuals"}

RESIDUALS = Quantity(
    "residuals",
    lambda y, fitted: subtract_without_noise(y, fitted),
    label="Residuals",
    skill="prediction",
    prompt=r"Find the residual $e = y - \hat y$ for each row.",
    columns=("$e$",),
    working=build_table_renderer({"$y$": "y", **_RESIDUAL_COLUMNS}),
    mistakes=(mistakes.RESIDUAL_REVERSED.bind_formula(lambda y, fitted: fitted - y, REVERSED),),
)

RESIDUAL_TABLE = side_by_side(
    "residual_table",
    _RESIDUAL_COLUMNS,
    label="Residual table",
    is_working=True,
    skill="prediction",
    prompt="Complete the table of fitted values and residuals.",
    working=RESIDUALS.working,
)

ABSOLUTE_FOR_SQUARED = Mistake(
    "absolute_for_squared",
    "Residuals not squared",
    lambda sum_absolute: sum_absolute,
    "You added the sizes of the residuals. Square each one before you add.",
)

SSE = Quantity(
    "sse",
    lambda squared_residuals: total(squared_residuals),
    label="SSE",
    skill="error-metrics",
    prompt=r"Find the sum of squared residuals, $\mathrm{SSE} = \sum (y - \hat y)^2$.",
    working=r"$$\mathrm{SSE} = \sum e^2 = {{sse}}$$",
    mistakes=(ABSOLUTE_FOR_SQUARED,),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

MAE = Quantity(
    "mae",
    lambda sum_absolute, n: sum_absolute / n,
    label="MAE",
    skill="error-metrics",
    prompt="Find the mean absolute error, MAE.",
    unit="{{y_unit}}",
    working=r"$$\mathrm{MAE} = \frac{\sum |e|}{n} = \frac{ {{sum_absolute}} }{ {{n}} } = {{mae}}$$",
    mistakes=(
        Mistake(
            "rmse_for_mae",
            "RMSE for MAE",
            lambda rmse: rmse,
            "This is the RMSE. The MAE averages the sizes of the errors, and squares nothing.",
        ),
        Mistake(
            "signed_mean",
            "Signs kept",
            lambda residuals, n: total(residuals) / n,
            "You kept the signs, so errors above and below cancelled. Take each absolute value first.",
        ),
        mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(
            lambda sum_absolute, n: sum_absolute / (n - 1),
            "The MAE is a plain mean: divide by $n$, not by $n - 1$.",
        ),
        mistakes.SUM_FOR_MEAN.bind_formula(
            lambda sum_absolute: sum_absolute,
            "This is the sum of the absolute errors. Divide it by $n$.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

RSE = Quantity(
    "rse",
    lambda error_variance: compute_clamped_sqrt(error_variance),
    label="Residual standard error",
    skill="error-metrics",
    prompt="Find the residual standard error $s$.",
    unit="{{y_unit}}",
    working=r"With $n - k - 1 = {{df}}$ degrees of freedom,"
    r"$$s = \sqrt{\frac{\mathrm{SSE}}{n - k - 1}} = \sqrt{\frac{ {{sse}} }{ {{df}} }} = {{rse}}$$",
    routes=(
        Route(lambda mse, n, mse_divisor, df: compute_clamped_sqrt(mse * mse_divisor / df), needs=("mse",)),
    ),
    mistakes=(
        mistakes.DIVIDED_BY_N.bind_formula(
            lambda sse, n: compute_clamped_sqrt(sse / n),
            "You divided by $n$. Each coefficient uses up a degree of freedom, so divide by $n - k - 1$.",
        ),
        mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(
            lambda sse, n: compute_clamped_sqrt(sse / (n - 1)),
            "You divided by $n - 1$. Each slope uses up a degree of freedom too, so divide by $n - k - 1$.",
        ),
        mistakes.ROOT_LEFT_OUT.bind_formula(
            lambda error_variance: error_variance,
            "This is the variance $s^2$. Take its square root.",
        ),
    ),
    bounds=NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

ERRORS = (
    RESIDUALS,
    Quantity("squared_residuals", lambda residuals: residuals * residuals),
    Quantity("absolute_residuals", lambda residuals: np.abs(residuals)),
    Quantity("sum_absolute", lambda absolute_residuals: total(absolute_residuals)),
    SSE,
)

DEGREES_OF_FREEDOM = (
    Quantity("df", lambda n, k: np.where(n - k > 1, n - k - 1, np.nan), exact=True),
    Quantity("error_variance", lambda sse, df: sse / df),
)


def build_mean_squares(conventions: Conventions) -> tuple[Quantity, ...]:
    """Return MSE and RMSE. Divisors vary by textbook: the prompt states one and feedback names the other."""
    by_n = conventions.mse_divisor == "n"
    divisor_text, other_divisor_text = ("n", "n - k - 1") if by_n else ("n - k - 1", "n")
    definition = r"\mathrm{SSE}/n" if by_n else r"\mathrm{SSE}/(n - k - 1)"
    if not by_n:
        definition += r"$, where $k = {{k}}"
    other_convention_feedback = (
        f"You divided by ${other_divisor_text}$, as some books do. Here the MSE divides by ${divisor_text}$."
    )
    by_n_minus_1 = f"You divided by $n - 1$. Here the MSE divides by ${divisor_text}$."
    return (
        Quantity("mse_divisor", (lambda n: n) if by_n else (lambda df: df), exact=True),
        Quantity("other_divisor", (lambda df: df) if by_n else (lambda n: n), exact=True),
        Quantity(
            "mse",
            lambda sse, mse_divisor: sse / mse_divisor,
            label="MSE",
            skill="error-metrics",
            prompt=rf"Find the mean squared error, $\mathrm{{MSE}} = {definition}$.",
            working=rf"$$\mathrm{{MSE}} = \frac{{\mathrm{{SSE}} }}{{ {divisor_text} }}"
            r" = \frac{ {{sse}} }{ {{mse_divisor}} } = {{mse}}$$",
            mistakes=(
                mistakes.OTHER_MSE_CONVENTION.bind_formula(
                    lambda sse, other_divisor: sse / other_divisor,
                    other_convention_feedback,
                ),
                mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(lambda sse, n: sse / (n - 1), by_n_minus_1),
                mistakes.SUM_FOR_MEAN.bind_formula(
                    lambda sse: sse,
                    f"This is the sum of the squared errors. Divide it by ${divisor_text}$.",
                ),
                Mistake(
                    "rmse_for_mse",
                    "RMSE for MSE",
                    lambda rmse: rmse,
                    "You took a square root, which gives the RMSE. The MSE stays in squared units.",
                ),
            ),
            bounds=NON_NEGATIVE,
            margin=STATISTIC_MARGIN,
            is_printed=True,
            trivial=(0, 1),
        ),
        Quantity(
            "rmse",
            lambda mse: compute_clamped_sqrt(mse),
            label="RMSE",
            skill="error-metrics",
            prompt=rf"Find the root mean squared error, RMSE, with $\mathrm{{MSE}} = {definition}$.",
            unit="{{y_unit}}",
            working=r"$$\mathrm{RMSE} = \sqrt{\mathrm{MSE}} = \sqrt{ {{mse}} } = {{rmse}}$$",
            mistakes=(
                mistakes.OTHER_MSE_CONVENTION.bind_formula(
                    lambda sse, other_divisor: compute_clamped_sqrt(sse / other_divisor),
                    other_convention_feedback,
                ),
                mistakes.DIVIDED_BY_N_MINUS_1.bind_formula(
                    lambda sse, n: compute_clamped_sqrt(sse / (n - 1)),
                    by_n_minus_1,
                ),
                mistakes.ROOT_LEFT_OUT.bind_formula(
                    lambda mse: mse,
                    "This is the MSE. Take its square root, to come back to the units of $y$.",
                ),
                Mistake(
                    "root_before_dividing",
                    "Root taken before dividing",
                    lambda sse, mse_divisor: compute_clamped_sqrt(sse) / mse_divisor,
                    "You took the root and then divided. Divide first: the root covers the whole fraction.",
                ),
                Mistake(
                    "mae_for_rmse",
                    "MAE for RMSE",
                    lambda mae: mae,
                    "This is the MAE. The RMSE squares the errors, averages them, and then takes the root.",
                ),
            ),
            bounds=NON_NEGATIVE,
            margin=STATISTIC_MARGIN,
            is_printed=True,
        ),
    )
