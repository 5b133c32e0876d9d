"""A matrix of scatter plots, one for each pair of columns."""

import textwrap
from collections.abc import Sequence
from html import escape
from itertools import permutations

import numpy as np

from engine.quantities import Array
from engine.rendering.plots.axes import PlotAxis, fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class, render_figure
from engine.rendering.plots.summaries import (
    SEE_SUMMARY,
    choose_decimals,
    format_readings,
    render_summary,
    render_table,
)
from engine.text import Html

_GAP = 1.5  # between panels, in per cent
_LABEL_CHARACTERS = 44  # what fits across the diagonal on a phone
_BAND_HEADINGS = ("Lowest fifth", "Second", "Middle", "Fourth", "Highest fifth")


def plot_pairs(columns: Sequence[tuple[str, Array]], *, caption: str = "") -> Html:
    """Plot each of `columns`, (label, (rows,)), against the others. The diagonal has names and ranges."""
    axes = [fit_axis(label, values) for label, values in columns]
    size = (100 + _GAP) / len(axes) - _GAP
    panels = []
    for row, column in np.ndindex(len(axes), len(axes)):
        if row == column:
            content = _render_name(axes[row], columns[row][1], _LABEL_CHARACTERS // len(axes))
        else:
            canvas = PlotCanvas(axes[column], axes[row])
            canvas.draw_points(columns[column][1], columns[row][1], get_series_class(0), radius=1.7)
            content = canvas.render_marks()
        panels.append(
            f'<svg x="{column * (size + _GAP):.2f}%" y="{row * (size + _GAP):.2f}%" width="{size:.2f}%" '
            f'height="{size:.2f}%" overflow="visible"><rect class="plot-frame" width="100%" height="100%"/>'
            f"{content}</svg>"
        )
    description = f"Scatter plots of each pair of {', '.join(axis.label for axis in axes)}. {SEE_SUMMARY}"
    return render_figure(
        f'<div class="plot-body plot-matrix" role="img" aria-label="{escape(description)}">'
        f'<svg class="plot-area" aria-hidden="true">{"".join(panels)}</svg></div>'
        f"{render_summary(_tabulate_pairs(columns))}",
        caption,
    )


def _render_name(axis: PlotAxis, values: Array, width: int) -> str:
    name = axis.label if len(axis.label) <= width else axis.label.partition(" (")[0]  # without its unit
    lines = textwrap.wrap(name, width, max_lines=3, placeholder="…")
    low, high = format_readings([values.min(), values.max()])
    texts = [
        f'<text x="50%" y="50%" dy="{1.1 * (index - len(lines) / 2) + 0.3:.2f}em">{escape(line)}</text>'
        for index, line in enumerate(lines)
    ]
    extent = f'<text x="50%" y="50%" dy="{0.55 * len(lines) + 0.4:.2f}em">{low} to {high}</text>'
    return f'<g class="plot-labels">{"".join(texts)}</g><g class="plot-x-ticks">{extent}</g>'


def _tabulate_pairs(columns: Sequence[tuple[str, Array]]) -> str:
    row_count = len(columns[0][1])
    starts = np.arange(len(_BAND_HEADINGS)) * row_count // len(_BAND_HEADINGS)
    labels, rows = [], []
    for (x_label, x), (y_label, y) in permutations(columns, 2):
        ordered, decimals = y[x.argsort(kind="stable")], choose_decimals(y)
        extremes = (
            format_readings(ufunc.reduceat(ordered, starts), decimals) for ufunc in (np.minimum, np.maximum)
        )
        labels.append(f"{y_label}, by {x_label}")
        rows.append([f"{low}\xa0to\xa0{high}" for low, high in zip(*extremes, strict=True)])
    return render_table(
        [("Pair", labels), *zip(_BAND_HEADINGS, zip(*rows, strict=True), strict=True)],
        "The range of one column within each fifth of another",
    )
