"""Problems on testing a slope from its estimate and standard error."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.shared import slope_test
from engine.families.shared.inference import build_t_statistic
from engine.families.shared.scenario_family import (
    ScenarioFamily,
    ScenarioFamilySpec,
    build_variants,
    round_for_display,
)
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Mistake, Quantity, Values
from engine.specs import Between, Share
from engine.text import data_table
from engine.types import Variant

_T_STATISTIC = build_t_statistic(
    "slope_t",
    "distance",
    "slope_se",
    label="t statistic of the slope",
    prompt="Find the $t$ statistic.",
    working="$t$ counts the standard errors from the slope of the null hypothesis to the estimate."
    r"$$t = \frac{ {{slope}} - {{null_slope:()}} }{ {{slope_se}} } = {{slope_t}}$$",
)
_TESTED_AGAINST_ZERO = Mistake(
    "tested_against_zero",
    "Tested against 0",
    lambda slope, slope_se, null_slope: np.where(null_slope == 0, np.nan, slope / slope_se),
    "This tests a slope of 0. First subtract the slope that the null hypothesis states.",
)
_QUANTITIES = (
    Quantity("df", lambda n: n - 2, exact=True),
    Quantity("distance", lambda slope, null_slope: slope - null_slope, exact=True),
    replace(_T_STATISTIC, mistakes=(*_T_STATISTIC.mistakes, _TESTED_AGAINST_ZERO)),
)


class HypothesisTestSpec(ScenarioFamilySpec):
    decimals: int = Field(3, ge=0, le=10, title="Decimals", description="The fewest that students keep.")
    n: Between[Annotated[int, Field(ge=4, le=100_000)]] = Field((12, 40), title="Observations")
    alternative: slope_test.Alternative = "varies"
    significance_levels: slope_test.SignificanceLevels = (0.01, 0.05, 0.1)
    null_probability: Share = Field(0.3, title="Chance that the null hypothesis is true")
    claimed_slope: bool = Field(False, title="Test a slope other than 0")


class HypothesisTestFamily(ScenarioFamily[HypothesisTestSpec]):
    name = "hypothesis-test"
    label = "Hypothesis tests"
    summary = "From a slope and its standard error to the hypotheses, t, the p-value and a conclusion."
    spec_class = HypothesisTestSpec
    default_parts = ("slope_hypotheses", "slope_t", "slope_p_value", "slope_conclusion")

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*_QUANTITIES, *slope_test.TEST_PARTS, slope_test.OUTCOME, slope_test.FACTS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        spec, settings = self.spec, self.sample_settings(count, rng)
        scenarios = [self.get_scenario(given) for given in settings]
        tests = slope_test.sample_test_settings(spec.alternative, spec.significance_levels, scenarios, rng)
        tails = np.array([test["test_tail"] for test in tests])
        typical_slope = rng.uniform(*np.array([scenario.x.slope for scenario in scenarios]).reshape(-1, 2).T)
        typical_slope[typical_slope == 0] = 1
        null_slope = round_for_display(typical_slope, 0) * spec.claimed_slope + 0.0
        # The true slope lies about three standard errors from a false null, on the side of the alternative.
        effect = np.abs(typical_slope) * (0.4 if spec.claimed_slope else 1)
        direction = np.where(
            tails, tails, rng.choice([-1, 1], count) if spec.claimed_slope else np.sign(typical_slope)
        )
        standard_error = effect / rng.uniform(2.3, 3.3, count)
        is_null, n = rng.random(count) < spec.null_probability, rng.integers(*spec.n, count, endpoint=True)
        estimate = null_slope + ~is_null * direction * effect + standard_error * rng.standard_normal(count)
        return build_variants(
            [setting | test for setting, test in zip(settings, tests, strict=True)],
            n=n,
            slope=round_for_display(estimate, 3),
            slope_se=round_for_display(standard_error * np.sqrt(rng.chisquare(n - 2) / (n - 2)), 3),
            null_slope=null_slope,
            is_null=is_null.astype(int),
            supposes_null=rng.integers(2, size=count),
        )

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        return slope_test.evaluate_test_preferences(exact_values)

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        scenario = self.get_scenario(context.given)
        return {
            **super().get_placeholders(context),
            **slope_test.get_test_placeholders(context, scenario),
            "introduction": scenario.format_introduction(context.given["n"]),
        }

    def text(self, context: VariantContext) -> str:
        return (
            "{{introduction}} A least-squares line predicts {{y_name}} from {{x_name}}, and its residuals "
            "show nothing amiss. The claim to be tested, made before the data were collected, is that "
            "{{test_claim}}."
        )

    def exhibits(self, context: VariantContext) -> str:
        values = [context.render_plain(f"{{{{{name}}}}}") for name in ("slope", "slope_se", "n")]
        return data_table(
            [("", ["Estimated slope", "Its standard error", "Observations"]), ("Value", values)],
            row_headers=True,
        )
