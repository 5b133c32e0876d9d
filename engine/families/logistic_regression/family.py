"""Fit a model formula to a binary response, and read it as odds, probabilities and predictions."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.base import AvailablePart
from engine.families.logistic_regression import classification, fit, odds
from engine.families.logistic_regression.questions import MEANING, THRESHOLD_EFFECT
from engine.families.shared.model_family import ModelFamily, ModelSpec, TermName
from engine.families.shared.simulation_spec import BinarySimulationSpec
from engine.families.shared.software.layout import FittedModel
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, declare_constant, reduce_all
from engine.rendering.number_formatting import format_exactly
from engine.stats.least_squares import LeastSquaresFit
from engine.types import Conventions, ProblemError, Variant

_PARTS: tuple[Quantity | PartHandler, ...] = (
    *fit.QUANTITIES,
    *odds.QUANTITIES,
    *classification.QUANTITIES,
    MEANING,
    THRESHOLD_EFFECT,
)
_CONTRAST_PARTS = ("odds_ratio", "odds_change", "odds_ratio_interval", "meaning")
# R warns of "fitted probabilities numerically 0 or 1" a little beyond this.
_MAX_LOG_ODDS = 30
_MAX_CASE_LOG_ODDS = 4


class LogisticRegressionSpec(ModelSpec):
    simulation: BinarySimulationSpec | None = Field(None, title="Simulation")  # type: ignore[assignment]
    tables: tuple[Literal["summary", "confusion"], ...] = Field(  # type: ignore[assignment]
        ("summary",), min_length=1, title="Output to show"
    )
    event: str = Field(
        "",
        max_length=200,
        title="The event, in words",
        description="To end “the odds that”: a learner passes.",
    )
    term: TermName = ""
    increase: float = Field(
        1, gt=0, le=1e9, title="Rise for an odds ratio", description="In a numeric predictor's own units."
    )
    threshold: float = Field(
        0.5, gt=0, lt=1, title="Threshold", description="A fitted probability above this predicts the event."
    )
    confidence: float = Field(95, ge=50, le=99.9, title="Confidence level", description="In per cent.")


class LogisticRegressionFamily(ModelFamily[LogisticRegressionSpec]):
    """The input `_event` is the code of the modelled outcome. A mistake swaps it with `_other_outcome`."""

    name = "logistic-regression"
    label = "Logistic regression"
    summary = "Model a yes-or-no response: odds ratios, probabilities, deviance and a confusion table."
    spec_class = LogisticRegressionSpec
    default_parts: tuple[str, ...] = ("coefficients", "odds_ratios", "probability")
    reserved_names = (
        *ModelFamily.reserved_names,
        "term",
        "event",
        "event_code",
        "contrast",
        "unit_contrast",
        "is_additive",
        "threshold_move",
    )

    def __init__(self, spec: LogisticRegressionSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.outcomes = self._list_outcomes()
        self._contrasts, self._unit_contrasts = map(self._describe_contrasts, (spec.increase, 1))
        self._terms = self.list_candidate_terms(spec.term)
        if part := next((name for name in self.asked if name in _CONTRAST_PARTS), None):
            self._terms = [term for term in self._terms if term in self._contrasts]
            if not self._terms:
                field = "term" if spec.term else f"parts.{self.asked.index(part)}"
                suitable = f", such as {', '.join(self._contrasts)}" * bool(self._contrasts)
                message = f"the part {part} needs a term whose column is in no other term{suitable}"
                raise ProblemError((field, message))

    @classmethod
    def list_available_parts(cls) -> list[AvailablePart]:
        return [
            AvailablePart(p.name, p.label, p.kind, p.name in cls.default_parts) for p in _PARTS if p.label
        ]

    def _list_outcomes(self) -> tuple[str, ...]:
        response = self.formula.response
        if response.is_logical and not any(map(self.source.is_categorical, response.columns)):
            return "FALSE", "TRUE"
        if not response.is_column:
            message = "the response must be a column with two outcomes, or a comparison such as I(visits > 0)"
            raise ProblemError(("model", message))
        levels = self.source.list_levels(response.columns[0])
        if len(levels) != 2:
            shown = ", ".join(map(str, levels[:5])) + ", …" * (len(levels) > 5)
            raise ProblemError(
                ("model", f"the response {response.name} needs two outcomes, but has {len(levels)}: {shown}")
            )
        if not self.source.is_categorical(response.columns[0]) and list(levels) != [0, 1]:
            message = (
                f"a numeric response must be 0 or 1. Write I({response.name} == {levels[1]}) before the ~"
            )
            raise ProblemError(("model", message))
        return tuple(level if type(level) is str else f"{level:g}" for level in levels)

    def _describe_contrasts(self, increase: float) -> dict[str, str]:
        """Return what each coefficient compares, for those whose columns are in no other term."""
        contrasts = {}
        for name, column, index in zip(
            self.design.column_names, self.design.columns, self.design.term_indices, strict=True
        ):
            others = (term for other, term in enumerate(self.formula.terms, start=1) if other != index)
            shared = {source for term in others for variable in term for source in variable.columns}
            if len(column) != 1 or not shared.isdisjoint(column[0][0].columns):
                continue
            [(variable, level)] = column
            if not level:
                contrasts[name] = f"for a rise of {format_exactly(increase)} in {variable.name}"
            elif self.design.term_indices.count(index) < len(levels := self.design.factors[variable]):
                subject = variable.name if variable.is_logical else variable.columns[0]
                contrasts[name] = f"when {subject} is {level.label} instead of {levels[0].label}"
        return contrasts

    def describe_fitted_model(self) -> FittedModel:
        return FittedModel(self.design, outcomes=self.outcomes, threshold=self.spec.threshold)

    def declare(self) -> Sequence[Quantity | PartHandler]:
        design, has_intercept = self.design, self.formula.has_intercept
        increases = np.array(
            [1 if any(level for _, level in column) else self.spec.increase for column in design.columns]
        )

        def build_response(_columns: Array, _event: Array) -> Array:
            return design.build_response(self.unpack_columns(_columns)) == _event

        def fit_least_squares(design: Array, y: Array) -> Array:
            return LeastSquaresFit(design[has_intercept:], y, has_intercept).coefficients

        declared = [
            *(quantity for quantity in self.declare_design() if quantity.name != "y"),
            Quantity("y", build_response, exact=True),
            Quantity("_least_squares", fit_least_squares, exact=True),
            Quantity("_increase", lambda _term: increases[_term.astype(int)], exact=True),
            *fit.declare_fit(design),
            declare_constant("confidence", self.spec.confidence),
            declare_constant("threshold", self.spec.threshold),
            *_PARTS,
        ]
        return [*declared, *self.declare_columns({part.name for part in declared})]

    @cached_property
    def drawn_settings(self) -> dict[str, Sequence[Any]]:
        settings: dict[str, Sequence[Any]] = {}
        if "meaning" in self.asked or any(map(self.is_input_used, ("_term", "term", "contrast"))):
            settings["term"] = self._terms
        if "meaning" in self.asked:
            settings["is_additive"] = (0, 1)
        if "threshold_effect" in self.asked:
            settings["threshold_move"] = ("raised", "lowered")
        return settings

    def _get_term(self, variant: Variant) -> str:
        return variant.get("given", {}).get("term") or self._terms[0]

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        term_index = self.design.column_names.index(self._get_term(variant))
        return {**super().get_inputs(variant), "_term": term_index, "_event": 1, "_other_outcome": 0}

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        is_estimable = exact_values["_is_estimable"] == 1
        return {
            "every coefficient can be estimated": is_estimable,
            "the predictors do not separate the two outcomes, even within one group": ~is_estimable
            | (
                reduce_all(np.isfinite(exact_values["_coefficients"]))
                & (np.ptp(exact_values["y"], axis=0) > 0)
            ),
        }

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        log_odds = np.abs(exact_values["fitted_log_odds"])
        preferences = {"no fitted probability is 0 or 1 to R": reduce_all(log_odds < _MAX_LOG_ODDS)}
        if self.is_case_drawn:
            is_moderate = np.abs(exact_values["log_odds"]) < _MAX_CASE_LOG_ODDS
            preferences["the case to predict has a probability from 0.02 to 0.98"] = is_moderate
        if self._uses_threshold:
            is_clear = np.abs(exact_values["fitted"] - self.spec.threshold) > 1e-5
            preferences["no fitted probability is on the threshold"] = reduce_all(is_clear)
            counts = exact_values["confusion_table"]
            preferences["no cell of the confusion table is empty"] = (counts > 0).all(axis=(0, 1))
        return preferences

    @property
    def _uses_threshold(self) -> bool:
        return self.is_input_used("confusion_table") or (
            self.spec.show != "data" and "confusion" in self.spec.tables
        )

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        response, term = self.formula.response, self._get_term(context.variant)
        event = (
            f"{response.columns[0]} is {self.outcomes[1]}"
            if response.is_column
            else response.name.removeprefix("I")
        )
        code = event[1:-1] if response.is_logical and event.startswith("(") else event
        return {
            **super().get_placeholders(context),
            "term": term,
            "event": self.spec.event or code,
            "event_code": code,
            "unit_contrast": self._unit_contrasts.get(term, ""),
            "contrast": self._contrasts.get(term, f"for the term {term}"),
        }

    def text(self, context: VariantContext) -> str:
        task = (
            "Fit the logistic regression `{{model}}` in R or Python."
            if self.spec.show == "data"
            else "The output is from the logistic regression `{{model}}`."
        )
        sentences = [
            self.introduce_data() + task,
            "It models the probability that {{event}}" + " ({{event_code}})" * bool(self.spec.event) + ".",
        ]
        if context["reference_list"] and self.formula.has_intercept:
            sentences.append("The reference level is {{reference_list}}.")
        if self._uses_threshold:
            sentences.append(classification.CLASSIFICATION_RULE)
        return " ".join(sentences)
