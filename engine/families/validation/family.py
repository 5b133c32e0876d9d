"""Problems on test sets, cross-validation, and choosing a degree or a penalty."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec
from engine.families.validation import samples
from engine.families.validation.quantities import HOLDOUT, K_FOLD, LEAVE_ONE_OUT
from engine.families.validation.questions import FACTS, INDEXES, TUNING_QUESTIONS, get_tuned_name
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, reduce_all
from engine.rendering.plots import plot_error_curves
from engine.text import data_table
from engine.types import Conventions, Variant

_EXERCISES: Mapping[str, Sequence[Quantity | PartHandler]] = {
    "holdout": HOLDOUT,
    "folds": K_FOLD,
    "leave_one_out": LEAVE_ONE_OUT,
    "degree": TUNING_QUESTIONS,
}
_CROSS_VALIDATED = (
    f" Each is judged by {samples.TUNING_FOLD_COUNT}-fold cross-validation on {samples.TUNING_CASE_COUNT} "
    "{{cases}}. The errors are mean squared errors."
)
_TEXTS = {
    "holdout": "{{who}} splits the data into a training set and a test set. Least squares on the training "
    r"set gives $\hat y = {{intercept}} {{slope:+}}x$, after rounding, where $x$ is {{x_described}} and $y$ "
    "is {{y_described}}.",
    "folds": "{{who}} judges a model for {{y_name}} by {{fold_count}}-fold cross-validation on "
    "{{case_count}} {{cases}}. The table gives the mean squared errors of each round.",
    "leave_one_out": "{{who}} fits a line to {{loo_count}} {{cases}}, to predict {{y_described}} from "
    "{{x_name}}. The table gives each one's residual $e$ and leverage $h$.",
    "degree": "{{who}} fits polynomials in {{x_name}} to predict {{y_name}}." + _CROSS_VALIDATED,
    "penalty": "{{who}} predicts {{y_name}} from many standardised predictors by ridge regression, with "
    r"several penalties $\lambda$." + _CROSS_VALIDATED,
}


class ValidationSpec(ScenarioFamilySpec):
    tuned: Literal["degree", "penalty"] = Field(
        "degree",
        title="Students choose",
        description="The degree of a polynomial, or the penalty of a ridge fit.",
    )


class ValidationFamily(ScenarioFamily[ValidationSpec]):
    """A variant holds, in `given`, the values of those exercises that its parts belong to."""

    name = "validation"
    label = "Validation"
    summary = "Training and test error, k-fold and leave-one-out, and choosing a degree or a penalty."
    spec_class = ValidationSpec
    default_parts = ("training_mse", "test_mse")

    def __init__(self, spec: ValidationSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self._exercises = [
            name for name, parts in _EXERCISES.items() if any(part.name in self.asked for part in parts)
        ]

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return [*(part for parts in _EXERCISES.values() for part in parts), *INDEXES, FACTS]

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        settings = self.sample_settings(count, rng)
        scenarios = [self.get_scenario(given) for given in settings]
        arrays: dict[str, Array] = {}
        if "holdout" in self._exercises:
            arrays |= samples.sample_holdout(scenarios, rng)
        if "leave_one_out" in self._exercises:
            arrays |= samples.sample_leave_one_out(scenarios, rng)
        if "degree" in self._exercises:
            arrays |= samples.sample_tuning(self.spec.tuned, count, "one_se_setting" in self.asked, rng)
        columns = {name: values.tolist() for name, values in arrays.items()}
        if "folds" in self._exercises:
            columns |= samples.sample_folds(count, rng)
        return [
            {"data": {}, "given": setting | dict(zip(columns, values, strict=True))}
            for setting, *values in zip(settings, *columns.values(), strict=False)  # tuning may give fewer
        ]

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions = {}
        if "holdout" in self._exercises:
            conditions["the line is not level"] = exact_values["slope"] != 0
        if "leave_one_out" in self._exercises:
            conditions["no leverage is near 1"] = reduce_all(exact_values["leverages"] < 0.85)
        return conditions

    def text(self, context: VariantContext) -> str:
        names = [get_tuned_name(context) if name == "degree" else name for name in self._exercises]
        return (
            "\n\n".join(_TEXTS[name] for name in names)
            or "A model should be judged on cases that it has not seen."
        )

    def exhibits(self, context: VariantContext) -> str:
        return "".join(_RENDERERS[name](context) for name in self._exercises)


def _render_holdout(context: VariantContext) -> str:
    return "".join(
        data_table(
            [(context.render_inline(f"${axis}$"), context.given[f"{name}_{axis}"]) for axis in "xy"],
            caption=f"{name.capitalize()} set",
        )
        for name in ("training", "test")
    )


def _render_folds(context: VariantContext) -> str:
    columns = {
        "Fold held out": [str(index + 1) for index in range(context.given["fold_count"])],
        "Error on the other folds": context.given["fitted_errors"],
        "Error on this fold": context.given["held_out_errors"],
    }
    return data_table(columns, decimals=1, row_headers=True)


def _render_leave_one_out(context: VariantContext) -> str:
    columns = [("Case", [str(index + 1) for index in range(context.given["loo_count"])])]
    for symbol, name in [("x", "loo_x"), ("e", "residuals"), ("h", "leverages")]:
        columns.append((context.render_inline(f"${symbol}$"), context.given[name]))
    return data_table(columns, row_headers=True)


def _render_tuning(context: VariantContext) -> str:
    tuned, given = get_tuned_name(context), context.given
    label, values = "Penalty λ" if tuned == "penalty" else "Degree", samples.TUNING_VALUES[tuned]
    curves = {"Training": given["training_errors"], "Cross-validation": given["cv_errors"]}
    columns: dict[str, Any] = {label: [str(value) for value in values], **curves}
    standard_errors = {}
    if "one_se_setting" in context.family.asked:
        columns["Its standard error"] = standard_errors["Cross-validation"] = given["cv_standard_errors"]
    plot = plot_error_curves(
        values, curves, x_label=label, standard_errors=standard_errors, log_x=tuned == "penalty"
    )
    return plot + data_table(columns, decimals=1, row_headers=True)


_RENDERERS = {
    "holdout": _render_holdout,
    "folds": _render_folds,
    "leave_one_out": _render_leave_one_out,
    "degree": _render_tuning,
}
