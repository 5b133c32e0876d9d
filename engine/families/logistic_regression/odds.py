"""Odds ratios, and the log odds, odds and probability of a new case."""

import numpy as np
import scipy

from engine.evaluation.context import VariantContext
from engine.families.linear_model.intervals import LIMIT_COLUMNS, build_limits
from engine.families.linear_model.predictions import declare_combination
from engine.families.linear_model.working import build_result_table, format_digits, list_term_labels
from engine.families.logistic_regression.fit import SKILL
from engine.families.shared import mistakes
from engine.families.shared.residuals import NON_NEGATIVE
from engine.quantities import Array, ErrorMargin, Mistake, Quantity, Route, bind_inputs, total

_NOT_EXPONENTIATED = mistakes.MistakeType("not_exponentiated", "Left on the scale of log odds")
_BASE_10 = mistakes.MistakeType("base_10", "Base 10 for e")
_OTHER_OUTCOME = mistakes.MistakeType("other_outcome", "Modelled the other outcome")
_PROBABILITY_FOR_ODDS = mistakes.MistakeType("probability_for_odds", "Probability for odds")
_USE_BASE_E = "Log odds are natural logarithms, so raise $e$ to the power, not 10."


def _list_ratio_mistakes(exponent: str) -> tuple[Mistake, ...]:
    return (
        _NOT_EXPONENTIATED.bind_formula(
            bind_inputs([exponent], np.positive),
            "This is the change in log odds. An odds ratio is $e$ to that power.",
        ),
        _BASE_10.bind_formula(bind_inputs([exponent], lambda value: 10**value), _USE_BASE_E),
        mistakes.RATIO_INVERTED.bind_formula(
            bind_inputs([exponent], lambda value: np.exp(-value)),
            "This compares the odds the other way round. Keep the coefficient's sign.",
        ),
        _PROBABILITY_FOR_ODDS.bind_formula(
            bind_inputs([exponent], lambda value: scipy.special.expit(value)),
            "You turned the coefficient into a probability. An odds ratio is just $e$ to its power.",
        ),
    )


def _build_ratio_margin(name: str) -> ErrorMargin:
    """An odds ratio near 1 is read by its distance from 1."""
    return ErrorMargin(
        absolute=bind_inputs([name], lambda ratio: np.minimum(0.05 * ratio, 0.25 * np.abs(ratio - 1)))
    )


def _build_ratio_limits(log_odds_ratio: Array, _log_ratio_margin: Array) -> Array:
    return np.exp(build_limits(log_odds_ratio, _log_ratio_margin))


def _render_interval_working(context: VariantContext) -> str:
    centre, margin = context["log_odds_ratio"], context["_log_ratio_margin"]
    values = {"centre": centre, "margin": margin, "low": centre - margin, "high": centre + margin}
    values["lower"], values["upper"] = context["odds_ratio_interval"].ravel().tolist()
    scaled = r" \times {{_increase}}" * (context["_increase"] != 1)
    return context.render(
        r"Build the interval for the change in log odds first. It reaches ${{z_critical:3}} \times "
        r"{{standard_error}}"
        + scaled
        + " = {{margin}}$ each way from {{centre}}, so from {{low}} to {{high}}. "
        "Raise $e$ to both limits, which "
        "gives {{lower}} to {{upper}}.",
        **{name: format_digits(context, value) for name, value in values.items()},
    )


_RATIOS = (
    Quantity(
        "odds_ratios",
        lambda coefficients: np.exp(coefficients),
        label="Odds ratios",
        skill=SKILL,
        prompt="Give the odds ratio of each term. For the intercept, give the baseline odds.",
        columns=("Odds ratio",),
        rows=list_term_labels,
        working=("Raise $e$ to each coefficient.", build_result_table("odds_ratios")),
        mistakes=_list_ratio_mistakes("coefficients"),
        bounds=NON_NEGATIVE,
        has_shared_unit=False,
        ratio=True,
        margin=_build_ratio_margin("odds_ratios"),
    ),
    Quantity("log_odds_ratio", lambda coefficient, _increase: coefficient * _increase, is_rounded_step=True),
    Quantity(
        "odds_ratio",
        lambda log_odds_ratio: np.exp(log_odds_ratio),
        label="One odds ratio",
        skill=SKILL,
        prompt="Find the odds ratio: the factor by which the odds that {{event}} change {{contrast}}.",
        working="The log odds change by {{log_odds_ratio}}, so the odds are multiplied by "
        "$e^{ {{log_odds_ratio}} } = {{odds_ratio}}$.",
        mistakes=(
            *_list_ratio_mistakes("log_odds_ratio"),
            Mistake(
                "ratio_for_one_unit",
                "Odds ratio for one unit",
                lambda coefficient, _increase: np.where(_increase != 1, np.exp(coefficient), np.nan),
                "This is the odds ratio for one unit. Multiply the coefficient by the size of the rise "
                "first.",
            ),
            Mistake(
                "ratio_multiplied",
                "Odds ratio multiplied by the rise",
                lambda coefficient, _increase: np.where(
                    _increase != 1, _increase * np.exp(coefficient), np.nan
                ),
                "Odds ratios compound. Multiply the coefficient by the rise, and only then raise $e$ to it.",
            ),
        ),
        bounds=NON_NEGATIVE,
        trivial=(0, 1),
        ratio=True,
        margin=_build_ratio_margin("odds_ratio"),
        is_rounded_step=True,
    ),
    Quantity(
        "odds_change",
        lambda odds_ratio: 100 * (odds_ratio - 1),
        label="Percentage change in the odds",
        skill=SKILL,
        prompt="By what percentage do the odds that {{event}} change {{contrast}}? A fall is negative.",
        unit="%",
        working=r"$$100 \times ({{odds_ratio}} - 1) = {{odds_change}}$$",
        mistakes=(
            Mistake(
                "ratio_as_percentage",
                "Odds ratio as the percentage",
                lambda odds_ratio: 100 * odds_ratio,
                "This is the new odds as a percentage of the old. The change is that less 100.",
            ),
            _NOT_EXPONENTIATED.bind_formula(
                lambda log_odds_ratio: 100 * log_odds_ratio,
                "100 times the change in log odds is only an approximation. Find the odds ratio first.",
            ),
        ),
        bounds=(-100, np.inf),
    ),
    Quantity("z_critical", lambda confidence: scipy.special.ndtri(0.5 + confidence / 200), is_printed=True),
    Quantity(
        "_log_ratio_margin",
        lambda z_critical, standard_error, _increase: z_critical * standard_error * np.abs(_increase),
    ),
    Quantity(
        "odds_ratio_interval",
        _build_ratio_limits,
        label="Confidence interval for the odds ratio",
        skill=SKILL,
        prompt="Find a {{confidence}}% Wald interval, from the estimate and its standard error, for the "
        "odds ratio "
        "{{contrast}}.",
        columns=LIMIT_COLUMNS,
        rows=lambda context: ["Odds ratio"],
        working=_render_interval_working,
        alternatives=(
            lambda log_odds_ratio, z_critical, _r_standard_error, _increase: _build_ratio_limits(
                log_odds_ratio, z_critical * _r_standard_error * np.abs(_increase)
            ),
        ),
        mistakes=(
            _NOT_EXPONENTIATED.bind_formula(
                lambda log_odds_ratio, _log_ratio_margin: build_limits(log_odds_ratio, _log_ratio_margin),
                "These are the limits for the change in log odds. Raise $e$ to each.",
            ),
            Mistake(
                "margin_added_to_ratio",
                "Margin added to the odds ratio",
                lambda log_odds_ratio, _log_ratio_margin: build_limits(
                    np.exp(log_odds_ratio), _log_ratio_margin
                ),
                "The standard error belongs to the coefficient. Build the interval there, then raise $e$ "
                "to both limits.",
            ),
            mistakes.CRITICAL_VALUE_LEFT_OUT.bind_formula(
                lambda log_odds_ratio, _log_ratio_margin, z_critical: _build_ratio_limits(
                    log_odds_ratio, _log_ratio_margin / z_critical
                ),
                "This reaches one standard error each way. Multiply the standard error by the critical "
                "value.",
            ),
        ),
        bounds=NON_NEGATIVE,
        has_shared_unit=False,
        ratio=True,
    ),
)

_NEW_CASE = (
    *declare_combination(
        "log_odds",
        "x_new",
        "Multiply each coefficient by the value of its term, and add. An indicator is 1 for the case's "
        "own level, "
        "and 0 for the others.",
        label="Log odds",
        skill=SKILL,
        prompt="Find the log odds that {{event}} when {{new_case}}.",
        terms=lambda coefficients: coefficients[0],
        margin=ErrorMargin(relative=0.02, absolute=0.02),
        mistakes=(
            mistakes.INTERCEPT_LEFT_OUT.bind_formula(
                lambda x_new_products, coefficient_count, k: np.where(
                    coefficient_count > k, total(x_new_products[1:]), np.nan
                ),
                "The intercept is missing. Add it to the other terms.",
            ),
            Mistake(
                "probability_for_log_odds",
                "Probability for log odds",
                lambda x_new_products: scipy.special.expit(total(x_new_products)),
                "This is the probability. The log odds are the sum of the terms, before any conversion.",
            ),
        ),
        trivial=(),
    ),
    Quantity(
        "odds",
        lambda log_odds: np.exp(log_odds),
        label="Odds",
        skill=SKILL,
        prompt="Find the odds that {{event}} when {{new_case}}.",
        working="The odds are $e^{ {{log_odds}} } = {{odds}}$.",
        mistakes=(
            _PROBABILITY_FOR_ODDS.bind_formula(
                lambda log_odds: scipy.special.expit(log_odds),
                "This is the probability $p$. The odds are $p / (1 - p)$, which is $e$ to the log odds.",
            ),
            _BASE_10.bind_formula(lambda log_odds: 10**log_odds, _USE_BASE_E),
            _OTHER_OUTCOME.bind_formula(
                lambda log_odds: np.exp(-log_odds),
                "These are the odds against it. Keep the sign of the log odds.",
            ),
        ),
        bounds=NON_NEGATIVE,
        ratio=True,
        is_rounded_step=True,
    ),
    Quantity(
        "probability",
        lambda odds: odds / (1 + odds),
        label="Predicted probability",
        skill=SKILL,
        prompt="Find the probability that {{event}} when {{new_case}}.",
        working=r"$$p = \frac{\text{odds}}{1 + \text{odds}} = \frac{ {{odds}} }{1 + {{odds}} } = "
        r"{{probability}}$$",
        routes=(Route(lambda log_odds: scipy.special.expit(log_odds), needs=("log_odds",)),),
        mistakes=(
            Mistake(
                "odds_for_probability",
                "Odds for probability",
                lambda odds: odds,
                "These are the odds. Divide them by one more than themselves to get the probability.",
            ),
            _NOT_EXPONENTIATED.bind_formula(
                lambda log_odds: log_odds,
                'These are the log odds, which R\'s `predict` gives without `type = "response"`. Convert '
                "them.",
            ),
            _OTHER_OUTCOME.bind_formula(
                lambda odds: 1 / (1 + odds),
                "This is the probability of the other outcome. Subtract it from 1.",
            ),
        ),
        bounds=(0, 1),
        proportion=True,
    ),
)

QUANTITIES = (*_RATIOS, *_NEW_CASE)
