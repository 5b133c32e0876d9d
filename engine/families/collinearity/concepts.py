"""Concept questions on the effects of collinearity and its remedies."""

from engine.families.collinearity.questions import SLOPE_AS_STRENGTH, WITH_RESPONSE
from engine.parts.handlers.choices import MatchingHandler, MatchingPair, Misconception, MultipleChoiceHandler
from engine.parts.handlers.choices.option_builders import build_fact_options

SYMPTOMS = MultipleChoiceHandler(
    "symptoms",
    label="Effects of collinearity",
    skill="collinearity",
    prompt="Which of these are true when predictors are strongly, but not perfectly, correlated?",
    size=5,
    claims=[
        *build_fact_options(
            "errors",
            "Their coefficients have inflated standard errors.",
            "Their standard errors come out too small.",
            "Few cases show one predictor moving without the other, so their effects are hard to separate.",
        ),
        *build_fact_options(
            "bias",
            "The least-squares coefficients are still unbiased.",
            "The least-squares coefficients are no longer unbiased.",
            "They vary widely from sample to sample, but they are still right on average.",
            Misconception(
                "collinearity_as_bias",
                "Took collinearity to cause bias",
                "Tell an estimate that is wrong on average from one that is merely imprecise.",
            ),
        ),
        *build_fact_options(
            "prediction",
            "Predictions for cases like those in the data can still be good.",
            "Predictions are poor, even for familiar cases.",
            "The errors in the coefficients offset each other, as long as the predictors keep moving "
            "together.",
        ),
        *build_fact_options(
            "tests",
            "The $F$ test can be significant while no single slope is.",
            "A slope that is not significant shows its predictor is unrelated to $y$.",
            "Each $t$ test asks what a predictor adds to the others, and each can stand in for its partner.",
        ),
        *build_fact_options(
            "signs",
            "A slope can have the opposite sign to that predictor's correlation with $y$.",
            "Each slope has the same sign as that predictor's correlation with $y$.",
            "A slope holds the other predictors fixed, and a correlation does not.",
        ),
        *build_fact_options(
            "response",
            "The VIFs can all be worked out without knowing the values of $y$.",
            "A high VIF means a predictor is closely tied to $y$.",
            "A VIF comes from regressing one predictor on the others.",
            WITH_RESPONSE,
        ),
        *build_fact_options(
            "units",
            "Changing a predictor's units leaves every VIF as it was.",
            "Putting the predictors on the same scale lowers their VIFs.",
            "VIFs depend only on correlations, which have no units.",
        ),
        *build_fact_options(
            "size",
            "The largest coefficient need not belong to the strongest predictor.",
            "The largest coefficient marks the predictor most correlated with $y$.",
            "A coefficient depends on its units, and on which other predictors are in the model.",
            SLOPE_AS_STRENGTH,
        ),
    ],
)

_METHODS = {
    "ridge": (
        "Ridge regression",
        "Its penalty on squares fades near 0, so coefficients shrink but stay in the model.",
        ("Shrinks the coefficients, but keeps them all", "Penalises the sum of squared coefficients"),
    ),
    "lasso": (
        "Lasso",
        "Its penalty on absolute values keeps its pull near 0, so it shrinks and selects at once.",
        ("Shrinks the coefficients, some exactly to zero", "Penalises the sum of absolute coefficients"),
    ),
    "forward": (
        "Forward selection",
        "It passes over a predictor whose information is already in the model.",
        ("Adds the most useful predictor at each step", "Starts from the intercept alone"),
    ),
    "backward": (
        "Backward selection",
        "Once one of an overlapping pair has gone, the other often becomes significant.",
        ("Drops the least useful predictor at each step", "Starts from the full model and prunes it"),
    ),
    "combining": (
        "Combining predictors",
        "An average or an index keeps what they share, and needs only one coefficient.",
        ("Replaces overlapping columns by one index", "Gives up separate effects for one joint effect"),
    ),
}

REMEDIES = MatchingHandler(
    "remedies",
    label="Remedies for collinearity",
    skill="collinearity",
    prompt="Match each remedy to what it does.",
    pairs=[
        MatchingPair(f"{name}_{index}", title, text, why, name)
        for name, (title, why, texts) in _METHODS.items()
        for index, text in enumerate(texts)
    ],
    size=4,
)

CONCEPTS = (SYMPTOMS, REMEDIES)
