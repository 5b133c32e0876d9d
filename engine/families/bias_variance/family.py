"""Split the expected squared error of repeated fits into bias, variance and noise."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.evaluation.context import VariantContext
from engine.families.bias_variance.quantities import NUMBERS
from engine.families.bias_variance.questions import QUESTIONS, ROLES, assign_roles
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec, build_variants
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.rendering.plots import plot_bars
from engine.text import data_table
from engine.types import Variant

MODEL_NAMES = "ABC"
FIT_COUNT = 5
# Ranges of the absolute bias and of the predictions' standard deviation, by role.
_BIAS_RANGES = {"underfits": (4.5, 7), "balanced": (0.5, 1.6), "overfits": (0.4, 1.4)}
_SD_RANGES = {"underfits": (0.6, 1), "balanced": (1.1, 1.7), "overfits": (4, 5.5)}
# Ranges of the training and test error, by role, as multiples of the noise variance.
_ERROR_RANGES = {
    "underfits": ((3.5, 4), (4.1, 4.6)),
    "balanced": ((0.85, 1), (1.05, 1.25)),
    "overfits": ((0.1, 0.35), (3.5, 6)),
}


class BiasVarianceFamily(ScenarioFamily[ScenarioFamilySpec]):
    """The input `predictions` has shape (`FIT_COUNT`, variants)."""

    name = "bias-variance"
    label = "Bias and variance"
    summary = "Bias, variance, noise and expected error from repeated fits; over- and underfitting."
    spec_class = ScenarioFamilySpec
    default_parts = ("bias", "variance", "expected_error", "roles")

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*NUMBERS, *QUESTIONS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        x_case, truth = np.array([_compute_midpoint(self.get_scenario(given)) for given in settings]).T
        truth = (truth + rng.uniform(-1, 3, count)).round()
        noise_sd = rng.choice([1.5, 2.5, 3, 3.5, 4], count)
        diagnosed = rng.integers(len(ROLES), size=count)
        ratios = np.array([_ERROR_RANGES[role] for role in ROLES])[diagnosed]
        training, test = (rng.uniform(ratios[..., 0], ratios[..., 1]).T * noise_sd**2).round(1)
        variants = build_variants(
            settings,
            x_case=x_case,
            truth=truth,
            noise_sd=noise_sd,
            model=rng.choice(list(MODEL_NAMES), count),
            training_error=training,
            test_error=test,
        )
        predictions = np.stack([truth + _sample_errors(role, count, rng) for role in ROLES]).astype(int)
        for variant, columns in zip(variants, predictions.transpose(2, 0, 1).tolist(), strict=True):
            rng.shuffle(columns)
            variant["data"] = dict(zip(MODEL_NAMES, columns, strict=True))
        return variants

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        return {**super().get_inputs(variant), "predictions": variant["data"][variant["given"]["model"]]}

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        return {"the predictions vary": exact_values["variance"] > 0}

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        return {
            **super().get_placeholders(context),
            "x_amount": self.get_scenario(context.given).x.format_amount(context["x_case"]),
        }

    def text(self, context: VariantContext) -> str:
        return (
            "{{who}} tries three models for predicting {{y_described}}, in a simulation where the truth is "
            "known. Where {{x_name}} is {{x_amount}}, the true mean is $f = {{truth}}$, and individual "
            r"{{cases}} scatter around it with standard deviation $\sigma = {{noise_sd}}$. Each model is "
            "fitted to five independent training samples, and the table shows what it then predicts at that "
            "point. Treat these five fits as the whole range of possibilities, each equally likely."
        )

    def exhibits(self, context: VariantContext) -> str:
        columns = [(f"Model {name}", context.data[name]) for name in MODEL_NAMES]
        samples = ("Sample", [str(number + 1) for number in range(FIT_COUNT)])
        caption = context.render_inline("Predictions, where the true mean is {{truth}}")
        return data_table([samples, *columns], caption=caption, row_headers=True)

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        labels, values = [], []
        for name in assign_roles(context).values():
            labels += [f"Model {name}: squared bias", f"Model {name}: variance"]
            values += [(np.mean(context.data[name]) - context["truth"]) ** 2, np.var(context.data[name])]
        return plot_bars(labels, values, caption="From the stiffest model to the most flexible")


def _compute_midpoint(scenario: Scenario) -> tuple[float, float]:
    x = round(sum(scenario.x.range) / 2)
    return x, (sum(scenario.intercept) + sum(scenario.x.slope) * x) / 2


def _sample_errors(role: str, count: int, rng: np.random.Generator) -> Array:
    """Return integer errors, (`FIT_COUNT`, `count`), so that means have one decimal and squares two."""
    scatter = rng.normal(size=(FIT_COUNT, count))
    scatter = (scatter - scatter.mean(axis=0)) / scatter.std(axis=0)
    bias = rng.uniform(*_BIAS_RANGES[role], count) * rng.choice([-1, 1], count)
    return (bias + scatter * rng.uniform(*_SD_RANGES[role], count)).round()
