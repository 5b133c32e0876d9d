"""Choice questions on what a fit shows: its intervals, its tests, its unusual rows and its curve."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.evaluation.context import VariantContext
from engine.parsing.numbers import parse_number
from engine.parts.handlers.choices import Misconception, OptionDefinition, SingleChoiceHandler
from engine.parts.handlers.choices.base import resolve_value
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_false_clause,
    build_opposite_clauses,
    build_true_clause,
)
from engine.quantities import Quantity

OUTLIER_THRESHOLD = 2


class _SubmittedValues:
    """A variant's values, with a student's own answers in place of the keys where they are usable."""

    def __init__(self, context: VariantContext) -> None:
        self._context = context
        self.given = context.given

    def __getitem__(self, name: str) -> Any:
        context, answer = self._context, self._context.answers.get(name)
        quantity, key = context.graph.quantities.get(name), context[name]
        if quantity is None or name not in context.family.asked:
            return key
        if isinstance(key, float):
            return self._parse_value(quantity, answer) or key
        values = key.copy()
        for index, cell in enumerate(answer if isinstance(answer, list) and len(answer) == key.size else ()):
            values.flat[index] = self._parse_value(quantity, cell) or key.flat[index]
        return values

    def _parse_value(self, quantity: Quantity, answer: object) -> float | None:
        number_format = self._context.family.conventions.number_format
        text = answer if isinstance(answer, str) else ""
        value = parse_number(text, number_format=number_format, upper_bound=quantity.is_p_value).value
        is_usable = value is not None and quantity.bounds[0] <= value <= quantity.bounds[1]
        return value if is_usable and value not in quantity.trivial else None


def _add_follow_through(handler: SingleChoiceHandler) -> SingleChoiceHandler:
    """Return `handler` with credit for the option that is true of the student's own numbers."""

    def find_implied_option(context: VariantContext) -> str | None:
        displayed, submitted = context.drawn.get(handler.name, ()), _SubmittedValues(context)
        claims = (claim for claim in resolve_value(handler.claims, context) if claim.name in displayed)
        return next((claim.name for claim in claims if resolve_value(claim.true, submitted)), None)  # type: ignore[arg-type]

    return replace(handler, follows=find_implied_option)


def _build_choice(
    name: str, openings: Sequence[OptionDefinition], endings: Sequence[OptionDefinition], **settings: Any
) -> SingleChoiceHandler:
    return _add_follow_through(build_compound_choice(name, openings, endings, **settings))


_OTHER_INTERVAL = Misconception(
    "other_interval",
    "One interval for the other",
    "A confidence interval is for the mean of all such cases. A prediction interval is for one of them.",
)
_WIDTHS_EXCHANGED = Misconception(
    "interval_widths_exchanged",
    "Widths of the two intervals exchanged",
    "Both intervals allow for the uncertainty of the fit. The one for a single case adds that case's own "
    "scatter.",
)


def _is_about_mean(context: VariantContext) -> bool:
    return context.given.get("goal") == "mean"


INTERVAL_CHOICE = build_compound_choice(
    "interval_choice",
    build_opposite_clauses(
        _is_about_mean,
        _OTHER_INTERVAL,
        confidence="A confidence interval,",
        prediction="A prediction interval,",
    ),
    build_opposite_clauses(
        _is_about_mean,
        _WIDTHS_EXCHANGED,
        shrinks="whose width tends to 0 as the sample grows.",
        stays="whose width stays above a floor as the sample grows.",
    ),
    label="Which interval",
    skill="intervals",
    prompt=lambda context: (
        (
            "A reader wants a range for the average of `{{y_name}}` over all cases with given predictors."
            if _is_about_mean(context)
            else "A reader wants a range for `{{y_name}}` in the next single case with given predictors."
        )
        + " What do they need?"
    ),
    working="More data pins down the mean, so its confidence interval shrinks to a point. One case still "
    "scatters about that mean, so a prediction interval never becomes narrower than that scatter.",
)

_ZERO_MISREAD = Misconception(
    "interval_and_test_disagree",
    "Misreads an interval against 0",
    "A coefficient differs significantly from 0 exactly when its interval leaves 0 out.",
)
_COVERS_DATA = Misconception(
    "interval_covers_data",
    "Takes an interval for a range of cases",
    "The interval is about one number, the true coefficient. It does not say where cases or later estimates "
    "fall.",
)


def _excludes_zero(context: VariantContext) -> bool:
    return bool(context["coefficient_interval"].prod() > 0)


INTERVAL_CONCLUSION = _build_choice(
    "interval_conclusion",
    build_opposite_clauses(
        _excludes_zero,
        _ZERO_MISREAD,
        differs="The coefficient differs significantly from 0.",
        compatible="The data are compatible with a coefficient of 0.",
    ),
    [
        build_true_clause("method", "Such intervals hold the true value in {{confidence}}% of samples."),
        build_true_clause(
            "repeated", "Over many samples, {{confidence}}% of such intervals would hold the true value."
        ),
        build_false_clause(
            "cases", "The effect lies in this interval for {{confidence}}% of the cases.", _COVERS_DATA
        ),
        build_false_clause(
            "estimates",
            "Over many samples, {{confidence}}% of the estimates would be in this interval.",
            _COVERS_DATA,
        ),
    ],
    label="Reading the interval",
    skill="intervals",
    prompt="What does the {{confidence}}% interval for the coefficient of `{{term}}` show?",
    working=lambda context: (
        f"The interval {'leaves out' if _excludes_zero(context) else 'holds'} 0, so the two-sided test at "
        f"the {{{{significance_percent}}}}% level "
        f"{'rejects' if _excludes_zero(context) else 'does not reject'} 0. "
        "The confidence level describes the method: it is the share of samples whose interval holds the true "
        "value."
    ),
)

_WRONG_DECISION = Misconception(
    "wrong_decision",
    "Wrong decision for the p-value",
    "Reject the null hypothesis only if the p-value is below the level.",
)
_NULL_ACCEPTED = Misconception(
    "null_accepted",
    "Accepts the null hypothesis",
    "A large p-value is a lack of evidence. It does not show that the coefficients are 0.",
)
_P_AS_PROBABILITY = Misconception(
    "p_as_null_probability",
    "Reads p as the chance that the null is true",
    "A p-value is worked out by assuming the null hypothesis, so it is not the probability of that "
    "hypothesis.",
)


def _rejects_reduced(context: VariantContext) -> bool:
    return bool(context["partial_f_p_value"] < context["significance_percent"] / 100)


PARTIAL_F_CONCLUSION = _add_follow_through(
    SingleChoiceHandler(
        "partial_f_conclusion",
        label="Conclusion of the partial F test",
        skill="model-tests",
        prompt="What does the partial $F$ test show at the {{significance_percent}}% level?",
        claims=(
            OptionDefinition(
                "reject",
                "Reject the reduced model: some added coefficient differs from 0.",
                _rejects_reduced,
                mistake=_WRONG_DECISION,
            ),
            OptionDefinition(
                "improbable",
                "Reject the reduced model: the probability that it is true is below "
                "{{significance_percent}}%.",
                mistake=_P_AS_PROBABILITY,
            ),
            OptionDefinition(
                "keep",
                "Keep the reduced model: the evidence against it is too weak.",
                lambda context: not _rejects_reduced(context),
                mistake=_WRONG_DECISION,
            ),
            OptionDefinition(
                "accept", "Keep the reduced model: each added coefficient is 0.", mistake=_NULL_ACCEPTED
            ),
        ),
        working=lambda context: (
            "The null hypothesis is that all the added coefficients are 0. The p-value is "
            + (
                "below the level, so at least one of them differs from 0. The test does not say which."
                if _rejects_reduced(context)
                else "not below the level, so the data do not show that they matter. They may still be small."
            )
        ),
    )
)

_HIGHER_CHOSEN = Misconception(
    "higher_criterion_chosen",
    "Prefers the higher criterion",
    "AIC and BIC add a penalty to a measure of misfit, so the lower value wins, also among negative values.",
)
_FIT_ALONE = Misconception(
    "criterion_as_fit",
    "Takes a criterion for fit alone",
    "The sum of squared residuals never rises when terms are added. The criterion also charges for each "
    "term.",
)


def _build_criterion_choice(criterion: str, right: str, wrong: str) -> SingleChoiceHandler:
    label = criterion.upper()

    def prefers_full(context: VariantContext) -> bool:
        return bool(context[criterion] < context[f"reduced_{criterion}"])

    return _build_choice(
        f"{criterion}_choice",
        build_opposite_clauses(
            prefers_full, _HIGHER_CHOSEN, full="`{{model}}`.", reduced="`{{reduced_model}}`."
        ),
        [
            build_true_clause("balance", f"{label} weighs the fit against the number of parameters."),
            build_true_clause("penalty", f"{label} charges {right} for each parameter."),
            build_false_clause(
                "fit", f"{label} measures the fit, whatever the number of parameters.", _FIT_ALONE
            ),
            build_false_clause(
                "other_penalty",
                f"{label} charges {wrong} for each parameter.",
                Misconception(
                    "other_criterion", "AIC and BIC exchanged", r"AIC charges 2, and BIC charges $\ln n$."
                ),
            ),
        ],
        label=f"Choice by {label}",
        skill="model-tests",
        prompt=f"Which model does {label} prefer, and how does it judge?",
        working=lambda context: (
            f"The {label} is {{{{{criterion}:2}}}} for `{{{{model}}}}`, and {{{{reduced_{criterion}:2}}}} "
            f"for `{{{{reduced_model}}}}`. The lower one wins, which is the "
            f"{'first' if prefers_full(context) else 'second'}. It adds {right} for each parameter to $-2$ "
            "times the log-likelihood."
        ),
    )


CRITERION_CHOICES = (
    _build_criterion_choice("aic", "2", r"$\ln n$"),
    _build_criterion_choice("bic", r"$\ln n$", "2"),
)

_OUTLIER_MISREAD = Misconception(
    "outlier_misread",
    "Misjudges an outlier",
    "An outlier is judged by the size of its studentised residual, whatever its sign.",
)
_LEVERAGE_MISREAD = Misconception(
    "leverage_misread",
    "Misjudges leverage",
    "Leverage depends on the predictors alone. Compare it with twice its average.",
)
_RESIDUAL_FOR_INFLUENCE = Misconception(
    "residual_for_influence",
    "Large residual taken for influence",
    "A large residual near the centre of the predictors hardly moves the fit. Influence needs leverage too.",
)
_LEVERAGE_FOR_INFLUENCE = Misconception(
    "leverage_for_influence",
    "High leverage taken for influence",
    "A distant row that lies on the fit of the others does not move it. Influence needs a residual too.",
)


def _describe_comparison(is_above: bool) -> str:
    return "above" if is_above else "not above"


def _is_outlier(context: VariantContext) -> bool:
    return bool(abs(context["studentized_residual"]) > OUTLIER_THRESHOLD)


def _has_high_leverage(context: VariantContext) -> bool:
    return bool(context["leverage"] > context["leverage_threshold"])


def _is_influential(context: VariantContext) -> bool:
    return bool(context["cooks_distance"] > context["cooks_threshold"])


ROW_TYPE = _build_choice(
    "row_type",
    build_opposite_clauses(
        _is_outlier, _OUTLIER_MISREAD, outlier="It is an outlier,", ordinary="It is not an outlier,"
    ),
    build_opposite_clauses(
        _has_high_leverage,
        _LEVERAGE_MISREAD,
        high="and its leverage is high.",
        low="and its leverage is ordinary.",
    ),
    label="Outlier or leverage point",
    skill="influence",
    prompt=f"Call a row an outlier if its externally studentised residual is beyond ±{OUTLIER_THRESHOLD}, "
    "and its leverage high if that is over twice the average. What is row {{observation}}?",
    working=lambda context: (
        "Its studentised residual is {{studentized_residual:2}}, which is "
        f"{_describe_comparison(_is_outlier(context))} {OUTLIER_THRESHOLD} in size. "
        f"Its leverage is {{{{leverage}}}}, which is {_describe_comparison(_has_high_leverage(context))} "
        r"$2 \times {{coefficient_count}} / {{n}} = {{leverage_threshold}}$."
    ),
)

INFLUENCE_VERDICT = _build_choice(
    "influence_verdict",
    build_opposite_clauses(
        _is_influential,
        Misconception("influence_misread", "Misjudges influence", "Compare Cook's distance with $4/n$."),
        flagged="It is flagged.",
        passed="It is not flagged.",
    ),
    [
        build_true_clause("fitted", "The distance measures how far the fitted values move without the row."),
        build_true_clause(
            "coefficients", "The distance measures how much the estimates change without the row."
        ),
        build_false_clause(
            "residual",
            "The distance measures how far the row's response is from the fit.",
            _RESIDUAL_FOR_INFLUENCE,
        ),
        build_false_clause(
            "leverage",
            "The distance measures how unusual the values of the row's predictors are.",
            _LEVERAGE_FOR_INFLUENCE,
        ),
    ],
    label="Influential or not",
    skill="influence",
    prompt="A common rule flags a row whose Cook's distance is above $4/n$. What holds for row "
    "{{observation}}?",
    working=lambda context: (
        f"Its distance is {{{{cooks_distance}}}}, which is {_describe_comparison(_is_influential(context))} "
        "$4 / {{n}} = {{cooks_threshold}}$. The distance sums up how the fit changes when the row is left "
        "out. A flag is a reason to check a row, and not to delete it."
    ),
)


def _has_maximum(context: VariantContext) -> bool:
    return bool(context["coefficients"][int(context["_square_term"])] < 0)


def _turns_within_data(context: VariantContext) -> bool:
    return bool(context["curve_lowest"] < context["turning_point"] < context["curve_highest"])


CURVE_SHAPE = _build_choice(
    "curve_shape",
    build_opposite_clauses(
        _has_maximum,
        Misconception(
            "curvature_misread",
            "Misreads the curve's direction",
            "The sign of the squared term decides: a negative one bends the curve down.",
        ),
        maximum="It has a maximum,",
        minimum="It has a minimum,",
    ),
    build_opposite_clauses(
        _turns_within_data,
        Misconception(
            "turning_point_misplaced",
            "Misplaces the turning point",
            "Compare the turning point with the smallest and the largest value of the predictor.",
        ),
        within="which lies within the range of the data.",
        beyond="which lies beyond the range of the data.",
    ),
    label="Shape of the curve",
    skill="transformations",
    prompt="Which describes the fitted curve in `{{curve_predictor}}`?",
    working=lambda context: (
        f"The coefficient of the square is {'negative' if _has_maximum(context) else 'positive'}, so the "
        f"curve bends {'down' if _has_maximum(context) else 'up'}. It turns at {{{{turning_point}}}}, and "
        "the data run from {{curve_lowest}} to {{curve_highest}}. A turn beyond that range is an "
        "extrapolation."
    ),
)
