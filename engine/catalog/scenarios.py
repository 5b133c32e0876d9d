"""Problem scenarios: the measured variables, their units and their plausible ranges."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.catalog.builtin import load_content

ShortString = Annotated[str, Field(max_length=80)]
RequiredName = Annotated[str, Field(min_length=1, max_length=80)]
ValueRange = tuple[Annotated[float, Field(allow_inf_nan=False)], Annotated[float, Field(allow_inf_nan=False)]]


class Variable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: RequiredName = Field(title="Name", description="As it reads inside a sentence: sale price.")
    unit: ShortString = Field(
        "", title="Unit", description="As recorded, in the plural: thousands of dollars."
    )
    scale: float = Field(1, gt=0, le=1e12, title="Scale", description="1000 for thousands of dollars.")
    base_unit: ShortString = Field(
        "", title="Unscaled unit", description="Dollars, for thousands of dollars."
    )
    singular: ShortString = Field(
        "", title="One unit", description="The unscaled unit in the singular: dollar."
    )

    @model_validator(mode="after")
    def _validate_base_unit(self) -> Self:
        if self.scale != 1 and not self.base_unit:
            raise ValueError("a scaled unit needs base_unit, such as dollars for thousands of dollars")
        return self

    @property
    def heading(self) -> str:
        """For an axis or a column: Sale price (thousands of dollars)."""
        name = self.name[0].upper() + self.name[1:]
        return f"{name} ({self.unit})" if self.unit else name

    @property
    def described(self) -> str:
        """For a sentence: sale price (in thousands of dollars)."""
        return f"{self.name} (in {self.unit})" if self.unit else self.name

    def format_amount(self, recorded: float) -> str:
        """Format `recorded` in the base unit: 12.5 becomes "12 500 dollars"."""
        value = round(recorded * self.scale, 6) + 0.0
        # A space groups thousands, because half the world reads a comma as the decimal mark.
        digits = f"{value:,.12g}".replace(",", "\u202f" if abs(value) >= 10_000 else "").replace("-", "−")
        plural = self.base_unit or self.unit
        if not plural:
            return f"{digits} unit" if abs(value) == 1 else f"{digits} units"
        return f"{digits} {self.singular if abs(value) == 1 and self.singular else plural}"


class Predictor(Variable):
    range: ValueRange = Field((1, 12), title="Range", description="Its lowest and highest plausible values.")
    slope: ValueRange = Field((1, 3), title="Slope", description="The range of its effect on the response.")

    @model_validator(mode="after")
    def _validate_range_order(self) -> Self:
        if self.range[0] >= self.range[1] or self.slope[0] > self.slope[1]:
            raise ValueError("give each range as [lowest, highest]")
        return self


class Response(Variable):
    decimals: int = Field(0, ge=0, le=4, title="Decimals", description="How finely it is recorded.")
    limits: ValueRange | None = Field(
        None, title="Limits", description="Values outside these are impossible."
    )


class Scenario(BaseModel):
    """Only the names of `x` and `y` are required of an author's own scenario."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    case: RequiredName = Field("observation", title="One case", description="What one row is: house.")
    cases: RequiredName = Field("observations", title="Several cases", description="Its plural: houses.")
    who: RequiredName = Field("An analyst", title="Who collects the data", description="An estate agent.")
    x: Predictor = Field(title="Predictor")
    y: Response = Field(title="Response")
    intercept: ValueRange = Field((2, 10), title="Intercept", description="The range of the line at x = 0.")
    zero_is_meaningful: bool = Field(False, title="x = 0 is a real case, in or beside the data")
    can_be_assigned: bool = Field(False, title="An experiment could set x at random")
    others: tuple[Predictor, ...] = Field((), max_length=12, title="Further predictors")
    twin: Variable | None = Field(None, title="A predictor that rises closely with x")
    lurking: ShortString = Field("", title="Lurking variable", description="It could drive both x and y.")

    @property
    def predictors(self) -> tuple[Predictor, ...]:
        return (self.x, *self.others)

    @property
    def has_everyday_units(self) -> bool:
        """Whether no variable is in tens or hundreds of a unit."""
        return all(variable.scale not in (10, 100, 10_000) for variable in (self.y, *self.predictors))

    def format_introduction(self, n: int) -> str:
        return f"{self.who} records {self.x.described} and {self.y.described} for {n} {self.cases}."


SCENARIOS: dict[str, Scenario] = {
    name: Scenario.model_validate(fields) for name, fields in load_content("scenarios").items()
}
# Those that come up in a problem that names no scenario, and is not about units.
EVERYDAY_SCENARIO_NAMES = tuple(name for name, scenario in SCENARIOS.items() if scenario.has_everyday_units)
