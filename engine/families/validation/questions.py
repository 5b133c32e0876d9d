"""Questions on choosing a model's complexity, and on the honest use of held-out data."""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.validation.samples import TUNING_VALUES, find_one_se_index
from engine.parts.handlers.choices import (
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_fact_options
from engine.quantities import Quantity

_BY_TRAINING_ERROR = Misconception(
    "chosen_by_training_error",
    "Chose by training error",
    "Training error always favours the most flexible model. Judge each model on cases that it has not seen.",
)
_LOWEST_FOR_ONE_SE = Misconception(
    "one_se_rule_ignored",
    "Ignored the standard error",
    "That has the lowest error. The rule goes on to the simplest model that is nearly as good.",
)
_WRONG_DIRECTION = Misconception(
    "simpler_model_reversed",
    "Moved to a more flexible model",
    "The rule moves towards the simpler model: a lower degree, or a larger penalty.",
)
_LEAKAGE = Misconception(
    "held_out_data_leaked",
    "Let held-out data into the fit",
    "Cases that have shaped any choice about the model can no longer judge it fairly.",
)

INDEXES = (
    Quantity("best_index", lambda cv_errors: cv_errors.argmin(axis=0), exact=True),
    Quantity(
        "one_se_index",
        lambda cv_errors, cv_standard_errors, tunes_penalty: find_one_se_index(
            cv_errors, cv_standard_errors, tunes_penalty > 0
        ),
        exact=True,
    ),
    Quantity("lowest_error", lambda cv_errors: cv_errors.min(axis=0), exact=True),
    Quantity(
        "one_se_limit",
        lambda cv_errors, cv_standard_errors: np.take_along_axis(
            cv_errors + cv_standard_errors, cv_errors.argmin(axis=0)[None], 0
        )[0],
        exact=True,
    ),
)


def get_tuned_name(context: VariantContext) -> str:
    return "penalty" if context.given["tunes_penalty"] else "degree"


@cache
def _list_setting_options(tuned: str, key_name: str) -> list[OptionDefinition]:
    """Return an option for each setting. The right one is at the index in the quantity `key_name`."""
    values, flexibility = TUNING_VALUES[tuned], -1 if tuned == "penalty" else 1
    most_flexible = 0 if tuned == "penalty" else len(values) - 1

    def build_option(index: int) -> OptionDefinition:
        def find_mistake(context: VariantContext) -> Misconception | None:
            if index == most_flexible:
                return _BY_TRAINING_ERROR
            offset = (index - context["best_index"]) * flexibility
            if key_name == "best_index" or offset < 0:
                return None
            return _WRONG_DIRECTION if offset else _LOWEST_FOR_ONE_SE

        text = rf"$\lambda = {values[index]}$" if tuned == "penalty" else f"Degree {values[index]}"
        return OptionDefinition(
            str(index), text, lambda context: context[key_name] == index, mistake=find_mistake
        )

    return [build_option(index) for index in range(len(values))]


def _build_claims(key_name: str) -> Callable[[VariantContext], list[OptionDefinition]]:
    return lambda context: _list_setting_options(get_tuned_name(context), key_name)


TUNING_QUESTIONS = (
    SingleChoiceHandler(
        "best_setting",
        label="Best degree or penalty",
        skill="validation",
        prompt="On this evidence, which model is likely to predict new {{cases}} best?",
        claims=_build_claims("best_index"),
        mistakes=(_BY_TRAINING_ERROR,),
        shuffle=False,
        working="The cross-validation error estimates the error on new cases, and its lowest value is "
        "{{lowest_error}}. The training error only falls as the model grows more flexible, so it cannot "
        "choose.",
    ),
    SingleChoiceHandler(
        "one_se_setting",
        label="One-standard-error rule",
        skill="validation",
        prompt="Which is the simplest model whose cross-validation error is within one standard error of the "
        "lowest? Use the standard error of that lowest value.",
        claims=_build_claims("one_se_index"),
        mistakes=(_BY_TRAINING_ERROR, _LOWEST_FOR_ONE_SE, _WRONG_DIRECTION),
        shuffle=False,
        working=lambda context: (
            "The lowest error, {{lowest_error}}, plus its standard error is {{one_se_limit}}. Of the "
            "models at or below that, the simplest has the "
            + ("largest penalty." if context.given["tunes_penalty"] else "lowest degree.")
        ),
    ),
)

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about validation",
    skill="validation",
    prompt="Which of these statements about judging a model are true?",
    size=4,
    claims=[
        *build_fact_options(
            "nested",
            "Adding a predictor to a least-squares fit can raise its test error.",
            "Adding a predictor to a least-squares fit can raise its training error.",
            "The larger model can set the new coefficient to 0, so its training error is no higher. But it "
            "may fit noise, which harms it on new cases.",
            _BY_TRAINING_ERROR,
        ),
        *build_fact_options(
            "optimism",
            "The training error tends to be below the error on new cases.",
            "The training error tends to be above the error on new cases.",
            "The fit has adapted to the noise of its own cases, and new cases do not share that noise.",
            _BY_TRAINING_ERROR,
        ),
        *build_fact_options(
            "reuse",
            "The best test error among many models is too hopeful an estimate.",
            "The best test error among many models is an unbiased estimate.",
            "The winner was partly lucky on those cases. Choose by cross-validation, and use the test set "
            "once.",
            _LEAKAGE,
        ),
        *build_fact_options(
            "selection",
            "Predictors should be selected afresh within each round of cross-validation.",
            "Predictors should be selected on the whole data set before cross-validation.",
            "Selection is part of fitting. If it has seen the held-out fold, the error on that fold is too "
            "low.",
            _LEAKAGE,
        ),
        *build_fact_options(
            "once",
            "In $k$-fold cross-validation each case is held out once.",
            "In $k$-fold cross-validation each case is fitted to once.",
            "Each case lies in one fold. It is held out once, and is fitted to in the other $k - 1$ rounds.",
        ),
        *build_fact_options(
            "random",
            "The 5-fold error depends on how the cases are shuffled.",
            "The leave-one-out error depends on how the cases are shuffled.",
            "There are many ways to form five folds, but only one way to leave each case out in turn.",
        ),
        *build_fact_options(
            "time",
            "A forecasting model is best tested on the latest part of its series.",
            "A forecasting model is best tested on a random part of its series.",
            "With a random split, the fit has seen the future of the cases that it is tested on.",
            _LEAKAGE,
        ),
    ],
)
