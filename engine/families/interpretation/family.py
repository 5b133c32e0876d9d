"""Problems on interpreting a fitted line, its R² and its residuals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.catalog.scenarios import SCENARIOS
from engine.evaluation.context import VariantContext
from engine.families.interpretation.facts import FACTS
from engine.families.interpretation.quantities import NUMBERS
from engine.families.interpretation.questions import QUESTIONS
from engine.families.shared.scenario_family import (
    ScenarioFamily,
    ScenarioFamilySpec,
    build_variants,
    round_for_display,
)
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.rendering.number_formatting import format_number
from engine.types import Variant


class InterpretationFamily(ScenarioFamily[ScenarioFamilySpec]):
    """The input `known_residuals` has shape (4, variants); the others have shape (variants,)."""

    name = "interpretation"
    label = "Interpreting a fit"
    summary = "The slope, intercept, R² and residuals in context; extrapolation; correlation and causation."
    spec_class = ScenarioFamilySpec
    default_parts = ("slope_meaning", "intercept_meaning", "r_squared_meaning")

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*QUESTIONS, *NUMBERS, FACTS]

    def list_scenario_names(self) -> Sequence[str]:
        names = super().list_scenario_names()
        if "change" in self.asked:  # it is about units, and names each slip in them
            names = [name for name, scenario in SCENARIOS.items() if scenario.x.scale * scenario.y.scale != 1]
        # Where no experiment is possible, the answer about causation would always be no.
        return [name for name in names if SCENARIOS[name].can_be_assigned or "causation" not in self.asked]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        scenarios = [self.get_scenario(given) for given in settings]
        x_low, x_high = np.array([scenario.x.range for scenario in scenarios]).T
        x_low = np.where([scenario.zero_is_meaningful for scenario in scenarios], np.minimum(x_low, 0), x_low)
        slope = round_for_display(rng.uniform(*np.array([scenario.x.slope for scenario in scenarios]).T), 2)
        intercept = round_for_display(
            rng.uniform(*np.array([scenario.intercept for scenario in scenarios]).T), 1
        )
        r_squared = rng.integers(35, 89, count) / 100
        width = x_high - x_low
        # The residual standard deviation that `r_squared` implies for uniformly distributed x.
        scatter = np.abs(slope) * width * np.sqrt((1 / r_squared - 1) / 12)
        signs = rng.choice([-1, 1], (6, count))
        signs[5] = -signs[2]  # with four of one sign, the fifth residual would be an outlier
        residuals = round_for_display(scatter * rng.uniform(0.3, 1.2, (6, count)) * signs, 1)
        inside = (x_low + width * rng.uniform(0.15, 0.85, (2, count))).round(0 if width.min() >= 5 else 3)
        beyond = np.ceil(x_high + width * rng.uniform(0.4, 0.8, count))
        can_be_assigned = np.array([scenario.can_be_assigned for scenario in scenarios])
        return build_variants(
            settings,
            n=rng.integers(30, 81, count),
            x_low=x_low,
            x_high=x_high,
            slope=slope,
            intercept=intercept,
            r_squared=r_squared,
            x_gap=rng.integers(2, 7, count),
            x_case=inside[0],
            y_case=round_for_display(intercept + slope * inside[0] + residuals[0], 1),
            other_residual=residuals[1],
            known_residuals=residuals[2:].T,
            x_new=np.where(rng.random(count) < 0.5, inside[1], beyond),
            design=np.where(can_be_assigned & (rng.random(count) < 0.5), "experiment", "observation"),
        )

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        scenario = self.get_scenario(variant["given"])
        return {**super().get_inputs(variant), "x_scale": scenario.x.scale, "y_scale": scenario.y.scale}

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        slope, intercept = np.abs(exact_values["slope"]), np.abs(exact_values["intercept"])
        return {
            "the slope and the intercept differ": slope != intercept,
            "neither the slope nor the intercept is 0": slope * intercept != 0,
            "R² differs from its complement": np.abs(exact_values["r_squared"] - 0.5) > 0.02,
        }

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        given, scenario = context.given, self.get_scenario(context.given)
        x, y, slope, r_squared = scenario.x, scenario.y, given["slope"], given["r_squared"]
        return {
            **super().get_placeholders(context),
            **{f"{name}_amount": x.format_amount(given[name]) for name in ("x_gap", "x_new")},
            "x_step": x.format_amount(1),
            "x_step_unscaled": x.format_amount(1 / x.scale),
            "x_span": f"{format_number(given['x_low'] * x.scale)} to {x.format_amount(given['x_high'])}",
            "y_base_unit": y.base_unit or y.unit or "units",
            "y_step": y.format_amount(abs(slope)),
            "y_step_unscaled": y.format_amount(abs(slope) / y.scale),
            "y_intercept_size": y.format_amount(abs(given["intercept"])),
            "y_intercept": y.format_amount(given["intercept"]),
            "direction": "higher" if slope > 0 else "lower",
            "opposite": "lower" if slope > 0 else "higher",
            "explained_percent": round(100 * r_squared),
            "unexplained_percent": round(100 - 100 * r_squared),
            "r_percent": round(100 * r_squared**0.5),
            "lurking": scenario.lurking or "something that was not recorded",
        }

    def text(self, context: VariantContext) -> str:
        return (
            "{{who}} has data on {{n}} {{cases}}. Here $x$ is {{x_described}}, which runs from {{x_low}} to "
            "{{x_high}} in the data, and $y$ is {{y_described}}. The least-squares line is"
            r" $$\hat y = {{intercept}} {{slope:+}}\,x$$ with $R^2 = {{r_squared:2}}$."
        )
