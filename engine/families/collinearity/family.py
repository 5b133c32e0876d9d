"""Problems on detecting, measuring and remedying collinearity."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.collinearity import exhibits, samples
from engine.families.collinearity.concepts import CONCEPTS
from engine.families.collinearity.quantities import NUMBERS
from engine.families.collinearity.questions import QUESTIONS
from engine.families.shared.scenario_family import (
    ScenarioFamily,
    ScenarioFamilySpec,
    build_variants,
    round_for_display,
)
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.types import Variant

_INPUT_NAMES = (
    *("n", "slope", "factor", "matrix", "auxiliary_r_squared", "model_r_squared"),
    *("lone_slopes", "spreads", "y_spread"),
)
_SINGLE_PREDICTOR_PARTS = {"rescaled_slope", "unit_effects", "correlations", "strongest"}


class CollinearityFamily(ScenarioFamily[ScenarioFamilySpec]):
    """The input `matrix` has shape (4, 4, variants); `lone_slopes` and `spreads` (3, variants)."""

    name = "collinearity"
    label = "Collinearity"
    summary = (
        "Correlation matrices, VIF, unstable coefficients, changes of units, ridge, lasso and selection."
    )
    spec_class = ScenarioFamilySpec
    default_parts = ("collinear_pair", "vif", "symptoms")

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*QUESTIONS, *NUMBERS, *CONCEPTS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        slope = round_for_display(
            rng.uniform(*np.array([self.get_scenario(given).x.slope for given in settings]).T), 2
        )
        n = rng.integers(40, 121, count)
        return build_variants(
            settings,
            n=n,
            slope=slope,
            auxiliary_r_squared=rng.integers(55, 98, count) / 100,
            model_r_squared=rng.integers(35, 86, count) / 100,
            rescaled=rng.choice(["x", "y"], count),
            factor=rng.choice([10, 100], count),
            search=rng.choice(["forward", "backward"], count),
            matrix=samples.sample_correlation_matrices(count, rng),
            **samples.sample_added_predictors(slope, n, rng),
            **samples.sample_separate_fits(count, rng),
            **samples.sample_p_values(count, rng),
        )

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        given = variant["given"]
        inputs = {name: given[name] for name in _INPUT_NAMES}
        return {**inputs, "slope_power": 1 if given["rescaled"] == "y" else -1}

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        return {
            "the correlations are possible": np.linalg.eigvalsh(exact_values["matrix"].T).min(axis=1) > 0,
            "the slope is not 0": exact_values["slope"] != 0,
        }

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        words = super().get_placeholders(context)
        return {**words, "rescaled_name": words[f"{context.given['rescaled']}_name"]}

    def text(self, context: VariantContext) -> str:
        text = "{{who}} has data on {{n}} {{cases}}, and models $y$, {{y_described}}, by least squares."
        if _SINGLE_PREDICTOR_PARTS.issuperset(self.asked):
            return text
        return text + " There are several possible predictors, and some may be correlated with each other."

    def exhibits(self, context: VariantContext) -> str:
        return "".join(
            render_table(context)
            for render_table, parts in exhibits.PARTS_BY_RENDERER.items()
            if parts.intersection(self.asked)
        )
