"""Questions about the correlations of several scatter plots."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.shared.plot_sets import name_plot
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.figure_options import SingleFigureChoiceHandler
from engine.rendering.number_formatting import format_number

_SKILL = "correlation"
_READING = (
    "The sign of $r$ is the direction of the trend. Its size is how closely the points follow a straight "
    "line, whatever that line's steepness."
)
WRONG_SIGN = Misconception(
    "correlation_sign",
    "Wrong sign",
    "The correlation is positive if the points rise from left to right, and negative if they fall.",
)
WRONG_STRENGTH = Misconception(
    "correlation_strength",
    "Strength misjudged",
    "At a size of 0.5 the trend is only just visible, at 0.8 the cloud is a clear oval, and above "
    "0.95 it is a narrow band.",
)
STEEPEST = Misconception(
    "steepness_for_strength",
    "Steepness taken for strength",
    "Steepness is the slope, which changes with the units. Correlation is how closely the points "
    "follow their line.",
)
HIGHEST_SIGNED = Misconception(
    "negative_for_weak",
    "Negative taken for weak",
    "Strength is the size of $r$, without its sign. A falling trend can be as strong as a rising one.",
)


def _list_correlations(context: VariantContext) -> list[float]:
    return (context["correlations"].round(2) + 0.0).tolist()


def _describe_cloud(correlation: float) -> str:
    size, direction = abs(correlation), "rise" if correlation > 0 else "fall"
    if size < 0.2:
        return "The points show no clear direction."
    if size < 0.65:
        return f"The points tend to {direction}, with wide scatter."
    return f"The points {direction} in {'a clear oval' if size < 0.9 else 'a narrow band'}."


def _format_option(correlation: float) -> str:
    return f"r = {format_number(correlation, 2)}"


def _diagnose_estimate(chosen: float, actual: float) -> Misconception:
    return WRONG_SIGN if chosen * actual < 0 else WRONG_STRENGTH


def _list_pairs(letters: str, pool: Sequence[float], context: VariantContext) -> list[MatchingPair]:
    values = _list_correlations(context)
    rows = [
        MatchingPair(letter, name_plot(letter), _format_option(value), _describe_cloud(value))
        for letter, value in zip(letters, values, strict=True)
    ]
    return rows + [
        MatchingPair(f"{value:.2f}", "", _format_option(value)) for value in pool if value not in values
    ]


def _list_estimates(pool: Sequence[float], context: VariantContext) -> list[OptionDefinition]:
    actual = _list_correlations(context)[0]
    return [
        OptionDefinition(
            f"{value:.2f}",
            _format_option(value),
            value == actual,
            why=_describe_cloud(value) if value == actual else "",
            mistake=_diagnose_estimate(value, actual),
        )
        for value in pool
    ]


def _list_plots_by_value(texts: dict[str, str], context: VariantContext) -> list[OptionDefinition]:
    asked = context["asked_r"]
    return [
        OptionDefinition(letter, text, value == asked, mistake=_diagnose_estimate(value, asked))
        for (letter, text), value in zip(texts.items(), _list_correlations(context), strict=True)
    ]


def _list_plots_by_strength(texts: dict[str, str], context: VariantContext) -> list[OptionDefinition]:
    correlations = context["correlations"]
    mistakes = (
        {int(correlations.argmax()): HIGHEST_SIGNED} if 0 < correlations.max() < -correlations.min() else {}
    )
    mistakes[int(np.abs(context["slopes"]).argmax())] = STEEPEST
    strongest = int(np.abs(correlations).argmax())
    return [
        OptionDefinition(letter, text, index == strongest, mistake=mistakes.get(index))
        for index, (letter, text) in enumerate(texts.items())
    ]


def _describe_plots(names: Sequence[str], context: VariantContext, *, with_slopes: bool = False) -> str:
    rows = zip(names, _list_correlations(context), context["slopes"].tolist(), strict=True)
    lines = [
        f"- {name}: {_format_option(value)}"
        + (f", with a slope of {format_number(slope, 2)}" if with_slopes else "")
        for name, value, slope in rows
    ]
    return "{}\n\n{}".format(_READING, "\n".join(lines))


def build_questions(
    letters: str, pool: Sequence[float], render_plot: Callable[[int, VariantContext], str] | None
) -> list[PartHandler]:
    """Return the parts for the plots `letters`. With `render_plot`, the plots are a choice's options."""
    texts = {letter: "" if render_plot else name_plot(letter) for letter in letters}
    figures = (
        {letter: partial(render_plot, index) for index, letter in enumerate(letters)} if render_plot else {}
    )
    plot_choice: dict[str, Any] = {"figures": figures, "shuffle": False, "skill": _SKILL}
    names = [f"Plot {letter.upper()}" if render_plot else name_plot(letter) for letter in letters]
    subject = "the plot" if len(letters) == 1 else name_plot(letters[0])
    return [
        MatchingHandler(
            "match",
            label="Match each plot to its correlation",
            skill=_SKILL,
            prompt="Match each plot to its correlation."
            + " One value is left over." * (len(pool) > len(letters)),
            working=_READING,
            pairs=partial(_list_pairs, letters, pool),
            spare=1,
            shuffle_rows=False,
        ),
        SingleChoiceHandler(
            "estimate",
            label="Estimate one correlation",
            skill=_SKILL,
            prompt=f"Which is the correlation in {subject}?",
            working=_READING,
            claims=partial(_list_estimates, pool),
            size=4,
            mistakes=(WRONG_SIGN, WRONG_STRENGTH),
        ),
        SingleFigureChoiceHandler(
            "pick_plot",
            label="Find the plot with a given correlation",
            prompt="Which plot has $r = {{asked_r:2}}$?",
            working=partial(_describe_plots, names),
            claims=partial(_list_plots_by_value, texts),
            mistakes=(WRONG_SIGN, WRONG_STRENGTH),
            **plot_choice,
        ),
        SingleFigureChoiceHandler(
            "strongest",
            label="Find the strongest correlation",
            prompt="Which plot has the strongest correlation?",
            working=partial(_describe_plots, names, with_slopes=True),
            claims=partial(_list_plots_by_strength, texts),
            mistakes=(STEEPEST, HIGHEST_SIGNED),
            **plot_choice,
        ),
    ]
