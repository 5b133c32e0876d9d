"""The test of a slope. It needs the quantities `slope_t` and `df`, and what `sample_test_settings` gives."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import scipy
from pydantic import Field

from engine.catalog.scenarios import Scenario
from engine.evaluation.context import VariantContext
from engine.families.shared import mistakes
from engine.parts.handlers.base import PartHandler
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
    parse_submitted_proportion,
)
from engine.quantities import Array, Mistake, Quantity, Values
from engine.rendering.number_formatting import format_number

Alternative = Annotated[
    Literal["two-sided", "one-sided", "greater", "less", "varies"],
    Field(
        title="Alternative hypothesis", description="One-sided takes the direction of the scenario's slope."
    ),
]
SignificanceLevels = Annotated[
    tuple[Annotated[float, Field(ge=0.001, le=0.2)], ...],
    Field(min_length=1, max_length=6, title="Significance levels", description="Each student gets one."),
]
# `test_tail` is the direction of the alternative, or 0 if it is two-sided.
_RELATIONS = {0: r"\neq", 1: ">", -1: "<"}
_TRENDS = {0: "changes with %s", 1: "rises with %s", -1: "falls as %s rises"}
_COMPARISONS = {0: "differs from", 1: "is above", -1: "is below"}


def sample_test_settings(
    alternative: str, levels: Sequence[float], scenarios: Sequence[Scenario], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Return the `given` values of a test for each of `scenarios`."""
    directions = np.array([-1 if sum(scenario.x.slope) < 0 else 1 for scenario in scenarios], int)
    tails = {
        "two-sided": 0 * directions,
        "one-sided": directions,
        "greater": np.abs(directions),
        "less": -np.abs(directions),
        "varies": directions * (rng.random(len(scenarios)) < 0.62),
    }[alternative]
    return [
        {"test_tail": tail, "test_level": level}
        for tail, level in zip(tails.tolist(), rng.choice(levels, len(scenarios)).tolist(), strict=True)
    ]


def evaluate_test_preferences(exact_values: Values) -> dict[str, Array]:
    distance = np.abs(exact_values["slope_p_value"] / exact_values["test_level"] - 1)
    return {"the p-value is clearly above or below the significance level": distance > 0.15}


def get_test_placeholders(context: VariantContext, scenario: Scenario) -> dict[str, Any]:
    tail, null_slope = context.given["test_tail"], context.given.get("null_slope", 0)
    subject = f"mean {scenario.y.name}"
    claim, null_claim = (
        f"{subject} {_TRENDS[tail] % scenario.x.name}",
        f"{subject} does not change with {scenario.x.name}",
    )
    if null_slope:
        claim = f"the true slope {_COMPARISONS[tail]} {format_number(null_slope)}"
        null_claim = f"the true slope equals {format_number(null_slope)}"
    return {
        "test_claim": claim,
        "null_claim": null_claim,
        "null_slope": null_slope,
    }


def _compute_p_value(slope_t: Array, df: Array, test_tail: Array) -> Array:
    area = scipy.special.stdtr(df, np.where(test_tail == 0, -np.abs(slope_t), -test_tail * slope_t))
    return area * (1 + (test_tail == 0))


def _describe_p_value(context: VariantContext) -> str:
    area = {
        0: r"is two-sided, so both tails count: $p = 2\,P(T > |{{slope_t}}|) = {{slope_p_value}}$.",
        1: "points upwards, so only the upper tail counts: $p = P(T > {{slope_t}}) = {{slope_p_value}}$.",
        -1: "points downwards, so only the lower tail counts: $p = P(T < {{slope_t}}) = {{slope_p_value}}$.",
    }[context.given["test_tail"]]
    return context.render(
        f"Under $H_0$, $T$ has $n - 2 = {{{{df}}}}$ degrees of freedom. The alternative {area}"
    )


P_VALUE = Quantity(
    "slope_p_value",
    _compute_p_value,
    label="p-value of the slope",
    skill="tests",
    prompt="Find the $p$-value for the claim that {{test_claim}}. Use software or a calculator for the $t$ "
    "distribution.",
    working=_describe_p_value,
    mistakes=(
        mistakes.ONE_TAIL_FOR_TWO.bind_formula(
            lambda slope_t, df, test_tail: np.where(
                test_tail == 0, _compute_p_value(slope_t, df, test_tail) / 2, np.nan
            ),
            "This is the area of one tail. The claim names no direction, so both tails count.",
        ),
        Mistake(
            "two_tails_for_one",
            "Two tails for one",
            lambda slope_t, df, test_tail: np.where(
                test_tail == 0, np.nan, _compute_p_value(slope_t, df, 0 * test_tail)
            ),
            "This is the two-sided $p$-value. The claim names a direction, so only that tail counts.",
        ),
        Mistake(
            "wrong_tail",
            "Area on the wrong side",
            lambda slope_t, df, test_tail: 1 - _compute_p_value(slope_t, df, test_tail),
            "This is the rest of the area. Take the values of $T$ that favour the claim at least as much "
            "as yours.",
        ),
    ),
    bounds=(0, 1),
    trivial=(0, 1),
    proportion=True,
    is_p_value=True,
)

_WRONG_ALTERNATIVE = Misconception(
    "wrong_alternative",
    "Alternative does not match the claim",
    "The alternative is the claim, as it was made before the data were seen. Does it name a direction?",
)
_ABOUT_THE_SAMPLE = Misconception(
    "hypothesis_about_sample",
    "Hypothesis about the sample",
    "The slope of the sample is known, so it needs no test. Hypotheses concern the slope of the population.",
)
_COMPARISON_REVERSED = Misconception(
    "test_decision_reversed",
    "Read the p-value the wrong way",
    "Compare the $p$-value with the significance level. It is a small $p$-value that counts against $H_0$.",
)
_NULL_ACCEPTED = Misconception(
    "null_accepted",
    "Accepted the null hypothesis",
    "A test never shows that $H_0$ is true. A real slope can be too small for this sample to detect.",
)
_PROOF_CLAIMED = Misconception(
    "test_taken_for_proof",
    "Took a test for proof",
    "A test weighs evidence. Even a very small $p$-value can come from an unlucky sample.",
)
_P_AS_POSTERIOR = Misconception(
    "p_as_chance_of_null",
    "Took p for the chance that the null is true",
    "The $p$-value is worked out on the assumption that $H_0$ is true, so it cannot be the chance that it "
    "is.",
)
_P_AS_SIZE = Misconception(
    "significant_as_large",
    "Took significant for large",
    "A $p$-value depends on the size of the sample as well as on the size of the slope.",
)
_ERROR_TYPES_CONFUSED = Misconception(
    "error_types_confused",
    "Confused the outcomes of a test",
    "Set the decision against the truth. Type I rejects a true null, and Type II fails to reject a false "
    "one.",
)


def _is_rejected(context: VariantContext) -> bool:
    return bool(context["slope_p_value"] < context["test_level"])


def _is_retained(context: VariantContext) -> bool:
    return not _is_rejected(context)


def _follow_p_value(context: VariantContext) -> str | None:
    p = parse_submitted_proportion(context, P_VALUE.name)
    return None if np.isnan(p) else "reject" if p < context["test_level"] else "retain"


def _follow_decision(context: VariantContext) -> str | None:
    return DECISION.get_selected_name(context) or _follow_p_value(context)


def _describe_decision(context: VariantContext) -> str:
    if _is_rejected(context):
        return r"$p = {{slope_p_value}}$ is below $\alpha = {{test_level}}$, so $H_0$ is rejected."
    return (
        r"$p = {{slope_p_value}}$ is above $\alpha = {{test_level}}$, so $H_0$ is not rejected. That is a "
        "lack of evidence against it, and no proof of it."
    )


HYPOTHESES = build_compound_choice(
    "slope_hypotheses",
    [
        OptionDefinition("population", "$H_0$: the slope for the population is {{null_slope}}.", True),
        OptionDefinition(
            "sample", "$H_0$: the slope of the fitted line is {{null_slope}}.", mistake=_ABOUT_THE_SAMPLE
        ),
    ],
    [
        OptionDefinition(
            name,
            f"$H_a$: it is {words} {{{{null_slope}}}}.",
            build_given_predicate("test_tail", tail),
            mistake=_WRONG_ALTERNATIVE,
        )
        for name, words, tail in [("unequal", "not", 0), ("above", "above", 1), ("below", "below", -1)]
    ],
    label="Hypotheses",
    skill="tests",
    prompt="Which hypotheses test the claim that {{test_claim}}?",
    working=lambda context: (
        r"The claim is the alternative, and it concerns the true slope $\beta_1$: "
        r"$H_0\colon \beta_1 = {{null_slope}}$ "
        rf"against $H_a\colon \beta_1 {_RELATIONS[context.given['test_tail']]} {{{{null_slope}}}}$."
    ),
)

DECISION = SingleChoiceHandler(
    "slope_decision",
    label="Decision",
    skill="tests",
    prompt=r"Test the claim that {{test_claim}}, at the level $\alpha = {{test_level}}$. What do you decide?",
    shuffle=False,
    claims=[
        OptionDefinition("reject", "Reject $H_0$", _is_rejected, mistake=_COMPARISON_REVERSED),
        OptionDefinition("retain", "Do not reject $H_0$", _is_retained, mistake=_COMPARISON_REVERSED),
    ],
    follows=_follow_p_value,
    working=_describe_decision,
)

CONCLUSION = SingleChoiceHandler(
    "slope_conclusion",
    label="Conclusion in context",
    skill="tests",
    prompt=r"At the level $\alpha = {{test_level}}$, how should the result be reported?",
    claims=[
        OptionDefinition(
            "reject",
            "The data give evidence that {{test_claim}}.",
            _is_rejected,
            mistake=_COMPARISON_REVERSED,
        ),
        OptionDefinition(
            "retain",
            "The data give too little evidence that {{test_claim}}.",
            _is_retained,
            mistake=_COMPARISON_REVERSED,
        ),
        OptionDefinition("accept", "The data show that {{null_claim}}.", mistake=_NULL_ACCEPTED),
        OptionDefinition("prove_null", "The data prove that {{null_claim}}.", mistake=_NULL_ACCEPTED),
        OptionDefinition("prove", "The data prove that {{test_claim}}.", mistake=_PROOF_CLAIMED),
        OptionDefinition(
            "posterior",
            "The $p$-value is the probability, given these data, that {{null_claim}}.",
            mistake=_P_AS_POSTERIOR,
        ),
    ],
    follows=_follow_decision,
    working=lambda context: (
        _describe_decision(context)
        + " The report says whether there is evidence for the claim, in its own words."
    ),
)


def _get_outcome_name(context: VariantContext, decision: str | None = None) -> str:
    decision = decision or ("reject" if _is_rejected(context) else "retain")
    return f"{decision}_{'true' if context.given['supposes_null'] else 'false'}"


def _build_outcome_predicate(name: str) -> Callable[[VariantContext], bool]:
    return lambda context: _get_outcome_name(context) == name


OUTCOME = SingleChoiceHandler(
    "outcome",
    label="Type of error",
    skill="tests",
    prompt=lambda context: (
        f"Suppose that in truth {{{{{'null_claim' if context.given['supposes_null'] else 'test_claim'}}}}}. "
        r"What has the test at $\alpha = {{test_level}}$ then made?"
    ),
    claims=[
        OptionDefinition(name, text, _build_outcome_predicate(name), why=why, mistake=_ERROR_TYPES_CONFUSED)
        for name, text, why in [
            ("reject_true", "A Type I error", "A Type I error is the rejection of a true null hypothesis."),
            (
                "retain_false",
                "A Type II error",
                "A Type II error is a failure to reject a false null hypothesis.",
            ),
            ("reject_false", "A right rejection", "It is right to reject a false null hypothesis."),
            (
                "retain_true",
                "A right failure to reject",
                "It is right not to reject a true null hypothesis.",
            ),
        ]
    ],
    shuffle=False,
    follows=lambda context: _get_outcome_name(context, _follow_decision(context)),
    working=_describe_decision,
)

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about tests",
    skill="tests",
    prompt="Which of these statements about a test of a slope are true?",
    size=4,
    claims=[
        *build_fact_options(
            "meaning",
            "The $p$-value is the chance of a result this extreme if $H_0$ is true.",
            "The $p$-value is the chance that $H_0$ is true, given a result this extreme.",
            "The $p$-value assumes $H_0$, and measures how unusual the sample then is.",
            _P_AS_POSTERIOR,
        ),
        *build_fact_options(
            "level",
            r"If $H_0$ is true, the chance of rejecting it is $\alpha$.",
            r"If $H_0$ is rejected, the chance that it is true is $\alpha$.",
            r"$\alpha$ is the rate of false alarms among true nulls. How many rejections are false depends "
            "on how often nulls are true.",
            _P_AS_POSTERIOR,
        ),
        *build_fact_options(
            "large_p",
            "A large $p$-value can occur where the true slope is far from 0.",
            "A large $p$-value shows that the true slope is close to 0.",
            "A small or noisy sample has a large standard error, and misses even a steep slope.",
            _NULL_ACCEPTED,
        ),
        *build_fact_options(
            "size",
            "With enough data, a slope too small to matter can be significant.",
            "With enough data, a significant slope is large enough to matter.",
            "The standard error shrinks as the sample grows, so any slope but 0 is detected in the end.",
            _P_AS_SIZE,
        ),
        *build_fact_options(
            "direction",
            "The direction of a one-sided test is chosen before the data are seen.",
            "The direction of a one-sided test is chosen from the sign of the estimate.",
            "Choosing the tail after seeing the sign doubles the chance of a Type I error.",
            _WRONG_ALTERNATIVE,
        ),
        *build_fact_options(
            "trade_off",
            r"Lowering $\alpha$ makes a Type II error more likely.",
            r"Lowering $\alpha$ makes a Type II error less likely.",
            "A stricter test rejects less often, whether or not the null hypothesis is true.",
            _ERROR_TYPES_CONFUSED,
        ),
        *build_fact_options(
            "interval",
            "A two-sided test at 0.05 rejects the values outside the 95% interval.",
            "A two-sided test at 0.05 rejects the values within the 95% interval.",
            "The interval holds the slopes that the data are consistent with at that level.",
            _COMPARISON_REVERSED,
        ),
    ],
)

TEST_PARTS: tuple[Quantity | PartHandler, ...] = (HYPOTHESES, P_VALUE, DECISION, CONCLUSION)
TEST_PART_NAMES = frozenset(part.name for part in TEST_PARTS)
