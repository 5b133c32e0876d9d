"""Questions on coefficient paths, and on what a penalty does."""

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.ridge_lasso.samples import PATH_PREDICTOR_COUNT
from engine.parts.handlers.choices import (
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_fact_options,
    build_given_predicate,
    build_opposite_clauses,
)
from engine.quantities import Quantity

_RIDGE_ZEROS = Misconception(
    "ridge_gives_zeros",
    "Expected ridge to give zeros",
    "The two penalties differ near 0. The pull of a square fades there, and the pull of an absolute value "
    "does not.",
)
_INTERCEPT_PENALISED = Misconception(
    "intercept_penalised",
    "Penalised the intercept",
    "A penalty on the intercept would make the fit depend on where $y = 0$ lies.",
)
_MISREAD_PATH = Misconception(
    "misread_path",
    "Misread a coefficient path",
    "Follow each path to the right, and see whether and where it joins the line at 0.",
)
_PENALTY_REVERSED = Misconception(
    "penalty_effect_reversed",
    "Reversed the effect of the penalty",
    "A larger penalty gives a stiffer model, which follows its training data less closely.",
)

PATH_STEPS = (
    # How many of the penalties each predictor survives, (predictors, variants).
    Quantity("survival", lambda paths: (paths != 0).sum(axis=1), exact=True),
    Quantity("last_index", lambda survival: survival.argmax(axis=0), exact=True),
    Quantity("last_lead", lambda survival: np.diff(np.sort(survival, axis=0)[-2:], axis=0)[0], exact=True),
)


def _build_kept_option(index: int) -> OptionDefinition:
    def is_kept(context: VariantContext) -> bool:
        return context.given["paths"][index][context.given["marked_index"]] != 0

    return OptionDefinition(str(index), f"{{{{predictor_{index + 1}}}}}", is_kept, mistake=_MISREAD_PATH)


def _build_last_option(index: int) -> OptionDefinition:
    return OptionDefinition(
        str(index),
        f"{{{{predictor_{index + 1}}}}}",
        lambda context: context["last_index"] == index,
        mistake=_MISREAD_PATH,
    )


LASSO_PATH_QUESTIONS = (
    MultipleChoiceHandler(
        "kept_predictors",
        label="Predictors that the lasso keeps",
        skill="regularisation",
        prompt="Which predictors are in the model at the penalty that the vertical line marks?",
        claims=[_build_kept_option(index) for index in range(PATH_PREDICTOR_COUNT)],
        verdicts=("In the model", "Dropped"),
        shuffle=False,
        working="A predictor is in the model while its path, positive or negative, has not reached 0.",
    ),
    SingleChoiceHandler(
        "last_predictor",
        label="Last predictor to be dropped",
        skill="regularisation",
        prompt="As the penalty grows, which predictor is the last to leave the model?",
        claims=[_build_last_option(index) for index in range(PATH_PREDICTOR_COUNT)],
        shuffle=False,
        working="Its path reaches 0 furthest to the right. It is the predictor most strongly correlated "
        "with the response, which need not be the one with the largest least-squares coefficient.",
    ),
)

_is_lasso = build_given_predicate("is_lasso", 1)
PATH_METHOD = build_compound_choice(
    "path_method",
    build_opposite_clauses(_is_lasso, _RIDGE_ZEROS, lasso="A lasso fit,", ridge="A ridge fit,"),
    build_opposite_clauses(
        _is_lasso,
        _MISREAD_PATH,
        zeros="since the coefficients reach exactly 0, one after another.",
        shrinks="since the coefficients shrink together, and none reaches 0.",
    ),
    label="Ridge or lasso",
    skill="regularisation",
    prompt="Which kind of fit gave these paths?",
    working="The lasso sets coefficients to exactly 0, each at its own penalty, and so selects predictors. "
    "Ridge shrinks them smoothly, and keeps them all.",
)

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about penalties",
    skill="regularisation",
    prompt="Which of these statements about ridge regression and the lasso are true?",
    size=4,
    claims=[
        *build_fact_options(
            "selection",
            "The lasso can drop a predictor from the model.",
            "Ridge can drop a predictor from the model.",
            "Ridge shrinks slopes towards 0 without reaching it. The lasso sets some to exactly 0.",
            _RIDGE_ZEROS,
        ),
        *build_fact_options(
            "limit",
            "Under a huge penalty, the predictions approach the mean of $y$.",
            "Under a huge penalty, the predictions approach a value of 0.",
            r"The slopes go to 0, but the intercept has no penalty, so it goes to $\bar y$.",
            _INTERCEPT_PENALISED,
        ),
        *build_fact_options(
            "training",
            "Raising the penalty raises the training error.",
            "Raising the penalty lowers the training error.",
            "Least squares has the lowest training error that there is, and a penalty moves the fit away "
            "from it.",
            _PENALTY_REVERSED,
        ),
        *build_fact_options(
            "variance",
            "A penalty accepts more bias in return for less variance.",
            "A penalty accepts more variance in return for less bias.",
            "Shrunken slopes are too small on average, but they change less from sample to sample.",
            _PENALTY_REVERSED,
        ),
        *build_fact_options(
            "units",
            "Changing the units of a predictor changes the predictions of a ridge fit.",
            "Changing the units of a predictor preserves the predictions of a ridge fit.",
            "The penalty sees the size of a slope, which depends on its units. So standardise the "
            "predictors first.",
        ),
        *build_fact_options(
            "wide",
            "Ridge has one solution even with more predictors than cases.",
            "Least squares has one solution even with more predictors than cases.",
            r"$X^\top X$ then has no inverse, but $X^\top X + \lambda I$ has.",
        ),
        *build_fact_options(
            "twins",
            "Ridge tends to share the weight between two nearly equal predictors.",
            "The lasso tends to share the weight between two nearly equal predictors.",
            "Two halves cost less than one whole when they are squared. The lasso often keeps just one of "
            "the two.",
        ),
    ],
)
