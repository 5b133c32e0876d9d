"""Readings of logarithms, predictions on the response's own scale, and the parabola of a squared term."""

from collections.abc import Callable

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.intervals import LIMIT_COLUMNS
from engine.families.linear_model.structure import LOG_BASES, ModelStructure
from engine.families.linear_model.weights import get_case_input
from engine.families.linear_model.working import build_digits_working, build_result_table
from engine.families.shared import mistakes
from engine.quantities import (
    SLOPE_MARGIN,
    Array,
    ErrorMargin,
    Mistake,
    Quantity,
    Route,
    bind_inputs,
    declare_constant,
)

WRONG_BASE = mistakes.MistakeType("wrong_log_base", "Wrong base for the logarithm")
NOT_BACK_TRANSFORMED = mistakes.MistakeType("not_back_transformed", "Not transformed back")
FACTOR_2_LEFT_OUT = mistakes.MistakeType("factor_2_left_out", "Factor of 2 left out")
# For each function of the response: its inverse, and that inverse of {{value}} in TeX.
INVERSES: dict[str, tuple[Callable[[Array], Array], str]] = {
    "log": (np.exp, "e^{ {{value}} }"),
    "log10": (lambda value: 10.0**value, "10^{ {{value}} }"),
    "log2": (np.exp2, "2^{ {{value}} }"),
    "log1p": (np.expm1, "e^{ {{value}} } - 1"),
    "sqrt": (lambda value: np.where(value >= 0, value**2, np.nan), "{{value}}^2"),
}
BACK_TRANSFORMED_PARTS = {
    "prediction": "back_transformed_prediction",
    "prediction_interval": "back_transformed_interval",
}
# For a logarithm that is transformed back: its absolute error becomes a relative one.
LOG_SCALE_MARGIN = ErrorMargin(absolute=0.02)
_BY_EXACT_STEP = Route(lambda coefficient, _step: coefficient * _step)
_WRONG_BASE_FEEDBACK = (
    "You used another base. `log` is the natural logarithm, whose base is $e$, and `log10` has base 10."
)


def _get_wrong_base(function: str) -> float:
    return LOG_BASES["log10" if function == "log" else "log"]


def declare_back_transformation(function: str) -> list[Quantity]:
    """Declare the prediction and its interval in the units of the column that `function` transforms."""
    invert, tex = INVERSES[function]

    def list_mistakes(source: str) -> tuple[Mistake, ...]:
        found = [
            NOT_BACK_TRANSFORMED.bind_formula(
                bind_inputs([source], np.positive),
                "This is still on the model's scale. Undo the transformation to reach the response's own "
                "units.",
            )
        ]
        if function in LOG_BASES:
            formula = bind_inputs([source], lambda value: np.exp(value * _get_wrong_base(function)))
            found.append(WRONG_BASE.bind_formula(formula, _WRONG_BASE_FEEDBACK))
        return tuple(found)

    return [
        Quantity(
            "back_transformed_prediction",
            bind_inputs(["prediction"], invert),
            label="Prediction in the original units",
            skill="transformations",
            prompt="Predict `{{response_column}}` itself when {{new_case}}. Transform back, with no "
            "correction for bias.",
            working=build_digits_working(
                f"Undo the transformation: ${tex} = {{{{result}}}}$. This estimates the median of "
                "`{{response_column}}` for such cases. Their mean is somewhat higher.",
                value="prediction",
                result="back_transformed_prediction",
            ),
            mistakes=list_mistakes("prediction"),
        ),
        Quantity(
            "back_transformed_interval",
            bind_inputs(["prediction_interval"], invert),
            label="Prediction interval in the original units",
            skill="transformations",
            prompt="Find a {{confidence}}% prediction interval for `{{response_column}}` itself when "
            "{{new_case}}.",
            columns=LIMIT_COLUMNS,
            rows=lambda context: [context.render_inline("`{{response_column}}`")],
            working=(
                "Transform each limit back. The interval keeps its coverage, but is no longer symmetric "
                "about the prediction.",
                build_result_table("back_transformed_interval"),
            ),
            has_shared_unit=False,
            mistakes=list_mistakes("prediction_interval"),
        ),
    ]


def declare_term_steps(structure: ModelStructure) -> list[Quantity]:
    """Declare `term_step`: the rise in the term that a reading is about, or NaN if it has no reading."""
    share = structure.spec.percent_increase / 100
    variables = [structure.readable_terms.get(name, (None,))[0] for name in structure.design.column_names]
    bases = np.array([LOG_BASES.get(variable.function, 0) if variable else np.nan for variable in variables])

    def select_step(steps: Array) -> Callable[[Array], Array]:
        return lambda _term: steps[_term.astype(int)]

    with np.errstate(all="ignore"):
        return [
            declare_constant("percent_increase", structure.spec.percent_increase),
            Quantity("term_step", lambda _step: _step, is_printed=True, ratio=True),
            Quantity("_step", select_step(np.where(bases == 0, 1, np.log1p(share) / bases)), exact=True),
            Quantity("_rough_step", select_step(np.where(bases == 0, 1, share / bases)), exact=True),
            Quantity("_is_logged", select_step(bases > 0), exact=True),
        ]


_STEP_WORKING = (
    "A rise of {{percent_increase}}% adds the logarithm of {{factor}}, which is {{step}}, to `{{term}}`."
)


def _render_step(context: VariantContext) -> str:
    if not context["_is_logged"]:
        return ""
    return context.render(
        _STEP_WORKING, step=round(context["term_step"], 6), factor=1 + context["percent_increase"] / 100
    )


def declare_percent_change(function: str) -> list[Quantity]:
    base = LOG_BASES[function]
    return [
        Quantity(
            "log_change",
            lambda coefficient, term_step: coefficient * term_step,
            routes=(_BY_EXACT_STEP,),
            ratio=True,
            is_rounded_step=True,
        ),
        Quantity(
            "percent_change",
            lambda log_change: 100 * np.expm1(log_change * base),
            label="Percentage change in the response",
            skill="transformations",
            prompt="By what percentage does the predicted `{{response_column}}` change {{term_change}}? Use "
            "the exact formula, and give a fall as a negative number.",
            unit="%",
            working=(
                _render_step,
                build_digits_working(
                    "The predicted `{{y_name}}` changes by {{value}}, so `{{response_column}}` is multiplied "
                    f"by ${INVERSES[function][1]}$. Subtract 1 and multiply by 100, which gives "
                    f"{{{{result}}}}%.",
                    value="log_change",
                    result="percent_change",
                ),
            ),
            working_inputs=("coefficient",),
            mistakes=(
                Mistake(
                    "linear_approximation",
                    "Approximation for a small change",
                    lambda coefficient, _rough_step: 100 * coefficient * _rough_step * base,
                    "Reading the coefficient directly as a percentage is an approximation for small changes. "
                    "Undo the logarithm to get the exact change.",
                ),
                Mistake(
                    "ratio_for_change",
                    "Ratio for change",
                    lambda log_change: 100 * np.exp(log_change * base),
                    "This is the new value as a percentage of the old one. Subtract 100 for the change.",
                ),
                Mistake(
                    "proportion_for_percentage",
                    "Proportion for percentage",
                    lambda log_change: np.expm1(log_change * base),
                    "This is a proportion. Multiply it by 100.",
                ),
                WRONG_BASE.bind_formula(
                    lambda log_change: 100 * np.expm1(log_change * _get_wrong_base(function)),
                    _WRONG_BASE_FEEDBACK,
                ),
            ),
            bounds=(-100, np.inf),
        ),
    ]


RESPONSE_CHANGE = Quantity(
    "response_change",
    lambda coefficient, term_step: coefficient * term_step,
    routes=(_BY_EXACT_STEP,),
    label="Change for a percentage rise",
    skill="transformations",
    prompt="By how much does the predicted `{{y_name}}` change {{term_change}}? Use the exact formula.",
    working=(
        _render_step,
        build_digits_working(
            r"The prediction changes by ${{b}} \times {{step}} = {{result}}$.",
            b="coefficient",
            step="term_step",
            result="response_change",
        ),
    ),
    mistakes=(
        Mistake(
            "linear_approximation",
            "Approximation for a small change",
            lambda coefficient, _rough_step: coefficient * _rough_step,
            "A hundredth of the coefficient for each per cent is an approximation for small changes. "
            "Multiply the coefficient by the exact rise in the logarithm.",
        ),
        Mistake(
            "coefficient_for_change",
            "Coefficient read as the change",
            lambda coefficient: coefficient,
            "The coefficient is the change for one whole unit of the logarithm, which is a far larger rise.",
        ),
    ),
)

PARABOLA = (
    Quantity(
        "linear_coefficient", lambda coefficients, _linear_term: select_cell(coefficients, _linear_term)
    ),
    Quantity(
        "square_coefficient", lambda coefficients, _square_term: select_cell(coefficients, _square_term)
    ),
    Quantity(
        "turning_point",
        lambda linear_coefficient, square_coefficient: -linear_coefficient / (2 * square_coefficient),
        label="Turning point",
        skill="transformations",
        prompt="At what value of `{{curve_predictor}}` does the fitted curve turn?",
        working=build_digits_working(
            r"With $b_1$ for the linear term and $b_2$ for the square, the curve's slope is $b_1 + 2 b_2 x$. "
            r"It is 0 at$$x = -\frac{b_1}{2 b_2} = -\frac{ {{linear}} }{2 \times {{square:()}} } = "
            r"{{result}}$$",
            linear="linear_coefficient",
            square="square_coefficient",
            result="turning_point",
        ),
        mistakes=(
            FACTOR_2_LEFT_OUT.bind_formula(
                lambda linear_coefficient, square_coefficient: -linear_coefficient / square_coefficient,
                "The derivative of $x^2$ is $2x$, so divide by twice the coefficient of the square.",
            ),
            mistakes.WRONG_SIGN.bind_formula(
                lambda turning_point: -turning_point, "Check the sign: solve $b_1 + 2 b_2 x = 0$ for $x$."
            ),
            mistakes.RATIO_INVERTED.bind_formula(
                lambda linear_coefficient, square_coefficient: -square_coefficient / (2 * linear_coefficient),
                "The coefficients are exchanged. That of the square goes below.",
            ),
        ),
    ),
    Quantity("_square_slope", lambda square_coefficient, curve_x: 2 * square_coefficient * curve_x),
    Quantity(
        "curve_slope",
        lambda linear_coefficient, _square_slope: linear_coefficient + _square_slope,
        label="Slope of the curve",
        skill="transformations",
        prompt="Find the slope of the fitted curve, its derivative, where `{{curve_predictor}}` is "
        "{{curve_x}}.",
        working=build_digits_working(
            r"The slope is $b_1 + 2 b_2 x = {{linear}} + 2 \times {{square:()}} \times {{curve_x:()}} = "
            r"{{result}}$, where $b_1$ belongs to the linear term and $b_2$ to the square.",
            linear="linear_coefficient",
            square="square_coefficient",
            result="curve_slope",
        ),
        margin=SLOPE_MARGIN,
        mistakes=(
            Mistake(
                "square_left_out",
                "Squared term left out",
                lambda linear_coefficient: linear_coefficient,
                "The linear coefficient is the slope only at 0. The squared term changes with $x$ too.",
            ),
            FACTOR_2_LEFT_OUT.bind_formula(
                lambda linear_coefficient, _square_slope: linear_coefficient + _square_slope / 2,
                "The derivative of $x^2$ is $2x$.",
            ),
        ),
    ),
)


def declare_parabola_inputs(structure: ModelStructure, column_names: list[str]) -> list[Quantity]:
    if not structure.parabola:
        return []
    x, square = structure.parabola
    names, column_index = structure.design.column_names, column_names.index(x.columns[0])
    return [
        declare_constant("_linear_term", names.index(x.name)),
        declare_constant("_square_term", names.index(square.name)),
        Quantity("curve_x", bind_inputs([get_case_input(x.columns[0])], np.positive), exact=True),
        Quantity("curve_lowest", lambda _columns: _columns[column_index].min(axis=0), exact=True),
        Quantity("curve_highest", lambda _columns: _columns[column_index].max(axis=0), exact=True),
    ]
