"""Compiles each kind of figure to a function that renders it for a variant."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from engine import figure_specs
from engine.authored.figures.columns import ColumnResolver, FigureColumn
from engine.evaluation.context import VariantContext
from engine.figure_specs import MAX_SERIES
from engine.parsing.images import decode_data_url, read_image_header
from engine.quantities import Array
from engine.rendering.number_formatting import format_number
from engine.rendering.plots import plot_coefficient_paths, plot_error_curves
from engine.rendering.plots.diagnostics import plot_diagnostics
from engine.rendering.plots.groups import Groups, plot_boxes, plot_grouped_scatter
from engine.rendering.plots.pairs import plot_pairs
from engine.stats.influence import measure_influence
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.penalty_paths import compute_lasso_path, compute_ridge_path
from engine.text import render_plain
from engine.types import ProblemError

MAX_BOXES = 12

# Takes the variant's context and the caption as HTML, and returns one or more <figure> elements.
type FigureRenderer = Callable[[VariantContext, str], Sequence[str]]


class RendererBuilder:
    def __init__(self, columns: ColumnResolver) -> None:
        self._columns = columns
        self.checks: list[
            Callable[[VariantContext], None]
        ] = []  # for a sample variant; each can raise ProblemError

    def build_renderer(self, figure: Any, field: str) -> FigureRenderer:
        builders: Mapping[str, Callable[[Any, str], FigureRenderer]] = {
            "scatter": self._build_scatter,
            "box": self._build_boxes,
            "pairs": self._build_pairs,
            "diagnostics": self._build_diagnostics,
            "coefficient_path": self._build_paths,
            "error_curve": self._build_error_curves,
            "image": _build_image,
        }
        return builders[figure.kind](figure, field)

    def _build_scatter(self, figure: figure_specs.ScatterFigure, field: str) -> FigureRenderer:
        x = self._columns.resolve_column(figure.x, f"{field}.x", figure.x_label)
        y = self._columns.resolve_column(figure.y, f"{field}.y", figure.y_label)
        group = self._resolve_group(figure, field, MAX_SERIES)
        return lambda context, caption: [
            plot_grouped_scatter(
                x.read_values(context),
                y.read_values(context),
                x_label=x.render_heading(context),
                y_label=y.render_heading(context),
                groups=_split_groups(context, group, figure.group_labels, is_named=True) if group else None,
                fit=figure.fit,
                caption=caption,
            )
        ]

    def _build_boxes(self, figure: figure_specs.BoxFigure, field: str) -> FigureRenderer:
        y = self._columns.resolve_column(figure.y, f"{field}.y", figure.y_label)
        group = self._resolve_group(figure, field, MAX_BOXES, figure.x_label)

        def render_boxes(context: VariantContext, caption: str) -> list[str]:
            values = y.read_values(context)
            groups = (
                _split_groups(context, group, figure.group_labels) if group else {"": np.isfinite(values)}
            )
            x_label = group.render_heading(context) if group else ""
            return [
                plot_boxes(
                    values, groups, x_label=x_label, y_label=y.render_heading(context), caption=caption
                )
            ]

        return render_boxes

    def _resolve_group(
        self,
        figure: figure_specs.ScatterFigure | figure_specs.BoxFigure,
        field: str,
        max_count: int,
        label: str = "",
    ) -> FigureColumn | None:
        if not figure.group.strip():
            return None
        group = self._columns.resolve_column(figure.group, f"{field}.group", label, allow_text=True)

        def check_group_count(context: VariantContext) -> None:
            if (count := len(np.unique(group.read_values(context)))) > max_count:
                message = f"{figure.group} has {count} different values, and the limit is {max_count} groups"
                raise ProblemError((f"{field}.group", message))

        self.checks.append(check_group_count)
        return group

    def _build_pairs(self, figure: figure_specs.PairsFigure, field: str) -> FigureRenderer:
        names = figure.columns or self._columns.numeric_names
        if not 2 <= len(names) <= 5:
            available = ", ".join(self._columns.numeric_names) or "none"
            raise ProblemError((f"{field}.columns", f"name two to five columns. The data has: {available}"))
        columns = self._columns.resolve_columns(names, f"{field}.columns")
        return lambda context, caption: [plot_pairs(_read_columns(context, columns), caption=caption)]

    def _resolve_regression(
        self, figure: figure_specs.RegressionFigure, field: str, max_predictors: int
    ) -> Callable[[VariantContext], tuple[Sequence[tuple[str, Array]], Array, bool]]:
        """Return a function that gives (named predictors, response, whether there is an intercept)."""
        response = self._columns.resolve_response(figure.response, f"{field}.response")
        design = None if figure.predictors else self._columns.design
        others = [name for name in self._columns.numeric_names if name != response.key]
        names = figure.predictors or (() if design else others)
        predictors = self._columns.resolve_columns(names, f"{field}.predictors")
        has_intercept = not design or design.formula.has_intercept
        count = len(design.column_names) - has_intercept if design else len(predictors)
        if not 1 <= count <= max_predictors:
            message = f"this plot takes 1 to {max_predictors} predictors, and has {count}"
            raise ProblemError((f"{field}.predictors", message))

        def read_regression(context: VariantContext) -> tuple[Sequence[tuple[str, Array]], Array, bool]:
            if design:
                columns = list(zip(design.column_names, context["design"], strict=True))[has_intercept:]
            else:
                columns = _read_columns(context, predictors)
            return columns, response.read_values(context), has_intercept

        return read_regression

    def _build_diagnostics(self, figure: figure_specs.DiagnosticsFigure, field: str) -> FigureRenderer:
        read_regression = self._resolve_regression(figure, field, 100)

        def render_diagnostics(context: VariantContext, caption: str) -> Sequence[str]:
            predictors, y, has_intercept = read_regression(context)
            fit = LeastSquaresFit(np.array([values for _, values in predictors]), y, has_intercept)
            return plot_diagnostics(
                y, measure_influence(fit), figure.panels, number_points=figure.number_points, caption=caption
            )

        return render_diagnostics

    def _build_paths(self, figure: figure_specs.CoefficientPathFigure, field: str) -> FigureRenderer:
        read_regression = self._resolve_regression(figure, field, MAX_SERIES)
        compute_path = compute_lasso_path if figure.penalty == "lasso" else compute_ridge_path

        def render_paths(context: VariantContext, caption: str) -> list[str]:
            predictors, y, _ = read_regression(context)
            penalties, paths = compute_path(np.array([values for _, values in predictors]), y)
            named_paths = {name: path for (name, _), path in zip(predictors, paths, strict=True)}
            return [plot_coefficient_paths(penalties, named_paths, caption=caption)]

        return render_paths

    def _build_error_curves(self, figure: figure_specs.ErrorCurveFigure, field: str) -> FigureRenderer:
        x = self._columns.resolve_column(figure.x, f"{field}.x", figure.x_label)
        y = None if figure.errors else self._columns.resolve_column(figure.y, f"{field}.y")
        errors = self._columns.resolve_columns(figure.errors, f"{field}.errors")

        def check_degree(context: VariantContext) -> None:
            if y and (count := len(np.unique(x.read_values(context)))) < figure.max_degree + 2:
                message = f"{figure.x} has {count} different values, so the highest degree is {count - 2}"
                raise ProblemError((f"{field}.max_degree", message))

        def render_curves(context: VariantContext, caption: str) -> list[str]:
            values = x.read_values(context)
            if y:
                complexity = np.arange(1, figure.max_degree + 1)
                curves = _compute_polynomial_errors(values, y.read_values(context), figure.max_degree)
                x_label = render_plain(figure.x_label, context) or "Degree of the polynomial"
            else:
                order = values.argsort()
                complexity, x_label = values[order], x.render_heading(context)
                curves = {name: column[order] for name, column in _read_columns(context, errors)}
            y_label = render_plain(figure.y_label, context) or "Mean squared error"
            return [plot_error_curves(complexity, curves, x_label=x_label, y_label=y_label, caption=caption)]

        self.checks.append(check_degree)
        return render_curves


def _build_image(figure: figure_specs.ImageFigure, field: str) -> FigureRenderer:
    header = read_image_header(decode_data_url(figure.image))

    def render_image(context: VariantContext, caption: str) -> list[str]:
        title = f"<figcaption>{caption}</figcaption>" if caption else ""
        alt = escape(" ".join(figure.alt.split()))
        size = f'width="{header.width}" height="{header.height}"'
        return [
            f'<figure class="problem-image">{title}<img src="{figure.image}" alt="{alt}" {size}></figure>'
        ]

    return render_image


def _read_columns(context: VariantContext, columns: Sequence[FigureColumn]) -> list[tuple[str, Array]]:
    return [(column.render_heading(context), column.read_values(context)) for column in columns]


def _split_groups(
    context: VariantContext, column: FigureColumn, labels: Sequence[str], *, is_named: bool = False
) -> Groups:
    """Return the rows of each value of `column`. With `is_named`, a bare number gets the column's heading."""
    values = column.read_values(context)
    prefix = f"{column.render_heading(context)} = " if is_named else ""
    groups: dict[str, Array] = {}
    for level in np.unique(values).tolist():
        if isinstance(level, str):
            label = level
        elif level in range(1, len(labels) + 1):
            label = labels[int(level) - 1]
        else:
            label = prefix + format_number(level)
        groups[label] = (values == level) | groups.get(label, False)
    return groups


def _compute_polynomial_errors(x: Array, y: Array, max_degree: int) -> dict[str, Array]:
    """Return the training and leave-one-out mean squared errors of degrees 1 to `max_degree`."""
    with np.errstate(all="ignore"):
        powers = np.polynomial.legendre.legvander(2 * (x - x.min()) / np.ptp(x) - 1, max_degree).T
        fits = [LeastSquaresFit(powers[1 : degree + 1], y) for degree in range(1, max_degree + 1)]
        held_out = [
            np.where(fit.leverages < 1 - 1e-9, fit.residuals / (1 - fit.leverages), np.nan) for fit in fits
        ]
    return {
        "Training": np.array([fit.sse / len(y) for fit in fits]),
        "Leave-one-out": np.square(held_out).mean(axis=1),
    }
