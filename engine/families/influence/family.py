"""Problems on outliers, leverage and influence, judged from a scatter plot."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.influence.quantities import QUANTITIES, SKILL, classify_point
from engine.families.influence.questions import POINT_TYPE, REFIT
from engine.families.influence.samples import sample_marked_point, sample_rival_points, scale_to_scenarios
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.points import PointHandler
from engine.quantities import Array, Quantity, Values
from engine.rendering.plots import PlotLine
from engine.rendering.plots.picking import MarkedScatter
from engine.rendering.plots.summaries import render_summary, tabulate_points
from engine.specs import Between
from engine.text import data_table
from engine.types import Conventions, ProblemError, Variant

PointType = Literal["ordinary", "outlier", "leverage", "influential"]

_NUMERIC_PARTS = {"slope_with", "slope_without"}
_MARKED_POINT_PARTS = {"point_type", "refit", *_NUMERIC_PARTS}
# Each part's criterion, label, prompt and lead.
_PICKING_PARTS = {
    "highest_leverage": ("leverage", "Highest leverage", "Pick the point with the highest leverage.", 0.3),
    "largest_residual": (
        "residual",
        "Largest residual",
        "Pick the point whose residual is largest in size.",
        0.3,
    ),
    "most_influential": ("influence", "Most influential point", "Pick the most influential point.", 2),
}


class InfluenceSpec(ScenarioFamilySpec):
    n: Between[Annotated[int, Field(ge=15, le=30)]] = Field((18, 24), title="Number of points")
    point_types: tuple[PointType, ...] = Field(
        (), max_length=20, title="The marked point can be", description="Empty means all that suit the parts."
    )


class InfluenceFamily(ScenarioFamily[InfluenceSpec]):
    """The inputs `x` and `y` are (n, variants). `row` counts from 1, and is that of the point P."""

    name = "influence"
    label = "Outliers, leverage and influence"
    summary = "Classify a marked point, refit without it, or pick the unusual points on a plot."
    spec_class = InfluenceSpec
    default_parts = ("point_type",)

    def __init__(self, spec: InfluenceSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self._pickers = [
            PointHandler(
                name,
                label=label,
                skill=SKILL,
                prompt=prompt,
                inputs=("x", "y"),
                criterion=criterion,
                lead=lead,
                x_label=partial(self.get_column_heading, name="x"),
                y_label=partial(self.get_column_heading, name="y"),
            )
            for name, (criterion, label, prompt, lead) in _PICKING_PARTS.items()
        ]
        self.has_marked_point = not _MARKED_POINT_PARTS.isdisjoint(self.asked)
        if self.has_marked_point and (picking := _PICKING_PARTS.keys() & self.asked):
            message = f"{min(picking)} cannot be asked with the parts about P, whose mark would give it away"
            raise ProblemError(("parts", message))
        self.has_download = not _NUMERIC_PARTS.isdisjoint(self.asked)
        self.max_row_count = spec.n[1]
        self.point_types: Sequence[str] = spec.point_types or self._list_default_types()
        if "refit" in self.asked and "ordinary" in self.point_types:
            raise ProblemError(("point_types", "the part refit has no right option for an ordinary point"))

    def _list_default_types(self) -> Sequence[str]:
        if "refit" in self.asked:  # an influential point has two of its four outcomes
            return ["outlier", "leverage", *["influential"] * (1 if "point_type" in self.asked else 2)]
        if "point_type" in self.asked:
            return ["ordinary", "outlier", "leverage", "influential"]
        return ["influential"]

    def declare(self) -> Sequence[Quantity | PartHandler]:
        scores = [picker.declare_scores() for picker in self._pickers]
        return [POINT_TYPE, REFIT, *QUANTITIES, *scores, *self._pickers]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants = []
        sizes = rng.integers(*self.spec.n, size=count, endpoint=True)
        for n, batch_size in np.transpose(np.unique(sizes, return_counts=True)).tolist():
            if self.has_marked_point:
                x, y = sample_marked_point(rng.choice(self.point_types, batch_size).tolist(), n, rng)
            else:
                x, y = sample_rival_points(batch_size, n, rng)
            settings = self.sample_settings(batch_size, rng)
            order = rng.random(x.shape).argsort(axis=0)
            scaled = scale_to_scenarios(x, y, [self.get_scenario(given) for given in settings])
            x_rows, y_rows = (np.take_along_axis(values, order, axis=0).T.tolist() for values in scaled)
            rows = (order.argmax(axis=0) + 1).tolist()
            variants += [
                {
                    "data": {"x": x_row, "y": y_row},
                    "given": given | ({"row": row} if self.has_marked_point else {}),
                }
                for x_row, y_row, row, given in zip(x_rows, y_rows, rows, settings, strict=True)
            ]
        return [variants[index] for index in rng.permutation(count)]

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions: dict[str, Array] = {}
        for picker in self._pickers:
            if picker.name in self.asked:
                conditions |= picker.evaluate_conditions(exact_values)
        if self.has_marked_point:
            masks = classify_point(exact_values, is_strict=True)
            conditions["P is clearly of one type"] = np.any(
                [masks[name] for name in self.point_types], axis=0
            )
            if "refit" in self.asked:
                change = np.abs(exact_values["r_squared_with"] - exact_values["r_squared_without"])
                conditions["the fit clearly changes"] = masks["influential"] | (change > 0.05)
        return conditions

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        introduction = self.get_scenario(context.given).format_introduction(int(context["n"]))
        return {**super().get_placeholders(context), "introduction": introduction}

    def text(self, context: VariantContext) -> str:
        text = "{{introduction}} A least-squares line is fitted, to predict {{y_name}} from {{x_name}}."
        if self.has_download:
            return (
                text
                + " The point P is in row {{row}} of the data. Use R, Python, a spreadsheet or a calculator."
            )
        return text + " One point is marked P." * self.has_marked_point

    def exhibits(self, context: VariantContext) -> str:
        if not self.has_marked_point:
            return ""
        headings = [self.get_column_heading(context, name) for name in "xy"]
        summary = render_summary(tabulate_points(context["x"], context["y"], *headings))
        plot = f'<div class="points-alone">{self._render_plot(context, [], summary)}</div>'
        if not self.has_download:
            return plot
        rows = [str(row + 1) for row in range(len(context.data["x"]))]
        columns = [
            (f"{heading}, {name}", context.data[name]) for heading, name in zip(headings, "xy", strict=True)
        ]
        return plot + data_table([("", rows), *columns], row_headers=True)

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        if not self.has_marked_point:
            return ""
        intercept, slope, *_ = context["_fit_without"]
        return self._render_plot(context, [PlotLine(intercept, slope, "The line without P")])

    def _render_plot(self, context: VariantContext, lines: list[PlotLine], summary: str = "") -> str:
        intercept, slope, *_ = context["_fit_with"]
        line = PlotLine(intercept, slope, "The line for all the points")
        x_label, y_label = (self.get_column_heading(context, name) for name in "xy")
        scatter = MarkedScatter(context["x"], context["y"], x_label, y_label, [line, *lines])
        return scatter.render_marked({int(context["row"]) - 1: "P"}, summary=summary)
