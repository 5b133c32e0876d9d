"""Fit several predictors at once: by matrices, by software, or from its printed output."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from engine.catalog.scenarios import SCENARIOS, Predictor, Response, Scenario, Variable
from engine.evaluation.context import VariantContext
from engine.families.multiple_regression import quantities
from engine.families.multiple_regression.exhibits import render_output_table, render_xtx_inverse
from engine.families.multiple_regression.questions import MATRICES, MEANING, SHAPES, SIGNIFICANT
from engine.families.shared.dataset_family import DatasetFamily
from engine.families.shared.datasets import DataSet, DataSpec
from engine.grading.stated_precision import MAX_HAND_ROWS
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, reduce_all, reduce_any, total
from engine.rendering.number_formatting import format_number
from engine.rendering.plots import plot_residuals
from engine.specs import Between, Share
from engine.stats.least_squares import LeastSquaresFit
from engine.stats.sampling import (
    SamplingGrid,
    choose_rounding_exponent,
    is_within_limits,
    scale_noise,
    scale_steps,
)
from engine.types import Conventions, ProblemError, Variant

_MAX_HAND_PREDICTORS = 3
_PRE_FIT_PARTS = {"shapes", "xtx", "xty", "sst"}
_USE_SOFTWARE = "Download the data, and use R, Python or a spreadsheet."


class MultipleRegressionSpec(DataSpec):
    n: Between[Annotated[int, Field(ge=3, le=1000)]] | None = Field(
        None, title="Observations", description="Up to 10 is worked by hand, and more in software."
    )
    k: int = Field(2, ge=1, le=8, title="Predictors", description="Not counting the intercept.")
    r_squared: Between[Share] = Field((0.5, 0.9), title="Strength of fit", description="The range of R².")
    show: Literal["data", "output"] = Field(
        "data", title="Students are given", description="The data, or only the software's table of output."
    )


class MultipleRegressionFamily(DatasetFamily[MultipleRegressionSpec]):
    """The input `predictors` has shape (k, n, variants), and `y` has shape (n, variants)."""

    name = "multiple-regression"
    label = "Multiple regression"
    summary = "Fit several predictors by matrices or in software, or read the software's output."
    spec_class = MultipleRegressionSpec
    default_parts: tuple[str, ...] = ("coefficients", "r_squared", "adj_r_squared")

    def __init__(self, spec: MultipleRegressionSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.from_output = spec.show == "output"
        if self.from_output:
            self.default_parts = ("prediction", "t_statistic", "significant", "meaning")
        if self.data_set:
            self.columns, response = self.data_set.predictors, self.data_set.response
            self._check_data(self.data_set)
            self.sizes = self.data_set.sizes
        else:
            self.columns, response = [f"x{index + 1}" for index in range(spec.k)], "y"
            self.sizes = spec.n or ((25, 60) if self.from_output else (spec.k + 4, spec.k + 4))
            if self.sizes[0] < spec.k + 2:
                raise ProblemError(("n", f"too few rows: a fit with k = {spec.k} needs {spec.k + 2} or more"))
        self.column_names = {**{name: name for name in self.columns}, "y": response}
        k = len(self.columns)
        self.is_by_hand = (
            not self.from_output
            and spec.method != "software"
            and self.sizes[1] <= MAX_HAND_ROWS
            and k <= _MAX_HAND_PREDICTORS
        )
        self.has_download = not self.from_output
        if not self.from_output:
            self.habits = quantities.HABITS
            self.max_row_count = self.sizes[1]
        first, *others = (Predictor(name=name, range=(0, 5), slope=(1, 4)) for name in self.columns)
        self.generic_scenario = Scenario.model_construct(
            x=first, others=tuple(others), y=Response(name=response), intercept=(5, 25)
        )
        max_scenario_predictors = min(len(scenario.predictors) for scenario in SCENARIOS.values())
        self.uses_generic_scenario |= spec.scenario is None and (
            self.is_by_hand or k > max_scenario_predictors
        )
        if spec.scenario and len(self.get_scenario({}).predictors) < k:
            raise ProblemError(("scenario", f"expected {k} predictors: `x`, and the rest under `others`"))
        if "meaning" in self.asked and k == 1:
            raise ProblemError(("parts", "the part meaning requires at least 2 predictors, got k = 1"))

    def _check_data(self, data: DataSet) -> None:
        if "y" in data.predictors:
            raise ProblemError(("predictors", "y stands for the response, so rename the predictor called y"))
        data.require_rows(len(data.predictors) + 1 + (self.asked != ("coefficients",)))
        data.require_varying_predictors()
        *predictors, y = np.array(data.list_complete_columns(), dtype=float)
        dependent = LeastSquaresFit(np.array(predictors), y).is_dependent
        if dependent.any():
            index = int(dependent.argmax())
            earlier = ", ".join(data.predictors[:index])
            raise ProblemError(
                (
                    "data",
                    f"the predictors are collinear: {data.predictors[index]} follows exactly from {earlier}",
                )
            )

    def map_column_variables(self, scenario: Scenario) -> Mapping[str, Variable]:
        return {**dict(zip(self.columns, scenario.predictors, strict=False)), "y": scenario.y}

    def declare(self) -> Sequence[Quantity | PartHandler]:
        numbers = (
            quantities.OUTPUT_QUANTITIES
            if self.from_output
            else quantities.build_data_quantities(self.conventions, len(self.columns), self.is_by_hand)
        )
        return (*numbers, SHAPES, MEANING, SIGNIFICANT)

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants_by_index: dict[int, Variant] = {}
        if self.data_set:
            variants_by_index = dict(enumerate(self.data_set.sample_variants(count, rng, self.column_names)))
        else:
            for indices, n, setting in self.partition_variants(count, self.sizes, rng):
                scenario = self.get_scenario(setting)
                *predictors, y = self._sample_columns(scenario, n, len(indices), rng)
                columns = zip(*(column.T.tolist() for column in (*predictors, y)), strict=True)
                for variant_index, variant_columns, is_valid in zip(
                    indices, columns, is_within_limits(y, scenario.y.limits), strict=True
                ):
                    if is_valid:
                        data = dict(zip(self.column_names, variant_columns, strict=True))
                        variants_by_index[variant_index] = {"data": data, "given": {**setting}}
        random_values = rng.random((count, len(self.columns) + 2)).tolist()
        for index, variant in variants_by_index.items():
            variant["given"].update(self._select_question_inputs(variant["data"], *random_values[index]))
        return [variants_by_index[index] for index in sorted(variants_by_index)]

    def _sample_columns(
        self, scenario: Scenario, n: int, count: int, rng: np.random.Generator
    ) -> list[Array]:
        variables = scenario.predictors[: len(self.columns)]
        grids = [SamplingGrid.fit_range(*variable.range, n=4) for variable in variables]
        columns = [
            scale_steps(grid.first + rng.integers(0, grid.points, (n, count)), grid.exponent)
            for grid in grids
        ]
        slopes = np.array([rng.uniform(*variable.slope, count) for variable in variables])
        if scenario is self.generic_scenario:
            slopes *= np.where(rng.random(slopes.shape) < 0.3, -1, 1)
        level = rng.uniform(min(scenario.intercept), max(scenario.intercept), count) + slopes[0] * np.mean(
            variables[0].range
        )
        if "significant" in self.asked and len(slopes) > 1:
            slopes[1:] *= rng.random(slopes[1:].shape) < 0.6
        centred = np.array([x - np.mean(v.range) for x, v in zip(columns, variables, strict=True)])
        signal = level + total(slopes[:, None] * centred)
        noise = np.nan_to_num(LeastSquaresFit(centred, rng.standard_normal((n, count))).residuals)
        y = signal + scale_noise(noise, signal, rng.uniform(*self.spec.r_squared, count))
        if "significant" in self.asked:  # as in real data, a null predictor's estimate is not exactly 0
            y = signal + rng.standard_normal((n, count)) * (y - signal).std(axis=0)
        exponent = choose_rounding_exponent(float(np.ptp(signal, axis=0).mean()), scenario.y.decimals)
        return [*columns, scale_steps(np.rint(y / 10.0**exponent), exponent)]

    def _select_question_inputs(
        self, data: Mapping[str, list[float]], focus: float, matrix: float, *rows: float
    ) -> dict[str, Any]:
        given: dict[str, Any] = {}
        if "t_statistic" in self.asked or "meaning" in self.asked:
            given["focus"] = 1 + int(focus * len(self.columns))
        if "shapes" in self.asked:
            given["matrix"] = MATRICES[int(matrix * len(MATRICES))]
        if "prediction" in self.asked:
            predictors = [data[name] for name in self.columns]
            given["x_new"] = [
                column[int(row * len(column))] for column, row in zip(predictors, rows, strict=True)
            ]
        return given

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        data, given = variant["data"], variant.get("given") or {}
        predictors = [column for name, column in data.items() if name != "y"]
        y = data["y"]
        inputs = {"predictors": predictors, "y": y, "n": len(y), "k": len(predictors)}
        if "prediction" in self.asked:
            inputs["x_new"] = given["x_new"]
        if "t_statistic" in self.asked or "focus" in given:
            inputs["focus"] = given["focus"]
        return inputs

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions = {
            "the predictors are not collinear": reduce_all(np.isfinite(exact_values["exact_coefficients"]))
        }
        if self.from_output or {"r_squared", "adj_r_squared"}.intersection(self.asked):
            conditions["y is not constant"] = np.ptp(exact_values["y"], axis=0) > 0
        if self.from_output or {"t_statistic", "significant"}.intersection(self.asked):
            conditions["the fit is not perfect"] = exact_values["exact_errors"][0] > 0
        if "significant" in self.asked:
            conditions["some predictor is significant"] = reduce_any(exact_values["p_values"][1:] < 0.05)
        return conditions

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        preferences = {}
        if "significant" in self.asked:
            preferences["no p-value is close to 0.05"] = reduce_all(
                np.abs(exact_values["p_values"][1:] - 0.05) > 0.01
            )
        if not self.data_set:
            lower, upper = self.spec.r_squared
            preferences["R² is in its range"] = (lower <= exact_values["r_squared"]) & (
                exact_values["r_squared"] <= upper
            )
        return preferences

    def list_predictors(self, context: VariantContext) -> Sequence[Predictor]:
        return self.get_scenario(context.given).predictors[: len(self.columns)]

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        variables = self.list_predictors(context)
        values = [
            f"{variable.name} is {variable.format_amount(value) if variable.unit else format_number(value)}"
            for variable, value in zip(variables, context["x_new"].tolist(), strict=True)
        ]
        return {
            **super().get_placeholders(context),
            "predictor_names": [variable.name for variable in variables],
            "predictor_list": _join_phrases([variable.described for variable in variables]),
            "focus_name": variables[int(context["focus"]) - 1].name,
            "new_case": _join_phrases(values),
        }

    def text(self, context: VariantContext) -> str:
        k = len(self.columns)
        terms = [f"b_{{{j}}} x_{{{j}}}" for j in range(1, k + 1)]
        model = " + ".join(["b_0", *(terms if k <= 3 else (terms[0], r"\dots", terms[-1]))])
        setting = "{{who}} models {{y_described}} from {{predictor_list}}, with data on {{n}} {{cases}}. "
        if self.from_output:
            return setting + "The table shows the software's output."
        if self.uses_generic_scenario and not self.data_set:
            setting = "The table has {{n}} observations. "
        if self.is_by_hand and _PRE_FIT_PARTS.issuperset(self.asked):
            return setting + rf"The model is $\hat y = {model}$."
        advice = (
            quantities.KEEP_FRACTIONS * ("coefficients" not in self.asked)
            if self.is_by_hand
            else _USE_SOFTWARE
        )
        return setting + rf"Fit $\hat y = {model}$ by least squares. {advice}"

    def exhibits(self, context: VariantContext) -> str:
        if self.from_output:
            return render_output_table(context)
        columns = zip(self.list_predictors(context), context["predictors"], strict=True)
        predictors = [(f"x_{{{index + 1}}}", *column) for index, column in enumerate(columns)]
        table = self.render_data_table(
            context, [*predictors, ("y", self.get_scenario(context.given).y, context["y"])]
        )
        gives_inverse = self.is_by_hand and "coefficients" in self.asked and "xtx_inverse" not in self.asked
        return table + (render_xtx_inverse(context) if gives_inverse else "")

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        if self.from_output or self.is_by_hand:
            return ""
        return plot_residuals(context["fitted"], context["residuals"], x_label="Fitted value")


def _join_phrases(phrases: Sequence[str]) -> str:
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}" if len(phrases) > 1 else phrases[0]
