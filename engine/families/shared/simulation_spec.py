"""The settings of simulated data for a model formula."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from engine.families.shared.datasets import MAX_COLUMNS
from engine.figure_specs import PROMINENT
from engine.parsing.model_expressions import MAX_MODEL_LENGTH
from engine.parsing.model_formulas import MAX_COEFFICIENTS
from engine.specs import Between, Label, Number, Share, StrictModel

MAX_SIMULATED_ROWS = 2000

type Violation = Literal[
    "curve", "funnel", "autocorrelation", "skew", "heavy_tails", "outlier", "leverage", "influential"
]


def _expand_mapping(key_field: str, value_field: str) -> BeforeValidator:
    """Read `{key: settings}` as a list of settings. Settings that are no mapping fill `value_field`."""

    def expand_items(items: Any) -> Any:
        if not isinstance(items, Mapping):
            return items
        return [
            {key_field: key, **(value if isinstance(value, Mapping) else {value_field: value})}
            for key, value in items.items()
        ]

    return BeforeValidator(expand_items)


class SimulatedPredictor(StrictModel):
    name: Label = Field(title="Column name")
    range: Between[Number] | None = Field(None, title="Range", description="For a column of numbers.")
    levels: tuple[Label, ...] = Field(
        (),
        max_length=20,
        title="Levels",
        description="For a column of words, in place of a range.",
        json_schema_extra=PROMINENT,
    )
    decimals: int | None = Field(None, ge=0, le=6, title="Decimals", description="Empty suits the range.")
    shape: Literal["uniform", "normal", "skewed"] = Field("uniform", title="Distribution")
    correlated_with: Label | None = Field(
        None, title="Correlated with", description="The name of a predictor above this one."
    )
    correlation: float = Field(0.7, ge=-0.999, le=0.999, title="Correlation", description="From −1 to 1.")

    @model_validator(mode="after")
    def _validate_values(self) -> Self:
        if bool(self.range) == bool(self.levels):
            raise ValueError("give a range for numbers, or else levels for words")
        if self.range and self.range[0] == self.range[1]:
            raise ValueError("the column would be constant: give its range as [lowest, highest]")
        if self.levels and len(set(self.levels)) < max(2, len(self.levels)):
            raise ValueError("give two levels or more, each once")
        return self


class TrueCoefficient(StrictModel):
    term: str = Field(
        min_length=1,
        max_length=400,
        title="Term",
        description="As R names it: (Intercept), area, districtwest.",
    )
    value: Between[Number] = Field(title="True value", description="Each student's is drawn from this range.")
    null_probability: Share = Field(
        0, title="Chance of no true effect", description="The share of students for whom it is 0."
    )


class SimulationSpec(StrictModel):
    n: Between[Annotated[int, Field(ge=3, le=MAX_SIMULATED_ROWS)]] = Field(
        (60, 90), title="Number of rows", json_schema_extra=PROMINENT
    )
    predictors: Annotated[tuple[SimulatedPredictor, ...], _expand_mapping("name", "range")] = Field(
        min_length=1, max_length=MAX_COLUMNS - 1, title="Predictors"
    )
    coefficients: Annotated[tuple[TrueCoefficient, ...], _expand_mapping("term", "value")] = Field(
        (),
        max_length=MAX_COEFFICIENTS,
        title="True coefficients",
        description="Any left out is 0.",
        json_schema_extra=PROMINENT,
    )
    true_model: str = Field(
        "",
        max_length=MAX_MODEL_LENGTH,
        title="True model",
        description="Empty uses the model that students fit.",
    )


class NumericSimulationSpec(SimulationSpec):
    error_sd: Between[Annotated[Number, Field(gt=0)]] = Field(
        (1, 1),
        title="Standard deviation of the errors",
        description="On the scale of the model's response.",
        json_schema_extra=PROMINENT,
    )
    violation: Violation | None = Field(
        None, title="Broken assumption or unusual row", json_schema_extra=PROMINENT
    )
    decimals: int | None = Field(
        None, ge=0, le=6, title="Decimals of the response", description="Empty suits its spread."
    )
    limits: Between[Number] | None = Field(
        None, title="Limits of the response", description="A sample with a value outside is redrawn."
    )


class BinarySimulationSpec(SimulationSpec):
    n: Between[Annotated[int, Field(ge=10, le=MAX_SIMULATED_ROWS)]] = Field(
        (150, 200), title="Number of rows", json_schema_extra=PROMINENT
    )
    outcomes: tuple[Label, ...] = Field(
        (), max_length=2, title="The two outcomes", description="Such as no and yes. Empty uses 0 and 1."
    )

    @model_validator(mode="after")
    def _validate_outcomes(self) -> Self:
        if self.outcomes and len(set(self.outcomes)) != 2:
            raise ValueError(f"expected two different outcomes, got {', '.join(self.outcomes)}")
        return self
