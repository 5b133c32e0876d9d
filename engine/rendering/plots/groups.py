"""Scatter plots and box plots of data in groups."""

from collections.abc import Mapping

import numpy as np

from engine.quantities import Array
from engine.rendering.plots.axes import PlotAxis, fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.rendering.plots.summaries import (
    SEE_SUMMARY,
    choose_decimals,
    format_readings,
    render_summary,
    render_table,
    tabulate_points,
)
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.smoothing import smooth_points
from engine.text import Html

# Maps each group's label to its rows, as a mask. Ungrouped data has the one label "".
type Groups = Mapping[str, Array]

_CURVE_STEPS = 25
_MAX_TICK_CHARACTERS = 32
_MAX_LISTED_OUTLIERS = 12


def plot_grouped_scatter(
    x: Array,
    y: Array,
    *,
    x_label: str,
    y_label: str,
    groups: Groups | None = None,
    fit: str = "none",
    axes: tuple[PlotAxis, PlotAxis] | None = None,
    caption: str = "",
) -> Html:
    """Plot `y` against `x`, both (rows,). `fit` is a `FitName`; `axes` lets plots share their scales."""
    groups = groups or {"": np.ones(len(x), bool)}
    curves = {}
    if fit not in ("none", "line"):
        curves = {label: _compute_curve(x[rows], y[rows], fit) for label, rows in groups.items()}
    overall = _compute_curve(x, y, "line") if fit in ("line", "both") else None
    all_curves = {label or "All points": curve for label, curve in curves.items()}
    all_curves |= {"All points": overall} if overall else {}
    heights = np.concatenate([y, *(curve[1] for curve in all_curves.values())])
    canvas = PlotCanvas(*axes or (fit_axis(x_label, x), fit_axis(y_label, heights)))
    for index, (label, rows) in enumerate(groups.items()):
        canvas.draw_group(x[rows], y[rows], index, label)
        if label in curves:
            canvas.draw_line(*curves[label], get_series_class(index))
    if overall:
        canvas.draw_line(*overall, "plot-overall", "Line for all points" if len(groups) > 1 else "")
    tables = [tabulate_points(x[rows], y[rows], x_label, y_label, label) for label, rows in groups.items()]
    if all_curves:
        tables.append(tabulate_curves(all_curves, choose_decimals(x), choose_decimals(y)))
    grouping = f", in {len(groups)} groups" if len(groups) > 1 else ""
    return canvas.render_figure(
        f"Scatter plot of {y_label} against {x_label}{grouping}. {SEE_SUMMARY}",
        caption,
        render_summary(*tables),
    )


def _compute_curve(x: Array, y: Array, fit: str) -> tuple[Array, Array]:
    """Return points on the fit across the range of `x`. Their heights are NaN if it is singular."""
    grid = np.linspace(x.min(), x.max(), _CURVE_STEPS if fit in ("quadratic", "smooth") else 3)
    if fit == "smooth":
        return grid, smooth_points(x, y, grid)
    powers, centre = np.arange(1, 3 if fit == "quadratic" else 2)[:, None], x.mean()
    intercept, *slopes = LeastSquaresFit((x - centre) ** powers, y).coefficients
    return grid, intercept + np.array(slopes) @ (grid - centre) ** powers


def tabulate_curves(curves: Mapping[str, tuple[Array, Array]], x_decimals: int, y_decimals: int) -> str:
    """Return a table of the ends and the middle of each of `curves`, which are (x, y) by label."""
    rows = [
        [f"({left}, {height})" for left, height in zip(*texts, strict=True)]
        for x, y in curves.values()
        for indices in [[0, len(x) // 2, -1]]
        for texts in [(format_readings(x[indices], x_decimals), format_readings(y[indices], y_decimals))]
    ]
    columns = zip(("Left end", "Middle", "Right end"), zip(*rows, strict=True), strict=True)
    return render_table([("Fitted to", list(curves)), *columns], "Points on each fit that is drawn")


def plot_boxes(y: Array, groups: Groups, *, x_label: str, y_label: str, caption: str = "") -> Html:
    """Plot a box for each of `groups`. Whiskers reach the last values within 1.5 IQR of the quartiles."""
    labels = list(groups)
    # Labels that would collide on a phone become numbers, which the axis label explains.
    is_crowded = max(map(len, labels)) * len(labels) > _MAX_TICK_CHARACTERS
    tick_texts = [str(index + 1) for index in range(len(labels))] if is_crowded else labels
    key = ", ".join(f"{number} = {label}" for number, label in zip(tick_texts, labels, strict=True))
    axis_label = f"{x_label}: {key}".lstrip(": ") if is_crowded else x_label
    x_axis = PlotAxis(axis_label, -0.6, len(labels) - 0.4, list(enumerate(tick_texts)))
    canvas, decimals = PlotCanvas(x_axis, fit_axis(y_label, y)), choose_decimals(y)
    readings, outlier_texts = [], []
    for index, rows in enumerate(groups.values()):
        values = np.sort(y[rows])
        lower, median, upper = np.interp(
            np.array([0.25, 0.5, 0.75]) * (len(values) - 1), range(len(values)), values
        )
        is_inside = np.abs(values - (lower + upper) / 2) <= 2 * (upper - lower) * (1 + 1e-9)
        low, high, outliers = (
            min(values[is_inside][0], lower),
            max(values[is_inside][-1], upper),
            values[~is_inside],
        )
        canvas.draw_vertical_segments([index], [low], [high], "plot-whisker")
        canvas.draw_box(index - 0.28, index + 0.28, lower, upper)
        for height, reach, classes in (
            (low, 0.12, "plot-whisker"),
            (high, 0.12, "plot-whisker"),
            (median, 0.28, ""),
        ):
            canvas.draw_line([index - reach, index + reach], [height, height], classes)
        canvas.draw_points(np.full(len(outliers), index), outliers, radius=3)
        readings.append(format_readings([low, lower, median, upper, high], decimals))
        outlier_texts.append(_describe_outliers(format_readings(outliers, decimals)))
    headings = (
        "Lower whisker",
        "Lower quartile",
        "Median",
        "Upper quartile",
        "Upper whisker",
        "Separate points",
    )
    columns = [
        (label or y_label, [*texts, outlier_text])
        for label, texts, outlier_text in zip(labels, readings, outlier_texts, strict=True)
    ]
    return canvas.render_figure(
        f"Box plot of {y_label}{f' by {x_label}' if x_label else ''}. {SEE_SUMMARY}",
        caption,
        render_summary(render_table([("", headings), *columns])),
    )


def _describe_outliers(texts: list[str]) -> str:
    if len(texts) > _MAX_LISTED_OUTLIERS:
        return f"{len(texts)}, from {texts[0]} to {texts[-1]}"
    return ", ".join(texts) or "none"
