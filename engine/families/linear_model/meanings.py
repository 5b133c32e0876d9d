"""Choice questions on what the coefficient of an indicator, a main effect or an interaction means."""

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices import Misconception, OptionDefinition, SingleChoiceHandler
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_false_clause,
    build_true_clause,
)

_MAX_LEVEL_OPTIONS = 6
_AS_GROUP_MEAN = Misconception(
    "coefficient_as_group_mean",
    "Coefficient read as a group's mean",
    "An indicator's coefficient is a difference between two levels, and not the mean of one.",
)
_WRONG_BASELINE = Misconception(
    "wrong_baseline",
    "Compares with the wrong baseline",
    "Each level is measured from the reference level: its own value minus the reference's.",
)
_REFERENCE_IGNORED = Misconception(
    "reference_effect_misjudged",
    "Misjudges a change of reference",
    "Another reference level describes the same fit in other words: coefficients change, and predictions do "
    "not.",
)
_INTERACTION_IGNORED = Misconception(
    "main_effect_without_interaction",
    "Main effect read without its interaction",
    "With an interaction, this effect depends on the other variable. The main effect is its value at just "
    "one point.",
)
_SLOPE_OR_HEIGHT = Misconception(
    "slope_and_height_confused",
    "Confuses a slope with a prediction",
    "A coefficient that multiplies a numeric predictor is about its slope. The others are about the line's "
    "height.",
)
_AS_SLOPE = Misconception(
    "interaction_as_slope",
    "Interaction read as a slope",
    "An interaction's coefficient is a difference between slopes, and not a slope itself.",
)


def _list_level_options(context: VariantContext) -> list[OptionDefinition]:
    mistake = Misconception(
        "wrong_reference",
        "Wrong reference level",
        "The reference level is the one that has no coefficient of its own.",
    )
    return [
        OptionDefinition(f"level_{name}", "{{name}}", index == 0, mistake=mistake, values={"name": name})
        for index, name in enumerate(context["level_names"])
    ]


REFERENCE_LEVEL = SingleChoiceHandler(
    "reference_level",
    label="Reference level",
    skill="categorical-predictors",
    prompt="Which level of `{{group}}` is the reference?",
    claims=_list_level_options,
    size=_MAX_LEVEL_OPTIONS,
    working="{{reference}} has no indicator, so the intercept describes it. Software takes the first level "
    "in sorted order, unless it is told otherwise.",
)

INDICATOR_MEANING = build_compound_choice(
    "indicator_meaning",
    [
        build_true_clause(
            "difference", "It is the prediction for {{coded_level}} minus that for {{reference}}."
        ),
        build_true_clause("gain", "It is what {{coded_level}} adds to the prediction for {{reference}}."),
        build_false_clause("mean", "It is the prediction for {{coded_level}}.", _AS_GROUP_MEAN),
        build_false_clause(
            "reversed",
            "It is the prediction for {{reference}} minus that for {{coded_level}}.",
            _WRONG_BASELINE,
        ),
        build_false_clause(
            "overall", "It is what {{coded_level}} adds to the mean of all the cases.", _WRONG_BASELINE
        ),
    ],
    [
        build_true_clause("same_fit", "Another reference level would give the same predictions."),
        build_true_clause("new_coefficients", "Another reference level would give other coefficients."),
        build_false_clause(
            "new_fit", "Another reference level would give other predictions.", _REFERENCE_IGNORED
        ),
        build_false_clause(
            "same_coefficients",
            "Another reference level would give the same coefficients.",
            _REFERENCE_IGNORED,
        ),
    ],
    label="Meaning of an indicator's coefficient",
    skill="categorical-predictors",
    prompt="With any other predictors held fixed, what is the coefficient of "
    "`{{group_variable}}{{coded_level}}`?",
    working="The indicator is 1 for {{coded_level}} and 0 for {{reference}}, so the two predictions differ "
    "by just its coefficient. Another reference changes what the coefficients are measured from, but no "
    "prediction.",
)

MAIN_EFFECT_MEANING = build_compound_choice(
    "main_effect_meaning",
    [
        build_true_clause(
            "change", "It is the change in predicted `{{y_name}}` per unit of `{{predictor}}`,"
        ),
        build_true_clause("slope", "It is the slope of the line in `{{predictor}}`,"),
        build_false_clause("height", "It is the height of the line in `{{predictor}}`,", _SLOPE_OR_HEIGHT),
        build_false_clause(
            "value",
            "It is the value of predicted `{{y_name}}` at one unit of `{{predictor}}`,",
            _SLOPE_OR_HEIGHT,
        ),
    ],
    [
        build_true_clause("baseline", "when `{{moderator}}` is {{moderator_baseline}}."),
        build_true_clause(
            "baseline_cases", "among the cases where `{{moderator}}` is {{moderator_baseline}}."
        ),
        build_false_clause("any", "whatever `{{moderator}}` is.", _INTERACTION_IGNORED),
        build_false_clause("average", "on average over the values of `{{moderator}}`.", _INTERACTION_IGNORED),
    ],
    label="Meaning of a main effect",
    skill="interactions",
    prompt="What does the coefficient of `{{predictor}}` mean?",
    working="The slope of `{{predictor}}` is its own coefficient plus a term from the interaction. That term "
    "vanishes only when `{{moderator}}` is {{moderator_baseline}}.",
)

_AT_STEP = "when `{{moderator}}` is {{moderator_step}}"
_AT_BASELINE = "when `{{moderator}}` is {{moderator_baseline}}"

INTERACTION_MEANING = build_compound_choice(
    "interaction_meaning",
    [
        build_true_clause("slope", "It is the slope of the line in `{{predictor}}`"),
        build_true_clause("change", "It is the change in predicted `{{y_name}}` per unit of `{{predictor}}`"),
        build_false_clause("height", "It is the intercept of the line in `{{predictor}}`", _SLOPE_OR_HEIGHT),
        build_false_clause(
            "average", "It is the predicted `{{y_name}}` at the mean of `{{predictor}}`", _SLOPE_OR_HEIGHT
        ),
    ],
    [
        build_true_clause("difference", _AT_STEP + ", minus that when it is {{moderator_baseline}}."),
        build_true_clause("gap", _AT_STEP + ", less that at {{moderator_baseline}}."),
        build_false_clause("alone", _AT_STEP + ", all on its own.", _AS_SLOPE),
        build_false_clause(
            "reversed", _AT_BASELINE + ", minus that when it is {{moderator_step}}.", _WRONG_BASELINE
        ),
        build_false_clause(
            "overall", _AT_STEP + ", minus its average over the whole sample.", _WRONG_BASELINE
        ),
    ],
    label="Meaning of an interaction",
    skill="interactions",
    prompt="What does the coefficient of `{{interaction_term}}` mean?",
    working="When `{{moderator}}` is {{moderator_baseline}}, the slope of `{{predictor}}` is its main "
    "effect. When it is {{moderator_step}}, the slope is that plus this coefficient.",
)
