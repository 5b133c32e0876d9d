"""Questions about what each of several plots with the same statistics shows."""

from functools import partial
from typing import NamedTuple

from engine.evaluation.context import VariantContext
from engine.families.anscombe.shapes import SHAPES
from engine.families.shared.plot_sets import name_plot
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    OptionDefinition,
    SingleChoiceHandler,
)

_SKILL = "correlation"
_LESSON = "A line and a correlation cannot tell these data sets apart. Plot the data before trusting either."


class ShapeWording(NamedTuple):
    description: str
    next_step: str
    reason: str


_WORDING = {
    "plain": ShapeWording(
        "Even scatter about a straight line",
        "Keep the line as it is",
        "The points scatter evenly about the line, which is what least squares assumes.",
    ),
    "curve": ShapeWording(
        "A smooth bend with no scatter",
        "Add a squared term",
        "The points lie on a curve, so the line is too high in some places and too low in others.",
    ),
    "outlier": ShapeWording(
        "An exact line, but for one stray y",
        "Check one point's y for an error",
        "All the points but one lie on another line, and that one pulls the fit away from it.",
    ),
    "lone_point": ShapeWording(
        "A slope that rests on one distant x",
        "Collect data at more than two values of x",
        "All the points but one share their x. Without that one, there is no slope to estimate.",
    ),
    "clusters": ShapeWording(
        "Two groups, with no trend inside either",
        "Find what separates two sizeable groups",
        "The line only joins two groups. Within each of them, y does not change with x.",
    ),
}
_MISTAKES = {
    shape: Misconception(f"line_suits_{shape}", label, _WORDING[shape].reason)
    for shape, label in {
        "curve": "Took a line for a curve",
        "outlier": "Overlooked an outlier",
        "lone_point": "Trusted a slope from one point",
        "clusters": "Took two groups for a trend",
    }.items()
}


def _map_shapes(letters: str, context: VariantContext) -> dict[str, str]:
    return {
        letter: SHAPES[int(index)] for letter, index in zip(letters, context["shape_indices"], strict=True)
    }


def _list_plots(letters: str, context: VariantContext) -> list[OptionDefinition]:
    return [
        OptionDefinition(
            letter,
            name_plot(letter),
            shape == "plain",
            why=_WORDING[shape].reason,
            mistake=_MISTAKES.get(shape),
        )
        for letter, shape in _map_shapes(letters, context).items()
    ]


def _list_pairs(letters: str, field: str, context: VariantContext) -> list[MatchingPair]:
    shapes = _map_shapes(letters, context)
    rows = [
        MatchingPair(letter, name_plot(letter), getattr(_WORDING[shape], field), _WORDING[shape].reason)
        for letter, shape in shapes.items()
    ]
    unused = (shape for shape in SHAPES if shape not in shapes.values())
    return rows + [MatchingPair(shape, "", getattr(_WORDING[shape], field)) for shape in unused]


def build_questions(letters: str) -> list[PartHandler]:
    matchings = {
        "shapes": ("What each plot shows", "Match each plot to what it shows.", "description"),
        "next_steps": ("What to do next", "Match each plot to the best next step.", "next_step"),
    }
    return [
        SingleChoiceHandler(
            "suitable",
            label="The plot that the line suits",
            skill=_SKILL,
            prompt="For which data set are that line and that correlation a fair summary?",
            working=_LESSON,
            claims=partial(_list_plots, letters),
            mistakes=tuple(_MISTAKES.values()),
            shuffle=False,
        ),
        *(
            MatchingHandler(
                name,
                label=label,
                skill=_SKILL,
                prompt=f"{prompt} One answer is left over.",
                pairs=partial(_list_pairs, letters, field),
                shuffle_rows=False,
            )
            for name, (label, prompt, field) in matchings.items()
        ),
    ]
