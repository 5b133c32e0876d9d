"""Questions that depend on a variant's tables."""

from functools import cache
from itertools import combinations

from engine.evaluation.context import VariantContext
from engine.families.collinearity.exhibits import CANDIDATES, SINGLE_PREDICTORS, VARIABLES
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_opposite_clauses,
    find_unique_maximum,
    parse_submitted_proportions,
)

_RESPONSE_INDEX = 3
_SIGNIFICANCE_LEVEL = 0.05

WITH_RESPONSE = Misconception(
    "collinear_with_response",
    "Counted a correlation with y as collinearity",
    "A predictor that is strongly correlated with $y$ is a useful one. Collinearity is between predictors.",
)
WEAKER_PAIR = Misconception(
    "correlation_size_misread",
    "Misjudged the strength of a correlation",
    "Strength is distance from 0. A correlation near $-1$ is as strong as one near $+1$.",
)
SLOPE_AS_STRENGTH = Misconception(
    "slope_as_strength",
    "Took the largest slope for the strongest link",
    "A slope depends on its predictor's units. Allow for how widely each predictor varies.",
)
OVERLAP_MISREAD = Misconception(
    "standard_error_misread",
    "Missed what a standard error says about overlap",
    "Look at the standard error. Overlap between predictors is what inflates it.",
)
GAIN_MISREAD = Misconception(
    "gain_in_fit_misread",
    "Misjudged what a predictor adds",
    "Look at $R^2$. It always rises a little, and rises much only if the new predictor tells something new.",
)
SELECTION = Misconception(
    "selection_rule_misapplied",
    "Misapplied a selection rule",
    "A small $p$-value is evidence that a predictor is needed. Each step changes at most one predictor.",
)


def _get_absolute_correlation(context: VariantContext, pair: tuple[int, int]) -> float:
    return abs(context.given["matrix"][pair[0]][pair[1]])


def _build_pair_option(pair: tuple[int, int]) -> OptionDefinition:
    name, text = f"pair_{pair[0]}_{pair[1]}", f"{VARIABLES[pair[0]]} and {VARIABLES[pair[1]]}"
    if pair[1] != _RESPONSE_INDEX:
        return OptionDefinition(
            name,
            text,
            lambda s: _get_absolute_correlation(s, pair) == s["pair_correlation"],
            mistake=WEAKER_PAIR,
        )

    def is_strongest_distractor(context: VariantContext) -> bool:
        return pair[0] == max(
            range(_RESPONSE_INDEX),
            key=lambda index: _get_absolute_correlation(context, (index, _RESPONSE_INDEX)),
        )

    return OptionDefinition(name, text, mistake=WITH_RESPONSE, when=is_strongest_distractor)


COLLINEAR_PAIR = SingleChoiceHandler(
    "collinear_pair",
    label="Collinear pair",
    skill="collinearity",
    prompt="Which pair in the table of correlations is the clearest sign of collinearity?",
    claims=[_build_pair_option(pair) for pair in combinations(range(len(VARIABLES)), 2)],
    working="Leave out the row and column of $y$, and look for the correlation furthest from 0, of either "
    "sign. It has size {{pair_correlation:2}}, so those two predictors carry largely the same information.",
)


def _is_collinear(context: VariantContext) -> bool:
    before, after = context.given["errors"]
    return after > 2 * before


def _is_fit_improved(context: VariantContext) -> bool:
    before, after = context.given["fits"]
    return after - before > 0.05


def _explain_added_predictor(context: VariantContext) -> str:
    overlap = (
        "The standard error of the slope of $x$ grows severalfold, so the data can hardly separate $x$ from "
        "$z$. That also lets the slope itself swing."
        if _is_collinear(context)
        else "The slope of $x$ hardly moves and its standard error is not inflated, so $z$ is nearly "
        "unrelated to $x$."
    )
    gain = (
        "$R^2$ rises markedly, so $z$ tells something about $y$ that $x$ does not."
        if _is_fit_improved(context)
        else "$R^2$ barely rises, so $z$ tells almost nothing about $y$ beyond what $x$ does."
    )
    return f"{overlap} {gain}"


ADDED_PREDICTOR = build_compound_choice(
    "added_predictor",
    build_opposite_clauses(
        _is_collinear,
        OVERLAP_MISREAD,
        overlaps="It is strongly correlated with $x$,",
        apart="It is scarcely correlated with $x$,",
    ),
    build_opposite_clauses(
        _is_fit_improved,
        GAIN_MISREAD,
        helps="and it adds plenty to the fit.",
        idle="and it adds little to the fit.",
    ),
    label="Effect of an added predictor",
    skill="collinearity",
    prompt="A second predictor, $z$, joins {{x_name}} in the model. What do the two fits say about $z$?",
    working=_explain_added_predictor,
)


def _build_predictor_option(index: int, name: str) -> OptionDefinition:
    return OptionDefinition(
        name,
        f"${name}$",
        lambda context: abs(context["correlations"]).argmax() == index,
        mistake=lambda context: SLOPE_AS_STRENGTH if abs(context["lone_slopes"]).argmax() == index else None,
    )


STRONGEST = SingleChoiceHandler(
    "strongest",
    label="Strongest predictor",
    skill="collinearity",
    prompt="Which of $u$, $v$ and $w$ has the strongest linear relationship with $y$?",
    claims=[_build_predictor_option(index, name) for index, name in enumerate(SINGLE_PREDICTORS)],
    shuffle=False,
    mistakes=(SLOPE_AS_STRENGTH,),
    follows=lambda context: find_unique_maximum(
        abs(parse_submitted_proportions(context, "correlations", 3)), SINGLE_PREDICTORS
    ),
    working="A slope changes with the units, so compare the correlations, $r = b_1 s_x/s_y$. They are "
    "{{correlations:2}}, and the strongest is the one furthest from 0.",
)

_MULTIPLIED, _DIVIDED, _UNCHANGED = "Multiplied by {{factor}}", "Divided by {{factor}}", "Unchanged"


def _list_unit_effects(context: VariantContext) -> list[MatchingPair]:
    is_y = context.given["rescaled"] == "y"
    as_slope, as_y = (_MULTIPLIED, _MULTIPLIED) if is_y else (_DIVIDED, _UNCHANGED)
    return [
        MatchingPair("slope", "The slope", as_slope, "It is in units of $y$ per unit of $x$."),
        MatchingPair(
            "slope_error", "The slope's standard error", as_slope, "It has the same units as the slope."
        ),
        MatchingPair("intercept", "The intercept", as_y, "It is in the units of $y$.", "level"),
        MatchingPair("rmse", "RMSE", as_y, "It is in the units of $y$.", "level"),
        MatchingPair(
            "covariance", "The covariance", _MULTIPLIED, "It is in units of $x$ times units of $y$."
        ),
        MatchingPair("r", "The correlation", _UNCHANGED, "It has no units.", "unit_free"),
        MatchingPair(
            "r_squared", "$R^2$", _UNCHANGED, "It is a ratio of two sums in the same units.", "unit_free"
        ),
        MatchingPair(
            "t", "The slope's $t$ statistic", _UNCHANGED, "The slope and its error change alike.", "unit_free"
        ),
        *(
            MatchingPair(f"spare_{index}", "", effect)
            for index, effect in enumerate((_MULTIPLIED, _DIVIDED, _UNCHANGED))
        ),
    ]


UNIT_EFFECTS = MatchingHandler(
    "unit_effects",
    label="A change of units",
    skill="collinearity",
    prompt="A line predicts {{y_name}} from {{x_name}}. Every value of {{rescaled_name}} is multiplied by "
    "{{factor}}, and the line is fitted again. What happens to each of these?",
    pairs=_list_unit_effects,
    size=4,
)


def _find_next_step(context: VariantContext) -> str:
    p_values = context.given["p_values"]
    is_forward = context.given["search"] == "forward"
    extreme = min(p_values) if is_forward else max(p_values)
    return CANDIDATES[p_values.index(extreme)] if (extreme < _SIGNIFICANCE_LEVEL) == is_forward else "stop"


@cache
def _list_step_options(search: str, step: str) -> list[OptionDefinition]:
    verb = "Add" if search == "forward" else "Remove"
    texts = {**{name: f"{verb} {name}" for name in CANDIDATES}, "stop": "Stop here"}
    return [OptionDefinition(name, text, name == step, mistake=SELECTION) for name, text in texts.items()]


SELECTION_STEP = SingleChoiceHandler(
    "selection_step",
    label="Next step of a selection",
    skill="model-choice",
    prompt="Predictors are being chosen by {{search}} selection, with a threshold of 0.05. Given the table "
    "of $p$-values, what is the next step?",
    claims=lambda context: _list_step_options(context.given["search"], _find_next_step(context)),
    shuffle=False,
    mistakes=(SELECTION,),
    working=lambda context: (
        (
            "Forward selection adds the candidate with the smallest $p$-value, if that is below 0.05, and "
            "otherwise stops. "
            if context.given["search"] == "forward"
            else "Backward selection removes the predictor with the largest $p$-value, if that is above "
            "0.05, and otherwise stops. "
        )
        + "It takes one at a time and fits again, because with overlapping predictors every other $p$-value "
        "may then change."
    ),
)

QUESTIONS = (COLLINEAR_PAIR, ADDED_PREDICTOR, STRONGEST, UNIT_EFFECTS, SELECTION_STEP)
