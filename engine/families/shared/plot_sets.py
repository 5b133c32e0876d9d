"""Base class of families that show several scatter plots, and helpers that sample them."""

from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
import scipy

from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.quantities import Array, Quantity, bind_inputs, mean
from engine.rendering.plots.axes import fit_axis
from engine.rendering.plots.canvas import arrange_figures
from engine.rendering.plots.groups import plot_grouped_scatter
from engine.specs import ProblemSpec
from engine.stats.residual_tests import ResidualDiagnostics
from engine.stats.sampling import sample_stratified_uniform
from engine.types import Variant


class PlotSetFamily[S: ProblemSpec](Family[S]):
    """`data` has x_a, y_a, x_b and so on. The quantities `_x` and `_y` are (rows, plots, variants)."""

    plot_count = 4
    has_shared_axes = False
    fit = "none"

    @property
    def letters(self) -> str:
        return ascii_lowercase[: self.plot_count]

    def declare_plots(self) -> list[Quantity]:
        """Declare `_x` and `_y`, and the columns `slopes` and `correlations` with a row for each plot."""
        stacks = [
            Quantity(
                f"_{axis}",
                bind_inputs([f"{axis}_{letter}" for letter in self.letters], _stack_plots),
                exact=True,
            )
            for axis in "xy"
        ]
        return [
            *stacks,
            Quantity(
                "correlations",
                lambda _x, _y: mean(standardise_columns(_x) * standardise_columns(_y)),
                exact=True,
            ),
            Quantity("slopes", lambda correlations, _x, _y: correlations * _y.std(0) / _x.std(0), exact=True),
        ]

    def build_variants(self, x: Array, y: Array, givens: Sequence[dict[str, Any]]) -> list[Variant]:
        """Return a variant for each of `givens`. `x` and `y` are (rows, plots, variants)."""
        keys = [f"{axis}_{letter}" for axis in "xy" for letter in self.letters]
        columns = (np.concatenate([x, y], axis=1).T + 0.0).tolist()
        return [
            {"data": dict(zip(keys, values, strict=True)), "given": given}
            for values, given in zip(columns, givens, strict=True)
        ]

    def render_plot(self, index: int, context: VariantContext, caption: str = "") -> str:
        x, y = context["_x"], context["_y"]
        axes = (fit_axis("x", x), fit_axis("y", y)) if self.has_shared_axes else None
        return plot_grouped_scatter(
            x[:, index], y[:, index], x_label="x", y_label="y", fit=self.fit, axes=axes, caption=caption
        )

    def exhibits(self, context: VariantContext) -> str:
        plots = [
            self.render_plot(index, context, name_plot(letter)) for index, letter in enumerate(self.letters)
        ]
        return arrange_figures(plots)


def name_plot(letter: str) -> str:
    """Return the name that students see. It is a number, since papers give letters to the options."""
    return f"Plot {ascii_lowercase.index(letter) + 1}"


def _stack_plots(*columns: Array) -> Array:
    return np.stack(columns, axis=1)


def standardise_columns(values: Array) -> Array:
    centred = values - mean(values)
    return centred / np.sqrt(mean(centred * centred))


def sample_normal_scores(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return scipy.special.ndtri(sample_stratified_uniform(shape, rng))


def combine_with_correlation(x: Array, errors: Array, correlation: Array) -> tuple[Array, Array]:
    """Return standardised x and y with exactly `correlation`, and residuals like `errors`."""
    x, residuals = standardise_columns(x), standardise_columns(ResidualDiagnostics(x, errors).residuals)
    return x, correlation * x + np.sqrt(1 - correlation**2) * residuals


def sample_plain_clouds(
    sample_x: Callable[[tuple[int, ...], np.random.Generator], Array],
    n: int,
    count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return x and errors, each (n, count), that show no curve, funnel or outlier."""
    clouds = np.empty((2, n, 0))
    while clouds.shape[2] < count:
        shape = (n, 2 * (count - clouds.shape[2]) + 4)
        candidates = np.stack([sample_x(shape, rng), sample_normal_scores(shape, rng)])
        tests = ResidualDiagnostics(*candidates)
        is_plain = (tests.reset_p > 0.2) & (tests.white_p > 0.2) & (tests.largest_studentised < 3)
        clouds = np.concatenate([clouds, candidates[..., is_plain]], axis=2)
    return clouds[0, :, :count], clouds[1, :, :count]
