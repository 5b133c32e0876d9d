"""Summarize the least-squares fit of an author's whole data set for the editor preview."""

from typing import NamedTuple

import numpy as np

from engine.api import CompiledProblem, DataSet, DataSpec, PlotLine, format_number, plot_scatter
from engine.api import LeastSquaresFit as LeastSquares

MAX_PLOTTED_ROWS = 500


class DatasetFitSummary(NamedTuple):
    equation: str
    r_squared: str
    rows: int
    rows_left_out: int
    plot_html: str


def summarize_fit(problem: CompiledProblem) -> DatasetFitSummary | None:
    data = DataSet(problem.spec) if isinstance(problem.spec, DataSpec) and problem.spec.data else None
    if not data:
        return None
    *predictors, y = np.array(data.list_complete_columns(), dtype=float)
    fit = LeastSquares(np.array(predictors), y)
    if fit.is_dependent.any():
        return None
    intercept, *slopes = fit.coefficients
    fitted = y - fit.residuals
    terms = [
        f"{'−' if b < 0 else '+'} {format_significant(abs(b))} × {name}"
        for b, name in zip(slopes, data.predictors, strict=True)
    ]
    if len(predictors) == 1:
        x_values, label, line = predictors[0], data.predictors[0], PlotLine(intercept, slopes[0])
    else:
        x_values, label, line = fitted, "Fitted value", PlotLine(0, 1)
    subsample = slice(None, None, -(-len(y) // MAX_PLOTTED_ROWS))
    return DatasetFitSummary(
        equation=" ".join([f"{data.response} = {format_significant(intercept)}", *terms]),
        r_squared=format_number(float(fit.r_squared), 3) if fit.sst else "undefined",
        rows=len(y),
        rows_left_out=data.dropped_row_count,
        plot_html=plot_scatter(
            x_values[subsample], y[subsample], x_label=label, y_label=data.response, lines=[line]
        ),
    )


def format_significant(value: float) -> str:
    return format_number(float(f"{value:.4g}"))
