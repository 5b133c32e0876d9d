"""Measure a model's errors from actual and predicted values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.catalog.scenarios import Predictor, Response, Scenario, Variable
from engine.evaluation.context import VariantContext
from engine.families.shared import residuals
from engine.families.shared.dataset_family import DatasetFamily
from engine.families.shared.datasets import DataSpec
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.choices import (
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_fact_options
from engine.quantities import Array, Quantity, Values
from engine.rendering.plots import plot_bars
from engine.rendering.worked_solutions import MAX_WORKED_ROWS, build_table_renderer
from engine.specs import Between
from engine.stats.sampling import choose_rounding_exponent, is_within_limits, scale_steps
from engine.types import Conventions, ProblemError, Variant

# RMSE over MAE is 1 when all errors are the same size, and 1.25 when they are normal.
_MAX_EVEN_RATIO, _NORMAL_RATIO, _MIN_UNEVEN_RATIO = 1.1, 1.25, 1.35
_POWER_OF_UNIT = {"MAE": 1, "RMSE": 1, "MSE": 2, "SSE": 2, "R²": 0}
_METRICS = (*_POWER_OF_UNIT, "R²")  # R² is repeated so that each power is equally likely

_BIAS = Misconception(
    "gap_as_bias",
    "Reads the gap as bias",
    "Both measures ignore the signs of the errors, so neither can show whether predictions run high or low.",
)
_GAP_REVERSED = Misconception(
    "gap_reversed",
    "Reads the gap backwards",
    "Squaring gives large errors extra weight. Think what that does to the RMSE, and not to the MAE.",
)
_UNITS = Misconception(
    "wrong_units",
    "Wrong units for a measure of error",
    "Follow the units through: squaring squares them, a root undoes that, and a ratio cancels them.",
)
_ACROSS_DATA = Misconception(
    "rmse_across_data_sets",
    "Compares RMSE across data sets",
    "The RMSE carries the units and the spread of $y$, so it compares models on the same data only.",
)


def _is_uneven(context: VariantContext) -> bool:
    return bool(context["rmse"] > _NORMAL_RATIO * context["mae"])


GAP = SingleChoiceHandler(
    "gap",
    label="What RMSE against MAE says",
    skill="error-metrics",
    prompt="Compare the RMSE with the MAE. What does the comparison say about this model's errors?",
    claims=[
        OptionDefinition(
            "even",
            "The errors are all of much the same size.",
            lambda context: not _is_uneven(context),
            mistake=_GAP_REVERSED,
        ),
        OptionDefinition(
            "uneven", "A few errors are far larger than the rest.", _is_uneven, mistake=_GAP_REVERSED
        ),
    ],
    working=lambda context: (
        "RMSE and MAE are equal when every error has the same size, and the RMSE pulls ahead as a few large "
        "errors come to dominate. Here the RMSE of {{rmse}} is "
        + ("well above" if _is_uneven(context) else "close to")
        + " the MAE of {{mae}}."
    ),
)


def _build_unit_option(power: int, text: str) -> OptionDefinition:
    return OptionDefinition(
        f"power_{power}",
        text,
        lambda context: _POWER_OF_UNIT[context.given["metric"]] == power,
        mistake=_UNITS,
    )


UNITS = SingleChoiceHandler(
    "units",
    label="Units of a measure",
    skill="error-metrics",
    prompt=lambda context: f"In which units is the {context.given['metric']} of these predictions?",
    claims=[
        _build_unit_option(1, "The units of {{y_name}}, unchanged"),
        _build_unit_option(2, "The units of {{y_name}}, squared"),
        _build_unit_option(0, "The units of {{y_name}} cancel out"),
        _build_unit_option(-1, "The units of {{y_name}}, inverted"),
    ],
    working="An error has the units of $y$, and so has the MAE. The SSE and MSE square them, the RMSE's root "
    "brings them back, and in $R^2$ they cancel.",
)

PROPERTIES = MultipleChoiceHandler(
    "properties",
    label="Properties of the measures",
    skill="error-metrics",
    prompt="Which of these statements are true?",
    size=4,
    claims=[
        *build_fact_options(
            "across",
            "The RMSE can rank rival models only if they predict the same data.",
            "The RMSE can rank models even if they predict different data sets.",
            _ACROSS_DATA.feedback,
            _ACROSS_DATA,
        ),
        *build_fact_options(
            "order",
            "The RMSE is never below the MAE of the same errors.",
            "The RMSE is never above the MAE of the same errors.",
            "Squaring favours the larger errors, so the RMSE is at least the MAE.",
        ),
        *build_fact_options(
            "outlier",
            "One very large error raises the RMSE by a larger factor than it raises the MAE.",
            "One very large error raises the MAE by a larger factor than it raises the RMSE.",
            "An error ten times as large counts a hundred times as much once it is squared.",
        ),
        *build_fact_options(
            "doubling",
            "If every error doubles, the MSE becomes four times as large.",
            "If every error doubles, the RMSE becomes four times as large.",
            "Doubling the errors doubles the MAE and the RMSE, and multiplies the MSE by four.",
        ),
        *build_fact_options(
            "bias",
            "Neither the RMSE nor the MAE shows whether predictions run high or low.",
            "An RMSE that is well above the MAE shows that predictions run high.",
            _BIAS.feedback,
            _BIAS,
        ),
        *build_fact_options(
            "cancelling",
            "Errors of opposite signs cannot cancel in the MAE.",
            "Errors of opposite signs partly cancel in the MAE.",
            "The MAE averages absolute values, so every error adds to it.",
        ),
    ],
)

_WORKED_COLUMNS = {
    "$y$": "y",
    r"$\hat y$": "fitted",
    "$e$": "residuals",
    "$|e|$": "absolute_residuals",
    "$e^2$": "squared_residuals",
}

# Nothing was fitted to these values, so the MSE divides by n under either convention.
_QUANTITIES = (
    Quantity("fitted", lambda predicted: predicted, exact=True),
    *(quantity for quantity in residuals.ERRORS if quantity is not residuals.RESIDUALS),
    replace(
        residuals.RESIDUALS,
        label="Errors",
        prompt=r"Find each error $e = y - \hat y$.",
        working=build_table_renderer(_WORKED_COLUMNS),
    ),
    residuals.MAE,
    *(
        quantity.exclude_mistakes("other_mse_convention")
        for quantity in residuals.build_mean_squares(Conventions(mse_divisor="n"))
        if quantity.name != "other_divisor"
    ),
)


class ErrorMetricsSpec(DataSpec):
    n: Between[Annotated[int, Field(ge=2, le=1000)]] = Field((5, 5), title="Number of predictions")


class ErrorMetricsFamily(DatasetFamily[ErrorMetricsSpec]):
    """The inputs `y` and `predicted` have shape (n, variants)."""

    name = "error-metrics"
    label = "Error metrics"
    summary = "Find MAE, MSE and RMSE from actual and predicted values, and say what they mean."
    spec_class = ErrorMetricsSpec
    default_parts = ("mae", "mse", "rmse")
    generic_scenario = Scenario(x=Predictor(name="x"), y=Response(name="y"))

    def __init__(self, spec: ErrorMetricsSpec, conventions: Conventions) -> None:
        if spec.data and spec.response == "y" and "actual" in map(str.lower, spec.data):
            spec = spec.model_copy(update={"response": "actual"})
        super().__init__(spec, conventions)
        if self.data_set:
            if len(self.data_set.predictors) > 1:
                raise ProblemError(("predictors", "name the one column that holds the predictions"))
            self.data_set.require_rows(2)
            self.column_names = {"y": self.data_set.response, "predicted": self.data_set.predictors[0]}
        self.max_row_count = (self.data_set.sizes if self.data_set else spec.n)[1]
        self.has_download = bool(self.data_set or spec.n[1] > 10)

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return (*_QUANTITIES, GAP, UNITS, PROPERTIES)

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants_by_index: dict[int, Variant] = {}
        if self.data_set:
            variants_by_index = dict(enumerate(self.data_set.sample_variants(count, rng, self.column_names)))
        else:
            for indices, n, setting in self.partition_variants(count, self.spec.n, rng):
                scenario = self.get_scenario(setting)
                actual, predictions = self._sample_columns(scenario, n, len(indices), rng)
                is_possible = is_within_limits(np.vstack([actual, predictions]), scenario.y.limits)
                for index, y, predicted, is_row_valid in zip(
                    indices, actual.T.tolist(), predictions.T.tolist(), is_possible, strict=True
                ):
                    if is_row_valid:
                        variants_by_index[index] = {
                            "data": {"y": y, "predicted": predicted},
                            "given": {**setting},
                        }
        if "units" in self.asked:
            for variant, metric in zip(
                variants_by_index.values(), rng.choice(_METRICS, count).tolist(), strict=False
            ):
                variant["given"]["metric"] = metric
        return [variants_by_index[index] for index in sorted(variants_by_index)]

    def _sample_columns(
        self, scenario: Scenario, n: int, count: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        slope = rng.uniform(*scenario.x.slope, count)
        y = rng.uniform(min(scenario.intercept), max(scenario.intercept), count) + slope * rng.uniform(
            *scenario.x.range, (n, count)
        )
        exponent = choose_rounding_exponent(
            float(np.abs(slope).mean() * np.ptp(scenario.x.range)), scenario.y.decimals
        )
        sizes = rng.integers(0, 7, (n, count))
        if "gap" in self.asked:
            is_large = rng.permuted(np.broadcast_to(np.arange(n)[:, None] <= n // 8, (n, count)), axis=0)
            uneven = np.where(is_large, rng.integers(8, 14, (n, count)), rng.integers(0, 3, (n, count)))
            sizes = np.where(rng.random(count) < 0.5, uneven, rng.integers(2, 6, (n, count)))
        # Errors of a few tenths would have squares that round to 0 at two decimals.
        errors = sizes * rng.choice([-1, 1], (n, count)) * (3 if exponent < 0 else 1)
        steps = np.rint(y / 10.0**exponent)
        return scale_steps(steps, exponent), scale_steps(steps - errors, exponent)

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        if "gap" not in self.asked:
            return {}
        ratio = exact_values["rmse"] / exact_values["mae"]
        return {
            "the RMSE is clearly close to the MAE, or clearly above it": ~(
                (ratio > _MAX_EVEN_RATIO) & (ratio < _MIN_UNEVEN_RATIO)
            )
        }

    def text(self, context: VariantContext) -> str:
        return "The table shows a model's predictions of {{y_described}} for {{n}} {{cases}}."

    def exhibits(self, context: VariantContext) -> str:
        unit = self.get_scenario(context.given).y.unit
        names = (self.column_names.get(key, key) for key in ("y", "predicted"))
        actual, predicted = (Variable(name="actual" if name == "y" else name, unit=unit) for name in names)
        return self.render_data_table(
            context, [("y", actual, context["y"]), (r"\hat y", predicted, context["predicted"])]
        )

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, Any]) -> str:
        if context["n"] > MAX_WORKED_ROWS:
            return ""
        sizes = [*context["absolute_residuals"].tolist(), context["mae"], context["rmse"]]
        labels = [*(f"Row {row + 1}" for row in range(int(context["n"]))), "MAE", "RMSE"]
        return plot_bars(
            labels, [round(size, 4) for size in sizes], caption="The size of each error, and the two averages"
        )
