"""Quantities of the least-squares line and its predictions."""

import numpy as np

from engine.families.shared import mistakes
from engine.quantities import (
    SLOPE_MARGIN,
    Array,
    Habit,
    Mistake,
    Quantity,
    Route,
    compute_clamped_sqrt,
    subtract_without_noise,
    total,
)
from engine.rendering.worked_solutions import build_table_renderer

# Σxy − n·x̄·ȳ from rounded means, whose error is large where x is far from 0.
SHORTCUT_FROM_MEANS = Habit(("mean_x", "mean_y"), extra_decimals=(0, 1, 2, 3, 4))
# The intercept comes from the unrounded slope, and the line is then used with the rounded one.
LINE_FROM_CALCULATOR = Habit(("slope",), keeps=("intercept",))
# b₁ = r·sy/sx
SLOPE_FROM_R = Habit(("pearson", "sd_x", "sd_y"), extra_decimals=(0, 1, 2), mixed=False)

_EXCHANGED = "The slope and the intercept have changed places. The slope is the one that multiplies $x$."

SLOPE = Quantity(
    "slope",
    lambda sxy, sxx: sxy / sxx,
    label="Slope",
    skill="line",
    prompt="Find the slope $b_1$ of the least-squares line.",
    working=r"$$b_1 = \frac{S_{xy}}{S_{xx}} = \frac{ {{sxy}} }{ {{sxx}} } = {{slope}}$$",
    routes=(
        Route(lambda covariance, variance_x: covariance / variance_x),
        Route(lambda pearson, sd_y, sd_x, rounding: pearson * (sd_y / sd_x + rounding), needs=("pearson",)),
    ),
    mistakes=(
        Mistake(
            "x_and_y_swapped",
            "x and y swapped",
            lambda sxy, syy: sxy / syy,
            "This is the slope for predicting $x$ from $y$. Divide $S_{xy}$ by $S_{xx}$, not by $S_{yy}$.",
            swapped_inputs=("x", "y"),
        ),
        Mistake(
            "slope_inverted",
            "Slope upside down",
            lambda sxx, sxy: sxx / sxy,
            "The fraction is upside down: $S_{xy}$ goes on top and $S_{xx}$ below.",
        ),
        mistakes.MEANS_NOT_SUBTRACTED.bind_formula(
            lambda sum_xy, sum_xx: sum_xy / sum_xx,
            r"$\sum xy / \sum x^2$ is the slope of a line through the origin. Subtract the means first.",
        ),
        Mistake(
            "r_for_slope",
            "Correlation for slope",
            lambda pearson: pearson,
            "This is the correlation $r$, which has no units. The slope is in units of $y$ per unit of $x$.",
        ),
        Mistake(
            "first_to_last_point",
            "Line through the end points",
            lambda x, y: (y[-1] - y[0]) / (x[-1] - x[0]),
            "This joins the first point to the last. The least-squares line uses every point.",
        ),
        mistakes.WRONG_SIGN.bind_formula(
            lambda sxy, sxx: -sxy / sxx,
            "Check the sign: the slope has the sign of $S_{xy}$, so it shows whether $y$ rises or falls.",
        ),
        mistakes.COEFFICIENTS_EXCHANGED.bind_formula(lambda intercept: intercept, _EXCHANGED),
    ),
    tight=5,
    margin=SLOPE_MARGIN,
    is_printed=True,
)

INTERCEPT = Quantity(
    "intercept",
    lambda mean_y, slope, mean_x, rounding: subtract_without_noise(mean_y, slope * mean_x) + rounding / 5,
    label="Intercept",
    skill="line",
    is_printed=True,
    prompt="Find the intercept $b_0$ of the least-squares line.",
    unit="{{y_unit}}",
    terms=lambda mean_y: mean_y,
    working=r"The line passes through the point of means, $(\bar x, \bar y)$, so"
    r"$$\begin{aligned} b_0 &= \bar y - b_1 \bar x \\"
    r"&= {{mean_y}} - {{slope:()}} \times {{mean_x:()}} = {{intercept}} \end{aligned}$$",
    mistakes=(
        Mistake(
            "intercept_added",
            "Added in place of subtracting",
            lambda mean_y, slope, mean_x: mean_y + slope * mean_x,
            r"You added $b_1 \bar x$. Subtract it, to go back along the line from $\bar x$ to $x = 0$.",
        ),
        Mistake(
            "means_swapped",
            "Means swapped",
            lambda mean_x, slope, mean_y: mean_x - slope * mean_y,
            r"The means have changed places: $b_0 = \bar y - b_1 \bar x$.",
        ),
        mistakes.COEFFICIENTS_EXCHANGED.bind_formula(lambda slope: slope, _EXCHANGED),
    ),
)


def _get_observed_value(x_new: Array, x: Array, y: Array) -> Array:
    return total(y * (x == x_new)) / total(x == x_new)


_INTERCEPT_LEFT_OUT = r"The intercept is missing: $\hat y = b_0 + b_1 x$."

# The rounding errors of slope and intercept largely cancel. The next three quantities are centred on the
# point of means, which preserves that cancellation in the rounding interval.
PREDICTION = Quantity(
    "prediction",
    lambda mean_y, slope, x_new, mean_x, rounding: mean_y + slope * (x_new - mean_x) + 1.2 * rounding,
    label="Prediction",
    skill="prediction",
    prompt="Use the line to predict {{y_name}} when {{x_name}} is {{x_new_amount}}.",
    unit="{{y_unit}}",
    terms=lambda mean_y: mean_y,
    working=r"Put $x = {{x_new}}$ into the line:"
    r"$$\hat y = {{intercept}} {{slope:+}} \times {{x_new:()}} = {{prediction}}$$",
    routes=(
        Route(lambda intercept, slope, x_new, rounding: intercept + slope * x_new + rounding, ("intercept",)),
    ),
    mistakes=(
        mistakes.INTERCEPT_LEFT_OUT.bind_formula(
            lambda slope, x_new: slope * x_new,
            _INTERCEPT_LEFT_OUT,
        ),
        Mistake(
            "observed_for_predicted",
            "Observed value for prediction",
            _get_observed_value,
            "This is the value in the data. A prediction is the height of the line, which need not meet it.",
        ),
        mistakes.X_IN_WRONG_UNITS.bind_formula(
            lambda intercept, slope, x_new, x_scale: (
                intercept + slope * x_new * np.where(x_scale == 1, np.nan, x_scale)
            ),
            "The line was fitted with $x$ in the units of the table. Convert to those units first.",
        ),
    ),
)

PREDICTIONS = Quantity(
    "predictions",
    lambda mean_y, slope, predict_at, mean_x, rounding: (
        mean_y + slope * (predict_at - mean_x) + 1.2 * rounding
    ),
    label="Several predictions",
    skill="prediction",
    prompt="Use the line to predict {{y_name}} at each value of $x$.",
    columns=(r"$\hat y$",),
    rows=lambda context: [context.render_inline("$x = {{at}}$", at=at) for at in context["predict_at"]],
    working=r"At $x$ = {{predict_at}}, $\hat y = {{intercept}} {{slope:+}} x$ gives {{predictions}}.",
    routes=(
        Route(
            lambda intercept, slope, predict_at, rounding: intercept + slope * predict_at + rounding,
            ("intercept",),
        ),
    ),
    mistakes=(
        mistakes.INTERCEPT_LEFT_OUT.bind_formula(
            lambda slope, predict_at: slope * predict_at,
            _INTERCEPT_LEFT_OUT,
        ),
    ),
)

_FITTED_TABLE = build_table_renderer({"$x$": "x", r"$\hat y$": "fitted"}, totals=False)

FITTED = Quantity(
    "fitted",
    lambda mean_y, slope, x, mean_x, rounding: mean_y + slope * (x - mean_x) + 1.2 * rounding,
    label="Fitted values",
    skill="prediction",
    prompt=r"Find the fitted value $\hat y$ for each row of the data.",
    columns=(r"$\hat y$",),
    working=(
        r"Each fitted value comes from the line $\hat y = {{intercept}} {{slope:+}} x$.",
        lambda context: _FITTED_TABLE(context) if "fitted" in context.family.asked else "",
    ),
    routes=(Route(lambda intercept, slope, x, rounding: intercept + slope * x + rounding, ("intercept",)),),
    mistakes=(mistakes.INTERCEPT_LEFT_OUT.bind_formula(lambda slope, x: slope * x, _INTERCEPT_LEFT_OUT),),
)

LINE = (
    Quantity("covariance", lambda sxy, n: sxy / (n - 1)),
    Quantity("variance_x", lambda sxx, n: sxx / (n - 1)),
    Quantity("sd_x", lambda variance_x: compute_clamped_sqrt(variance_x)),
    Quantity("sd_y", lambda variance_y: compute_clamped_sqrt(variance_y)),
    SLOPE,
    INTERCEPT,
    PREDICTION,
    PREDICTIONS,
    FITTED,
)
