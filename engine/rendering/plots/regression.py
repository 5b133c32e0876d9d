"""The plots of a regression: the data with fitted lines, and its residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from engine.rendering.plots.axes import fit_axis
from engine.rendering.plots.canvas import PlotCanvas, get_series_class
from engine.text import Html


class PlotLine(NamedTuple):
    intercept: float
    slope: float
    label: str = ""

    def predict_y(self, x: ArrayLike) -> np.ndarray:
        return self.intercept + self.slope * np.asarray(x, dtype=float)


def plot_scatter(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_label: str,
    y_label: str,
    lines: Sequence[PlotLine] = (),
    residuals: bool = False,
    marked: Sequence[tuple[float, float, str]] = (),
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot `y` against `x`, both (rows,).

    `residuals` joins each point to the first of `lines`. `marked` adds labelled points, such as a prediction.
    """
    x_axis = fit_axis(x_label, np.append(x, [point[0] for point in marked]))
    heights = np.append(y, [point[1] for point in marked])
    canvas = PlotCanvas(x_axis, fit_axis(y_label, np.append(heights, lines[0].predict_y(x) if lines else [])))
    if residuals:
        canvas.draw_vertical_segments(x, y, lines[0].predict_y(x), "plot-residuals")
    for index, line in enumerate(lines):
        ends = clip_line(line, canvas)
        canvas.draw_line(ends, line.predict_y(ends), get_series_class(index), line.label)
    canvas.draw_points(x, y)
    for index, (left, height, label) in enumerate(marked):
        canvas.draw_points([left], [height], f"plot-marked {get_series_class(index + 1)}", label)
    return canvas.render_figure(description or f"Scatter plot of {y_label} against {x_label}.", caption)


def clip_line(line: PlotLine, canvas: PlotCanvas) -> np.ndarray:
    """Return the x range of `line` within `canvas`: browsers misdraw coordinates far outside the frame."""
    ends = np.array([canvas.x.low, canvas.x.high])
    if line.slope:
        with np.errstate(all="ignore"):
            crossings = (np.array([canvas.y.low, canvas.y.high]) - line.intercept) / line.slope
        ends = np.clip(np.sort(crossings), *ends)
    middle = line.predict_y(ends.mean())
    return ends if canvas.y.low <= middle <= canvas.y.high else ends[:0]


def plot_residuals(
    x: ArrayLike,
    residuals: ArrayLike,
    *,
    x_label: str,
    y_label: str = "Residual",
    joined: bool = False,
    description: str = "",
    caption: str = "",
) -> Html:
    """Plot `residuals` against `x`, both (rows,), on an axis that is symmetric about 0."""
    max_residual = float(np.abs(np.asarray(residuals)).max())
    canvas = PlotCanvas(fit_axis(x_label, x), fit_axis(y_label, [-max_residual, max_residual]))
    canvas.draw_line([canvas.x.low, canvas.x.high], [0, 0], "plot-reference")
    if joined:
        canvas.draw_line(x, residuals, "plot-thread")
    canvas.draw_points(x, residuals, get_series_class(0))
    return canvas.render_figure(description or f"Plot of {y_label} against {x_label}.", caption)


def compute_normal_quantiles(count: int) -> np.ndarray:
    return scipy.special.ndtri((np.arange(count) + 0.5) / count)


def plot_qq(
    values: ArrayLike, *, y_label: str = "Residual", description: str = "", caption: str = ""
) -> Html:
    """Plot the normal Q-Q plot of `values`, (rows,), with the line through the quartiles."""
    ordered = np.sort(np.asarray(values, dtype=float))
    lower, upper = np.quantile(ordered, [0.25, 0.75])
    line = PlotLine((lower + upper) / 2, (upper - lower) / (2 * scipy.special.ndtri(0.75)))
    quantiles = compute_normal_quantiles(len(ordered))
    canvas = PlotCanvas(fit_axis("Normal quantile", quantiles), fit_axis(y_label, ordered))
    ends = clip_line(line, canvas)
    canvas.draw_line(ends, line.predict_y(ends), "plot-reference")
    canvas.draw_points(quantiles, ordered, get_series_class(0))
    return canvas.render_figure(description or f"Normal Q-Q plot of {y_label}.", caption)
