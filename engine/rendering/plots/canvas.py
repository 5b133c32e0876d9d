"""Draws marks between two axes.

Positions are percentages and nothing is scaled, so a plot fills any width while its text keeps its size.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from engine.rendering.plots.axes import PlotAxis
from engine.text import Html, to_html

SERIES_STYLES = 8
_DENSE_POINT_COUNT = 200  # more points than this are drawn smaller
_MAX_CIRCLE_COUNT = 500  # more points than this are one path, which takes a quarter of the bytes
# The outline of each series after the first, which has dots. Shapes tell groups apart without colour.
_MARKER_OUTLINES = (
    "M-3,-3h6v6h-6z",
    "M0,-4.5l4.3,7.5h-8.6z",
    "M-3,-3l6,6m0,-6l-6,6",
    "M0,-4.5l4,4.5l-4,4.5l-4,-4.5z",
    "M0,4.5l4.3,-7.5h-8.6z",
    "M-4,0h8m-4,-4v8",
    "M-3.3,0a3.3,3.3 0 1 0 6.6,0a3.3,3.3 0 1 0 -6.6,0",
)


def get_series_class(index: int) -> str:
    return f"plot-series-{index % SERIES_STYLES + 1}"


class PlotCanvas:
    """Accumulates SVG marks. Coordinate arguments are (points,) arrays in data units."""

    def __init__(self, x: PlotAxis, y: PlotAxis) -> None:
        self.x, self.y = x, y
        self._marks: list[str] = []
        self._legend: list[str] = []

    def draw_points(
        self, x: ArrayLike, y: ArrayLike, classes: str = "", label: str = "", *, radius: float = 0
    ) -> None:
        """Draw dots of `radius` pixels. The default depends on their number."""
        # Points that share a position are drawn once, which bounds the size of a plot of a large data set.
        coordinates = dict.fromkeys(self.list_positions(x, y))
        radius = radius or (
            2 if len(coordinates) > _DENSE_POINT_COUNT else 3 if len(coordinates) > 30 else 4.5
        )
        if len(coordinates) > _MAX_CIRCLE_COUNT:
            cells = np.unique(np.rint(np.column_stack(self._compute_coordinates(x, y)) * 2) / 2, axis=0)
            self._draw_path(
                "".join([f"M{left:g},{top:g}h.01" for left, top in cells.tolist()]), f"{classes} plot-dots"
            )
        else:
            ending = f'" r="{radius}"/>'
            circles = "".join([f'<circle cx="{left}%" cy="{top}%{ending}' for left, top in coordinates])
            self._marks.append(f'<g class="plot-points {classes}">{circles}</g>')
        self._add_legend_entry(label, f'<circle class="plot-points {classes}" cx="12" cy="6" r="4.5"/>')

    def draw_group(self, x: ArrayLike, y: ArrayLike, index: int, label: str = "") -> None:
        """Draw points in the colour and shape of series `index`."""
        classes = get_series_class(index)
        if not index % SERIES_STYLES:
            self.draw_points(x, y, classes, label, radius=3.2)
            return
        marker = f'overflow="visible"><path d="{_MARKER_OUTLINES[index % SERIES_STYLES - 1]}"/></svg>'
        positions = dict.fromkeys(self.list_positions(x, y))
        markers = "".join([f'<svg x="{left}%" y="{top}%" {marker}' for left, top in positions])
        self._marks.append(f'<g class="plot-markers {classes}">{markers}</g>')
        self._add_legend_entry(label, f'<g class="plot-markers {classes}"><svg x="12" y="6" {marker}</g>')

    def draw_labels(
        self, x: ArrayLike, y: ArrayLike, texts: Sequence[str], shifts: Sequence[tuple[float, float]]
    ) -> None:
        """Draw `texts`, each centred at its point plus its (right, down) pixels in `shifts`."""
        labels = "".join(
            f'<text x="{left}%" y="{top}%" dx="{right:g}" dy="{down + 4:g}">{escape(text)}</text>'
            for (left, top), text, (right, down) in zip(self.list_positions(x, y), texts, shifts, strict=True)
        )
        self._marks.append(f'<g class="plot-labels">{labels}</g>')

    def draw_box(self, left: float, right: float, low: float, high: float) -> None:
        (start, top), (end, foot) = self._iter_coordinates([left, right], [high, low])
        self._marks.append(
            f'<rect class="plot-box" x="{start:.2f}%" y="{top:.2f}%" '
            f'width="{end - start:.2f}%" height="{foot - top:.2f}%"/>'
        )

    def draw_line(self, x: ArrayLike, y: ArrayLike, classes: str, label: str = "") -> None:
        self._draw_path("M" + " ".join(map("%.2f,%.2f".__mod__, self._iter_coordinates(x, y))), classes)
        self._add_legend_entry(label, f'<path class="plot-line {classes}" d="M0,6H24"/>')

    def draw_vertical_segments(self, x: ArrayLike, start: ArrayLike, end: ArrayLike, classes: str) -> None:
        ends = zip(self._iter_coordinates(x, start), self._iter_coordinates(x, end), strict=False)
        self._draw_path(
            "".join([f"M{left:.1f},{top:.1f}V{foot:.1f}" for (left, top), (_, foot) in ends]), classes
        )

    def draw_bars(self, edges: np.ndarray, heights: np.ndarray) -> None:
        widths = np.diff(self.x.to_percent(edges)).tolist()
        rectangles = "".join(
            f'<rect x="{left:.2f}%" y="{top:.2f}%" width="{width:.2f}%" height="{100 - top:.2f}%"/>'
            for (left, top), width in zip(self._iter_coordinates(edges[:-1], heights), widths, strict=True)
        )
        self._marks.append(f'<g class="plot-columns">{rectangles}</g>')

    def render_figure(self, description: str, caption: str, summary: str = "", overlay: str = "") -> Html:
        """Render the plot. `summary` is from `render_summary`; `overlay` is SVG content with controls."""
        gutter = min(max((len(text) for _, text in self.y.ticks), default=0) // 2, 5)
        role, controls = ("group", f'<svg class="plot-overlay">{overlay}</svg>') if overlay else ("img", "")
        return render_figure(
            f'<div class="plot-body plot-gutter-{gutter}" role="{role}" aria-label="{escape(description)}">'
            f'<div class="plot-y-label">{to_html(self.y.label)}</div>'
            f'<svg class="plot-area" aria-hidden="true">{self._render_axes()}{self.render_marks()}</svg>'
            f'{controls}<div class="plot-x-label">{to_html(self.x.label)}</div></div>'
            f"{self.render_legend()}{summary}",
            caption,
        )

    def render_marks(self) -> str:
        return "".join(self._marks)

    def render_legend(self) -> str:
        return f'<ul class="plot-legend">{"".join(self._legend)}</ul>' if self._legend else ""

    def list_positions(self, x: ArrayLike, y: ArrayLike) -> list[tuple[str, str]]:
        """Return the (left, top) percentages of the finite points, as text."""
        return list(zip(*map(_format_percentages, self._compute_coordinates(x, y)), strict=True))

    def _iter_coordinates(self, x: ArrayLike, y: ArrayLike) -> Iterator[tuple[float, float]]:
        left, top = self._compute_coordinates(x, y)
        return zip(left.tolist(), top.tolist(), strict=True)

    def _compute_coordinates(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        left, top = self.x.to_percent(np.asarray(x, float)), 100 - self.y.to_percent(np.asarray(y, float))
        is_finite = np.isfinite(left + top)
        return left[is_finite], top[is_finite]

    def _draw_path(self, outline: str, classes: str) -> None:
        """Add a path. Paths cannot use percentages, so it goes in a stretched, clipping inner SVG."""
        if outline != "M":
            self._marks.append(
                '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
                f'<path class="plot-line {classes}" d="{outline}"/></svg>'
            )

    def _add_legend_entry(self, label: str, sample: str) -> None:
        if label:
            key = f'<svg width="24" height="12" aria-hidden="true">{sample}</svg>'
            self._legend.append(f"<li>{key}<span>{to_html(label)}</span></li>")

    def _render_axes(self) -> str:
        grid, x_labels, y_labels = [], [], []
        for value, text in self.x.ticks:
            left = f"{self.x.to_percent(value):.2f}%"
            grid.append(f'<line x1="{left}" x2="{left}" y2="100%"/>')
            x_labels.append(f'<text x="{left}" y="100%" dy="1.35em">{escape(text)}</text>')
        for value, text in self.y.ticks:
            top = f"{100 - self.y.to_percent(value):.2f}%"
            grid.append(f'<line x2="100%" y1="{top}" y2="{top}"/>')
            y_labels.append(f'<text x="-7" y="{top}" dy=".35em">{escape(text)}</text>')
        return (
            f'<g class="plot-grid">{"".join(grid)}</g>'
            '<g class="plot-axes"><line y2="100%"/><line x2="100%" y1="100%" y2="100%"/></g>'
            f'<g class="plot-x-ticks">{"".join(x_labels)}</g><g class="plot-y-ticks">{"".join(y_labels)}</g>'
        )


def _format_percentages(percentages: np.ndarray) -> Iterator[str]:
    return map(_write_tenths, np.rint(percentages * 10).tolist())


@lru_cache(maxsize=1024)
def _write_tenths(count: float) -> str:
    return f"{count / 10:.1f}"


def arrange_figures(figures: Sequence[str]) -> str:
    """Return `figures` side by side, as far as the width allows."""
    return f'<div class="plot-set">{"".join(figures)}</div>' if len(figures) > 1 else "".join(figures)


def render_figure(body: str, caption: str) -> Html:
    title = f"<figcaption>{to_html(caption)}</figcaption>" if caption else ""
    return Html(f'<figure class="plot">{title}{body}</figure>')
