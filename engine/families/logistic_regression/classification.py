"""The confusion table of the fitted probabilities at a threshold, and the rates that follow from it."""

from collections.abc import Callable

import numpy as np

from engine.families.linear_model.working import build_result_table
from engine.families.logistic_regression.fit import SKILL
from engine.quantities import Array, ErrorMargin, Mistake, Quantity, bind_inputs, stack_cells, total

# Each rate as (numerator, denominator) from the counts of true and false negatives and positives.
_RATES: dict[str, Callable[[Array, Array, Array, Array], tuple[Array, Array]]] = {
    "accuracy": lambda tn, fp, fn, tp: (tn + tp, tn + fp + fn + tp),
    "error rate": lambda tn, fp, fn, tp: (fp + fn, tn + fp + fn + tp),
    "sensitivity": lambda tn, fp, fn, tp: (tp, fn + tp),
    "specificity": lambda tn, fp, fn, tp: (tn, tn + fp),
    "precision": lambda tn, fp, fn, tp: (tp, fp + tp),
    "negative predictive value": lambda tn, fp, fn, tp: (tn, tn + fn),
}
_MEANINGS = {
    "accuracy": "the share of all rows that are predicted correctly",
    "error rate": "the share of all rows that are predicted wrongly",
    "sensitivity": "the share of the observed positives that are predicted positive",
    "specificity": "the share of the observed negatives that are predicted negative",
    "precision": "the share of the predicted positives that are observed to be positive",
    "negative predictive value": "the share of the predicted negatives that are observed to be negative",
}
CLASSIFICATION_RULE = (
    "A row is positive if {{event}}, and is predicted positive if its fitted "
    "probability is above {{threshold}}."
)


def _count_outcomes(y: Array, is_predicted: Array) -> Array:
    """Return (observed, predicted, batch...), with the negative outcome first."""
    return np.stack(
        [stack_cells(*(total((y == row) & (is_predicted == column)) for column in (0, 1))) for row in (0, 1)]
    )


def _split_rate(rate: str, table: Array) -> tuple[Array, Array]:
    return _RATES[rate](*table[0], *table[1])


def _build_rate(name: str, rate: str, *confused_rates: str) -> Quantity:
    def bind_rate(label: str) -> Callable[..., Array]:
        return bind_inputs(["confusion_table"], lambda table: np.divide(*_split_rate(label, table)))

    working = (
        f"The {rate} is {_MEANINGS[rate]}: "
        rf"$\frac{{ {{{{part}}}} }}{{ {{{{whole}}}} }} = {{{{{name}}}}}$."
    )
    return Quantity(
        name,
        bind_rate(rate),
        label=rate.capitalize(),
        skill=SKILL,
        prompt=f"Find the {rate} at the threshold {{{{threshold}}}}.",
        working=lambda context: context.render(
            working,
            **dict(zip(("part", "whole"), _split_rate(rate, context["confusion_table"]), strict=True)),
        ),
        mistakes=tuple(
            Mistake(
                f"{other}_for_{rate}".replace(" ", "_"),
                f"{other.capitalize()} for {rate}",
                bind_rate(other),
                f"This is the {other}. The {rate} is {_MEANINGS[rate]}.",
            )
            for other in confused_rates
        ),
        bounds=(0, 1),
        proportion=True,
        margin=ErrorMargin(absolute=0.01),
    )


QUANTITIES = (
    Quantity(
        "_confusion_table", lambda y, fitted, threshold: _count_outcomes(y, fitted > threshold), exact=True
    ),
    Quantity(
        "confusion_table",
        lambda _confusion_table: _confusion_table,
        label="Confusion table",
        skill=SKILL,
        prompt="Count the rows in each cell of the confusion table, at the threshold {{threshold}}.",
        columns=("Predicted negative", "Predicted positive"),
        rows=lambda context: ["Observed negative", "Observed positive"],
        working=(
            "Compare each fitted probability with {{threshold}}, and count the rows by their observed "
            "outcome.",
            build_result_table("confusion_table"),
        ),
        mistakes=(
            Mistake(
                "table_transposed",
                "Observed and predicted exchanged",
                lambda _confusion_table: _confusion_table.swapaxes(0, 1),
                "The table is transposed. Each row is an observed outcome, and each column a predicted one.",
            ),
            Mistake(
                "threshold_on_log_odds",
                "Threshold applied to log odds",
                lambda y, fitted_log_odds, threshold: _count_outcomes(y, fitted_log_odds > threshold),
                'You compared the log odds with the threshold. In R, `predict` needs `type = "response"`.',
            ),
        ),
        bounds=(0, np.inf),
        margin=ErrorMargin(absolute=0.9),
        exact=True,
    ),
    _build_rate("accuracy", "accuracy", "error rate"),
    _build_rate("sensitivity", "sensitivity", "specificity", "precision"),
    _build_rate("specificity", "specificity", "sensitivity", "negative predictive value"),
    _build_rate("positive_predictive_value", "precision", "sensitivity", "accuracy"),
)
