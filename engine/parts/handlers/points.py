"""A part in which the student picks the point of a scatter plot that has the highest score.

A variant stores its rows from left to right, and the browser sees only the index of each in that order.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.base import (
    CORRECT,
    LETTERS,
    BaseOptionPart,
    Misconception,
    VariantDependent,
    build_partial_mark,
    parse_selections,
    resolve_value,
    shuffle_items,
)
from engine.quantities import Array, Quantity, Values, bind_inputs, mean
from engine.rendering.plots import PlotLine
from engine.rendering.plots.picking import MarkedScatter, format_points
from engine.stats.influence import measure_influence
from engine.stats.least_squares import LeastSquaresFit
from engine.text import data_table, render
from engine.types import AnswerKind, Mark, Option, Part, Question, Solution

MAX_POINTS = 500
_LETTERED_POINT_COUNT = 6
# Distances as shares of the axes. The key is about 10 pixels from any other point on a phone.
_MIN_KEY_DISTANCE = 0.045
_MIN_LETTERED_DISTANCE = 0.1


class PickCriterion(NamedTuple):
    score_index: int  # of its scores in the part's quantity
    lead: float  # the default share by which the highest score exceeds the next
    heading: str
    explanation: str


CRITERIA = {
    "leverage": PickCriterion(
        2,
        0.25,
        "Distance from the mean",
        "Leverage depends on the horizontal position alone: it is highest for the point "
        "that is furthest from the mean of the predictor.",
    ),
    "residual": PickCriterion(
        3, 0.25, "Size of residual", "A residual is the vertical distance from a point to the fitted line."
    ),
    "influence": PickCriterion(
        4,
        1,
        "Cook's distance",
        "A point is influential if the line moves when it is left out. That takes both leverage and a "
        "departure from the pattern of the other points, which Cook's distance combines.",
    ),
    "formula": PickCriterion(5, 0.25, "Value", ""),
}
# By the criterion that was asked, and then the one that the picked point leads.
_MISTAKES = {
    "leverage": {
        "residual": Misconception(
            "residual_for_leverage",
            "A large residual taken for leverage",
            "Leverage takes no account of the response, so the distance from the line does not count.",
        ),
        "influence": Misconception(
            "influence_for_leverage",
            "Influence taken for leverage",
            "Leverage is a point's potential to move the line. It can be high in a point that moves nothing.",
        ),
    },
    "residual": {
        "leverage": Misconception(
            "leverage_for_residual",
            "Leverage taken for a large residual",
            "A point can be far from the others and still be near the line. Measure straight up or down.",
        ),
        "influence": Misconception(
            "influence_for_residual",
            "Influence taken for a large residual",
            "An influential point pulls the line towards itself, which makes its own residual smaller.",
        ),
    },
    "influence": {
        "residual": Misconception(
            "residual_for_influence",
            "A large residual taken for influence",
            "A point far from the line hardly tilts it if it is near the middle of the predictor's range.",
        ),
        "leverage": Misconception(
            "leverage_for_influence",
            "Leverage taken for influence",
            "A distant point that follows the pattern of the others leaves the line where it was.",
        ),
    },
}


def _stack_scores(x: Array, y: Array, *custom_scores: Array) -> Array:
    """Return (measures, rows, variants): `x`, `y`, and the scores in the order of `CRITERIA`."""
    measures = measure_influence(LeastSquaresFit(x[None], y))
    scores = (np.abs(x - mean(x)), np.abs(measures.residuals), measures.cooks_distances, *custom_scores)
    return np.stack([x, y, *scores])


@dataclass(frozen=True, kw_only=True)
class PointHandler(BaseOptionPart):
    kind: ClassVar[AnswerKind] = AnswerKind.POINT
    inputs: tuple[str, ...]  # the names of the columns x and y, and of the scores of the criterion "formula"
    criterion: str
    x_label: VariantDependent[str]  # plain text
    y_label: VariantDependent[str]
    has_line: bool = True
    lead: float | None = None  # None for the criterion's; 0 only rules out a tie

    @property
    def _quantity_name(self) -> str:
        return f"_{self.name}_scores"

    @property
    def mistake_labels(self) -> Mapping[str, str]:
        return {mistake.name: mistake.label for mistake in _MISTAKES.get(self.criterion, {}).values()}

    def declare_scores(self) -> Quantity:
        """Return the quantity that the family must declare beside this handler."""
        return Quantity(self._quantity_name, bind_inputs(self.inputs, _stack_scores), exact=True)

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        """Return the masks, (variants,), of the variants in which the eye can find one answer."""
        columns, criterion = exact_values[self._quantity_name], CRITERIA[self.criterion]
        scores, lead = columns[criterion.score_index], criterion.lead if self.lead is None else self.lead
        ordered = np.sort(scores, axis=0)
        if self.criterion == "formula":
            ordered = ordered - ordered[0]  # such scores have no natural zero
        point = f"the point to pick in “{self.label}”"
        conditions = {
            f"{point} leads the next by {lead:.0%} (its setting “Lead”)": ordered[-1]
            > ordered[-2] * (1 + max(lead, 1e-9))
        }
        if lead:
            positions = _scale_to_unit_square(columns)
            key = np.take_along_axis(positions, scores.argmax(axis=0)[None, None], axis=1)
            nearest = np.partition(np.hypot(*(positions - key)), 1, axis=0)[1]
            conditions[f"{point} overlaps no other, unless “Lead” is 0"] = nearest >= _MIN_KEY_DISTANCE
        return conditions

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> dict[str, list[int]]:
        """Letter the key, its rivals, and then outermost and random points that are well apart."""
        columns = context[self._quantity_name]
        rows = np.lexsort(columns[1::-1])
        columns = columns[:, rows]
        positions, leaders = _scale_to_unit_square(columns).T.tolist(), columns.argmax(axis=1).tolist()
        rivals = [leaders[CRITERIA[name].score_index] for name in _MISTAKES.get(self.criterion, ())]
        lettered = list(dict.fromkeys([leaders[CRITERIA[self.criterion].score_index], *rivals]))
        extremes = [*leaders[:2], *columns[:2].argmin(axis=1).tolist()]
        runners_up = np.argsort(-columns[CRITERIA[self.criterion].score_index])[1:3].tolist()
        candidates = [*runners_up, *shuffle_items(extremes, rng), *rng.permutation(len(rows)).tolist()]
        for min_distance in (_MIN_LETTERED_DISTANCE, 1e-9):
            for index in candidates:
                if len(lettered) == _LETTERED_POINT_COUNT:
                    break
                if all(math.dist(positions[index], positions[other]) >= min_distance for other in lettered):
                    lettered.append(index)
        return {"rows": rows.tolist(), "lettered": shuffle_items(lettered, rng)}

    def get_key(self, context: VariantContext) -> str:
        return str(self._find_leader(self._get_columns(context), self.criterion) + 1)

    def render_question(self, context: VariantContext, part: Part) -> Question:
        lettered = self._get_generated(context)["lettered"]
        plot = self._build_scatter(context).render_pickable(lettered)
        texts = {str(index + 1): f"Point {LETTERS[rank].upper()}" for rank, index in enumerate(lettered)}
        options = tuple(Option(value, text, text) for value, text in texts.items())
        return Question(part, self._render_inline(context, self.prompt), options=options, plot=plot)

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        points = format_points(*self._get_columns(context)[:2])
        texts = {str(number): f"The point at {text}" for number, text in enumerate(points, 1)}
        return [texts.get(selection, selection) for selection in selections]

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        columns = self._get_columns(context)
        index = _parse_index(answer, columns.shape[1])
        if isinstance(index, Mark):
            return index
        scores = columns[CRITERIA[self.criterion].score_index]
        # A corrected version can have a tie, which no condition has ruled out.
        if math.isclose(scores[index], scores[self._find_leader(columns, self.criterion)]):
            return CORRECT
        rivals = _MISTAKES.get(self.criterion, {}).items()
        names = (mistake.name for rival, mistake in rivals if self._find_leader(columns, rival) == index)
        return build_partial_mark(0, next(names, None))

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        name = self.mark_answer(context, answer).mistake
        mistakes = _MISTAKES.get(self.criterion, {}).values()
        return "".join(render(mistake.feedback) for mistake in mistakes if mistake.name == name)

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        columns, criterion = self._get_columns(context), CRITERIA[self.criterion]
        key, points = self._find_leader(columns, self.criterion), format_points(*columns[:2])
        labels = {key: "Answer"}
        if not isinstance(index := _parse_index(answer, len(points)), Mark):
            labels.setdefault(index, "Yours")
        leaders = np.argsort(-columns[criterion.score_index])[:3]
        scores = [float(f"{score:.3g}") for score in columns[criterion.score_index, leaders]]
        table = data_table(
            {"Point": [points[row] for row in leaders], criterion.heading: scores},
            caption="The highest three",
            row_headers=True,
        )
        plot = self._build_scatter(context, key if self.criterion == "influence" else None).render_marked(
            labels
        )
        explanation = self._render_block(context, self.working) or render(criterion.explanation)
        return Solution(
            f"The point at {points[key]}", explanation + plot + table, self.render_feedback(context, answer)
        )

    def simulate_answer(self, context: VariantContext, rng: np.random.Generator, has_error: bool) -> str:
        key = self.get_key(context)
        wrong = [
            str(index + 1) for index in self._get_generated(context)["lettered"] if str(index + 1) != key
        ]
        return shuffle_items(wrong, rng)[0] if has_error and wrong else key

    def _get_columns(self, context: VariantContext) -> Any:
        """Return (measures, points), in the order of the points' values."""
        return context[self._quantity_name][:, self._get_generated(context)["rows"]]

    def _find_leader(self, columns: Array, criterion: str) -> int:
        return int(np.fmax(columns[CRITERIA[criterion].score_index], -np.inf).argmax())

    def _build_scatter(self, context: VariantContext, omitted_index: int | None = None) -> MarkedScatter:
        """Return the plot, with a second line that is fitted without any point at `omitted_index`."""
        x, y = self._get_columns(context)[:2]
        lines = (
            [fit_line(x, y, "The least-squares line")] if self.has_line or omitted_index is not None else []
        )
        if omitted_index is not None:
            others = np.arange(len(x)) != omitted_index
            lines.append(fit_line(x[others], y[others], "The line without that point"))
        labels = resolve_value(self.x_label, context), resolve_value(self.y_label, context)
        return MarkedScatter(x, y, *labels, lines)


def fit_line(x: Array, y: Array, label: str) -> PlotLine:
    intercept, slope = LeastSquaresFit(x[None], y).coefficients
    return PlotLine(intercept, slope, label)


def _scale_to_unit_square(columns: Array) -> Array:
    """Return the first two of `columns`, (measures, rows, ...), each scaled to run from 0 to 1."""
    offsets = columns[:2] - columns[:2].min(axis=1, keepdims=True)
    return offsets / np.maximum(offsets.max(axis=1, keepdims=True), 1e-300)


def _parse_index(answer: object, point_count: int) -> int | Mark:
    """Return the index of the point whose value is `answer`, or a blank or unreadable mark."""
    indexes = parse_selections(answer, _VALUES[:point_count], 1)
    return indexes if isinstance(indexes, Mark) else indexes[0] or 0


_VALUES = [str(number) for number in range(1, MAX_POINTS + 1)]
