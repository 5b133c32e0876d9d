"""Problems that compare models by adjusted R²."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.model_comparison.facts import FACTS
from engine.families.model_comparison.questions import (
    ADJUSTED_TABLE,
    BEST_MODEL,
    JUSTIFICATION,
    REASON,
    find_best_model,
    format_adjusted_values,
    format_model_title,
    list_model_names,
)
from engine.families.shared.goodness_of_fit import ADJUSTMENT
from engine.families.shared.residuals import DEGREES_OF_FREEDOM
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.specs import Between, Label, Share, StrictModel
from engine.text import data_table
from engine.types import Conventions, ProblemError, Variant

MODEL_NAMES = "ABCD"
_MAX_REFITS = 60


class FixedModelSpec(StrictModel):
    name: Label = Field(title="Name")
    k: int = Field(ge=1, le=10_000, title="Predictors", description="Not counting the intercept.")
    r_squared: Share = Field(title="R²")


class ModelComparisonSpec(ScenarioFamilySpec):
    decimals: int = Field(3, ge=2, le=10, title="Decimals", description="What students are told to keep.")
    n: Between[Annotated[int, Field(ge=4, le=1_000_000)]] = Field((15, 40), title="Observations")
    model_count: Between[Annotated[int, Field(ge=2, le=4)]] = Field((2, 4), title="Number of models")
    models: tuple[FixedModelSpec, ...] | None = Field(
        None, min_length=2, max_length=8, title="Fixed models", description="Your own, in place of a draw."
    )


class ModelComparisonFamily(ScenarioFamily[ModelComparisonSpec]):
    """The inputs `k` and `r_squared` have shape (models, variants)."""

    name = "model-comparison"
    label = "Comparing models"
    summary = "Work out adjusted R² for two to four models, choose one and give the reason."
    spec_class = ModelComparisonSpec
    default_parts = ("adj_r_squared", "best_model", "reason")

    def __init__(self, spec: ModelComparisonSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.is_fixed = spec.models is not None
        self.shown_decimals = min(spec.decimals, 4)
        if spec.models:
            _check_models(spec.models, spec.n)
        elif spec.n[0] < 10 or spec.n[1] > 500:
            message = f"generated models need 10 to 500 observations, got {list(spec.n)}; or set `models`"
            raise ProblemError(("n", message))

    def declare(self) -> Sequence[Quantity | PartHandler]:
        df, _ = DEGREES_OF_FREEDOM
        return [df, *ADJUSTMENT, ADJUSTED_TABLE, BEST_MODEL, REASON, FACTS, JUSTIFICATION]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        n = rng.integers(*self.spec.n, count, endpoint=True)
        for given, size, models in zip(settings, n.tolist(), self._sample_models(n, rng), strict=True):
            given.update(n=size, models=models)
        return [{"data": {}, "given": given} for given in settings]

    def _sample_models(self, n: Array, rng: np.random.Generator) -> list[list[dict[str, Any]]]:
        if self.spec.models:
            return [[model.model_dump() for model in self.spec.models] for _ in n]
        counts = rng.integers(*self.spec.model_count, len(n), endpoint=True)
        # The best model's rank is sampled first and fixed across refits, so that no heuristic beats chance.
        winners = rng.integers(counts)
        k, r_squared = np.zeros((2, len(MODEL_NAMES), len(n)))
        pending = np.arange(len(n))
        for _ in range(_MAX_REFITS):
            sizes, fits = _fit_nested_models(n[pending], winners[pending], rng)
            k[:, pending], r_squared[:, pending] = sizes, fits.round(self.shown_decimals)
            is_clear = self._has_clear_winner(n, k, r_squared, counts, winners)
            if not len(pending := np.flatnonzero(~is_clear)):
                break
        orders = rng.random((len(n), len(MODEL_NAMES))).argsort().tolist()
        return [
            [
                {"name": name, "k": int(sizes[rank]), "r_squared": fits[rank]}
                for name, rank in zip(MODEL_NAMES, (rank for rank in order if rank < count), strict=False)
            ]
            for sizes, fits, order, count in zip(
                k.T.tolist(), r_squared.T.tolist(), orders, counts.tolist(), strict=True
            )
        ]

    def _has_clear_winner(self, n: Array, k: Array, r_squared: Array, counts: Array, winners: Array) -> Array:
        shown = np.arange(len(MODEL_NAMES))[:, None] < counts
        scores = np.where(shown, 1 - (1 - r_squared) * (n - 1) / (n - k - 1), -1)
        rising = ((np.diff(r_squared, axis=0) > 0) | ~shown[1:]).all(axis=0)
        plausible = (((scores > 0.1) & (r_squared < 0.98)) | ~shown).all(axis=0)
        return rising & plausible & (scores.argmax(axis=0) == winners) & self._has_margin(scores)

    def _has_margin(self, scores: Array) -> Array:
        runner_up, top = np.sort(scores, axis=0)[-2:]
        return top - runner_up >= max(0.005, 2 * 10.0**-self.shown_decimals)

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        given = variant["given"]
        return {"n": given["n"], **{name: [m[name] for m in given["models"]] for name in ("k", "r_squared")}}

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        return {
            "one model is clearly the best at this many decimals": self._has_margin(
                exact_values["adj_r_squared"]
            )
        }

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        winner = context.given["models"][list_model_names(context).index(find_best_model(context))]
        return {
            **super().get_placeholders(context),
            "winner": format_model_title(winner["name"]),
            "winner_k": winner["k"],
            "winner_fit": winner["r_squared"],
            "adjusted_values": ", ".join(
                f"{value} for {name}" for name, value in format_adjusted_values(context)
            ),
        }

    def text(self, context: VariantContext) -> str:
        return (
            "{{who}} fits rival models for {{y_name}} by least squares, all to the same {{n}} {{cases}}. "
            "In the table, $k$ counts a model's predictors, without its intercept."
        )

    def exhibits(self, context: VariantContext) -> str:
        columns = [
            ("", [format_model_title(name) for name in list_model_names(context)]),
            (context.render_inline("Predictors, $k$"), context["k"].tolist()),
            (context.render_inline("$R^2$"), context["r_squared"].tolist()),
        ]
        return data_table(
            columns, caption=context.render_inline("Fits to $n = {{n}}$ {{cases}}"), row_headers=True
        )


def _check_models(models: Sequence[FixedModelSpec], n: tuple[int, int]) -> None:
    if n[0] != n[1]:
        raise ProblemError(("n", f"fixed models need one number of observations, got {list(n)}"))
    if len({model.name.strip().casefold() for model in models}) < len(models):
        raise ProblemError(("models", "each model needs a name of its own"))
    if (largest := max(model.k for model in models)) > n[0] - 2:
        raise ProblemError(
            ("models", f"k = {largest} needs at least {largest + 2} observations, got n = {n[0]}")
        )


def _fit_nested_models(n: Array, winners: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return k and R², each of shape (4, variants), for nested fits that add only noise after `winners`.

    On orthonormal predictors, a block's explained sum of squares is chi-squared, and non-central if its
    coefficients are nonzero. This samples an exact fit without generating the data.
    """
    rank = np.arange(len(MODEL_NAMES))[:, None]
    added = rng.integers(1, np.clip(n // 7, 2, None), (len(MODEL_NAMES), len(n)), endpoint=True)
    added[0] = rng.integers(1, 4, len(n))
    k = np.minimum(added.cumsum(axis=0), n - 7 + rank)
    added = np.diff(k, axis=0, prepend=0)
    signal = n * np.where(rank == 0, rng.uniform(0.6, 3, len(n)), rng.uniform(0.05, 0.4, k.shape))
    explained = rng.noncentral_chisquare(added, signal * (rank <= winners)).cumsum(axis=0)
    return k, explained / (explained[-1] + rng.chisquare(n - k[-1] - 1))
