"""Questions on the steps of a derivation, and on why they hold."""

from functools import cache

from engine.evaluation.context import VariantContext
from engine.families.derivation.further_proofs import FURTHER_PROOFS
from engine.families.derivation.proofs import BASIC_PROOFS, ProofLine
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    OptionDefinition,
    OrderingHandler,
    OrderingStep,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_given_predicate

PROOFS = BASIC_PROOFS | FURTHER_PROOFS
_NEW_LINE = "  \n"  # in Markdown

ORDER = OrderingHandler(
    "order",
    label="Order of the steps",
    skill="derivation",
    prompt=lambda context: f"{PROOFS[context.given['ordered']].goal} Put the steps in order.",
    steps=lambda context: [
        OrderingStep(line.name, line.expression, line.justification)
        for line in PROOFS[context.given["ordered"]].lines
    ],
)


def _list_lines_through_gap(context: VariantContext) -> tuple[ProofLine, ...]:
    lines = PROOFS[context.given["gapped"]].lines
    return lines[: [line.name for line in lines].index(context.given["gap"]) + 1]


def _build_gap_prompt(context: VariantContext) -> str:
    *before, _ = _list_lines_through_gap(context)
    steps = "".join(f"**{number}.** {line.expression}{_NEW_LINE}" for number, line in enumerate(before, 1))
    goal = PROOFS[context.given["gapped"]].goal
    return f"{goal} The steps so far are:{_NEW_LINE}{steps}Which step comes next?"


@cache
def _list_line_options(line: ProofLine) -> list[OptionDefinition]:
    distractors = [
        OptionDefinition(f"slip_{index}", text, mistake=line.mistake)
        for index, text in enumerate(line.distractors)
    ]
    return [OptionDefinition(line.name, line.expression, True), *distractors]


MISSING_STEP = SingleChoiceHandler(
    "missing_step",
    label="Missing step",
    skill="derivation",
    prompt=_build_gap_prompt,
    claims=lambda context: _list_line_options(_list_lines_through_gap(context)[-1]),
    mistakes=tuple({line.mistake: None for proof in PROOFS.values() for line in proof.lines if line.mistake}),
    working=lambda context: "\n".join(
        f"1. {line.justification}{_NEW_LINE}{line.expression}"
        for line in PROOFS[context.given["gapped"]].lines
    ),
)

_PROMPT_PREFIX = (
    r"A new observation is $y = f + \varepsilon$. A model fitted to a separate random sample predicts "
    r"$\hat f$, whose mean is $m$. In the bias-variance decomposition, why is "
)
CROSS_TERMS = {
    "noise": _PROMPT_PREFIX + r"$E[(f - \hat f)\varepsilon] = 0$?",
    "centring": _PROMPT_PREFIX + r"$E[(f - m)(m - \hat f)] = 0$?",
    "residuals": r"For a least-squares line with residuals $e$, splitting SST into SSR and SSE leaves a "
    r"cross term. Why is $\sum e(\hat y - \bar y) = 0$?",
}

WRONG_REASON = Misconception(
    "cross_term_reason",
    "Gave the wrong reason for a vanishing term",
    "Look at the two factors in this term. Which are random, and what is known about each one's mean?",
)
NEEDLESS_ASSUMPTION = Misconception(
    "needless_assumption",
    "Relied on an assumption that is not needed",
    "The result also holds for biased models and for errors that are not normal.",
)

CROSS_TERM = SingleChoiceHandler(
    "cross_term",
    label="Why a cross term vanishes",
    skill="derivation",
    prompt=lambda context: CROSS_TERMS[context.given["term"]],
    size=4,
    claims=[
        OptionDefinition(
            "noise",
            "One factor is fresh noise, with mean 0 and independent of the fit.",
            build_given_predicate("term", "noise"),
            why=r"That is the reason for $E[(f - \hat f)\varepsilon]$. Independence turns it into "
            r"$E[f - \hat f]\,E[\varepsilon]$, and $E[\varepsilon] = 0$.",
            mistake=WRONG_REASON,
        ),
        OptionDefinition(
            "centring",
            "One factor is constant, and the other a prediction's gap from its mean.",
            build_given_predicate("term", "centring"),
            why=r"That is the reason for $E[(f - m)(m - \hat f)]$. The constant $f - m$ comes out, and "
            r"$E[m - \hat f] = m - m = 0$.",
            mistake=WRONG_REASON,
        ),
        OptionDefinition(
            "residuals",
            "The normal equations force this to hold exactly in every sample.",
            build_given_predicate("term", "residuals"),
            why=r"That is the reason for $\sum e(\hat y - \bar y)$. It equals $(b_0 - \bar y)\sum e + "
            r"b_1 \sum xe$, and the normal equations make both sums 0.",
            mistake=WRONG_REASON,
        ),
        OptionDefinition(
            "unbiased",
            "The model is assumed to be unbiased, so that it is right on average.",
            mistake=NEEDLESS_ASSUMPTION,
        ),
        OptionDefinition(
            "normal",
            "The errors are assumed to be normal, and so symmetric about zero.",
            mistake=NEEDLESS_ASSUMPTION,
        ),
    ],
)

CONSEQUENCES = MatchingHandler(
    "consequences",
    label="What the equations say",
    skill="derivation",
    prompt="Match each fact about a least-squares line to what it tells you most directly.",
    size=4,
    spare=1,
    pairs=[
        MatchingPair(
            "intercept_derivative",
            r"$\partial\,\text{SSE}/\partial b_0 = 0$",
            "The residuals sum to zero",
            r"That derivative is $-2\sum e$.",
            "level",
        ),
        MatchingPair(
            "intercept",
            r"$b_0 = \bar y - b_1 \bar x$",
            "The line passes through the two means",
            r"Rearranged, it says $\bar y = b_0 + b_1 \bar x$.",
            "level",
        ),
        MatchingPair(
            "slope_derivative",
            r"$\partial\,\text{SSE}/\partial b_1 = 0$",
            "The residuals times x sum to zero",
            r"That derivative is $-2\sum xe$.",
        ),
        MatchingPair(
            "convex",
            "SSE is a convex function of the coefficients",
            "A stationary point is a minimum",
            "A bowl has no peaks or saddles.",
        ),
        MatchingPair(
            "spread",
            "$S_{xx}$ is a divisor in the formula for $b_1$",
            "The x values must not all be equal",
            "Otherwise $S_{xx} = 0$, and every slope fits equally well.",
        ),
        MatchingPair(
            "sign",
            "$b_1 = r\\,s_y/s_x$",
            "The slope has the correlation's sign",
            "Both standard deviations are positive.",
        ),
        MatchingPair(
            "squares",
            "Each residual enters SSE as its square",
            "One far-off point can pull the line",
            "A residual three times as large counts nine times as much.",
        ),
    ],
)

QUESTIONS = (ORDER, MISSING_STEP, CROSS_TERM, CONSEQUENCES)
