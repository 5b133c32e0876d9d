"""The four diagnostic plots of a least-squares fit, as R's `plot.lm` defines them."""

from collections.abc import Sequence

import numpy as np

from engine.quantities import Array
from engine.rendering.plots.axes import build_axis, fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.rendering.plots.regression import compute_normal_quantiles
from engine.rendering.plots.summaries import SEE_SUMMARY, render_summary, render_table, tabulate_points
from engine.stats.influence import InfluenceMeasures
from engine.stats.smoothing import smooth_points
from engine.text import Html, to_html

_STANDARDISED = "Standardised residual"
_TITLES = {
    "residuals": "Residuals against fitted values",
    "qq": "Normal Q-Q",
    "scale_location": "Scale-location",
    "leverage": "Residuals against leverage",
}
_QQ_LEVELS = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1])
_NUMBERED_POINT_COUNT = 3


def plot_diagnostics(
    y: Array,
    measures: InfluenceMeasures,
    panels: Sequence[str],
    *,
    number_points: bool = False,
    caption: str = "",
) -> list[Html]:
    """Return a figure for each of `panels`, which are `PanelName`s. `measures` is the fit of `y`, (rows,)."""
    figures = []
    for panel in panels:
        x, heights, canvas, table = _build_panel(panel, y - measures.residuals, measures)
        canvas.draw_points(x, heights, get_series_class(0), radius=2.6 if len(x) <= 200 else 1.8)
        if number_points:
            sizes = measures.cooks_distances if panel == "leverage" else np.abs(heights)
            rows = np.argsort(-sizes)[:_NUMBERED_POINT_COUNT]
            rows = rows[np.isfinite(sizes[rows])]
            numbers = [str(row + 1) for row in rows]
            canvas.draw_labels(x[rows], heights[rows], numbers, [(-6 - 4 * len(text), 0) for text in numbers])
            table += render_table(
                [("Row", numbers), (canvas.x.label, x[rows]), (canvas.y.label, heights[rows])],
                "Numbered points",
            )
        description = f"{canvas.y.label} against {canvas.x.label.lower()}. {SEE_SUMMARY}"
        title = Html(f"{to_html(caption)}: {_TITLES[panel]}") if caption else _TITLES[panel]
        figures.append(canvas.render_figure(description, title, render_summary(table)))
    return figures


def _build_panel(
    panel: str, fitted: Array, measures: InfluenceMeasures
) -> tuple[Array, Array, PlotCanvas, str]:
    """Return the points' x and y by row, a canvas with the panel's guides, and its table."""
    standardised = measures.standardised_residuals
    if panel == "qq":
        return _build_qq_panel(standardised)
    if panel == "leverage":
        return _build_leverage_panel(measures)
    if panel == "residuals":
        y = measures.residuals
        y_axis = fit_axis("Residual", np.append(y, -y))
    else:
        y = np.sqrt(np.abs(standardised))
        y_axis = fit_axis(f"√|{_STANDARDISED}|", np.append(y, 0))
    canvas, is_defined = PlotCanvas(fit_axis("Fitted value", fitted), y_axis), np.isfinite(y)
    if panel == "residuals":
        canvas.draw_line([canvas.x.low, canvas.x.high], [0, 0], "plot-reference")
    if is_defined.any():
        grid = np.linspace(fitted[is_defined].min(), fitted[is_defined].max(), 20)
        canvas.draw_line(grid, smooth_points(fitted[is_defined], y[is_defined], grid), "plot-overall")
    return fitted, y, canvas, tabulate_points(fitted[is_defined], y[is_defined], canvas.x.label, y_axis.label)


def _build_qq_panel(standardised: Array) -> tuple[Array, Array, PlotCanvas, str]:
    order = standardised.argsort()[: np.isfinite(standardised).sum()]
    quantiles = np.full(len(standardised), np.nan)
    quantiles[order] = compute_normal_quantiles(len(order))
    canvas = PlotCanvas(fit_axis("Normal quantile", quantiles), fit_axis(_STANDARDISED, standardised))
    if not len(order):
        return quantiles, standardised, canvas, ""
    rows = order[np.unique(np.round(_QQ_LEVELS * (len(order) - 1)).astype(int))]
    lower, upper = np.interp(
        [0.25 * (len(order) - 1), 0.75 * (len(order) - 1)], range(len(order)), standardised[order]
    )
    ends = np.array([canvas.x.low, canvas.x.high])
    middle, slope = (lower + upper) / 2, (upper - lower) / 1.349  # the normal distribution's IQR
    canvas.draw_line(ends, middle + slope * ends, "plot-reference")
    columns = {
        "Normal quantile": quantiles[rows],
        _STANDARDISED: standardised[rows],
        "Height of the line": middle + slope * quantiles[rows],
    }
    return quantiles, standardised, canvas, render_table(columns, "Points from the lowest to the highest")


def _build_leverage_panel(measures: InfluenceMeasures) -> tuple[Array, Array, PlotCanvas, str]:
    leverages, standardised = measures.leverages, measures.standardised_residuals
    x_axis = build_axis("Leverage", 0, float(np.nan_to_num(leverages).max()) * 1.1)
    canvas = PlotCanvas(x_axis, fit_axis(_STANDARDISED, np.append(standardised, -standardised)))
    canvas.draw_line([0, x_axis.high], [0, 0], "plot-thread")
    for distance, classes in ((0.5, "plot-residuals"), (1, "plot-reference")):
        scale = distance * measures.coefficient_count
        start = scale / (scale + canvas.y.high**2)  # where the contour leaves the frame
        if start < x_axis.high:
            grid = np.geomspace(start, min(x_axis.high, 1), 16)
            heights = np.sqrt(scale * (1 - grid) / grid)
            canvas.draw_line(grid, heights, classes, f"Cook's distance {distance}")
            canvas.draw_line(grid, -heights, classes)
    rows = np.union1d(np.argsort(-leverages)[:4], np.argsort(-np.abs(standardised))[:4])
    rows = rows[leverages[rows].argsort()]
    distances = measures.cooks_distances[rows]
    columns = {
        "Leverage": leverages[rows],
        _STANDARDISED: standardised[rows],
        "Beyond the contour": np.select([distances > 1, distances > 0.5], ["of 1", "of 0.5"], "no").tolist(),
    }
    caption = f"The points furthest right, and furthest from 0, of {len(leverages)}"
    return leverages, standardised, canvas, render_table(columns, caption)
