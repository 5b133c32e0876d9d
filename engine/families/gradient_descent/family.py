"""Problems on one step of gradient descent, and on its learning rate."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.families.gradient_descent.quantities import QUANTITIES
from engine.families.gradient_descent.questions import (
    BEHAVIOUR,
    BEHAVIOUR_RANGES,
    FACTS,
    RUN_NAMES,
    RUN_RANGES,
    RUNS,
)
from engine.families.shared.scenario_family import build_variants, round_for_display
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.rendering.plots import plot_error_curves
from engine.specs import ProblemSpec
from engine.text import Tex, data_table
from engine.types import Conventions, ProblemError, Variant

_POINT_COUNT = 4
_PLOTTED_STEP_COUNT = 10
_ORIGIN_PARTS = {"max_rate", "behaviour"}
_INTERCEPT_PARTS = {"intercept_gradient", "new_intercept", "new_loss"}
# By loss: its factor, that factor in TeX, and twice that factor in TeX.
_LOSSES = {
    "mean": (1 / _POINT_COUNT, r"\frac{1}{n}", r"\frac{2}{n}"),
    "half_mean": (0.5 / _POINT_COUNT, r"\frac{1}{2n}", r"\frac{1}{n}"),
    "sum": (1, "", "2"),
}


class GradientDescentSpec(ProblemSpec):
    decimals: int = Field(3, ge=0, le=10, title="Decimals", description="The fewest that students keep.")
    losses: tuple[Literal["mean", "half_mean", "sum"], ...] = Field(
        ("mean", "half_mean", "sum"),
        min_length=1,
        max_length=3,
        title="Losses",
        description="Of the squared errors. Each student is told which applies.",
    )


class GradientDescentFamily(Family[GradientDescentSpec]):
    """The inputs `x` and `y` have shape (4, variants)."""

    name = "gradient-descent"
    label = "Gradient descent"
    summary = "One step on squared error, and learning rates that crawl or diverge."
    spec_class = GradientDescentSpec
    default_parts = ("intercept_gradient", "slope_gradient", "new_intercept", "new_slope")
    max_row_count = _POINT_COUNT

    def __init__(self, spec: GradientDescentSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self._has_intercept = _ORIGIN_PARTS.isdisjoint(self.asked)
        self._shows_points = not {RUNS.name, FACTS.name}.issuperset(self.asked)
        if not self._has_intercept and (conflicts := _INTERCEPT_PARTS.intersection(self.asked)):
            message = (
                f"{min(conflicts)} needs an intercept, but max_rate and behaviour use a line without one"
            )
            raise ProblemError(("parts", message))

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*QUANTITIES, BEHAVIOUR, RUNS, FACTS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        x = np.sort(rng.random((count, 6)).argsort(axis=1)[:, :_POINT_COUNT] + 1, axis=1)
        intercept, slope = rng.integers(1, 5, count) * self._has_intercept, rng.integers(1, 4, count)
        shift = rng.choice([-1, 1], (count, 1)) * rng.uniform(0.4, 1, (count, 1)) * x
        y = (
            (intercept[:, None] + slope[:, None] * x + shift + rng.normal(0, 1.2, x.shape))
            .round()
            .astype(int)
        )
        losses = rng.choice(self.spec.losses, count).tolist()
        factor = np.array([_LOSSES[name][0] for name in losses])
        ranges = np.array(list(BEHAVIOUR_RANGES.values()))[
            rng.integers(3, size=count) * (not self._has_intercept)
        ]
        curvature = 2 * factor * ((x * x).sum(axis=1) + _POINT_COUNT * self._has_intercept)
        columns = {
            "start_intercept": intercept,
            "start_slope": slope,
            "loss_factor": factor,
            "rate": round_for_display(rng.uniform(*ranges.T) / curvature, 0).round(9),
        }
        if RUNS.name in self.asked:
            ranks = rng.random((count, len(RUN_NAMES))).argsort(axis=1)
            bounds = np.array(list(RUN_RANGES.values()))[ranks]
            columns |= {"run_ranks": ranks, "run_rates": rng.uniform(bounds[..., 0], bounds[..., 1]).round(3)}
        variants = build_variants([{"loss_name": name} for name in losses], **columns)
        for variant, x_values, y_values in zip(variants, x.tolist(), y.tolist(), strict=True):
            variant["data"] = {"x": x_values, "y": y_values}
        return variants

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        return {"the start is well away from the minimum": np.abs(exact_values["weighted_total"]) > 15}

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        return {"gradient_factor": Tex(_LOSSES[context.given["loss_name"]][2])}

    def text(self, context: VariantContext) -> str:
        texts = []
        if self._shows_points:
            factor = _LOSSES[context.given["loss_name"]][1]
            line, start = (
                ("b_0 + b_1 x", "$b_0 = {{start_intercept}}$ and ") if self._has_intercept else ("b_1 x", "")
            )
            texts.append(
                rf"Gradient descent is to fit $\hat y = {line}$ to the $n = {{{{n}}}}$ points in the table, "
                rf"by lowering the loss $J = {factor} \sum (y - \hat y)^2$. It starts from "
                rf"{start}$b_1 = {{{{start_slope}}}}$, with the learning rate $\alpha = {{{{rate}}}}$."
                + " Both coefficients move at once."
                * self._has_intercept
            )
        if RUNS.name in self.asked:
            texts.append(
                "The plot shows three runs of gradient descent, which differ only in their learning rate."
            )
        return "\n\n".join(texts) or "Gradient descent lowers a loss by repeated steps."

    def exhibits(self, context: VariantContext) -> str:
        columns = [(context.render_inline(f"${name}$"), context.data[name]) for name in "xy"]
        return (data_table(columns) if self._shows_points else "") + (
            _plot_runs(context) if RUNS.name in self.asked else ""
        )


def _plot_runs(context: VariantContext) -> str:
    """Plot the loss of steps in the slope alone, for which each run's `run_rates` is its rate × J″."""
    steps = np.arange(_PLOTTED_STEP_COUNT + 1)
    excess = context["loss_factor"] * context["weighted_total"] ** 2 / context["sum_xx"]
    curves = {
        f"Run {name}": context["loss"] - excess + excess * (1 - rate) ** (2 * steps)
        for name, rate in zip(RUN_NAMES, context.given["run_rates"], strict=True)
    }
    return plot_error_curves(steps, curves, x_label="Step", y_label="Loss")
