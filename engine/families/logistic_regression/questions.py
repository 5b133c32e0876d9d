"""Questions on what a coefficient and a threshold mean."""

from engine.families.logistic_regression.fit import SKILL
from engine.parts.handlers.choices import Misconception, OptionDefinition
from engine.parts.handlers.choices.option_builders import build_compound_choice, build_opposite_clauses

_PROBABILITY_READING = Misconception(
    "coefficient_as_probability",
    "Reads a coefficient as a change in probability",
    "A coefficient changes the odds by a fixed factor. The change in probability depends on where it starts.",
)
_SCALE_CONFUSED = Misconception(
    "odds_scale_confused",
    "Confuses adding with multiplying",
    "A coefficient is added to the log odds, so $e$ to its power multiplies the odds.",
)
_THRESHOLD_DIRECTION = Misconception(
    "threshold_direction",
    "Threshold's effect reversed",
    "A higher threshold predicts fewer positives, both among the observed positives and among the negatives.",
)

MEANING = build_compound_choice(
    "meaning",
    [
        OptionDefinition(
            "odds",
            "The predicted odds that {{event}}",
            True,
            when=lambda c: not c.given["is_additive"],
            group="right",
        ),
        OptionDefinition(
            "log_odds",
            "The predicted log odds that {{event}}",
            True,
            when=lambda c: c.given["is_additive"],
            group="right",
        ),
        OptionDefinition(
            "probability", "The fitted chance that {{event}}", mistake=_PROBABILITY_READING, group="wrong"
        ),
        OptionDefinition(
            "predicted_probability",
            "The predicted percentage probability that {{event}}",
            mistake=_PROBABILITY_READING,
            group="wrong",
        ),
    ],
    build_opposite_clauses(
        lambda context: context.given["is_additive"],
        _SCALE_CONFUSED,
        added="will change by $b_j$.",
        multiplied="will be multiplied by $e^{b_j}$.",
    ),
    label="Meaning of a coefficient",
    skill=SKILL,
    prompt="Let $b_j$ be the coefficient of `{{term}}`. What does the model predict {{unit_contrast}}, "
    "with any other predictors held fixed?",
    working="The model is linear in the log odds, so these change by a fixed amount, and the odds by a "
    "fixed factor. "
    "The change in probability is largest near one half, and shrinks towards 0 and 1.",
)

THRESHOLD_EFFECT = build_compound_choice(
    "threshold_effect",
    build_opposite_clauses(
        lambda context: context.given["threshold_move"] == "raised",
        _THRESHOLD_DIRECTION,
        sensitivity_falls="Sensitivity will fall,",
        sensitivity_rises="Sensitivity will rise,",
    ),
    build_opposite_clauses(
        lambda context: context.given["threshold_move"] == "raised",
        _THRESHOLD_DIRECTION,
        specificity_rises="and specificity will increase.",
        specificity_falls="and specificity will decrease.",
    ),
    label="Effect of the threshold",
    skill=SKILL,
    prompt="The threshold is {{threshold_move}}, and the fit stays the same. If the two rates change, "
    "which way?",
    working="A higher threshold turns some predicted positives into predicted negatives. That loses true "
    "positives, "
    "which lowers sensitivity, and removes false positives, which raises specificity. A lower one does "
    "the reverse.",
)
