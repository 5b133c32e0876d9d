"""Quantity graph of simple regression, with the routes that apply only to one predictor."""

from dataclasses import replace
from functools import cache
from typing import Any, cast

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.shared import goodness_of_fit, inference, line, mistakes, residuals, sums
from engine.families.shared.scenario_family import ScenarioFamily
from engine.quantities import (
    STATISTIC_MARGIN,
    Array,
    Mistake,
    Quantity,
    Route,
    compute_clamped_sqrt,
    declare_constant,
    subtract_without_noise,
    total,
)
from engine.types import Conventions

SSR = Quantity(
    "ssr",
    lambda slope, sxy: slope * sxy,
    label="SSR",
    skill="r-squared",
    prompt=r"Find the explained sum of squares, $\mathrm{SSR} = \sum (\hat y - \bar y)^2$.",
    working=r"$$\mathrm{SSR} = b_1 S_{xy} = {{slope}} \times {{sxy:()}} = {{ssr}}$$",
    routes=(
        Route(lambda slope_squared, sxx: slope_squared * sxx),
        Route(lambda sst, sse: sst - sse, needs=("sse",)),
    ),
    mistakes=(
        Mistake(
            "residual_sum",
            "The residual sum of squares",
            lambda sse: sse,
            "This is SSE, the part that the line leaves unexplained.",
        ),
    ),
    bounds=residuals.NON_NEGATIVE,
    margin=STATISTIC_MARGIN,
    is_printed=True,
)

SSE = replace(
    residuals.SSE,
    routes=(Route(lambda sst, ssr: sst - ssr),),
    mistakes=(
        residuals.ABSOLUTE_FOR_SQUARED,
        mistakes.SUMS_EXCHANGED.bind_formula(lambda sst: sst, goodness_of_fit.SUMS_EXCHANGED),
        mistakes.EXPLAINED_SUM.bind_formula(
            lambda ssr: ssr,
            "This is SSR, the part that the line explains. SSE is what is left of SST.",
        ),
        mistakes.MEANS_NOT_SUBTRACTED.bind_formula(
            lambda sum_yy: sum_yy,
            "You squared the values of $y$ themselves. Subtract the fitted value from each one first.",
        ),
    ),
)

SSE_FROM_SUMS = replace(
    SSE,
    formula=lambda sst, ssr: np.maximum(subtract_without_noise(sst, ssr), 0),
    working=r"$$\mathrm{SSE} = \mathrm{SST} - \mathrm{SSR} = {{sst}} - {{ssr}} = {{sse}}$$",
    routes=(
        Route(
            lambda sum_yy, intercept, sum_y, slope, sum_xy, rounding: (
                sum_yy - intercept * sum_y - slope * sum_xy + 2 * rounding
            ),
            needs=("intercept", "slope"),
        ),
    ),
    mistakes=SSE.mistakes[1:],
)


def _describe_slope(context: VariantContext) -> str:
    scenario, slope = cast(ScenarioFamily[Any], context.family).get_scenario(context.given), context["slope"]
    change = (
        f"about {scenario.y.format_amount(float(f'{abs(slope):.3g}'))} {'lower' if slope < 0 else 'higher'}"
    )
    return context.render(
        "So predicted {{y_name}} is {{change}} where {{x_name}} is {{step}} higher.",
        change=change if slope else "no different",
        step=scenario.x.format_amount(1),
    )


SLOPE = replace(line.SLOPE, working=(*line.SLOPE.steps, _describe_slope))
SLOPE_FROM_SUMS = replace(
    SLOPE,
    working=(
        r"The normal equations are $n b_0 + b_1 \sum x = \sum y$ and $b_0 \sum x + b_1 \sum x^2 = \sum xy$:"
        r"$$\begin{aligned} {{n}} \, b_0 {{sum_x:+}} \, b_1 &= {{sum_y}} \\"
        r"{{sum_x}} \, b_0 {{sum_xx:+}} \, b_1 &= {{sum_xy}} \end{aligned}$$"
        r"Subtracting $\bar x$ times the first from the second leaves $S_{xx} b_1 = S_{xy}$.",
        *SLOPE.steps,
    ),
)


def _select_row(row: Array, column: Array) -> Array:
    numbers = np.arange(1, len(column) + 1).reshape(-1, *[1] * (column.ndim - 1))
    return total(column * (numbers == row))


RESIDUAL = Quantity(
    "residual",
    lambda y_in_row, row, fitted: y_in_row - _select_row(row, fitted),
    label="One residual",
    skill="prediction",
    prompt="Find the residual in row {{row}}, where $x = {{x_in_row}}$.",
    unit="{{y_unit}}",
    terms=lambda y_in_row: y_in_row,
    working=r"$$e = y - \hat y = {{y_in_row}} - {{fitted_in_row:()}} = {{residual}}$$",
    routes=(Route(lambda row, residuals: _select_row(row, residuals), needs=("residuals",)),),
    mistakes=(
        mistakes.RESIDUAL_REVERSED.bind_formula(lambda residual: -residual, residuals.REVERSED),
        Mistake(
            "fitted_for_residual",
            "Fitted value for residual",
            lambda fitted_in_row: fitted_in_row,
            "This is the fitted value. Subtract it from the observed one.",
        ),
    ),
)

# r and R² each derive from the other. The intermediate quantities `pearson` and `determination` keep the
# graph acyclic; a submitted answer for either enables the direct route.
CORRELATION = replace(
    goodness_of_fit.CORRELATION,
    formula=lambda pearson: pearson,
    working=r"$$r = \frac{S_{xy}}{\sqrt{S_{xx} S_{yy}}}"
    r" = \frac{ {{sxy}} }{\sqrt{ {{sxx}} \times {{syy}} }} = {{r}}$$",
    routes=(
        Route(lambda sxy, sd_x, sd_y, n: sxy / ((n - 1) * sd_x * sd_y)),
        Route(lambda slope, determination: np.sign(slope) * compute_clamped_sqrt(determination)),
        Route(goodness_of_fit.CORRELATION.formula, needs=("r_squared",)),
    ),
)
R_SQUARED = replace(
    goodness_of_fit.R_SQUARED,
    routes=(Route(lambda pearson: pearson * pearson), Route(lambda r: r * r, needs=("r",))),
)

_STEPS = (
    declare_constant("k", 1),
    # Default inputs. A variant overrides them if a requested part uses them.
    declare_constant("row", 1),
    declare_constant("x_scale", 1),
    Quantity("x_new", lambda x: x[0], exact=True),
    Quantity("predict_at", lambda x: x[:1], exact=True),
    Quantity("slope_squared", lambda slope: slope * slope),
    Quantity("root_sxx", lambda sxx: compute_clamped_sqrt(sxx)),
    Quantity("root_sst", lambda sst: compute_clamped_sqrt(sst)),
    Quantity(
        "pearson",
        lambda sxy, root_sxx, root_sst: sxy / (root_sxx * root_sst),
        routes=(Route(lambda sxy, root_product: sxy / root_product),),
        ratio=True,
    ),
    Quantity("root_product", lambda sxx, sst: compute_clamped_sqrt(sxx * sst)),
    Quantity("determination", goodness_of_fit.R_SQUARED.formula, ratio=True, terms=lambda: 1),
    Quantity("x_in_row", lambda row, x: _select_row(row, x), exact=True),
    Quantity("y_in_row", lambda row, y: _select_row(row, y), exact=True),
    Quantity("fitted_in_row", lambda row, fitted: _select_row(row, fitted)),
)


@cache
def declare_quantities(conventions: Conventions, from_sums: bool) -> tuple[Quantity, ...]:
    """Return the graph's quantities. A later declaration replaces an earlier one of the same name."""
    adjusted = goodness_of_fit.ADJUSTED_R_SQUARED
    quantities = (
        *sums.build_sums_of_squares(from_sums),
        sums.DEVIATION_TABLE,
        *line.LINE,
        SLOPE_FROM_SUMS if from_sums else SLOPE,
        RESIDUAL,
        *residuals.ERRORS,
        residuals.RESIDUAL_TABLE,
        SSE_FROM_SUMS if from_sums else SSE,
        goodness_of_fit.SST,
        SSR,
        *residuals.DEGREES_OF_FREEDOM,
        *residuals.build_mean_squares(conventions),
        residuals.MAE,
        residuals.RSE,
        CORRELATION,
        R_SQUARED,
        *goodness_of_fit.ADJUSTMENT,
        replace(adjusted, routes=(*adjusted.routes, goodness_of_fit.FROM_VARIANCES)),
        *inference.INFERENCE,
        *_STEPS,
    )
    return tuple({quantity.name: quantity for quantity in quantities}.values())
