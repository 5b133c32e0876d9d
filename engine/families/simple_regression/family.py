"""Problems on fitting and evaluating a least-squares line."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from engine.catalog.scenarios import Predictor, Response, Scenario
from engine.evaluation.context import VariantContext
from engine.families.shared import slope_test
from engine.families.shared.dataset_family import DatasetFamily
from engine.families.shared.datasets import DataSpec
from engine.families.shared.inference import render_t_table
from engine.families.shared.line import LINE_FROM_CALCULATOR, SHORTCUT_FROM_MEANS, SLOPE_FROM_R
from engine.families.simple_regression.points import TargetFit, sample_points
from engine.families.simple_regression.quantities import declare_quantities
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Habit, Quantity, Values, declare_constant
from engine.rendering.number_formatting import format_exactly, format_number
from engine.rendering.plots import PlotLine, plot_scatter
from engine.rendering.worked_solutions import MAX_WORKED_ROWS
from engine.specs import Between, CustomPartSpec, Number, Share
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.sampling import SamplingGrid, is_within_limits
from engine.text import data_table
from engine.types import Conventions, ProblemError, Variant

_POINT_PARTS = {"deviations", "fitted", "residual", "residuals", "residual_table", "mae"}
_THREE_ROW_PARTS = {"rse", "adj_r_squared", "slope_se", "slope_t", "slope_interval"}
_PRE_FIT_PARTS = {"mean_x", "mean_y", "deviations", "sxx", "sxy", "syy", "sst"}
_SSE_PARTS = {"sse", "mse", "rmse", "rse", "slope_se", "slope_t", "slope_interval"}
_INPUT_NAME_BY_PART = {"residual": "row", "prediction": "x_new", "predictions": "predict_at"}
_SUMS = {"x": "sum_x", "y": "sum_y", "x^2": "sum_xx", "xy": "sum_xy", "y^2": "sum_yy"}


class SimpleRegressionSpec(DataSpec):
    n: Between[Annotated[int, Field(ge=2, le=1000)]] = Field((6, 6), title="Number of points")
    x_range: Between[Annotated[float, Field(ge=-1e9, le=1e9)]] | None = Field(
        None, title="Range of x", description="Empty uses the scenario's."
    )
    slope: Between[Annotated[float, Field(ge=-1e6, le=1e6)]] | None = Field(
        None, title="Range of the slope", description="Empty uses the scenario's. 0 is no true relationship."
    )
    null_probability: Share = Field(
        0, title="Chance of no true relationship", description="The share of students whose true slope is 0."
    )
    r_squared: Between[Share] | None = Field(
        None, title="Strength of fit", description="The range of R². Empty is usually 0.4 to 0.9."
    )
    show: Literal["points", "sums"] = Field(
        "points", title="Students are given", description="The points, or only n and the sums."
    )
    plot: bool = Field(False, title="Show a scatter plot")
    predict_at: tuple[Number, ...] = Field(
        (), max_length=20, title="Predict at", description="Values of x. Empty draws them within the data."
    )
    confidence: float = Field(95, ge=50, le=99.9, title="Confidence level", description="In per cent.")
    alternative: slope_test.Alternative = "two-sided"
    significance_levels: slope_test.SignificanceLevels = (0.05,)


class SimpleRegressionFamily(DatasetFamily[SimpleRegressionSpec]):
    """The inputs `x` and `y` have shape (n, variants)."""

    name = "simple-regression"
    label = "Simple regression"
    summary = "Fit a line, then find its predictions, errors, R² and the slope's interval."
    spec_class = SimpleRegressionSpec
    default_parts = ("slope", "intercept", "sse", "r_squared", "adj_r_squared")
    habits: tuple[Habit, ...] = (SHORTCUT_FROM_MEANS, LINE_FROM_CALCULATOR, SLOPE_FROM_R)

    def __init__(self, spec: SimpleRegressionSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.from_sums = spec.show == "sums"
        custom_parts = [part for part in spec.parts or () if isinstance(part, CustomPartSpec)]
        custom_names = {item.name for item in (*custom_parts, *spec.steps, *spec.variables)}
        # Stored problems have parts of their own with these names, which take precedence.
        self._offers_test = custom_names.isdisjoint(slope_test.TEST_PART_NAMES)
        self._asks_test = self._offers_test and not slope_test.TEST_PART_NAMES.isdisjoint(self.asked)
        if self.from_sums:
            self.habits += (Habit(("slope",)),)  # SSE = Σy² − b₀Σy − b₁Σxy
            if impossible := _POINT_PARTS.intersection(self.asked):
                raise ProblemError(("parts", f"{min(impossible)} needs the points, and only sums are shown"))
        x_name, y_name = self._check_data() if self.data_set else self._check_sampling_spec()
        self.column_names = {"x": x_name, "y": y_name}
        if not self.data_set:  # if squared deviations round to nearly 0, any slope would be accepted
            width = np.ptp(spec.x_range or (0, 10))
            self.min_decimals = max(spec.decimals, min(10, math.ceil(math.log10(50) - 2 * math.log10(width))))
        if not self.from_sums:
            self.max_row_count = (self.data_set.sizes if self.data_set else spec.n)[1]
        # A weak fit has a larger adjustment, which stays visible at one decimal or with many points.
        is_slight = "adj_r_squared" in self.asked and (
            self.min_decimals == 1 or 10**self.min_decimals < 6 * spec.n[1] < 400
        )
        self.r_squared_range = spec.r_squared or ((0.1, 0.6) if is_slight else (0.4, 0.9))
        self.is_always_null = spec.slope == (0, 0)
        self.null_probability = 0 if self.data_set else 1 if self.is_always_null else spec.null_probability
        self.slope_range = None if self.is_always_null else spec.slope
        self.generic_scenario = Scenario(
            x=Predictor(name=x_name, range=(0, 1)), y=Response(name=y_name), intercept=(20, 50)
        )
        self.uses_generic_scenario |= spec.scenario is None and bool(
            spec.x_range or spec.slope or self.min_decimals < 2
        )
        self.has_download = not self.from_sums and bool(self.data_set or spec.n[1] > 10)
        self._question_input_names = [
            given for part, given in _INPUT_NAME_BY_PART.items() if part in self.asked
        ]

    def _check_data(self) -> tuple[str, str]:
        assert self.data_set, "spec.data is None"
        if len(self.data_set.predictors) > 1:
            columns = ", ".join(self.data_set.predictors)
            raise ProblemError(
                ("predictors", f"simple regression takes one predictor: choose from {columns}")
            )
        self.data_set.require_rows(3 if self._asks_test or _THREE_ROW_PARTS.intersection(self.asked) else 2)
        self.data_set.require_varying_predictors()
        return self.data_set.predictors[0], self.data_set.response

    def _check_sampling_spec(self) -> tuple[str, str]:
        if self.spec.n[0] < 3:
            raise ProblemError(("n", f"too few rows: nonzero residuals require n ≥ 3, got {self.spec.n[0]}"))
        if self.spec.x_range and self.spec.x_range[1] - self.spec.x_range[0] < 1e-4:
            raise ProblemError(("x_range", "x would be constant: give [lowest, highest] with room between"))
        return "x", "y"

    @cached_property
    def implicit_decimals(self) -> int:
        """Stored attempts stated this precision, so the rule must not change."""
        if not self.data_set or "decimals" in self.spec.model_fields_set or _SSE_PARTS.isdisjoint(self.asked):
            return self.min_decimals
        x, y = np.array(self.data_set.list_complete_columns(), dtype=float)
        fit = LeastSquaresFit(x[None], y)
        slope, sxx = float(fit.coefficients[1]), len(x) * x.var()
        for decimals in range(2, 6):
            # SST − b₁²Sxx is the method that magnifies the slope's rounding most.
            error = 0.5 * 10.0**-decimals if self.data_set.is_sampled else round(slope, decimals) - slope
            if not fit.sse or abs(2 * slope * error * sxx) <= 0.03 * fit.sse:
                return decimals
        return 6

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return (
            *declare_quantities(self.conventions, self.from_sums),
            declare_constant("confidence", self.spec.confidence),
            *(slope_test.TEST_PARTS if self._offers_test else ()),
        )

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        if self.data_set:
            variants = self.data_set.sample_variants(count, rng, self.column_names)
        else:
            variants_by_index = {}
            for indices, n, setting in self.partition_variants(count, self.spec.n, rng):
                for index, x, y, is_null in self._sample_columns(
                    self.get_scenario(setting), n, np.array(indices), rng
                ):
                    given = {**setting, "is_null": int(is_null)} if self.null_probability else {**setting}
                    variants_by_index[index] = {"data": {"x": x, "y": y}, "given": given}
            variants = [variants_by_index[index] for index in sorted(variants_by_index)]
        if self._question_input_names:
            random_values = (
                np.full((len(variants), 4), 0.4) if self.is_fixed else rng.random((len(variants), 4))
            )
            for variant, random_value in zip(variants, random_values.tolist(), strict=True):
                variant["given"].update(self._select_question_inputs(variant["data"]["x"], *random_value))
        if self._asks_test:
            scenarios = [self.get_scenario(variant["given"]) for variant in variants]
            tests = slope_test.sample_test_settings(
                self.spec.alternative, self.spec.significance_levels, scenarios, rng
            )
            for variant, test in zip(variants, tests, strict=True):
                variant["given"].update(test)
        return variants

    def _sample_columns(
        self, scenario: Scenario, n: int, indices: Array, rng: np.random.Generator
    ) -> zip[Any]:
        spec, is_plain = self.spec, scenario is self.generic_scenario
        grid = SamplingGrid.fit_range(
            *(spec.x_range or (self._compute_generic_x_range() if is_plain else scenario.x.range)), n
        )
        lower, upper = self.slope_range or ((0.6, 3) if is_plain else scenario.x.slope)
        slope = rng.uniform(lower, upper, len(indices))
        if is_plain and not spec.slope:
            slope *= np.where(rng.random(len(indices)) < 0.3, -1, 1)
        is_null = np.zeros(len(indices), bool)
        if self.null_probability:
            is_null = rng.random(len(indices)) < self.null_probability
        fit = TargetFit(slope, self.r_squared_range, is_null, is_slope_fixed=bool(self.slope_range))
        x, y = sample_points(scenario, grid, n, fit, self.min_decimals, rng)
        is_valid = is_within_limits(y, None if spec.x_range or self.slope_range else scenario.y.limits)
        return zip(*(values[is_valid].tolist() for values in (indices, x.T, y.T, is_null)), strict=True)

    def _compute_generic_x_range(self) -> tuple[float, float]:
        """Return a range of x, widened for a small slope so that rounding does not dominate y."""
        steepest = max(map(abs, self.spec.slope or (1,))) or 1
        stretch = 10.0 ** min(7, max(0, -math.floor(math.log10(steepest * 2))))
        return stretch, 12 * stretch

    def _select_question_inputs(self, x: list[float], pick: float, *random_values: float) -> dict[str, Any]:
        """Select the row and the x values that parts refer to: one x from each third of the range."""
        grid = SamplingGrid.fit_range(min(x), max(*x, min(x) + 1e-4), 6)
        at = list(self.spec.predict_at) or [
            grid.get_value(int((third + random_value) / 3 * grid.points))
            for third, random_value in enumerate(random_values)
        ]
        questions = {
            "row": 1 + int(pick * len(x)),
            "x_new": at[0 if self.spec.predict_at else int(pick * 999) % 3],
            "predict_at": list(dict.fromkeys(at)),
        }
        return {name: questions[name] for name in self._question_input_names}

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        data, given = variant["data"], variant.get("given") or {}
        inputs = {"x": data["x"], "y": data["y"], "n": len(data["x"])}
        for name in self._question_input_names:
            inputs[name] = given[name]
        if self.null_probability:
            inputs["is_null"] = given.get("is_null", 0)
        if self._asks_test:
            inputs |= {name: given[name] for name in ("test_tail", "test_level")}
        if "x_new" in inputs:
            inputs["x_scale"] = self.get_scenario(given).x.scale
        if "slope_interval" in self.asked:
            inputs["has_t_table"] = not self.get_precision(variant).is_software
        return inputs

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions = {"x is not constant": exact_values["sxx"] > 0}
        if {"r", "r_squared", "adj_r_squared"}.intersection(self.asked):
            conditions["y is not constant"] = exact_values["sst"] > 0
        if "slope_t" in self.asked or self._asks_test:
            conditions["the fit is not perfect"] = exact_values["sse"] > 0
        return conditions

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        ranges = {"R²": ("r_squared", self.r_squared_range), "the slope": ("slope", self.slope_range)}
        # Under a true null the fit is whatever chance gives, unless R² can describe no other variant.
        is_exempt: Array | bool = False
        if self.null_probability and not (self.null_probability == 1 and self.spec.r_squared):
            is_exempt = exact_values["is_null"] == 1
        test_preferences = slope_test.evaluate_test_preferences(exact_values) if self._asks_test else {}
        return test_preferences | {
            f"{label} is in its range": is_exempt
            | ((limits[0] - 1e-9 <= exact_values[name]) & (exact_values[name] <= limits[1] + 1e-9))
            for label, (name, limits) in ranges.items()
            if limits and not self.data_set
        }

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        scenario, x_new = self.get_scenario(context.given), context["x_new"]
        return {
            **super().get_placeholders(context),
            **(slope_test.get_test_placeholders(context, scenario) if self._asks_test else {}),
            "introduction": scenario.format_introduction(int(context["n"])),
            "x_new_amount": scenario.x.format_amount(x_new) if scenario.x.unit else format_number(x_new),
        }

    def text(self, context: VariantContext) -> str:
        scenario = self.get_scenario(context.given)
        task = rf"Use the {'sums' if self.from_sums else 'data'} to fit the line $\hat y = b_0 + b_1 x$"
        is_plain = (scenario.x.name, scenario.y.name) == ("x", "y")
        if _PRE_FIT_PARTS.issuperset(self.asked):
            named = "{{introduction}} Here $x$ is {{x_name}} and $y$ is {{y_name}}."
            return "These figures describe {{n}} points." if is_plain else named
        advice = " Use R, Python, a spreadsheet or a calculator." * context.batch.precision.is_software
        if is_plain:
            return task + " to these {{n}} points by least squares." + advice
        named = "where $x$ is {{x_name}} and $y$ is {{y_name}}."
        return "{{introduction}} " + f"{task} by least squares, {named}{advice}"

    def exhibits(self, context: VariantContext) -> str:
        scenario = self.get_scenario(context.given)
        if self.from_sums:
            names = [
                context.render_inline("$n$"),
                *(context.render_inline(rf"$\sum {summed}$") for summed in _SUMS),
            ]
            values = [format_exactly(context[name]) for name in ("n", *_SUMS.values())]
            table: str = data_table([("", names), ("Value", values)], row_headers=True)
        else:
            table = self.render_data_table(
                context, [("x", scenario.x, context["x"]), ("y", scenario.y, context["y"])]
            )
        plot = f'<div class="points-alone">{self._render_scatter(context)}</div>' if self.spec.plot else ""
        return (
            table
            + plot
            + (render_t_table(context) if "slope_interval" in self.asked and context["has_t_table"] else "")
        )

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        if self.from_sums:
            return ""
        lines = [PlotLine(context["intercept"], context["slope"], "Least-squares line")]
        if "slope" in submitted_values and "intercept" in submitted_values:
            submitted_line = PlotLine(submitted_values["intercept"], submitted_values["slope"], "Your line")
            with np.errstate(all="ignore"):
                if np.abs(submitted_line.predict_y(context["x"]) - context["fitted"]).max() > 0.02 * np.ptp(
                    context["y"]
                ):
                    lines.append(submitted_line)
        return self._render_scatter(context, lines=lines, residuals=context["n"] <= MAX_WORKED_ROWS)

    def _render_scatter(self, context: VariantContext, **plot_options: Any) -> str:
        scenario = self.get_scenario(context.given)
        x_label, y_label = (v.name if v.name in ("x", "y") else v.heading for v in (scenario.x, scenario.y))
        return plot_scatter(context["x"], context["y"], x_label=x_label, y_label=y_label, **plot_options)
