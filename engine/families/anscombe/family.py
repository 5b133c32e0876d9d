"""Problems on data sets that share their summary statistics and look different, after Anscombe (1973)."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.anscombe.questions import build_questions
from engine.families.anscombe.shapes import SHAPES, classify_shapes, sample_shape
from engine.families.shared.plot_sets import PlotSetFamily, combine_with_correlation
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, mean
from engine.specs import Between, ProblemSpec
from engine.types import Variant


class AnscombeSpec(ProblemSpec):
    n: Between[Annotated[int, Field(ge=12, le=30)]] = Field((14, 20), title="Points in each plot")


class AnscombeFamily(PlotSetFamily[AnscombeSpec]):
    name = "anscombe"
    label = "The same statistics, different data"
    summary = "Four plots share one line and one correlation. Say what each shows, and what to do."
    spec_class = AnscombeSpec
    default_parts = ("suitable", "shapes")
    has_shared_axes = True
    fit = "line"

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [
            *self.declare_plots(),
            Quantity("intercepts", lambda _x, _y, slopes: mean(_y) - slopes * mean(_x), exact=True),
            Quantity("shape_indices", lambda _x, _y: classify_shapes(_x, _y), exact=True),
            *build_questions(self.letters),
        ]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        sizes = rng.integers(*self.spec.n, size=count, endpoint=True)
        variants = [
            variant
            for n, batch_size in zip(*np.unique(sizes, return_counts=True), strict=True)
            for variant in self._sample_batch(int(n), int(batch_size), rng)
        ]
        return [variants[index] for index in rng.permutation(count)]

    def _sample_batch(self, n: int, count: int, rng: np.random.Generator) -> list[Variant]:
        """Each variant has the plain shape, which is the first, and three of the others in any order."""
        others = rng.permuted(np.tile(np.arange(1, len(SHAPES))[:, None], count), axis=0)
        shapes = rng.permuted(np.vstack([np.zeros(count, int), others[: self.plot_count - 1]]), axis=0)
        strength, sign = rng.integers(78, 87, count) / 100, rng.choice([-1, 1], count)
        patterns = np.array([sample_shape(name, n, strength, rng) for name in SHAPES])
        x, errors = patterns[shapes, :, :, np.arange(count)].transpose(2, 3, 0, 1)
        x, y = combine_with_correlation(x, errors, strength)
        slope, intercept = sign * rng.integers(4, 10, count) / 10, rng.integers(6, 10, count) - 7 * (sign - 1)
        x_mean, x_sd = rng.integers(14, 17, count), 2.5
        y = intercept + slope * (x_mean + y * x_sd / strength)
        return self.build_variants((x_mean + x_sd * x).round(2), y.round(2), [{} for _ in range(count)])

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        statistics = [
            exact_values["correlations"].round(2),
            exact_values["slopes"].round(2),
            exact_values["intercepts"].round(1),
        ]
        shapes = np.sort(exact_values["shape_indices"], axis=0)
        return {
            "the plots share their statistics": (np.ptp(statistics, axis=1) == 0).all(axis=0),
            "one plot is plain, and no two are alike": (shapes[0] == 0) & np.diff(shapes, axis=0).all(axis=0),
        }

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        return {
            "r": context["correlations"][0],
            "slope": context["slopes"][0],
            "intercept": context["intercepts"][0],
        }

    def text(self, context: VariantContext) -> str:
        return (
            "Four data sets of {{n}} points each have the same correlation, $r = {{r:2}}$, and the same "
            r"least-squares line, $\hat y = {{intercept:1}} {{slope:+2}} x$."
        )
