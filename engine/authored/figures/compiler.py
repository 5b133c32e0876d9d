"""Compiles a spec's figures, the choices that show them, and the parts that pick a point."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.authored.figures.columns import ColumnResolver
from engine.authored.figures.renderers import FigureRenderer, RendererBuilder
from engine.authored.steps import StepCompiler
from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.parts.handlers.points import MAX_POINTS, PointHandler
from engine.quantities import Array, Values
from engine.rendering.plots.canvas import arrange_figures
from engine.specs import MAX_MAGNITUDE, ChoicePart, PointPart
from engine.text import render_inline
from engine.types import ProblemError, Variant

_TEMPLATE_FIELDS = ("caption", "x_label", "y_label")


class FigureCompiler:
    def __init__(self, family: Family[Any], sample: Variant, steps: StepCompiler) -> None:
        self._steps = steps
        self._figures = family.spec.figures
        self.columns = ColumnResolver(family, sample, steps)
        self._builder = RendererBuilder(self.columns)
        self.templates: dict[str, str] = {}  # by field path
        self._point_handlers: dict[str, PointHandler] = {}  # by field path
        self._renderers: list[FigureRenderer] = []
        self._index_by_name: dict[str, int] = {}
        self._option_indices: set[int] = set()  # figures that are shown as options, and not with the data
        for index, figure in enumerate(self._figures):
            field = f"figures.{index}"
            if figure.name and self._index_by_name.setdefault(figure.name, index) != index:
                raise ProblemError((f"{field}.name", f"two figures are named {figure.name}"))
            self._collect_templates(figure, field)
            self._renderers.append(self._builder.build_renderer(figure, field))

    def _collect_templates(self, spec: Any, field: str) -> None:
        self.templates |= {f"{field}.{key}": getattr(spec, key, "") for key in _TEMPLATE_FIELDS}

    def build_option_settings(self, part: ChoicePart, field: str) -> dict[str, Any]:
        """Return the settings of a choice handler for the figures among the options of `part`, if any."""
        figures: dict[str, Callable[[VariantContext], str]] = {}
        noun = "Plot"
        for number, option in enumerate(part.options, 1):
            if not option.figure:
                continue
            if (index := self._index_by_name.get(option.figure)) is None:
                names = ", ".join(self._index_by_name)
                advice = f"Choose from {names}" if names else "Add a figure, and give it that name"
                message = f"no figure is named {option.figure}. {advice}"
                raise ProblemError((f"{field}.options.{number - 1}.figure", message))
            self._option_indices.add(index)
            figures[str(number)] = partial(self._render_figures, [index])
            noun = "Figure" if self._figures[index].kind == "image" else noun
        return {"figures": figures, "noun": noun} if figures else {}

    def declare_point_part(self, part: PointPart, field: str, common: Mapping[str, Any]) -> PointHandler:
        if (part.pick == "formula") != bool(part.formula.strip()):
            message = "this is required" if part.pick == "formula" else "only `pick: formula` uses a formula"
            raise ProblemError((f"{field}.formula", message))
        self._collect_templates(part, field)
        x = self.columns.resolve_column(part.x, f"{field}.x", part.x_label)
        y = self.columns.resolve_column(part.y, f"{field}.y", part.y_label)
        scores = (
            [self.columns.resolve_column(part.formula, f"{field}.formula")] if part.pick == "formula" else []
        )
        handler = self._point_handlers[field] = PointHandler(
            part.name,
            inputs=tuple(self._steps.register_hidden_step(c.formula) for c in (x, y, *scores) if c.formula),
            criterion=part.pick,
            x_label=x.render_heading,
            y_label=y.render_heading,
            has_line=part.line,
            lead=part.lead,
            working=part.solution,
            verbatim=True,
            **common,
        )
        self._steps.hidden.append(handler.declare_scores())
        return handler

    def check_sample(self, context: VariantContext) -> None:
        """Raise ProblemError if the columns of a figure do not suit it in the variant of `context`."""
        lengths: dict[tuple[str, ...], int] = {}
        for field, column in self.columns.resolved.items():
            try:
                length = len(column.read_values(context))
            except ValueError:
                raise ProblemError((field, "this combines columns of different lengths")) from None
            owner = tuple(field.split(".")[:2])
            if lengths.setdefault(owner, length) != length:
                raise ProblemError(
                    (field, f"this has {length} values, and the plot's other columns {lengths[owner]}")
                )
            if ".".join(owner) in self._point_handlers and length < 3:
                raise ProblemError((field, f"picking a point needs 3 points or more, and this has {length}"))
        for check in self._builder.checks:
            check(context)
        for field in self._point_handlers:
            if (length := lengths[tuple(field.split("."))]) > MAX_POINTS:
                message = f"the limit is {MAX_POINTS} points, and this has {length}. Give students a sample"
                raise ProblemError((field, message))

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions = {
            f"the plotted column {column.key} has a value in every row": (
                np.abs(column.formula.evaluate(exact_values)) <= MAX_MAGNITUDE
            ).all(axis=0)
            for column in self.columns.resolved.values()
            if column.formula
        }
        for handler in self._point_handlers.values():
            conditions |= handler.evaluate_conditions(exact_values)
        return conditions

    def render_exhibits(self, context: VariantContext) -> str:
        indices = [index for index in range(len(self._figures)) if index not in self._option_indices]
        return self._render_figures(indices, context)

    def _render_figures(self, indices: Sequence[int], context: VariantContext) -> str:
        return arrange_figures(
            [
                figure
                for index in indices
                for figure in self._renderers[index](
                    context, render_inline(self._figures[index].caption, context)
                )
            ]
        )
