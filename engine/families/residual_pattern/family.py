"""Problems on identifying a residual pattern, the violated assumption and the remedy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.residual_pattern import exhibits
from engine.families.residual_pattern.patterns import (
    PATTERNS,
    REALISTIC_PATTERNS,
    SHAPES,
    classify_pattern,
    classify_shape,
)
from engine.families.residual_pattern.questions import PATTERN_QUESTIONS, SHAPE_QUESTIONS
from engine.families.residual_pattern.samples import generate_samples
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec
from engine.parts.handlers.base import PartHandler
from engine.quantities import Quantity
from engine.specs import Between
from engine.stats.residual_tests import ResidualDiagnostics
from engine.types import Conventions, ProblemError, Variant

PatternName = Literal["none", "curve", "funnel", "autocorrelation", "outlier"]
ShapeName = Literal["normal", "right_skew", "left_skew", "heavy_tails", "light_tails"]


class ResidualPatternSpec(ScenarioFamilySpec):
    n: Between[Annotated[int, Field(ge=60, le=200)]] = Field(
        (60, 120), title="Points", description="With fewer than 60, people cannot tell a pattern from noise."
    )
    patterns: tuple[PatternName, ...] = Field(
        (), max_length=20, title="Patterns", description="Those that can come up. Empty means all."
    )
    strength: Literal["clear", "realistic"] = Field(
        "clear", title="Strength of the patterns", description="Realistic ones need a more practised eye."
    )
    shapes: tuple[ShapeName, ...] = Field(
        (), max_length=20, title="Shapes", description="For the parts on normality. Empty means all."
    )
    normality_plot: Literal["both", "qq", "histogram"] = Field(
        "both", title="Normality plot", description="A Q-Q plot, a histogram or both."
    )


class ResidualPatternFamily(ScenarioFamily[ResidualPatternSpec]):
    """The inputs `x` and `y` have shape (n, variants), with rows in observation order."""

    name = "residual-pattern"
    label = "Residual plots"
    summary = "Name the pattern in a residual or Q-Q plot, the assumption at stake and the remedy."
    spec_class = ResidualPatternSpec
    default_parts = ("pattern", "assumption", "remedy")

    def __init__(self, spec: ResidualPatternSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.asks_shape = any(question.name in self.asked for question in SHAPE_QUESTIONS)
        if self.asks_shape and any(question.name in self.asked for question in PATTERN_QUESTIONS):
            message = "shape and shape_remedy need a problem of their own: a long tail looks like an outlier"
            raise ProblemError(("parts", message))

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [
            Quantity("residuals", lambda x, y: ResidualDiagnostics(x, y).residuals, exact=True),
            Quantity("fitted", lambda y, residuals: y - residuals, exact=True),
            Quantity("pattern_index", classify_pattern, exact=True),
            Quantity("shape_index", classify_shape, exact=True),
            *PATTERN_QUESTIONS,
            *SHAPE_QUESTIONS,
        ]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        patterns = REALISTIC_PATTERNS if self.spec.strength == "realistic" else PATTERNS
        features, chosen = (SHAPES, self.spec.shapes) if self.asks_shape else (patterns, self.spec.patterns)
        # Only four sample sizes, because variants of equal size are generated and marked as one batch.
        sizes = rng.choice(np.linspace(*self.spec.n, num=4).round().astype(int), count).tolist()
        names = rng.choice(chosen or list(features), count).tolist()
        variants = []
        for (n, name), requested_count in Counter(zip(sizes, names, strict=True)).items():
            settings = self.sample_settings(requested_count, rng)
            samples = generate_samples(
                features[name], n, [self.get_scenario(given) for given in settings], rng
            )
            variants += [
                {"data": data, "given": given} for data, given in zip(samples, settings, strict=True)
            ]
        return [variants[index] for index in rng.permutation(count)]

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        return {
            **super().get_placeholders(context),
            "introduction": self.get_scenario(context.given).format_introduction(int(context["n"])),
        }

    def text(self, context: VariantContext) -> str:
        fit = "{{introduction}} A least-squares line is fitted, to predict {{y_name}} from {{x_name}}. "
        if self.asks_shape:
            return fit + "Before relying on its intervals, look at how the residuals are distributed."
        return fit + (
            r"The residuals, $e = y - \hat y$, are plotted against the fitted values, "
            "and again in the order in which the data were collected."
        )

    def exhibits(self, context: VariantContext) -> str:
        if self.asks_shape:
            return exhibits.render_normality_plots(context["residuals"], self.spec.normality_plot)
        return exhibits.render_residual_plots(
            context["fitted"], context["residuals"], self.get_scenario(context.given)
        )

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        return exhibits.render_fitted_scatter(
            context["x"], context["y"], context["fitted"], self.get_scenario(context.given)
        )
