"""The family's parts, in groups that share a requirement on the model."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.families.linear_model import (
    anova,
    coefficients,
    comparison,
    groups,
    influence,
    intervals,
    meanings,
    predictions,
    questions,
    transformations,
)
from engine.families.linear_model.structure import LOG_BASES, ModelStructure
from engine.families.multiple_regression.questions import SIGNIFICANT
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, reduce_all


class Topic(NamedTuple):
    declarations: Sequence[Quantity | PartHandler]
    requirement: str = ""  # completes "the part needs"
    is_available: bool = True
    terms: Collection[str] | None = None  # the coefficients that its parts can be about, if not all


def list_topics(structure: ModelStructure) -> list[Topic]:
    formula, group, x = structure.formula, structure.group, structure.predictor
    function, readable = formula.response.function, structure.readable_terms
    logged_terms = [name for name, (variable, _) in readable.items() if variable.function in LOG_BASES]
    return [
        Topic((*coefficients.QUANTITIES, *intervals.CRITICAL_VALUES, questions.INTERVAL_CONCLUSION)),
        Topic((SIGNIFICANT, groups.EXPANDED_COUNT), "a model with an intercept", formula.has_intercept),
        Topic(
            (
                *anova.declare_anova(structure.design),
                *predictions.declare_predictions(structure.design),
                questions.INTERVAL_CHOICE,
            )
        ),
        Topic(groups.GROUPS, "a factor in the model", group is not None),
        Topic(
            (*groups.ADDITIVE_GROUP, meanings.REFERENCE_LEVEL, meanings.INDICATOR_MEANING),
            "an intercept, and a factor that is in no interaction",
            structure.has_additive_group,
        ),
        Topic(groups.GROUP_LINES, "a factor, and a numeric predictor with no powers", bool(group and x)),
        Topic(groups.CROSSING, "an interaction such as area * district", structure.has_interaction(x, group)),
        Topic(
            groups.CONDITIONAL_SLOPE,
            "a numeric predictor that is in an interaction, and has no powers",
            bool(x and structure.list_partners(x)),
        ),
        Topic(
            (meanings.MAIN_EFFECT_MEANING, meanings.INTERACTION_MEANING),
            "an intercept and terms x * z, where x is numeric and neither is in any other term",
            structure.moderator is not None,
        ),
        Topic(
            transformations.declare_back_transformation(
                function if function in transformations.INVERSES else "log"
            ),
            f"a response inside one of {', '.join(transformations.INVERSES)}",
            function in transformations.INVERSES,
        ),
        Topic(
            transformations.declare_percent_change(function if function in LOG_BASES else "log"),
            "a logged response, and a term with no interaction or power",
            function in LOG_BASES and bool(readable),
            readable,
        ),
        Topic(
            (transformations.RESPONSE_CHANGE,),
            "a logged predictor that is in no other term",
            bool(logged_terms),
            logged_terms,
        ),
        Topic(
            (*transformations.PARABOLA, questions.CURVE_SHAPE),
            "terms x + I(x^2), with no other term in x",
            structure.parabola is not None,
        ),
        Topic(comparison.CRITERIA),
        Topic(
            (*comparison.REDUCED_MODEL, *questions.CRITERION_CHOICES),
            "a `reduced_model`",
            structure.reduced_design is not None,
        ),
        Topic(
            (*comparison.NESTED_MODELS, questions.PARTIAL_F_CONCLUSION),
            "a `reduced_model` that has some of the model's terms, and no others",
            structure.is_nested,
        ),
        Topic((*influence.QUANTITIES, questions.ROW_TYPE, questions.INFLUENCE_VERDICT)),
    ]


# What each choice question reads: quantities, and keys of `given`. Only what is read is drawn.
CHOICE_INPUTS: Mapping[str, tuple[str, ...]] = {
    "significant": ("p_values",),
    "interval_choice": ("goal",),
    "interval_conclusion": ("coefficient_interval",),
    "indicator_meaning": ("_level",),
    "interaction_meaning": ("_level",),
    "partial_f_conclusion": ("partial_f_p_value",),
    "aic_choice": ("aic", "reduced_aic"),
    "bic_choice": ("bic", "reduced_bic"),
    "row_type": ("studentized_residual",),
    "influence_verdict": ("cooks_distance",),
    "curve_shape": ("turning_point",),
}


def _is_clear_of(value: Array, threshold: Array | float, share: float = 0.05) -> Array:
    return np.abs(value - threshold) > share * threshold


def _is_turn_clear(values: Values) -> Array:
    ends = np.stack([values["curve_lowest"], values["curve_highest"]])
    return reduce_all(np.abs(values["turning_point"] - ends) > 0.03 * np.ptp(ends, axis=0))


# For each choice question, a preference that keeps rounding from deciding its answer.
CHOICE_PREFERENCES: Mapping[str, tuple[str, Callable[[Values], Array]]] = {
    "significant": (
        "no p-value is close to 0.05",
        lambda values: reduce_all(_is_clear_of(values["p_values"][1:], 0.05, 0.2)),
    ),
    "interval_conclusion": (
        "neither limit of the interval is close to 0",
        lambda values: _is_clear_of(np.abs(values["t_statistic"]), values["t_critical"]),
    ),
    "partial_f_conclusion": (
        "the p-value is not close to the level",
        lambda values: _is_clear_of(values["partial_f_p_value"], values["significance_percent"] / 100, 0.2),
    ),
    "aic_choice": (
        "the two AICs differ clearly",
        lambda values: np.abs(values["aic"] - values["reduced_aic"]) > 0.5,
    ),
    "bic_choice": (
        "the two BICs differ clearly",
        lambda values: np.abs(values["bic"] - values["reduced_bic"]) > 0.5,
    ),
    "row_type": (
        "the row is not close to a threshold",
        lambda values: (
            _is_clear_of(np.abs(values["studentized_residual"]), questions.OUTLIER_THRESHOLD)
            & _is_clear_of(values["leverage"], values["leverage_threshold"])
        ),
    ),
    "influence_verdict": (
        "Cook's distance is not close to 4/n",
        lambda values: _is_clear_of(values["cooks_distance"], values["cooks_threshold"]),
    ),
    "curve_shape": ("the curve does not turn at the edge of the data", _is_turn_clear),
}
