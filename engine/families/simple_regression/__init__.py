"""Fit a least-squares line by hand, and judge it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from engine.datasets import DataSpec, load_data_set
from engine.families.base import Family
from engine.families.simple_regression.points import draw_points
from engine.families.simple_regression.quantities import declare_quantities
from engine.numerals import format_number
from engine.plots import Line, scatter
from engine.quantities import Array, Habit, Quantity, Values
from engine.sampling import Grid, scaled, scenario_of, scenario_words, settings
from engine.scenarios import Predictor, Response, Scenario
from engine.scene import Scene
from engine.specs import Between, Number, ScenarioChoice, Share
from engine.text import Html, as_html, data_table
from engine.textbook.inference import critical_t
from engine.textbook.line import LINE_FROM_CALCULATOR, SHORTCUT_FROM_MEANS, SLOPE_FROM_R
from engine.types import Conventions, ProblemError, Variant
from engine.working import MOST_WORKED_ROWS

_FROM_POINTS = {"deviations", "fitted", "residual", "residuals", "residual_table", "mae"}
_WITH_DEGREES_OF_FREEDOM = {"rse", "adj_r_squared", "slope_se", "slope_t", "slope_interval"}
_SUMS = {
    "$n$": "n",
    r"$\sum x$": "sum_x",
    r"$\sum y$": "sum_y",
    r"$\sum x^2$": "sum_xx",
    r"$\sum xy$": "sum_xy",
}


class SimpleRegressionSpec(DataSpec):
    scenario: ScenarioChoice | None = Field(
        None, title="Scenario", description="A built-in one or your own. Empty varies it between students."
    )
    n: Between[Annotated[int, Field(ge=2, le=1000)]] = Field((6, 6), title="Number of points")
    x_range: Between[Annotated[float, Field(ge=-1e9, le=1e9)]] | None = Field(
        None, title="Range of x", description="Empty uses the scenario's."
    )
    slope: Between[Annotated[float, Field(ge=-1e6, le=1e6)]] | None = Field(
        None, title="Range of the slope", description="Empty uses the scenario's."
    )
    r_squared: Between[Share] = Field((0.4, 0.9), title="Strength of fit", description="The range of R².")
    show: Literal["points", "sums"] = Field(
        "points", title="Students are given", description="The points, or only n and the sums."
    )
    plot: bool = Field(False, title="Show a scatter plot")
    predict_at: tuple[Number, ...] = Field(
        (), max_length=20, title="Predict at", description="Values of x. Empty draws them within the data."
    )
    confidence: float = Field(95, ge=50, le=99.9, title="Confidence level", description="In per cent.")


class SimpleRegression(Family[SimpleRegressionSpec]):
    name = "simple-regression"
    label = "Simple regression"
    summary = "Fit a line by hand, then find its predictions, errors, R² and the slope's interval."
    spec_class = SimpleRegressionSpec
    default_parts = ("slope", "intercept", "sse", "r_squared", "adj_r_squared")

    def __init__(self, spec: SimpleRegressionSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.from_sums = spec.show == "sums"
        self.habits = (SHORTCUT_FROM_MEANS, LINE_FROM_CALCULATOR, SLOPE_FROM_R)
        if self.from_sums:
            self.habits += (Habit(("slope",)),)
            if impossible := _FROM_POINTS.intersection(self.asked):
                raise ProblemError(
                    ("parts", f"{min(impossible)} needs the points, but only the sums are shown")
                )
        fewest = 3 if _WITH_DEGREES_OF_FREEDOM.intersection(self.asked) else 2
        x_name, y_name = "x", "y"
        self.data_set = load_data_set(spec)
        if self.data_set:
            if len(self.data_set.predictors) > 1:
                columns = ", ".join(self.data_set.predictors)
                raise ProblemError(
                    ("predictors", f"simple regression takes one predictor: choose from {columns}")
                )
            self.data_set.require_rows(fewest)
            self.data_set.require_varying_predictors()
            self.is_fixed = not self.data_set.is_sampled
            [x_name], y_name = self.data_set.predictors, self.data_set.response
        elif spec.n[0] < 3:
            raise ProblemError(("n", "too few rows: a line needs 3 points to have any error"))
        elif spec.x_range and spec.x_range[1] - spec.x_range[0] < 1e-4:
            raise ProblemError(
                ("x_range", "x is constant, or nearly: give [lowest, highest] with room between")
            )
        self.has_download = not self.from_sums and bool(self.data_set or spec.n[1] > 10)
        self._plain = Scenario(
            x=Predictor(name=x_name, range=(0, 1)), y=Response(name=y_name), intercept=(15, 45)
        )

    def declare(self) -> Sequence[Quantity]:
        return declare_quantities(self.conventions, self.from_sums)

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        spec = self.spec
        if self.data_set:
            slug = spec.scenario if isinstance(spec.scenario, str) else None
            variants = [_variant(x, y, slug) for x, y in self.data_set.draw(count, rng)]
        else:
            variants = [{}] * count
            # An author's own range or slope would make nonsense of a scenario picked at random.
            choice = spec.scenario or (self._plain if spec.x_range or spec.slope else None)
            for places, n, slug in settings(count, spec.n, choice, rng):
                x, y = self._draw(scenario_of(slug, choice, self._plain), n, len(places), rng)
                for place, xs, ys in zip(places.tolist(), x.T.tolist(), y.T.tolist(), strict=True):
                    variants[place] = _variant(xs, ys, slug)
        self._add_questions(variants, rng)
        return variants

    def _draw(self, scenario: Scenario, n: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        spec, is_plain = self.spec, scenario is self._plain
        grid = Grid.within(*(spec.x_range or ((1, max(12, n)) if is_plain else scenario.x.range)), n)
        slope = rng.uniform(*(spec.slope or ((0.6, 3) if is_plain else scenario.x.slope)), count)
        if is_plain and not spec.slope:
            slope *= np.where(rng.random(count) < 0.3, -1, 1)
        return draw_points(
            scenario, grid, n, count, rng, slope=slope, r_squared=spec.r_squared, decimals=spec.decimals
        )

    def _add_questions(self, variants: list[Variant], rng: np.random.Generator) -> None:
        """Which row and which values of x the parts ask about."""
        asked = {"prediction", "predictions", "residual"}.intersection(self.asked)
        for variant, chances in zip(
            variants, rng.random((len(variants), 3)).tolist() * bool(asked), strict=False
        ):
            x, given = variant["data"]["x"], variant["given"]
            if self.is_fixed:
                chances = [0.3, 0.5, 0.5]
            if "residual" in asked:
                given["row"] = 1 + int(chances[0] * len(x))
            if asked != {"residual"}:
                grid = Grid.within(min(x), max(max(x), min(x) + 1e-4), 6)
                shares = np.array([(place + chance) / 3 for place, chance in enumerate(chances)])
                inside = scaled(grid.first + np.floor(shares * grid.points), grid.exponent).tolist()
                places = list(self.spec.predict_at) or inside
                if "predictions" in asked:
                    given["predict_at"] = places
                if "prediction" in asked:
                    given["x_new"] = places[0 if self.spec.predict_at else int(chances[1] * 100) % 3]

    def inputs(self, variant: Variant) -> Mapping[str, Any]:
        data, given = variant["data"], variant.get("given") or {}
        x = data["x"]
        inputs = {"x": x, "y": data["y"], "n": len(x)}
        if not self._asks_more:
            return inputs
        at = given.get("predict_at") or list(self.spec.predict_at) or x[:1]
        return {
            **inputs,
            "row": given.get("row", 1),
            "x_new": given.get("x_new", at[0]),
            "predict_at": at,
            "x_scale": self._scenario(given).x.scale,
            "confidence": self.spec.confidence,
        }

    _asks_more = True

    def _scenario(self, given: Mapping[str, Any]) -> Scenario:
        return scenario_of(given.get("scenario"), self.spec.scenario, self._plain)

    def conditions(self, keys: Values) -> Mapping[str, Array]:
        conditions = {"x is not constant": keys["sxx"] > 0}
        if {"r", "r_squared", "adj_r_squared"}.intersection(self.asked):
            conditions["y is not constant"] = keys["sst"] > 0
        if "slope_t" in self.asked:
            conditions["the fit is not perfect"] = keys["sse"] > 0
        return conditions

    def preferences(self, keys: Values) -> Mapping[str, Array]:
        if self.data_set:
            return {}
        lowest, highest = self.spec.r_squared
        preferences = {
            "R² is in its range": (lowest - 1e-9 <= keys["r_squared"]) & (keys["r_squared"] <= highest)
        }
        if self.spec.slope:
            lowest, highest = self.spec.slope
            preferences["the slope is in its range"] = (lowest <= keys["slope"]) & (keys["slope"] <= highest)
        return preferences

    def words(self, scene: Scene) -> Mapping[str, Any]:
        scenario = self._scenario(scene.given)
        x_new = scene["x_new"]
        words = {
            **scenario_words(scenario),
            "introduction": scenario.introduce(int(scene["n"])),
            "x_new_amount": scenario.x.amount(x_new) if scenario.x.unit else format_number(x_new),
        }
        if "slope_interval" in self.asked:
            dfs = (
                np.arange(scene["df"], scene["df"] + 3)
                - (scene["df"] > 1) * (len(scene.given) + scene["sum_y"]) // 1 % 2
            )
            values = [
                f"{t:.3f} for {df:.0f}"
                for df, t in zip(dfs, critical_t(dfs, scene["confidence"]), strict=True)
            ]
            words["nearby_critical_values"] = f"{values[0]}, {values[1]} and {values[2]} degrees of freedom"
        return words

    def text(self, scene: Scene) -> str:
        scenario = self._scenario(scene.given)
        shown = "sums" if self.from_sums else "data"
        if (scenario.x.name, scenario.y.name) == ("x", "y"):
            return rf"Use the {shown} for these {{{{n}}}} points to fit the least-squares line $\hat y = b_0 + b_1 x$."
        return (
            rf"{{{{introduction}}}} Use the {shown} to fit the least-squares line $\hat y = b_0 + b_1 x$, "
            "where $x$ is {{x_name}} and $y$ is {{y_name}}."
        )

    def exhibits(self, scene: Scene) -> str:
        scenario = self._scenario(scene.given)
        if self.from_sums:
            sums = {**_SUMS, r"$\sum y^2$": "sum_yy"}
            values = [format_number(scene[name], _places(scene[name])) for name in sums.values()]
            table = data_table([("", list(map(scene.inline, sums))), ("Value", values)], row_headers=True)
        else:
            rows = [("", list(map(str, range(1, len(scene.data["x"]) + 1))))]
            columns = [(_heading(scene, name, getattr(scenario, name)), scene.data[name]) for name in "xy"]
            table = data_table(rows + columns, row_headers=True)
        return table + self._scatter(scene) if self.spec.plot else table

    def figures(self, scene: Scene, typed: Mapping[str, float]) -> str:
        if self.from_sums:
            return ""
        lines = [Line(scene["intercept"], scene["slope"], "Least-squares line")]
        if "slope" in typed and "intercept" in typed:
            own = Line(typed["intercept"], typed["slope"], "Your line")
            if np.abs(own.at(scene["x"]) - scene["fitted"]).max() > 0.02 * np.ptp(scene["y"]):
                lines.append(own)
        return self._scatter(scene, lines=lines, residuals=scene["n"] <= MOST_WORKED_ROWS)

    def _scatter(self, scene: Scene, **more: Any) -> str:
        scenario = self._scenario(scene.given)
        x_label, y_label = (v.name if v.name in ("x", "y") else v.heading for v in (scenario.x, scenario.y))
        return scatter(scene["x"], scene["y"], x_label=x_label, y_label=y_label, **more)


def _places(value: float) -> int:
    return (
        len(f"{value:.10f}".rstrip("0").partition(".")[2])
        if abs(value) < 1e4
        else len(f"{value:.14g}".partition(".")[2])
    )


def _heading(scene: Scene, symbol: str, variable: Predictor | Response) -> Html:
    maths = scene.inline(f"${symbol}$")
    return maths if variable.name == symbol else Html(f"{as_html(variable.heading)}, {maths}")


def _variant(x: list[float], y: list[float], slug: str | None) -> Variant:
    return {"data": {"x": x, "y": y}, "given": {"scenario": slug} if slug else {}}
