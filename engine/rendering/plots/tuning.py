"""Plots for choosing a model's complexity: coefficient paths and error curves."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from engine.quantities import Array
from engine.rendering.number_formatting import format_number
from engine.rendering.plots.axes import PlotAxis, build_axis, fit_axis, fit_log_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.rendering.plots.summaries import (
    SEE_SUMMARY,
    choose_decimals,
    format_readings,
    render_summary,
    render_table,
)
from engine.text import Html

_MAX_SUMMARY_ROWS = 21
_MIN_LABEL_GAP = 0.065  # as a share of the y axis


def plot_coefficient_paths(
    penalties: ArrayLike,
    paths: Mapping[str, ArrayLike],
    *,
    x_label: str = "Penalty λ",
    y_label: str = "Standardised coefficient",
    log_x: bool = True,
    marked_x: float | None = None,
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot each of `paths`, by predictor name, against the rising `penalties`. All are (steps,).

    Each path has a number at its left end and in the legend. `marked_x` draws a vertical line.
    """
    x, values = np.asarray(penalties, dtype=float), np.array(list(paths.values()), dtype=float)
    canvas, positions = _build_canvas(x, x_label, fit_axis(y_label, np.append(values, 0)), log_x, marked_x)
    canvas.draw_line([canvas.x.low, canvas.x.high], [0, 0], "plot-thread")
    numbers = [str(index + 1) for index in range(len(paths))]
    for index, name in enumerate(paths):
        canvas.draw_line(positions, values[index], get_series_class(index), f"{numbers[index]}: {name}")
    heights = _spread_labels(values[:, 0], _MIN_LABEL_GAP * (canvas.y.high - canvas.y.low))
    canvas.draw_labels(np.full(len(paths), positions[0]), heights, numbers, [(-7, 0)] * len(paths))
    return canvas.render_figure(
        description or f"{y_label} against {x_label}, for {', '.join(paths)}. {SEE_SUMMARY}",
        caption,
        _render_series_summary(x, x_label, dict(zip(paths, values, strict=True)), marked_x),
    )


def plot_error_curves(
    complexity: ArrayLike,
    errors: Mapping[str, ArrayLike],
    *,
    x_label: str,
    y_label: str = "Mean squared error",
    standard_errors: Mapping[str, ArrayLike] | None = None,
    log_x: bool = False,
    marked_x: float | None = None,
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot each of `errors`, by name, against the rising `complexity`. All are (steps,).

    `standard_errors` adds bars of ±1 standard error to the curves that it names.
    """
    x = np.asarray(complexity, dtype=float)
    curves = {name: np.asarray(values, dtype=float) for name, values in errors.items()}
    bars = {name: np.asarray(values, dtype=float) for name, values in (standard_errors or {}).items()}
    extremes = [curves[name] + sign * size for name, size in bars.items() for sign in (-1, 1)]
    y_axis = fit_axis(y_label, np.concatenate([*curves.values(), *extremes]))
    canvas, positions = _build_canvas(x, x_label, y_axis, log_x, marked_x)
    for index, (name, y) in enumerate(curves.items()):
        classes = get_series_class(index)
        if name in bars:
            canvas.draw_vertical_segments(positions, y - bars[name], y + bars[name], "plot-whisker")
        canvas.draw_line(positions, y, classes, name)
        if len(x) <= _MAX_SUMMARY_ROWS:
            canvas.draw_group(positions, y, index)
    columns = curves | {f"{name}: standard error": size for name, size in bars.items()}
    return canvas.render_figure(
        description or f"{y_label} against {x_label}, for {', '.join(errors)}. {SEE_SUMMARY}",
        caption,
        _render_series_summary(x, x_label, columns, marked_x),
    )


def _build_canvas(
    x: Array, x_label: str, y_axis: PlotAxis, log_x: bool, marked_x: float | None
) -> tuple[PlotCanvas, Array]:
    """Return a canvas with any marker at `marked_x`, and the positions of `x` on its axis."""
    x_axis = fit_log_axis(x_label, x) if log_x else fit_axis(x_label, x)
    if not log_x and (x == x.round()).all():
        x_axis = build_axis(x_label, x_axis.low, x_axis.high, integer_ticks=True)
    canvas = PlotCanvas(x_axis, y_axis)
    if marked_x is not None:
        position = np.log10(marked_x) if log_x else marked_x
        canvas.draw_line([position, position], [y_axis.low, y_axis.high], "plot-reference")
    return canvas, np.log10(x) if log_x else x


def _spread_labels(heights: Array, min_gap: float) -> Array:
    """Return `heights` in the same order, moved apart until neighbours differ by `min_gap`."""
    order, offsets = heights.argsort(), np.arange(len(heights)) * min_gap
    slack = heights[order] - offsets
    spread = np.empty_like(heights)
    spread[order] = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2 + offsets
    return spread


def _render_series_summary(
    x: Array, x_label: str, series: Mapping[str, Array], marked_x: float | None
) -> str:
    rows = np.unique(np.linspace(0, len(x) - 1, _MAX_SUMMARY_ROWS).round().astype(int))
    if marked_x is not None:
        rows = np.union1d(rows, [np.abs(x - marked_x).argmin()])
    # One more decimal than an axis resolves, so that a minimum or an exact zero is distinguishable.
    decimals = choose_decimals(np.concatenate(list(series.values()))) + 1
    columns = [(x_label, [format_number(float(f"{value:.3g}")) for value in x[rows]])]
    columns += [(name, format_readings(values[rows], decimals)) for name, values in series.items()]
    caption = "" if marked_x is None else f"A vertical line marks {format_number(float(f'{marked_x:.3g}'))}."
    return render_summary(render_table(columns, caption))
