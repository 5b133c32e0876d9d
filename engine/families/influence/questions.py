"""Questions about the marked point P."""

from collections.abc import Callable
from functools import partial

from engine.evaluation.context import VariantContext
from engine.families.influence.quantities import SKILL, classify_point
from engine.parts.handlers.choices import Misconception, OptionDefinition, SingleChoiceHandler

RESIDUAL_FOR_INFLUENCE = Misconception(
    "residual_for_influence",
    "A large residual taken for influence",
    "Being far from the line is not enough. A point near the middle of the $x$ values can hardly tilt it.",
)
LEVERAGE_FOR_INFLUENCE = Misconception(
    "leverage_for_influence",
    "Leverage taken for influence",
    "An unusual $x$ is not enough. A point that follows the trend of the others leaves the line "
    "where it was.",
)
_PULL_MISSED = Misconception(
    "pull_missed",
    "Judged by the line that includes the point",
    "A point with leverage draws the line towards itself. Judge it by the trend of the other points.",
)
_MEASURES_CONFUSED = Misconception(
    "leverage_and_residual_confused",
    "Leverage and residual confused",
    "Leverage is about an unusual $x$. An outlier has a $y$ that is far from the trend of the other points.",
)
_PULL_REVERSED = Misconception(
    "pull_reversed",
    "Direction of the pull reversed",
    "The point draws its end of the line towards itself. Without it, that end moves away from it.",
)
_FIT_CHANGE_REVERSED = Misconception(
    "r_squared_change_reversed",
    "Change in R² reversed",
    "A point far from the line adds to the unexplained variation. A distant point on it adds to the "
    "explained.",
)
_TYPE_TEXTS = {
    "ordinary": "Ordinary: it has low leverage, and follows the trend",
    "outlier": "An outlier with low leverage, which hardly tilts the line",
    "leverage": "A point of high leverage that follows the trend",
    "influential": "Influential: it has high leverage, and departs from the trend",
}
_REFIT_TEXTS = {
    "steeper": "The line becomes clearly steeper",
    "flatter": "The line becomes clearly flatter",
    "fit_rises": "The slope hardly changes, and $R^2$ rises",
    "fit_falls": "The slope hardly changes, and $R^2$ falls",
}
_SLOPES = "The slope is {{slope_with:2}} with P and {{slope_without:2}} without it"


def _get_point_type(context: VariantContext) -> str:
    return next((name for name, is_type in classify_point(context).items() if is_type), "influential")


def _get_refit_outcome(context: VariantContext) -> str:
    if _get_point_type(context) == "influential":
        return "steeper" if context["slope_ratio"] < 1 else "flatter"
    return "fit_rises" if context["r_squared_without"] > context["r_squared_with"] else "fit_falls"


def _diagnose_choice(chosen: str, context: VariantContext) -> Misconception:
    actual, claims_influence = _get_point_type(context), chosen in ("influential", "steeper", "flatter")
    if actual == "influential":
        return (
            _PULL_REVERSED
            if claims_influence
            else _MEASURES_CONFUSED
            if chosen == "outlier"
            else _PULL_MISSED
        )
    if claims_influence and actual != "ordinary":
        return RESIDUAL_FOR_INFLUENCE if actual == "outlier" else LEVERAGE_FOR_INFLUENCE
    return _FIT_CHANGE_REVERSED if chosen in _REFIT_TEXTS else _MEASURES_CONFUSED


def _build_options(texts: dict[str, str], get_key: Callable[[VariantContext], str]) -> list[OptionDefinition]:
    def is_key(name: str, context: VariantContext) -> bool:
        return get_key(context) == name

    return [
        OptionDefinition(name, text, partial(is_key, name), mistake=partial(_diagnose_choice, name))
        for name, text in texts.items()
    ]


_SHARED_MISTAKES = (RESIDUAL_FOR_INFLUENCE, LEVERAGE_FOR_INFLUENCE, _PULL_MISSED)
POINT_TYPE = SingleChoiceHandler(
    "point_type",
    label="Outlier, leverage point or influential",
    skill=SKILL,
    prompt="Which describes the point P?",
    working="The leverage of P is {{leverage:2}}, against an average of $2/n = {{mean_leverage:2}}$. It lies "
    "{{departure:1}} residual standard errors from the line through the other points. " + _SLOPES + ".",
    claims=_build_options(_TYPE_TEXTS, _get_point_type),
    mistakes=(*_SHARED_MISTAKES, _MEASURES_CONFUSED),
)
REFIT = SingleChoiceHandler(
    "refit",
    label="The fit without the point",
    skill=SKILL,
    prompt="The line is fitted again without P. What happens?",
    working=_SLOPES + ". $R^2$ is {{r_squared_with:2}} with P and {{r_squared_without:2}} without it.",
    claims=_build_options(_REFIT_TEXTS, _get_refit_outcome),
    mistakes=(*_SHARED_MISTAKES, _PULL_REVERSED, _FIT_CHANGE_REVERSED),
)
