"""Base class of families whose problems use a scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from engine.catalog.scenarios import EVERYDAY_SCENARIO_NAMES, SCENARIOS, Scenario, Variable
from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.quantities import Array
from engine.specs import ProblemSpec, ScenarioChoice
from engine.types import Variant


class ScenarioFamilySpec(ProblemSpec):
    scenario: ScenarioChoice | None = Field(
        None, title="Scenario", description="Empty gives each student one at random."
    )


class ScenarioFamily[S: ScenarioFamilySpec](Family[S]):
    """A family whose variants store a scenario name in `given`, unless the spec defines the scenario."""

    def list_scenario_names(self) -> Sequence[str]:
        """Return the scenarios that can come up if the spec names none."""
        return EVERYDAY_SCENARIO_NAMES

    def sample_settings(self, count: int, rng: np.random.Generator) -> list[dict[str, Any]]:
        """Return the initial `given` of `count` variants. A custom scenario is stored only in the spec."""
        if isinstance(self.spec.scenario, Scenario):
            return [{} for _ in range(count)]
        names = [self.spec.scenario] if self.spec.scenario else self.list_scenario_names()
        return [{"scenario": name} for name in rng.choice(names, count).tolist()]

    def get_scenario(self, given: Mapping[str, Any]) -> Scenario:
        if isinstance(self.spec.scenario, Scenario):
            return self.spec.scenario
        return SCENARIOS[given.get("scenario") or self.spec.scenario or next(iter(SCENARIOS))]

    def map_column_variables(self, scenario: Scenario) -> Mapping[str, Variable]:
        """Return the variable of `scenario` that each key of `data` measures."""
        return {"x": scenario.x, "y": scenario.y}

    def get_column_heading(self, context: VariantContext, name: str) -> str:
        variable = self.map_column_variables(self.get_scenario(context.given)).get(name)
        return variable.heading if variable and variable.name != name else name

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        scenario = self.get_scenario(context.given)
        return {
            "who": scenario.who,
            "case": scenario.case,
            "cases": scenario.cases,
            "x_name": scenario.x.name,
            "y_name": scenario.y.name,
            "x_unit": scenario.x.unit,
            "y_unit": scenario.y.unit,
            "x_described": scenario.x.described,
            "y_described": scenario.y.described,
        }


def build_variants(settings: list[dict[str, Any]], **columns: ArrayLike) -> list[Variant]:
    """Return a variant without `data` for each of `settings`. Axis 0 of `columns` indexes variants."""
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [
        {"data": {}, "given": {**setting, **dict(zip(columns, row, strict=True))}}
        for setting, row in zip(settings, rows, strict=True)
    ]


def round_for_display(values: Array, decimals: int) -> Array:
    """Round `values` to `decimals`, or to two significant digits where that keeps more."""
    scale = 10 ** np.maximum(decimals, 1 - np.floor(np.log10(np.maximum(np.abs(values), 1e-12))))
    return (values * scale).round() / scale
