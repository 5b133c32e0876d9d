"""Match each assumption to its check, to what follows from breaking it, and to a remedy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.families.assumptions.catalog import ASSUMPTIONS
from engine.families.assumptions.questions import QUESTIONS
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec, build_variants
from engine.parts.handlers.base import PartHandler
from engine.types import Variant

_FINDINGS = [
    (name, index) for name, assumption in ASSUMPTIONS.items() for index in range(len(assumption.symptoms))
]


class AssumptionsFamily(ScenarioFamily[ScenarioFamilySpec]):
    name = "assumptions"
    label = "Assumptions"
    summary = "The five assumptions: how each is checked, what breaking it does, and a remedy."
    spec_class = ScenarioFamilySpec
    default_parts = ("broken", "consequence", "remedy")

    def declare(self) -> Sequence[PartHandler]:
        return QUESTIONS

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        findings = [_FINDINGS[index] for index in rng.integers(len(_FINDINGS), size=count)]
        lag_correlation = rng.integers(60, 86, count) / 100
        return build_variants(
            self.sample_settings(count, rng),
            n=rng.integers(40, 121, count),
            finding=[name for name, _ in findings],
            symptom=[index for _, index in findings],
            lag_correlation=lag_correlation,
            durbin_watson=(2 * (1 - lag_correlation)).round(2),
            spread_ratio=rng.integers(4, 10, count),
            inflation=rng.integers(14, 60, count),
        )

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        twin = self.get_scenario(context.given).twin
        return {**super().get_placeholders(context), "twin_name": twin.name if twin else "a second predictor"}

    def text(self, context: VariantContext) -> str:
        return (
            "{{who}} predicts {{y_name}} from {{x_name}} and {{twin_name}}, with a least-squares fit to "
            "{{n}} {{cases}}. Before the results are used, the assumptions of the model must be checked."
        )
