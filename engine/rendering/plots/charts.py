"""General charts: histograms, bars, curves and lines over time."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from engine.rendering.number_formatting import format_column, format_number
from engine.rendering.plots.axes import PlotAxis, build_axis, choose_tick_step, fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class, render_figure
from engine.text import Html, to_html

_DAY = 86_400
_EPOCH = datetime(2001, 1, 1)  # a Monday, so that weekly ticks fall on Mondays
_TIME_STEPS = [minutes * 60 for minutes in (5, 15, 30, 60, 180, 360)] + [_DAY, 2 * _DAY, 4 * _DAY]


def plot_histogram(
    values: ArrayLike,
    *,
    x_label: str,
    y_label: str = "Count",
    edges: ArrayLike | None = None,
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot `values`, (count,). Each bin includes its lower edge, and the last its upper edge too."""
    values = np.asarray(values, dtype=float)
    bounds = _compute_bin_edges(values) if edges is None else np.asarray(edges, dtype=float)
    counts, _ = np.histogram(values, bounds)
    canvas = PlotCanvas(
        build_axis(x_label, bounds[0], bounds[-1]),
        build_axis(y_label, 0, max(int(counts.max()), 1) * 1.08, integer_ticks=True),
    )
    canvas.draw_bars(bounds, counts)
    texts = format_column(bounds.tolist())
    bins = "; ".join(f"{texts[index]} to {texts[index + 1]}: {count}" for index, count in enumerate(counts))
    return canvas.render_figure(description or f"Histogram of {x_label}. {bins}.", caption)


def _compute_bin_edges(values: np.ndarray) -> np.ndarray:
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    step = choose_tick_step(high - low or 1, 16)
    first = math.floor(low / step)
    return np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step


def plot_bars(
    labels: Sequence[str],
    values: Sequence[float],
    *,
    maximum: float | None = None,
    texts: Sequence[str] | None = None,
    caption: str = "",
) -> Html:
    """Plot `values` as horizontal bars. Labels are HTML text, so they wrap and are accessible."""
    full = maximum or max(values, default=0) or 1
    rows = "".join(
        f'<li><span>{to_html(label)}</span><span class="plot-bar-value">{to_html(text)}</span>'
        f'<svg aria-hidden="true"><rect width="{min(max(value / full, 0), 1):.1%}" height="100%"/></svg></li>'
        for label, value, text in zip(labels, values, texts or format_column(values), strict=True)
    )
    return render_figure(f'<ul class="plot-bars">{rows}</ul>', caption)


def plot_curves(
    x: ArrayLike,
    series: Mapping[str, ArrayLike],
    *,
    x_label: str,
    y_label: str,
    description: str = "",
    caption: str = "",
) -> Html:
    canvas = PlotCanvas(fit_axis(x_label, x), fit_axis(y_label, np.ravel(list(series.values()))))
    for index, (label, y) in enumerate(series.items()):
        canvas.draw_line(x, y, get_series_class(index), label)
    return canvas.render_figure(description or f"{y_label} against {x_label}: {', '.join(series)}.", caption)


def plot_timeline(
    series: Mapping[str, Sequence[tuple[datetime, float]]],
    *,
    y_label: str,
    y_range: tuple[float, float] | None = None,
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot `series` over time. Times are not converted, so pass them in the reader's time zone."""
    tracks = {
        label: np.array(sorted((_to_seconds(time), float(value)) for time, value in points)).T
        for label, points in series.items()
        if points
    }
    times, values = np.hstack([np.empty((2, 0)), *tracks.values()])
    y_axis = build_axis(y_label, *y_range) if y_range else fit_axis(y_label, values)
    canvas = PlotCanvas(_build_time_axis(times), y_axis)
    for index, (label, (x, y)) in enumerate(tracks.items()):
        canvas.draw_line(x, y, get_series_class(index), label if len(tracks) > 1 else "")
        canvas.draw_points(x, y, get_series_class(index))
    trends = " ".join(
        f"{label}: from {format_number(y[0])} to {format_number(y[-1])}." for label, (_, y) in tracks.items()
    )
    return canvas.render_figure(description or f"{y_label} over time. {trends}", caption)


def _to_seconds(time: datetime) -> float:
    return (time.replace(tzinfo=None) - _EPOCH).total_seconds()


def _build_time_axis(seconds: np.ndarray) -> PlotAxis:
    if not seconds.size:
        return PlotAxis("", 0, 1, [])
    margin = max(float(np.ptp(seconds)) * 0.05, 600)
    low, high = float(seconds.min()) - margin, float(seconds.max()) + margin
    weeks = math.ceil((high - low) / (5 * 7 * _DAY))
    step = next((step for step in _TIME_STEPS if step * 5 >= high - low), weeks * 7 * _DAY)
    tick_values = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
    ticks = [(float(tick_value), _format_time(tick_value, step)) for tick_value in tick_values]
    return PlotAxis(_format_time(float(seconds.min()), _DAY) if step < _DAY else "", low, high, ticks)


def _format_time(seconds: float, step: int) -> str:
    time = _EPOCH + timedelta(seconds=seconds)
    if step < _DAY:
        return f"{time:%H:%M}"
    return f"{time.day} {time:%b}" if step < 70 * _DAY else f"{time:%b %Y}"
