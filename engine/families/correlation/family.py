"""Problems on judging a correlation from its scatter plot."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.correlation.questions import build_questions
from engine.families.shared.plot_sets import (
    PlotSetFamily,
    combine_with_correlation,
    sample_normal_scores,
    sample_plain_clouds,
    standardise_columns,
)
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.specs import Between, ProblemSpec
from engine.types import Conventions, ProblemError, Variant

# On Fisher's z scale, where equal steps look about equally different: 0 and 0.4, or 0.8 and 0.91.
MIN_CORRELATION_GAP = 0.4
_SPREAD = 16  # the standard deviation of x, about a mean of 50


class CorrelationSpec(ProblemSpec):
    n: Between[Annotated[int, Field(ge=30, le=200)]] = Field((60, 60), title="Points in each plot")
    plots: int = Field(4, ge=1, le=6, title="Number of plots")
    correlations: tuple[Annotated[float, Field(ge=-0.99, le=0.99)], ...] = Field(
        (-0.96, -0.8, -0.5, 0, 0.5, 0.8, 0.96),
        min_length=2,
        max_length=13,
        title="Correlations",
        description="Each plot has one of these. They must be far enough apart to tell by eye.",
    )
    same_axes: bool = Field(
        False, title="The plots share their axes", description="They then differ in steepness too."
    )


class CorrelationFamily(PlotSetFamily[CorrelationSpec]):
    name = "correlation"
    label = "Correlation by eye"
    summary = "Match correlations to scatter plots, and tell strength from steepness."
    spec_class = CorrelationSpec
    default_parts = ("match",)

    def __init__(self, spec: CorrelationSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.plot_count, self.has_shared_axes = spec.plots, spec.same_axes
        self.correlations = sorted(round(value, 2) + 0.0 for value in spec.correlations)
        for lower, upper in pairwise(self.correlations):
            if math.atanh(upper) - math.atanh(lower) < MIN_CORRELATION_GAP:
                nearest = math.ceil(100 * math.tanh(math.atanh(lower) + MIN_CORRELATION_GAP)) / 100
                message = f"{lower:g} and {upper:g} look too alike. After {lower:g}, use {nearest:g} or more"
                raise ProblemError(("correlations", message))
        if len(self.correlations) < spec.plots:
            raise ProblemError(("correlations", f"{spec.plots} plots need {spec.plots} correlations or more"))
        if spec.plots == 1 and (compared := {"match", "pick_plot", "strongest"}.intersection(self.asked)):
            raise ProblemError(("plots", f"the part {min(compared)} needs 2 plots or more"))
        # A lone choice between the plots shows them as its options.
        self.are_plots_options = self.asked in (("pick_plot",), ("strongest",))

    def declare(self) -> Sequence[Quantity | PartHandler]:
        render_option = self.render_plot if self.are_plots_options else None
        return [*self.declare_plots(), *build_questions(self.letters, self.correlations, render_option)]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        n = int(rng.integers(*self.spec.n, endpoint=True))
        pools = np.tile(np.array(self.correlations)[:, None], count)
        correlations = rng.permuted(pools, axis=0)[: self.plot_count]
        clouds = sample_plain_clouds(sample_normal_scores, n, self.plot_count * count, rng)
        x, errors = (cloud.reshape(n, self.plot_count, count) for cloud in clouds)
        x, y = combine_with_correlation(x, errors, correlations)
        spreads = _sample_spreads(np.abs(correlations), rng) if self.has_shared_axes else _SPREAD
        asked_values = correlations[rng.integers(self.plot_count, size=count), np.arange(count)].tolist()
        givens = [{"asked_r": value} for value in asked_values]
        return self.build_variants((50 + _SPREAD * x).round(1), (50 + spreads * y).round(1), givens)

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        correlations = exact_values["correlations"].round(2)
        conditions = {"rounding keeps each correlation": np.isin(correlations, self.correlations).all(axis=0)}
        x_ranks, y_ranks = (
            standardise_columns(exact_values[name].argsort(0).argsort(0)) for name in ("_x", "_y")
        )
        rank_gaps = np.abs((x_ranks * y_ranks).mean(axis=0) - correlations)
        conditions["no correlation rests on a few outer points"] = (rank_gaps < 0.1).all(axis=0)
        if "strongest" in self.asked:
            second, first = np.sort(np.arctanh(np.abs(correlations)), axis=0)[-2:]
            conditions["one plot is clearly the strongest"] = first - second >= MIN_CORRELATION_GAP
        return conditions

    def text(self, context: VariantContext) -> str:
        if self.plot_count == 1:
            return "The plot shows two measurements, $x$ and $y$, on each of {{n}} cases."
        scales = " All are drawn to the same scales." if self.has_shared_axes else ""
        return "Each plot shows two measurements, $x$ and $y$, on a different set of {{n}} cases." + scales

    def exhibits(self, context: VariantContext) -> str:
        if self.plot_count == 1:
            return self.render_plot(0, context)
        return "" if self.are_plots_options else super().exhibits(context)


def _sample_spreads(strengths: Array, rng: np.random.Generator) -> Array:
    """Return standard deviations of y, (plots, variants), such that steepness is no guide to `strengths`."""
    ranks = (-strengths).argsort(axis=0).argsort(axis=0)
    is_strongest_steep = rng.random(strengths.shape[1]) < 1 / len(strengths)
    low, high = rng.uniform(6, 8, strengths.shape), rng.uniform(17, 19, strengths.shape)
    either = np.where(rng.random(strengths.shape) < 0.5, low, high)
    return np.where(ranks > 1, either, np.where((ranks == 0) == is_strongest_steep, high, low))
