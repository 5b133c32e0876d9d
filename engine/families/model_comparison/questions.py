"""Adjusted R² for each model, the choice that follows from it, and the reason."""

from dataclasses import replace
from functools import lru_cache

from engine.evaluation.context import VariantContext
from engine.families.shared.goodness_of_fit import ADJUSTED_R_SQUARED
from engine.parts.handlers.choices import (
    Misconception,
    OptionDefinition,
    ShortTextHandler,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_false_clause,
    build_true_clause,
    find_unique_maximum,
    parse_submitted_proportions,
)
from engine.rendering.number_formatting import format_number
from engine.text import to_html


def list_model_names(context: VariantContext) -> list[str]:
    return [model["name"] for model in context.given["models"]]


def format_model_title(name: str) -> str:
    return f"Model {name}" if len(name) <= 2 else name


def find_best_model(context: VariantContext) -> str:
    return list_model_names(context)[context["adj_r_squared"].argmax()]


def format_adjusted_values(context: VariantContext) -> list[tuple[str, str]]:
    """Return each model's title and adjusted R², formatted as in the solutions."""
    decimals = context.batch.precision.digits + 1
    values = (format_number(value, decimals) for value in context["adj_r_squared"].tolist())
    return list(zip(map(format_model_title, list_model_names(context)), values, strict=True))


def _classify_model(context: VariantContext, name: str) -> str:
    """Classify the model `name`: "closest" (maximum R²), "leanest" (minimum k) or "between"."""
    models = context.given["models"]
    model = models[list_model_names(context).index(name)]
    if model["r_squared"] == max(candidate["r_squared"] for candidate in models):
        return "closest"
    return "leanest" if model["k"] == min(candidate["k"] for candidate in models) else "between"


def _render_adjusted_working(context: VariantContext) -> str:
    step = r"{{model}}: $1 - (1 - {{fit}}) \times \dfrac{{{above}}}{{{below}}} = {{result}}$"
    steps = (
        context.render(
            step,
            model=name,
            fit=model["r_squared"],
            above=context["n"] - 1,
            below=context["n"] - model["k"] - 1,
            result=result,
        )
        for model, (name, result) in zip(
            context.given["models"], format_adjusted_values(context), strict=True
        )
    )
    return context.render(
        r"Adjusted $R^2$ enlarges the unexplained share, $1 - R^2$, by a penalty that grows with $k$:"
        r" $$R^2_\text{adj} = 1 - (1 - R^2)\,\frac{n - 1}{n - k - 1}$$"
    ) + "".join(steps)


ADJUSTED_TABLE = replace(
    ADJUSTED_R_SQUARED,
    prompt="Find the adjusted $R^2$ of each model.",
    working=_render_adjusted_working,
    columns=("Adjusted $R^2$",),
    rows=lambda context: [to_html(format_model_title(name)) for name in list_model_names(context)],
)

HIGHEST_R_SQUARED = Misconception(
    "highest_r_squared",
    "Chose by the highest R²",
    "$R^2$ never falls when a predictor is added, even a useless one, so it cannot settle the choice.",
)
MIN_PREDICTOR_COUNT = Misconception(
    "fewest_predictors",
    "Chose by the fewest predictors",
    "Simplicity is worth something, but not everything. Weigh the predictors saved against the fit lost.",
)
INTERMEDIATE_MODEL = Misconception(
    "middle_on_principle",
    "Chose a middle model on principle",
    "The largest or the smallest model can be the best. Only the fit, weighed against the size, can tell.",
)
SMALLEST_PENALTY = Misconception(
    "smallest_penalty",
    "Chose by the gap between R² and adjusted R²",
    "That gap is only the penalty for size. What counts is the value left once it is paid.",
)
_CHOICE_MISCONCEPTIONS = {"closest": HIGHEST_R_SQUARED, "leanest": MIN_PREDICTOR_COUNT}
_REASON_MISCONCEPTIONS = {**_CHOICE_MISCONCEPTIONS, "between": INTERMEDIATE_MODEL}


@lru_cache(maxsize=256)
def _build_model_option(name: str) -> OptionDefinition:
    return OptionDefinition(
        name,
        "{{model}}",
        lambda context: find_best_model(context) == name,
        mistake=lambda context: _CHOICE_MISCONCEPTIONS.get(_classify_model(context, name)),
        values={"model": format_model_title(name)},
    )


def _find_best_submitted_model(context: VariantContext) -> str | None:
    submitted_values = parse_submitted_proportions(context, "adj_r_squared", len(context["k"]))
    # Copying R² into the table is no calculation, so choosing by R² earns no follow-through.
    is_copied = (abs(submitted_values - context["r_squared"]) <= 0.005).all()
    return None if is_copied else find_unique_maximum(submitted_values, list_model_names(context))


BEST_MODEL = SingleChoiceHandler(
    "best_model",
    label="Best model",
    skill="model-choice",
    prompt="Allowing for the number of predictors, which model fits best?",
    claims=lambda context: [_build_model_option(name) for name in list_model_names(context)],
    named=True,
    shuffle=False,
    mistakes=(HIGHEST_R_SQUARED, MIN_PREDICTOR_COUNT),
    follows=_find_best_submitted_model,
    working="Compare adjusted $R^2$, which charges for each predictor. It is {{adjusted_values}}. "
    "So **{{winner}}** is the best.",
)


def _build_opening_option(category: str, text: str) -> OptionDefinition:
    return OptionDefinition(
        category,
        text,
        lambda context: _classify_model(context, find_best_model(context)) == category,
        mistake=_REASON_MISCONCEPTIONS[category],
        when=lambda context: category != "between" or len(context.given["models"]) > 2,
    )


_CORRECT_ENDINGS = (
    build_true_clause("paid", "and it is ahead once every model has paid for its size."),
    build_true_clause("adjusted", "and it fits best when the predictors are allowed for."),
)


def _find_follow_through_reason(context: VariantContext) -> str | None:
    chosen = BEST_MODEL.get_selected_name(context)
    if not chosen or chosen != _find_best_submitted_model(context):
        return None
    correct_names = {f"{_classify_model(context, chosen)}+{ending.name}" for ending in _CORRECT_ENDINGS}
    return next((name for name in context.drawn.get("reason", ()) if name in correct_names), None)


REASON = build_compound_choice(
    "reason",
    [
        _build_opening_option("closest", "It has the highest $R^2$ of them all,"),
        _build_opening_option("leanest", "It has the fewest predictors,"),
        _build_opening_option("between", "It lies between the others in size,"),
    ],
    [
        *_CORRECT_ENDINGS,
        build_false_clause(
            "principle",
            "and such a model is the safest on new data.",
            lambda context: _REASON_MISCONCEPTIONS[_classify_model(context, find_best_model(context))],
        ),
        build_false_clause(
            "gap", "and it loses less than the others when its $R^2$ is adjusted.", SMALLEST_PENALTY
        ),
    ],
    label="Reason for the choice",
    skill="model-choice",
    prompt="What makes that model the best?",
    follows=_find_follow_through_reason,
    working="{{winner}} has $k = {{winner_k}}$ and $R^2 = {{winner_fit}}$. Neither figure decides by itself. "
    "It is the best because its adjusted $R^2$, which weighs the one against the other, is the highest.",
)

JUSTIFICATION = ShortTextHandler(
    "justification",
    label="Justification",
    skill="model-choice",
    prompt="In two or three sentences, tell a colleague which model you would use, and why $R^2$ alone "
    "cannot decide.",
    working="Use {{winner}}, which has the highest adjusted $R^2$. Plain $R^2$ never falls when a predictor "
    "is added, so it favours large models even when their extra predictors fit only noise. Adjusted $R^2$ "
    "rises only when a predictor improves the fit by more than a useless one would on average.",
)
