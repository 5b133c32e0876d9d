"""Plots as SVG, styled by plots.css. Each takes a `description` for screen readers and a `caption`."""

from engine.rendering.plots.charts import plot_bars, plot_curves, plot_histogram, plot_timeline
from engine.rendering.plots.regression import PlotLine, plot_qq, plot_residuals, plot_scatter
from engine.rendering.plots.tuning import plot_coefficient_paths, plot_error_curves

__all__ = [
    "PlotLine",
    "plot_bars",
    "plot_coefficient_paths",
    "plot_curves",
    "plot_error_curves",
    "plot_histogram",
    "plot_qq",
    "plot_residuals",
    "plot_scatter",
    "plot_timeline",
]
