"""Questions on overfitting, underfitting and the bias-variance trade-off."""

from statistics import fmean

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_fact_options

ROLES = {"underfits": "Underfits", "balanced": "Is about right", "overfits": "Overfits"}
_ROLE_EXPLANATIONS = {
    "underfits": "Its predictions agree with each other but all miss on one side: high bias, low variance.",
    "balanced": "Its predictions stay near each other and near the truth: both bias and variance are low.",
    "overfits": "Its predictions are near the truth on average but swing from sample to sample: low bias, "
    "high variance.",
}

ERRORS_MISREAD = Misconception(
    "errors_misread",
    "Misread the training and test errors",
    "Compare the training error with the noise variance, and then the test error with the training error.",
)
TRAINING_ERROR_TRUSTED = Misconception(
    "training_error_trusted",
    "Judged a model by its training error",
    "A flexible model can follow the noise in its own training data. Only new data show how well it "
    "predicts.",
)


def assign_roles(context: VariantContext) -> dict[str, str]:
    """Map each role to its model's name, in order of increasing flexibility."""
    data, truth = context.data, context.given["truth"]
    underfitted = max(data, key=lambda name: abs(fmean(data[name]) - truth))
    overfitted = max(data, key=lambda name: max(data[name]) - min(data[name]))
    [balanced] = data.keys() - {underfitted, overfitted}
    return dict(zip(ROLES, (underfitted, balanced, overfitted), strict=True))


def _classify_fit(context: VariantContext) -> str:
    training, test, noise = context.given["training_error"], context.given["test_error"], context["noise"]
    return "underfits" if training > 2 * noise else "overfits" if test > 2 * noise else "balanced"


def _build_diagnosis_option(role: str, text: str, why: str) -> OptionDefinition:
    return OptionDefinition(
        role, text, lambda context: _classify_fit(context) == role, why=why, mistake=ERRORS_MISREAD
    )


DIAGNOSIS = SingleChoiceHandler(
    "diagnosis",
    label="Training and test error",
    skill="bias-variance",
    prompt="A fourth model has a mean squared error of {{training_error:1}} on its training data and "
    "{{test_error:1}} on new data, with the same noise. What should be done?",
    claims=[
        _build_diagnosis_option(
            "underfits",
            "It underfits, so give it more flexibility.",
            "A model that underfits misses even its own training data by far more than the noise.",
        ),
        _build_diagnosis_option(
            "overfits",
            "It overfits, so simplify or penalise it.",
            "A model that overfits beats the noise on its training data, and does far worse on new data.",
        ),
        _build_diagnosis_option(
            "balanced",
            "It is near the best possible, so keep it.",
            "A model that is about right has both errors close to the noise.",
        ),
    ],
    working=r"On new data, no model can expect to beat the noise variance, $\sigma^2 = {{noise}}$. Compare "
    "the training error, {{training_error:1}}, and the test error, {{test_error:1}}, with that.",
)

_MORE_FLEXIBLE = "Bias falls and variance rises"
_LESS_FLEXIBLE = "Bias rises and variance falls"
_LOWER_VARIANCE = "Variance falls and bias barely moves"
_HIGHER_VARIANCE = "Variance rises and bias barely moves"

TRADE_OFF = MatchingHandler(
    "trade_off",
    label="What moves bias and variance",
    skill="bias-variance",
    prompt="Match each change to its usual effect. An effect may be used more than once.",
    size=4,
    pairs=[
        MatchingPair(
            "degree_up",
            "Raise a polynomial's degree from 1 to 8",
            _MORE_FLEXIBLE,
            "It can follow both a curve and the noise.",
        ),
        MatchingPair(
            "penalty_down",
            "Weaken a strong ridge penalty",
            _MORE_FLEXIBLE,
            "The coefficients are freer to follow the sample.",
        ),
        MatchingPair(
            "degree_down",
            "Replace a flexible curve by a straight line",
            _LESS_FLEXIBLE,
            "A line is steady, but it misses any real bend.",
        ),
        MatchingPair(
            "penalty_up",
            "Strengthen a ridge or lasso penalty",
            _LESS_FLEXIBLE,
            "It pulls the coefficients towards 0, whatever the sample says.",
        ),
        MatchingPair(
            "more_data",
            "Train on ten times as many cases",
            _LOWER_VARIANCE,
            "Chance averages out, but the shape of the model is unchanged.",
        ),
        MatchingPair(
            "drop_noise",
            "Drop predictors that are unrelated to $y$",
            _LOWER_VARIANCE,
            "Their true coefficients are 0, and estimating them only added scatter.",
        ),
        MatchingPair(
            "less_data",
            "Train on a random tenth of the cases",
            _HIGHER_VARIANCE,
            "Each chance error has more pull, but the shape of the model is unchanged.",
        ),
        MatchingPair(
            "add_noise",
            "Add predictors that are random numbers",
            _HIGHER_VARIANCE,
            "They hold no signal, and each has a coefficient to estimate.",
        ),
    ],
)

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about bias and variance",
    skill="bias-variance",
    prompt="Which of these are true?",
    size=4,
    claims=[
        *build_fact_options(
            "noise",
            "No amount of training data removes the noise term.",
            "Enough training data takes the expected error to zero.",
            r"A new case has its own error, so $\sigma^2$ remains even if the mean is known exactly.",
        ),
        *build_fact_options(
            "unbiased",
            "A biased model can have a lower expected error than an unbiased one.",
            "An unbiased model has a lower expected error than any biased one.",
            "A little bias can buy a large fall in variance. Ridge regression rests on this.",
        ),
        *build_fact_options(
            "training",
            "Training error tends to understate the error on new data.",
            "The model with the lowest training error predicts best.",
            "The fit is tuned to the noise in its training data, which new data do not share.",
            TRAINING_ERROR_TRUSTED,
        ),
        *build_fact_options(
            "variance",
            "A model's variance is how much it changes between training samples.",
            "A model's variance is how much its predictions change from one $x$ to another.",
            "It is measured at one fixed $x$, over repeated training samples.",
        ),
        *build_fact_options(
            "more_data",
            "A straight line fitted to a curve stays biased in a huge sample.",
            "Collecting more data is the usual cure for underfitting.",
            "More data lowers variance. Bias from the wrong shape needs a more flexible model.",
        ),
        *build_fact_options(
            "shape",
            "As flexibility grows, test error usually falls and then rises.",
            "As flexibility grows, training error usually falls and then rises.",
            "Training error keeps falling. Test error turns upwards once variance outweighs the bias saved.",
        ),
    ],
)

QUESTIONS = (
    MatchingHandler(
        "roles",
        label="Which model over- or underfits",
        skill="bias-variance",
        prompt="Judging by the table, how well does each model suit the data?",
        pairs=lambda context: [
            MatchingPair(name, f"Model {name}", ROLES[role], _ROLE_EXPLANATIONS[role])
            for role, name in assign_roles(context).items()
        ],
        shuffle_rows=False,
    ),
    DIAGNOSIS,
    TRADE_OFF,
    FACTS,
)
