"""Problems on derivations: order the steps, select a missing step, or evaluate the derivatives."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.families.derivation.quantities import NUMBERS
from engine.families.derivation.questions import CROSS_TERMS, PROOFS, QUESTIONS
from engine.parts.handlers.base import PartHandler
from engine.quantities import Quantity
from engine.specs import ProblemSpec
from engine.text import data_table
from engine.types import Variant

_POINT_COUNT = 4

DerivationName = Literal[
    "line",
    "origin",
    "matrix",
    "bias-variance",
    "mean",
    "ridge",
    "weighted",
    "unbiased",
    "slope-variance",
    "sums-of-squares",
    "r-squared",
    "hat-matrix",
    "likelihood",
    "logistic",
]


class DerivationSpec(ProblemSpec):
    derivations: tuple[DerivationName, ...] = Field(
        ("line", "origin"),
        min_length=1,
        max_length=len(PROOFS),
        title="Derivations",
        description="Those that can come up. To ask both the order and a missing step, allow two or more.",
    )


class DerivationFamily(Family[DerivationSpec]):
    """The inputs `x` and `y` have shape (4, variants)."""

    name = "derivation"
    label = "Derivations"
    summary = "Order or complete a proof: the normal equations, bias and variance, ridge, likelihood."
    spec_class = DerivationSpec
    default_parts = ("order", "missing_step")

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*QUESTIONS, *NUMBERS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        return [self._sample_variant(rng) for _ in range(count)]

    def _sample_variant(self, rng: np.random.Generator) -> Variant:
        # The gap uses a different derivation from the ordering part, whose answer it would reveal.
        proofs = rng.permutation(sorted(set(self.spec.derivations))).tolist()
        gaps = [line.name for line in PROOFS[proofs[-1]].lines if line.distractors]
        intercept, slope, *errors = rng.integers(
            [1, 1] + [-3] * _POINT_COUNT, [6, 4] + [4] * _POINT_COUNT
        ).tolist()
        x = sorted((rng.permutation(6)[:_POINT_COUNT] + 1).tolist())
        given = {
            "ordered": proofs[0],
            "gapped": proofs[-1],
            "gap": gaps[rng.integers(len(gaps))],
            "term": list(CROSS_TERMS)[rng.integers(len(CROSS_TERMS))],
            "trial_intercept": intercept,
            "trial_slope": slope,
        }
        y = [intercept + slope * value + error for value, error in zip(x, errors, strict=True)]
        return {"data": {"x": x, "y": y}, "given": given}

    @property
    def _has_numbers(self) -> bool:
        return any(quantity.name in self.asked for quantity in NUMBERS)

    def text(self, context: VariantContext) -> str:
        if not self._has_numbers:
            return "The formulas of regression follow from a few lines of algebra."
        return (
            r"Least squares chooses $b_0$ and $b_1$ to minimise $\text{SSE} = \sum (y - b_0 - b_1 x)^2$. For "
            "the points in the table, a first guess is $b_0 = {{trial_intercept}}$ and "
            "$b_1 = {{trial_slope}}$."
        )

    def exhibits(self, context: VariantContext) -> str:
        if not self._has_numbers:
            return ""
        return data_table(
            [
                (context.render_inline("$x$"), context.data["x"]),
                (context.render_inline("$y$"), context.data["y"]),
            ]
        )
