"""Numeric parts on interpreting a fitted line."""

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.shared import mistakes
from engine.families.shared.goodness_of_fit import CORRELATION
from engine.families.shared.residuals import REVERSED
from engine.quantities import Array, Mistake, Quantity, total


def _mask_unscaled(scale: Array, value: Array) -> Array:
    """Return `value`, or NaN where `scale` is 1 and a unit conversion mistake cannot occur."""
    return np.where(scale == 1, np.nan, value)


def _render_change_working(context: VariantContext) -> str:
    rise = "As it is recorded, $x$ rises by {{x_gap}}. " if context["x_scale"] != 1 else ""
    unit = " That is in {{y_unit}}, so it is {{change}} {{y_base_unit}}." if context["y_scale"] != 1 else ""
    return context.render(
        rise + r"The intercept is in both predictions and cancels, so $\hat y$ changes by the slope times "
        r"the rise: ${{slope}} \times {{x_gap}} = {{recorded_change}}$." + unit
    )


NUMBERS = (
    Quantity("recorded_change", lambda slope, x_gap: slope * x_gap),
    Quantity(
        "change",
        lambda recorded_change, y_scale: recorded_change * y_scale,
        label="Predicted change",
        skill="interpretation",
        prompt="By how many {{y_base_unit}} does the predicted {{y_name}} change when {{x_name}} rises by "
        "{{x_gap_amount}}? Give a fall as a negative number.",
        unit="{{y_base_unit}}",
        working=_render_change_working,
        mistakes=(
            Mistake(
                "y_not_converted",
                "Left y in its scaled units",
                lambda recorded_change, y_scale: _mask_unscaled(y_scale, recorded_change),
                "This is the change in the units in which $y$ is recorded. Convert it to those asked for.",
            ),
            mistakes.X_IN_WRONG_UNITS.bind_formula(
                lambda recorded_change, x_scale, y_scale: _mask_unscaled(
                    x_scale, recorded_change * x_scale * y_scale
                ),
                "The line takes $x$ in the units in which it was recorded. Convert the rise first.",
            ),
            Mistake(
                "intercept_in_change",
                "Added the intercept to a change",
                lambda intercept, recorded_change, y_scale: (intercept + recorded_change) * y_scale,
                "This is a prediction, not a change. The intercept cancels between two predictions.",
            ),
        ),
    ),
    Quantity("fitted_case", lambda intercept, slope, x_case: intercept + slope * x_case),
    Quantity(
        "residual",
        lambda y_case, fitted_case: y_case - fitted_case,
        label="Residual",
        skill="prediction",
        prompt=r"One {{case}} has $x = {{x_case}}$ and $y = {{y_case}}$. Find its residual, "
        r"$e = y - \hat y$.",
        unit="{{y_unit}}",
        working=r"The line predicts $\hat y = {{intercept}} {{slope:+}} \times {{x_case:()}} = "
        r"{{fitted_case}}$. The residual is observed minus predicted: $e = {{y_case}} - {{fitted_case:()}} = "
        "{{residual}}$.",
        mistakes=(
            mistakes.RESIDUAL_REVERSED.bind_formula(
                lambda y_case, fitted_case: fitted_case - y_case,
                REVERSED,
            ),
            mistakes.INTERCEPT_LEFT_OUT.bind_formula(
                lambda y_case, fitted_case, intercept: y_case - fitted_case + intercept,
                "The prediction needs the intercept as well as the slope times $x$.",
            ),
        ),
    ),
    Quantity("known_total", lambda known_residuals: total(known_residuals), exact=True),
    Quantity(
        "last_residual",
        lambda known_total: -known_total,
        label="Missing residual",
        skill="prediction",
        prompt="Another least-squares line, with an intercept, is fitted to just five of the {{cases}}. Four "
        "of its residuals are {{known_residuals}}. What is the fifth?",
        working="The residuals of a least-squares line with an intercept sum to 0. These four sum to "
        "{{known_total}}, so the fifth is {{last_residual}}.",
        mistakes=(
            Mistake(
                "residuals_not_cancelled",
                "Gave the sum of the other residuals",
                lambda known_total: known_total,
                "This is the sum of the other four. Think about what all five must add up to.",
            ),
        ),
    ),
    CORRELATION,
)
