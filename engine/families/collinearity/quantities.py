"""Quantities for variance inflation and for rescaled slopes."""

import math

import numpy as np

from engine.families.collinearity.exhibits import render_predictor_labels
from engine.quantities import Array, Formula, Mistake, Quantity, compute_clamped_sqrt


def _compute_max_correlation(matrix: Array) -> Array:
    return np.abs([matrix[0, 1], matrix[0, 2], matrix[1, 2]]).max(axis=0)


def _build_tolerance_mistake(formula: Formula) -> Mistake:
    feedback = "This is the tolerance, $1 - R^2$. The VIF is its reciprocal, and is never below 1."
    return Mistake("tolerance_for_vif", "Gave the tolerance for the VIF", formula, feedback)


NUMBERS = (
    Quantity("pair_correlation", _compute_max_correlation, exact=True),
    Quantity("pair_r_squared", lambda pair_correlation: pair_correlation**2),
    Quantity(
        "pair_vif",
        lambda pair_r_squared: 1 / (1 - pair_r_squared),
        label="VIF of the closest pair",
        skill="collinearity",
        prompt="A model uses just the two most closely correlated predictors. Find the variance inflation "
        "factor (VIF) of either one.",
        working="With two predictors, regressing one on the other gives $R^2 = r^2$. Here "
        r"$|r| = {{pair_correlation}}$, so $$\text{VIF} = \frac{1}{1 - r^2} = \frac{1}{1 - "
        r"{{pair_r_squared}}} = {{pair_vif:3}}$$",
        mistakes=(
            Mistake(
                "vif_from_r",
                "Used r for R² in the VIF",
                lambda pair_correlation: 1 / (1 - pair_correlation),
                "The VIF needs $R^2$, so square the correlation first.",
            ),
            _build_tolerance_mistake(lambda pair_r_squared: 1 - pair_r_squared),
        ),
    ),
    Quantity(
        "vif",
        lambda auxiliary_r_squared: 1 / (1 - auxiliary_r_squared),
        label="VIF",
        skill="collinearity",
        prompt="A model with several predictors has $R^2 = {{model_r_squared:2}}$. Regressing one of them, "
        "{{x_name}}, on all the others gives $R^2 = {{auxiliary_r_squared:2}}$. Find that predictor's "
        "variance inflation factor (VIF).",
        working="The VIF uses the $R^2$ of the predictor on the other predictors, and $y$ plays no part: "
        r"$$\text{VIF} = \frac{1}{1 - {{auxiliary_r_squared:2}}} = {{vif:3}}$$ A VIF of 1 means no overlap. "
        "Common rules of thumb start to worry at 5 or at 10.",
        bounds=(1, math.inf),
        trivial=(0, 1),
        mistakes=(
            _build_tolerance_mistake(lambda auxiliary_r_squared: 1 - auxiliary_r_squared),
            Mistake(
                "vif_from_model_fit",
                "Used the model's own R² in the VIF",
                lambda model_r_squared: 1 / (1 - model_r_squared),
                "That $R^2$ is about $y$. The VIF asks how well the other predictors explain this one.",
            ),
            Mistake(
                "r_squared_squared",
                "Squared R² again",
                lambda auxiliary_r_squared: 1 / (1 - auxiliary_r_squared**2),
                "$R^2$ is already a square. Use it as it is given.",
            ),
        ),
    ),
    Quantity(
        "error_inflation",
        lambda vif: compute_clamped_sqrt(vif),
        label="Inflation of the standard error",
        skill="collinearity",
        prompt="Regressing {{x_name}} on the other predictors gives $R^2 = {{auxiliary_r_squared:2}}$. By "
        "what factor does this overlap multiply the standard error of its slope?",
        working="The VIF multiplies the variance of the slope, so its root multiplies the standard error: "
        r"$\sqrt{{{vif:3}}} = {{error_inflation:3}}$. The confidence interval is that many times as wide as "
        "it would be with unrelated predictors.",
        mistakes=(
            Mistake(
                "vif_for_error",
                "Applied the VIF to the standard error",
                lambda vif: vif,
                "The VIF multiplies the variance. A standard error is the root of a variance.",
            ),
        ),
    ),
    Quantity("covariation", lambda lone_slopes, spreads: lone_slopes * spreads),
    Quantity(
        "correlations",
        lambda covariation, y_spread: covariation / y_spread,
        label="Correlations from slopes",
        skill="collinearity",
        prompt="Find the correlation of each of $u$, $v$ and $w$ with $y$.",
        working=r"With one predictor, $b_1 = r\,s_y/s_x$, so $r = b_1 s_x/s_y$. The slopes times their "
        "predictors' standard deviations are {{covariation}}. Dividing by $s_y = {{y_spread}}$ gives "
        "{{correlations:3}}.",
        columns=("$r$",),
        rows=render_predictor_labels,
        bounds=(-1, 1),
        mistakes=(
            Mistake(
                "spreads_inverted",
                "Inverted the ratio of standard deviations",
                lambda lone_slopes, spreads, y_spread: lone_slopes * y_spread / spreads,
                "The ratio is upside down. The units of the slope, $y$ per $x$, must cancel.",
            ),
        ),
    ),
    Quantity(
        "rescaled_slope",
        lambda slope, factor, slope_power: slope * factor**slope_power,
        label="Slope in new units",
        skill="collinearity",
        prompt="With {{x_name}} as the only predictor, the slope is {{slope}}. A change of units multiplies "
        "every value of {{rescaled_name}} by {{factor}}. What is the slope then?",
        working=lambda context: context.render(
            r"The slope is a change in $y$ per unit of $x$. Every change in $y$ is now {{factor}} times as "
            r"large a number, so the slope is ${{slope}} \times {{factor}} = {{rescaled_slope}}$."
            if context["slope_power"] > 0
            else "The slope is a change in $y$ per unit of $x$. The same change in $y$ is now spread over "
            "{{factor}} times as many units, so the slope is ${{slope}} / {{factor}} = {{rescaled_slope}}$."
        ),
        mistakes=(
            Mistake(
                "rescaled_the_wrong_way",
                "Rescaled the slope the wrong way",
                lambda slope, factor, slope_power: slope / factor**slope_power,
                "The slope is in units of $y$ per unit of $x$. Check which of the two has changed.",
            ),
            Mistake(
                "slope_as_unit_free",
                "Took the slope to be free of units",
                lambda slope: slope,
                "A correlation has no units, but a slope has, so it changes with them.",
            ),
        ),
    ),
)
