"""Problems on ridge regression and the lasso."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.catalog.scenarios import Predictor, Scenario
from engine.evaluation.context import VariantContext
from engine.families.ridge_lasso import samples
from engine.families.ridge_lasso.quantities import COEFFICIENT_NAMES, ONE_PREDICTOR, ORTHONORMAL
from engine.families.ridge_lasso.questions import FACTS, LASSO_PATH_QUESTIONS, PATH_METHOD, PATH_STEPS
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec, build_variants
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values
from engine.rendering.number_formatting import format_exactly
from engine.rendering.plots import plot_coefficient_paths
from engine.text import data_table
from engine.types import Conventions, ProblemError, Variant

_EXERCISES: Mapping[str, Sequence[Quantity | PartHandler]] = {
    "sums": ONE_PREDICTOR,
    "estimates": ORTHONORMAL,
    "lasso_path": LASSO_PATH_QUESTIONS,
    "path": (PATH_METHOD,),
}
_PATH_TEXT = (
    "{{who}} predicts {{y_name}} from four standardised predictors, %s. The plot shows each coefficient as "
    r"the penalty $\lambda$ grows."
)
_TEXTS = {
    "sums": r"{{introduction}} The table summarises them, for a line $\hat y = b_0 + b_1 x$ that predicts "
    "{{y_name}} from {{x_name}}.",
    "estimates": "Four predictors are uncorrelated, and each has a mean of 0 and a sum of squares of 1. "
    "The table gives the least-squares coefficients.",
    "lasso_path": _PATH_TEXT % "with the lasso",
    "path": _PATH_TEXT % "with a penalty on the size of the coefficients",
}
_SUMS = {"$n$": "n", r"$\bar x$": "mean_x", r"$\bar y$": "mean_y", "$S_{xx}$": "sxx", "$S_{xy}$": "sxy"}


class RidgeLassoFamily(ScenarioFamily[ScenarioFamilySpec]):
    """A variant holds, in `given`, the values of those exercises that its parts belong to."""

    name = "ridge-lasso"
    label = "Ridge and lasso"
    summary = "A penalised slope by hand, soft thresholding, and reading coefficient paths."
    spec_class = ScenarioFamilySpec
    default_parts = ("slope", "ridge_slope", "ridge_intercept")

    def __init__(self, spec: ScenarioFamilySpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self._exercises = [
            name for name, parts in _EXERCISES.items() if any(part.name in self.asked for part in parts)
        ]
        if {"lasso_path", "path"}.issubset(self._exercises):
            raise ProblemError(
                ("parts", "the questions on a lasso path would reveal the answer to path_method")
            )

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*(part for parts in _EXERCISES.values() for part in parts), *PATH_STEPS, FACTS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        scenarios = [self.get_scenario(given) for given in settings]
        columns = samples.sample_sums(scenarios, rng)  # always, for authors' own parts
        if "estimates" in self._exercises:
            columns |= samples.sample_estimates(count, rng)
        if "lasso_path" in self._exercises or "path" in self._exercises:
            slopes = np.array(
                [[sum(x.slope) for x in _list_path_predictors(scenario)] for scenario in scenarios]
            )
            # Ridge is drawn more often, because more of its variants fail their condition.
            is_lasso = (rng.random(count) < 0.38) | ("lasso_path" in self._exercises)
            columns |= samples.sample_paths(np.where(slopes < 0, -1, 1), is_lasso, rng)
        return build_variants(settings, **columns)

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        if "path" in self._exercises:
            is_clear = np.abs(exact_values["paths"]).min(axis=(0, 1)) >= 0.12
            return {"ridge paths stay visibly clear of 0": is_clear | (exact_values["is_lasso"] == 1)}
        if "lasso_path" not in self._exercises:
            return {}
        return {
            "the marked penalty is clear of every kink": exact_values["marked_index"] > 0,
            "one predictor clearly lasts longest": exact_values["last_lead"] >= 2,
        }

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        preferences = {}
        if "ridge_intercept" in self.asked:
            ratio = np.abs(exact_values["ridge_intercept"] / exact_values["ridge_rise"])
            preferences["the intercept is clear of 0"] = ratio > 0.1
        if "lasso_slope" in self.asked:
            ridge_slope = exact_values["sxy"] / (exact_values["sxx"] + exact_values["lasso_penalty"])
            # The gap also covers a lasso slope that is worked from the student's rounded least-squares one.
            is_alike = np.isclose(
                ridge_slope, exact_values["lasso_slope"], rtol=0.03, atol=2.5 / 10**self.min_decimals
            )
            preferences["ridge gives another slope"] = ~is_alike
        return preferences

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        scenario = self.get_scenario(context.given)
        return {
            **super().get_placeholders(context),
            **{f"predictor_{number}": name for number, name in enumerate(_list_path_names(scenario), 1)},
            "introduction": scenario.format_introduction(context.given["n"]),
        }

    def text(self, context: VariantContext) -> str:
        texts = "\n\n".join(_TEXTS[name] for name in self._exercises)
        return (
            texts
            or "Ridge regression and the lasso add a penalty on the size of the slopes to the squared errors."
        )

    def exhibits(self, context: VariantContext) -> str:
        given, html = context.given, ""
        if "sums" in self._exercises:
            values = [format_exactly(given[name]) for name in _SUMS.values()]
            html += data_table(
                [("", list(map(context.render_inline, _SUMS))), ("Value", values)], row_headers=True
            )
        if "estimates" in given:
            names = list(map(context.render_inline, COEFFICIENT_NAMES))
            html += data_table(
                [("", names), ("Least squares", given["estimates"])], decimals=1, row_headers=True
            )
        if "paths" in given:
            paths = dict(zip(_list_path_names(self.get_scenario(given)), given["paths"], strict=True))
            marked = (
                samples.PATH_PENALTIES[given["marked_index"]] if "kept_predictors" in self.asked else None
            )
            html += plot_coefficient_paths(
                samples.PATH_PENALTIES, paths, y_label="Coefficient", marked_x=marked
            )
        return html


def _list_path_predictors(scenario: Scenario) -> list[Predictor]:
    """Return the predictors of `scenario`, with numbered ones added if it has too few."""
    predictors = list(scenario.predictors[: samples.PATH_PREDICTOR_COUNT])
    numbers = range(len(predictors) + 1, samples.PATH_PREDICTOR_COUNT + 1)
    return predictors + [Predictor(name=f"predictor {number}") for number in numbers]


def _list_path_names(scenario: Scenario) -> list[str]:
    return [x.name[0].upper() + x.name[1:] for x in _list_path_predictors(scenario)]
