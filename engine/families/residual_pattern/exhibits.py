"""Residual plots, each with an equivalent table for screen readers.

The markup has the same structure for every pattern, and no text reveals the pattern.
"""

import math

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.quantities import Array
from engine.rendering.plots import PlotLine, plot_histogram, plot_qq, plot_residuals, plot_scatter
from engine.rendering.plots.regression import compute_normal_quantiles
from engine.text import data_table

_SEE_TABLES = "The same residuals are summarised under “The plots as numbers”."
_BIN_COUNT = 13


def render_residual_plots(fitted: Array, residuals: Array, scenario: Scenario) -> str:
    order = np.arange(1, len(residuals) + 1)
    fitted_label = f"Fitted {scenario.y.name}" + (f" ({scenario.y.unit})" if scenario.y.unit else "")
    against_fitted = plot_residuals(
        fitted,
        residuals,
        x_label=fitted_label,
        description=f"Residuals against fitted values. {_SEE_TABLES}",
    )
    in_order = plot_residuals(
        order,
        residuals,
        x_label="Order of collection",
        joined=True,
        description=f"Residuals in order of collection. {_SEE_TABLES}",
    )
    tables = _render_band_table(
        residuals[fitted.argsort()], 6, "Residuals from the lowest fitted values to the highest"
    )
    tables += _render_band_table(residuals, 10, "Residuals in order of collection")
    return _render_plot_pair(against_fitted + in_order, tables)


def render_normality_plots(residuals: Array, plot_type: str) -> str:
    standardised = residuals / residuals.std()
    plots = tables = ""
    if plot_type != "histogram":
        description = f"Normal Q-Q plot of the standardised residuals. {_SEE_TABLES}"
        plots += plot_qq(standardised, y_label="Standardised residual", description=description)
        ranks = np.round(np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]) * (len(residuals) - 1)).astype(int)
        columns = {
            "Normal quantile": compute_normal_quantiles(len(residuals))[ranks].tolist(),
            "Standardised residual": np.sort(standardised)[ranks].tolist(),
        }
        tables += data_table(columns, caption="Seven points of the Q-Q plot", decimals=1)
    if plot_type != "qq":
        edges = np.linspace(standardised.min(), standardised.max(), _BIN_COUNT + 1)
        description = f"Histogram of the standardised residuals. {_SEE_TABLES}"
        plots += plot_histogram(
            standardised, x_label="Standardised residual", edges=edges, description=description
        )
        counts = [str(count) for count in np.histogram(standardised, edges)[0]]
        bins = {"From": edges[:-1].tolist(), "To": edges[1:].tolist(), "Count": counts}
        tables += data_table(bins, caption="The bars of the histogram", decimals=1)
    return _render_plot_pair(plots, tables)


def render_fitted_scatter(x: Array, y: Array, fitted: Array, scenario: Scenario) -> str:
    slope = (fitted[x.argmax()] - fitted[x.argmin()]) / np.ptp(x)
    return plot_scatter(
        x,
        y,
        x_label=scenario.x.heading,
        y_label=scenario.y.heading,
        lines=[PlotLine(fitted[0] - slope * x[0], slope)],
        caption="The data and the least-squares line. Each residual is a point's height above the line.",
    )


def _render_band_table(residuals: Array, count: int, caption: str) -> str:
    edges = np.arange(count + 1) * len(residuals) // count
    starts = edges[:-1]
    columns = {
        "Points": [f"{first + 1} to {last}" for first, last in zip(starts, edges[1:], strict=True)],
        "Lowest": np.minimum.reduceat(residuals, starts).tolist(),
        "Mean": (np.add.reduceat(residuals, starts) / np.diff(edges)).tolist(),
        "Highest": np.maximum.reduceat(residuals, starts).tolist(),
    }
    decimals = max(0, math.ceil(1.5 - math.log10(np.abs(residuals).max())))
    return data_table(columns, caption=caption, decimals=decimals, row_headers=True)


def _render_plot_pair(plots: str, tables: str) -> str:
    return (
        f'<div class="plot-pair">{plots}</div>'
        f'<details class="plot-summary"><summary>The plots as numbers</summary>{tables}</details>'
    )
