"""Quantities of factors and interactions: group means, lines, and the slope at a given value."""

import math
from collections.abc import Sequence

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.linear_model.fit import select_cell
from engine.families.linear_model.predictions import INTERACTION_LEFT_OUT, bind_weights, declare_combination
from engine.families.linear_model.structure import ModelStructure
from engine.families.linear_model.weights import declare_filter, select_level
from engine.families.linear_model.working import format_digits
from engine.families.shared import mistakes
from engine.quantities import (
    SLOPE_MARGIN,
    Array,
    Mistake,
    Quantity,
    bind_inputs,
    declare_constant,
    subtract_without_noise,
)
from engine.text import to_html

EVERY_LEVEL_CODED = mistakes.MistakeType("indicator_for_every_level", "An indicator for every level")
OFFSET_AS_MEAN = mistakes.MistakeType("coefficient_as_group_mean", "Coefficient read as a group's mean")
OFFSET_AS_SLOPE = mistakes.MistakeType("interaction_as_slope", "Interaction read as a slope")
_EVERY_LEVEL_FEEDBACK = "The reference level needs no indicator: it is the case where all the others are 0."


def _list_level_labels(context: VariantContext) -> Sequence[str]:
    return list(map(to_html, context["level_names"]))


def _subtract_reference(weights: Array) -> Array:
    """Return `weights` of each level less those of the reference level, which keeps its own."""
    return np.concatenate([weights[:, :1], weights[:, 1:] - weights[:, :1]], axis=1)


def _declare_gap(name: str, table: str) -> tuple[Quantity, ...]:
    """Declare the difference of two cells of `table`. Each is a step, since they may round opposite ways."""
    cells = [
        Quantity(f"_{table}{level}", bind_inputs([table, level], select_cell))
        for level in ("_level", "_other_level")
    ]
    difference = bind_inputs([cell.name for cell in cells], subtract_without_noise)
    return (*cells, Quantity(name, difference, is_rounded_step=True))


EXPANDED_COUNT = Quantity(
    "expanded_coefficient_count",
    lambda coefficient_count, added_level_count: coefficient_count + added_level_count - 1,
    label="Coefficients with one more factor",
    skill="categorical-predictors",
    prompt="Suppose that a factor with {{added_level_count}} levels joins the model, without interactions. "
    "How many coefficients would it then have, with the intercept?",
    working="The model has {{coefficient_count}} coefficients. The new factor needs an indicator for each "
    "level but its reference, which makes ${{coefficient_count}} + {{added_level_count}} - 1 = "
    "{{expanded_coefficient_count}}$.",
    mistakes=(
        EVERY_LEVEL_CODED.bind_formula(
            lambda coefficient_count, added_level_count: coefficient_count + added_level_count,
            _EVERY_LEVEL_FEEDBACK,
        ),
        Mistake(
            "factor_as_number",
            "Factor coded as one number",
            lambda coefficient_count: coefficient_count + 1,
            "One coefficient would treat the levels as numbers on a scale. A factor needs indicators.",
        ),
    ),
    bounds=(1, math.inf),
    exact=True,
)

GROUPS = (
    Quantity(
        "_difference_weights",
        lambda _offset_weights, _level, _other_level: (
            select_level(_offset_weights, _level) - select_level(_offset_weights, _other_level)
        ),
        exact=True,
    ),
    Quantity("_unadded_mean_weights", lambda _mean_weights: _subtract_reference(_mean_weights), exact=True),
    Quantity(
        "_unsubtracted_weights",
        lambda _offset_weights, _level, _other_level: np.where(
            (_other_level > 0) & (_level > 0), select_level(_offset_weights, _level), np.nan
        ),
        exact=True,
    ),
    *declare_combination(
        "group_means",
        "_mean_weights",
        "Set the level's own indicator to 1 and the others to 0, and add up the terms.",
        label="Mean of each group",
        skill="categorical-predictors",
        prompt="Find the mean of `{{y_name}}` that the model gives for each level of "
        "`{{group}}`{{mean_case}}.",
        columns=("Mean",),
        rows=_list_level_labels,
        mistakes=(
            OFFSET_AS_MEAN.bind_formula(
                bind_weights("_unadded_mean_weights"),
                "A level's coefficient is its difference from the reference level. Add it to that level's "
                "mean.",
            ),
        ),
    ),
    *declare_combination(
        "group_difference",
        "_difference_weights",
        "Subtract one prediction from the other. All that the two levels share cancels.",
        label="Difference between two groups",
        skill="categorical-predictors",
        prompt="Find the predicted `{{y_name}}` for {{level}} minus that for "
        "{{other_level}}{{difference_case}}.",
        mistakes=(
            mistakes.WRONG_SIGN.bind_formula(
                lambda group_difference: -group_difference, "You subtracted the other way round."
            ),
            Mistake(
                "compared_with_reference",
                "Compared with the reference level",
                bind_weights("_unsubtracted_weights"),
                "This compares the first level with the reference. Subtract the second level's difference "
                "from it.",
            ),
            INTERACTION_LEFT_OUT.bind_formula(
                bind_weights("_main_difference_weights"),
                "The main effect is the gap only where the other variable is 0. Add the interaction's term.",
            ),
        ),
    ),
)


def _list_releveled_labels(context: VariantContext) -> Sequence[str]:
    others = (context["group_variable"] + name for name in context["level_names"] if name != context["level"])
    return [context.render_inline("`{{name}}`", name=name) for name in ("(Intercept)", *others)]


def _build_releveled_weights(
    offsets: Array, level: Array, moves_intercept: bool, moves_offsets: bool
) -> Array:
    """Return (coefficients, levels, variants): the intercept, then each other level less `level`."""
    shift = select_level(offsets, level)
    intercept = shift * moves_intercept
    intercept[0] = 1
    others = np.arange(offsets.shape[1] - 1)[:, None]
    kept = np.take_along_axis(offsets, (others + (others >= level))[None], axis=1)
    is_shifted = moves_offsets | ~kept.any(axis=0)  # the old reference level has no coefficient to copy
    return np.concatenate([intercept[:, None], kept - shift[:, None] * is_shifted], axis=1)


ADDITIVE_GROUP = (
    Quantity(
        "indicator_count",
        lambda level_count: level_count - 1,
        label="Number of indicators",
        skill="categorical-predictors",
        prompt="How many indicator variables does the model use for `{{group}}`?",
        working="`{{group}}` has {{level_count}} levels. One is the reference, which leaves "
        "{{indicator_count}}.",
        mistakes=(EVERY_LEVEL_CODED.bind_formula(lambda level_count: level_count, _EVERY_LEVEL_FEEDBACK),),
        bounds=(1, math.inf),
        exact=True,
    ),
    Quantity(
        "_releveled_weights",
        lambda _offset_weights, _level: _build_releveled_weights(_offset_weights, _level, True, True),
        exact=True,
    ),
    Quantity(
        "_old_intercept_weights",
        lambda _offset_weights, _level: _build_releveled_weights(_offset_weights, _level, False, True),
        exact=True,
    ),
    Quantity(
        "_old_offset_weights",
        lambda _offset_weights, _level, level_count: np.where(
            level_count > 2, _build_releveled_weights(_offset_weights, _level, True, False), np.nan
        ),
        exact=True,
    ),
    *declare_combination(
        "releveled_coefficients",
        "_releveled_weights",
        "The fitted values stay the same. The intercept gains the old coefficient of {{level}}, and every "
        "other level loses it. The old reference level starts from 0.",
        label="Coefficients under another reference",
        skill="categorical-predictors",
        prompt="Make {{level}} the reference level of `{{group}}`. What do these coefficients become?",
        columns=("Estimate",),
        rows=_list_releveled_labels,
        has_shared_unit=False,
        mistakes=(
            Mistake(
                "intercept_not_moved",
                "Intercept kept for the old reference",
                bind_weights("_old_intercept_weights"),
                "The intercept describes the reference level, so it changes with that level.",
            ),
            Mistake(
                "offsets_not_moved",
                "Levels still measured from the old reference",
                bind_weights("_old_offset_weights"),
                "Every level is now measured from the new reference, so all their coefficients change.",
            ),
        ),
    ),
)

GROUP_LINES = (
    Quantity(
        "_unadded_intercept_weights",
        lambda _intercept_weights: _subtract_reference(_intercept_weights),
        exact=True,
    ),
    Quantity(
        "_unadded_slope_weights",
        lambda _group_slope_weights: _subtract_reference(_group_slope_weights),
        exact=True,
    ),
    *declare_combination(
        "group_intercepts",
        "_intercept_weights",
        "Set `{{predictor}}` to 0, and the level's own indicator to 1.",
        label="Intercept of each group",
        skill="interactions",
        prompt="The model gives each level of `{{group}}` a line in `{{predictor}}`{{line_case}}. Find its "
        "intercept.",
        columns=("Intercept",),
        rows=_list_level_labels,
        has_shared_unit=False,
        mistakes=(
            OFFSET_AS_MEAN.bind_formula(
                bind_weights("_unadded_intercept_weights"),
                "A level's coefficient is a difference from the reference level. Add it to that level's "
                "intercept.",
            ),
        ),
    ),
    *declare_combination(
        "group_slopes",
        "_group_slope_weights",
        "Collect the terms that multiply `{{predictor}}` when the level's own indicator is 1.",
        label="Slope of each group",
        skill="interactions",
        prompt="Find the slope of `{{predictor}}` for each level of `{{group}}`{{group_slope_case}}.",
        columns=("Slope",),
        rows=_list_level_labels,
        has_shared_unit=False,
        margin=SLOPE_MARGIN,
        mistakes=(
            OFFSET_AS_SLOPE.bind_formula(
                bind_weights("_unadded_slope_weights"),
                "An interaction's coefficient is a difference between slopes. Add it to the reference "
                "level's.",
            ),
            INTERACTION_LEFT_OUT.bind_formula(
                bind_weights("_main_group_slope_weights"),
                "The main effect is the slope of the reference level alone. The others add their "
                "interaction.",
            ),
        ),
    ),
)


def _render_crossing_working(context: VariantContext) -> str:
    values = {name: context[name] for name in ("intercept_gap", "slope_gap", "crossing_point")}
    return context.render(
        "The line of {{level}} minus that of {{other_level}} has the intercept {{intercept_gap}} and the "
        "slope {{slope_gap}}. The lines cross where this difference is 0:"
        r"$$-\frac{ {{intercept_gap}} }{ {{slope_gap}} } = {{crossing_point}}$$",
        **{name: format_digits(context, value) for name, value in values.items()},
    )


CROSSING = (
    *_declare_gap("intercept_gap", "group_intercepts"),
    *_declare_gap("slope_gap", "group_slopes"),
    Quantity(
        "crossing_point",
        lambda intercept_gap, slope_gap: -intercept_gap / np.where(slope_gap, slope_gap, np.nan),
        label="Where two lines cross",
        skill="interactions",
        prompt="At what value of `{{predictor}}` do the lines of {{level}} and {{other_level}} "
        "cross{{line_case}}?",
        working=_render_crossing_working,
        mistakes=(
            mistakes.WRONG_SIGN.bind_formula(
                lambda intercept_gap, slope_gap: intercept_gap / slope_gap,
                "Check the sign. Set the two lines equal, and move the intercepts to the other side.",
            ),
            mistakes.RATIO_INVERTED.bind_formula(
                lambda intercept_gap, slope_gap: -slope_gap / intercept_gap,
                "The ratio is upside down. Divide the gap between the intercepts by the gap between the "
                "slopes.",
            ),
        ),
    ),
)

CONDITIONAL_SLOPE = declare_combination(
    "conditional_slope",
    "_slope_weights",
    "Collect the terms that multiply `{{predictor}}`: its main effect, and each interaction times the value "
    "of the other variable.",
    label="Slope at a given value",
    skill="interactions",
    prompt="By how much does the predicted `{{y_name}}` change for each unit of "
    "`{{predictor}}`{{slope_case}}?",
    margin=SLOPE_MARGIN,
    mistakes=(
        INTERACTION_LEFT_OUT.bind_formula(
            bind_weights("_main_slope_weights"),
            "This is the main effect alone, which holds only where the other variable is 0 or at its "
            "reference level. Add the interaction's term.",
        ),
        OFFSET_AS_SLOPE.bind_formula(
            bind_weights("_product_slope_weights"),
            "This is only the interaction's share of the slope. Add the main effect.",
        ),
    ),
)


def declare_group_inputs(structure: ModelStructure) -> list[Quantity]:
    """Declare the weights of the mistakes that read a main effect or an interaction by itself."""
    is_main = [len(column) < 2 for column in structure.design.columns]
    declared = [declare_filter("_main_case_weights", "x_new", is_main)]
    if structure.group:
        declared += [
            declare_constant("level_count", len(structure.levels)),
            declare_filter("_main_difference_weights", "_difference_weights", is_main),
        ]
    if structure.predictor:
        is_product = [not value for value in is_main]
        declared += [
            declare_filter("_main_slope_weights", "_slope_weights", is_main),
            declare_filter("_product_slope_weights", "_slope_weights", is_product),
        ]
    if structure.group and structure.predictor:
        declared.append(declare_filter("_main_group_slope_weights", "_group_slope_weights", is_main))
    return declared
