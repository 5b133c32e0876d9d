"""A scatter plot on which a student picks a point."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import numpy as np

from engine.quantities import Array
from engine.rendering.plots.axes import fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.rendering.plots.regression import PlotLine
from engine.rendering.plots.summaries import choose_decimals, format_readings
from engine.text import Html
from engine.types import PickablePlot, PlotTarget

_OVERLAY_TAG = '<svg class="plot-overlay">'


def format_points(x: Array, y: Array) -> list[str]:
    """Return "(x, y)" for each point, at the resolution of the axes."""
    return [f"({left}, {top})" for left, top in zip(format_readings(x), format_readings(y), strict=True)]


class MarkedScatter:
    """The points `x` and `y`, both (rows,), with `lines`, of which the first sets the vertical range."""

    def __init__(
        self, x: Array, y: Array, x_label: str, y_label: str, lines: Sequence[PlotLine] = ()
    ) -> None:
        self.x, self.y = x, y
        ends = np.array([x.min(), x.max()])
        heights = [line.predict_y(ends) for line in lines]
        self._canvas = PlotCanvas(fit_axis(x_label, x), fit_axis(y_label, np.concatenate([y, *heights[:1]])))
        self._description = f"Scatter plot of {y_label} against {x_label}, with {len(x)} points."
        for index, line in enumerate(lines):
            self._canvas.draw_line(
                ends, heights[index], get_series_class(1) if index else "plot-overall", line.label
            )
            (left, right), (start, end) = (
                format_readings(ends),
                format_readings(heights[index], choose_decimals(y)),
            )
            self._description += f" {line.label or 'A line'} runs from ({left}, {start}) to ({right}, {end})."
        self._canvas.draw_points(x, y, get_series_class(0), radius=3.5 if len(x) <= 60 else 2.5)

    def render_marked(self, labels: Mapping[int, str], caption: str = "", summary: str = "") -> Html:
        """Ring the rows in `labels`, write each one's label beside it, and render the plot. Call it last."""
        rows = list(labels)
        x, y, canvas = self.x[rows], self.y[rows], self._canvas
        canvas.draw_points(x, y, "plot-ring", radius=7)
        # Towards the middle of the plot, so that no label crosses an axis.
        shifts = [
            (
                (9 + 4 * len(text)) * (1 if canvas.x.to_percent(left) < 50 else -1),
                -6 if canvas.y.to_percent(top) < 92 else 6,
            )
            for left, top, text in zip(x, y, labels.values(), strict=True)
        ]
        canvas.draw_labels(x, y, list(labels.values()), shifts)
        points = format_points(self.x, self.y)
        positions = "".join(f" {label} is at {points[row]}." for row, label in labels.items())
        return canvas.render_figure(self._description + positions, caption, summary)

    def render_pickable(self, lettered_indices: Sequence[int]) -> PickablePlot:
        """Return the plot with a target on each point, whose value is its index from 1."""
        start, _, end = self._canvas.render_figure(self._description, "", overlay=" ").partition(_OVERLAY_TAG)
        positions = zip(
            self._canvas.list_positions(self.x, self.y), format_points(self.x, self.y), strict=True
        )
        targets = [
            PlotTarget(str(number), *position, text) for number, (position, text) in enumerate(positions, 1)
        ]
        lettered = self.render_marked(dict(zip(lettered_indices, ascii_uppercase, strict=False)))
        return PickablePlot(start + _OVERLAY_TAG, end, tuple(targets), lettered)
