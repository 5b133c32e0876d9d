"""Questions on all five assumptions, and on a diagnostic finding that violates one of them."""

from collections.abc import Iterator

from engine.evaluation.context import VariantContext
from engine.families.assumptions.catalog import ASSUMPTIONS
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    ShortTextHandler,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_fact_options, build_given_predicate

OTHER_ASSUMPTION = Misconception(
    "assumptions_confused",
    "Confused two assumptions",
    "That goes with another assumption. Ask what the finding is about: the errors' mean, their spread, "
    "their order, their shape, or the predictors.",
)
NORMAL_DATA = Misconception(
    "normality_of_variables",
    "Expects x or y to be normal",
    "The assumptions are about the errors around the line, not about the variables themselves.",
)


def _iter_wordings(aspect: str) -> Iterator[tuple[str, str, str]]:
    """Yield (stable option name, assumption name, text) for each wording in the field `aspect`."""
    for name, assumption in ASSUMPTIONS.items():
        for index, text in enumerate(getattr(assumption, aspect)):
            yield f"{name}_{index}", name, text


def _build_matching(aspect: str, label: str, prompt: str, explanation_field: str = "") -> MatchingHandler:
    """Return a matching part on the field `aspect`. `explanation_field` explains each match."""
    pairs = [
        MatchingPair(
            option_name,
            ASSUMPTIONS[name].title,
            text,
            getattr(ASSUMPTIONS[name], explanation_field) if explanation_field else "",
            name,
        )
        for option_name, name, text in _iter_wordings(aspect)
    ]
    return MatchingHandler(aspect, label=label, skill="assumptions", prompt=prompt, pairs=pairs)


def _get_symptom_text(context: VariantContext) -> str:
    return ASSUMPTIONS[context.given["finding"]].symptoms[context.given["symptom"]]


def _explain_finding(context: VariantContext) -> str:
    assumption = ASSUMPTIONS[context.given["finding"]]
    return f"The condition in doubt is **{assumption.title.lower()}**. {assumption.harm} {assumption.cure}"


VIOLATED_ASSUMPTION = SingleChoiceHandler(
    "broken",
    label="Assumption in doubt",
    skill="assumptions",
    prompt=lambda context: f"{_get_symptom_text(context)} Which condition does this put in doubt?",
    claims=[
        OptionDefinition(
            name, assumption.title, build_given_predicate("finding", name), mistake=OTHER_ASSUMPTION
        )
        for name, assumption in ASSUMPTIONS.items()
    ],
    working=_explain_finding,
)

# Distractors must be unambiguously wrong, so these (finding, assumption) pairs are excluded.
_AMBIGUOUS_DISTRACTORS = {
    "consequences": {
        ("linearity", "normality"),
        ("normality", "linearity"),
        ("constant_variance", "normality"),
    },
    "remedies": {("linearity", "normality"), ("constant_variance", "normality")},
}


def _build_finding_question(name: str, aspect: str, label: str, question: str) -> SingleChoiceHandler:
    claims = [
        OptionDefinition(
            option_name,
            text,
            build_given_predicate("finding", assumption),
            why=f"That is a {name} when the assumption of {ASSUMPTIONS[assumption].title.lower()} fails.",
            mistake=OTHER_ASSUMPTION,
            when=lambda context, other=assumption: (
                (context.given["finding"], other) not in _AMBIGUOUS_DISTRACTORS[aspect]
            ),  # type: ignore[misc]
            group=assumption,
        )
        for option_name, assumption, text in _iter_wordings(aspect)
    ]

    def find_follow_through_option(context: VariantContext) -> str | None:
        picked = VIOLATED_ASSUMPTION.get_selected_name(context)
        return next(
            (c.name for c in claims if c.group == picked and c.name in context.drawn.get(name, ())), None
        )

    def has_context(context: VariantContext) -> bool:
        asked = context.family.asked
        return VIOLATED_ASSUMPTION.name in asked[: asked.index(name)]

    return SingleChoiceHandler(
        name,
        label=label,
        skill="assumptions",
        prompt=lambda context: (
            question if has_context(context) else f"{_get_symptom_text(context)} {question}"
        ),
        claims=claims,
        size=len(ASSUMPTIONS),
        follows=find_follow_through_option,
        working=lambda context: "" if has_context(context) else _explain_finding(context),
    )


FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about the assumptions",
    skill="assumptions",
    prompt="Which of these are true of linear regression by least squares?",
    size=5,
    claims=[
        *build_fact_options(
            "normal_x",
            "A skewed predictor does not in itself break any assumption.",
            "Each predictor must be roughly normally distributed.",
            "Nothing is assumed about the distribution of a predictor. It may even take only two values.",
            NORMAL_DATA,
        ),
        *build_fact_options(
            "normal_y",
            "Normality is checked on the residuals, not on $y$ itself.",
            "Normality is checked with a histogram of the values of $y$.",
            "The values of $y$ mix many different means, so they can be skewed even with normal errors.",
            NORMAL_DATA,
        ),
        *build_fact_options(
            "squares",
            "A model with an $x^2$ term is still a linear model.",
            "A model with an $x^2$ term is no longer a linear model.",
            "The model must be linear in its coefficients. $x^2$ is just one more predictor.",
        ),
        *build_fact_options(
            "funnel",
            "Unequal error variances leave the coefficients unbiased.",
            "Unequal error variances make the coefficients biased.",
            "They make the usual standard errors wrong, but the estimates are still right on average.",
        ),
        *build_fact_options(
            "robust",
            "Robust standard errors correct the tests where residuals form a funnel.",
            "Robust standard errors correct the line where residuals form a curve.",
            "They allow for unequal variances. They leave the coefficients as they are, so they cure no "
            "bend.",
        ),
        *build_fact_options(
            "collinear",
            "Least squares has a unique fit unless predictors are exactly collinear.",
            "Least squares has a biased fit once predictors are strongly correlated.",
            "Only exact collinearity breaks the model. Near collinearity inflates the variances.",
        ),
        *build_fact_options(
            "fit",
            "A clearly curved relationship can still give a line a high $R^2$.",
            "A high $R^2$ shows that a straight line has the right shape.",
            "A line through $y = x^2$ for $x$ from 1 to 10 has $R^2 = 0.95$. Only a plot shows the bend.",
        ),
        *build_fact_options(
            "large_sample",
            "A large sample makes normal errors matter less for tests on a slope.",
            "A large sample makes independent errors matter less for tests on a slope.",
            "The central limit theorem makes a slope nearly normal. It does not repair a wrong standard "
            "error.",
        ),
        *build_fact_options(
            "residual_mean",
            "With an intercept, the residuals average zero even in a wrong model.",
            "Residuals that average zero are evidence that the model is right.",
            "Least squares forces that average to be zero, so it checks nothing.",
        ),
        *build_fact_options(
            "repeats",
            "Measuring the same cases repeatedly puts independence in doubt.",
            "Measuring the same cases repeatedly is as good as adding new cases.",
            "Measurements of one case share whatever is special about it, so their errors are related.",
        ),
    ],
)

QUESTIONS = (
    VIOLATED_ASSUMPTION,
    _build_finding_question(
        "consequence", "consequences", "Consequence", "What is the main harm, if nothing is done?"
    ),
    _build_finding_question("remedy", "remedies", "Remedy", "Which remedy addresses this most directly?"),
    _build_matching("meanings", "What each assumption says", "Match each assumption to what it says."),
    _build_matching("checks", "Checks", "Match each assumption to a way of checking it."),
    _build_matching(
        "consequences",
        "Consequences",
        "Match each assumption to what happens when it fails.",
        explanation_field="harm",
    ),
    _build_matching(
        "remedies",
        "Remedies",
        "Match each assumption to the most direct remedy when it fails.",
        explanation_field="cure",
    ),
    FACTS,
    ShortTextHandler(
        "advice",
        label="Advice in words",
        skill="assumptions",
        prompt=lambda context: (
            f"{_get_symptom_text(context)} In a few sentences, say why this matters and what you would do."
        ),
        working=_explain_finding,
    ),
)
