"""Fit a model formula in software, and read, test and use the fit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.evaluation.graph import ExactValues
from engine.families.base import AvailablePart
from engine.families.linear_model.comparison import DIFFERENCE_MARGIN
from engine.families.linear_model.fit import declare_fit, declare_fit_sections
from engine.families.linear_model.groups import declare_group_inputs
from engine.families.linear_model.influence import OBSERVATION_RULES, find_largest_row
from engine.families.linear_model.misfits import MODEL_INDEX, add_misfit_mistakes, build_designs, list_misfits
from engine.families.linear_model.placeholders import PLACEHOLDER_NAMES, build_placeholders
from engine.families.linear_model.spec import LinearModelSpec
from engine.families.linear_model.structure import LOG_BASES, ModelStructure
from engine.families.linear_model.topics import CHOICE_INPUTS, CHOICE_PREFERENCES, Topic, list_topics
from engine.families.linear_model.transformations import (
    BACK_TRANSFORMED_PARTS,
    LOG_SCALE_MARGIN,
    declare_parabola_inputs,
    declare_term_steps,
)
from engine.families.linear_model.weights import declare_weights, get_case_input
from engine.families.shared.model_family import ModelFamily
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Quantity, Values, declare_constant, reduce_all, reduce_any
from engine.rendering.plots import plot_residuals
from engine.types import Conventions, ProblemError, Variant

# R's lm() reports NA for a column that lies this close, relative to its length, to the earlier ones.
_R_RANK_TOLERANCE = 1e-7
_ADDED_LEVEL_COUNTS = range(3, 10)
_LISTING_SPEC = {"model": "y ~ x", "data": {"x": [1, 2, 3], "y": [1, 3, 2]}}


class LinearModelFamily(ModelFamily[LinearModelSpec]):
    name = "linear-model"
    label = "Linear model from a formula"
    summary = "Fit factors, interactions and transformations in software: tests, intervals and influence."
    spec_class = LinearModelSpec
    default_parts: tuple[str, ...] = ("coefficients", "r_squared", "prediction")
    choice_inputs = CHOICE_INPUTS
    reserved_names = (
        *ModelFamily.reserved_names,
        *PLACEHOLDER_NAMES,
        *("observation", "levels", "goal", "added_level_count"),
    )

    def __init__(self, spec: LinearModelSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        if text_columns := list(filter(self.source.is_categorical, self.formula.response.columns)):
            raise ProblemError(("model", f"the response {text_columns[0]} is text, but must be numeric"))
        self.reduced_design = self.designs.get("reduced_model")
        self.structure = ModelStructure(spec, self.design, self.reduced_design)
        self.topics = list_topics(self.structure)
        self._misfits = list_misfits(self.formula)
        self._terms = self.list_candidate_terms(spec.term)
        for index, name in enumerate(self.asked):
            for topic in self.topics:
                if any(part.label and part.name == name for part in topic.declarations):
                    self._require_topic(topic, name, f"parts.{index}")
        if (spec.observation or 0) > self.source.sizes[0]:
            raise ProblemError(("observation", f"a student may have only {self.source.sizes[0]} rows"))

    def _require_topic(self, topic: Topic, part: str, field: str) -> None:
        """Raise unless the model suits `topic`, and keep only the terms that its `part` can be about."""
        if not topic.is_available:
            raise ProblemError((field, f"the part {part} needs {topic.requirement}"))
        if topic.terms is not None:
            self._terms = [term for term in self._terms if term in topic.terms]
            if not self._terms:
                raise ProblemError(("term", f"the part {part} can only be about {', '.join(topic.terms)}"))

    @classmethod
    def list_available_parts(cls) -> list[AvailablePart]:
        family = cls(LinearModelSpec(title=cls.label, family=cls.name, **_LISTING_SPEC), Conventions())
        return [
            AvailablePart(part.name, part.label, part.kind, part.name in family.default_parts)
            for topic in family.topics
            for part in topic.declarations
            if part.label
        ]

    def list_formula_texts(self) -> Mapping[str, str]:
        reduced = {"reduced_model": self.spec.reduced_model} if self.spec.reduced_model else {}
        return {"model": self.spec.model, **reduced}

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return self._declared

    @cached_property
    def _declared(self) -> list[Quantity | PartHandler]:
        designs = {
            field: build_designs(design, self._misfits, self.levels) for field, design in self.designs.items()
        }
        declared = [
            *(quantity for quantity in self.declare_design() if quantity.name == "design"),
            *declare_fit(designs["model"], designs.get("reduced_model"), self.columns),
            *declare_fit_sections(self.design),
            *declare_weights(self.structure, designs["model"]),
            *declare_group_inputs(self.structure),
            *declare_term_steps(self.structure),
            *declare_parabola_inputs(self.structure, self.columns),
            declare_constant("significance_percent", 100 - self.spec.confidence),
            declare_constant("confidence", self.spec.confidence),
            *(part for topic in self.topics if topic.is_available for part in topic.declarations),
        ]
        quantities = [self._adapt_quantity(part) for part in declared if isinstance(part, Quantity)]
        return [
            *add_misfit_mistakes(quantities, self._misfits, self.asked),
            *(part for part in declared if not isinstance(part, Quantity)),
            *self.declare_columns({part.name for part in declared}),
        ]

    def _adapt_quantity(self, quantity: Quantity) -> Quantity:
        if quantity.name in ("sse", "reduced_sse") and {"partial_f", "extra_sum"}.intersection(self.asked):
            quantity = replace(quantity, margin=DIFFERENCE_MARGIN)
        is_logged = self.formula.response.function in LOG_BASES
        if is_logged and BACK_TRANSFORMED_PARTS.get(quantity.name) in self.asked:
            quantity = replace(quantity, margin=LOG_SCALE_MARGIN)
        return quantity

    @cached_property
    def is_case_drawn(self) -> bool:
        return any(
            column not in self.predict_at
            and not self.used_names.isdisjoint(["x_new", get_case_input(column)])
            for column in self.formula.predictor_columns
        )

    @cached_property
    def drawn_settings(self) -> dict[str, Sequence[Any]]:
        settings: dict[str, Sequence[Any]] = {}
        if self.is_input_used("_term"):
            settings["term"] = self._terms
        if self.is_input_used("_level") and self.structure.group:
            settings["levels"] = self.structure.level_pairs
        if self.is_input_used("goal"):
            settings["goal"] = ["mean", "single"]
        if self.is_input_used("added_level_count"):
            settings["added_level_count"] = _ADDED_LEVEL_COUNTS
        if self.is_input_used("observation") and self.spec.observation:
            settings["observation"] = [self.spec.observation]
        return settings

    @property
    def _observation_rules(self) -> list[str]:
        """The rules by which a student's row may be chosen. There are none if no row has to be."""
        if self.spec.observation or not self.is_input_used("observation"):
            return []
        rule = self.spec.choose_observation
        return ["random", *OBSERVATION_RULES] if rule == "mixed" else [rule]

    @cached_property
    def is_fixed(self) -> bool:  # type: ignore[override]
        return super().is_fixed and "random" not in self._observation_rules

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants = super().sample(count, rng)
        if self._observation_rules:
            rules = rng.choice(self._observation_rules, len(variants)).tolist()
            for variant, row in zip(variants, self._choose_observations(variants, rules, rng), strict=True):
                variant["given"]["observation"] = row
        return variants

    def _choose_observations(
        self, variants: list[Variant], rules: list[str], rng: np.random.Generator
    ) -> list[int]:
        """Return the row, from 1, that each of `rules` selects in its variant."""
        rows = [0] * len(variants)
        positions_by_size: dict[int, list[int]] = defaultdict(list)
        columns = [self.get_inputs(variant)["_columns"] for variant in variants]
        for position, values in enumerate(columns):
            positions_by_size[len(values[0])].append(position)
        for row_count, positions in positions_by_size.items():
            inputs = {
                "_columns": np.array([columns[position] for position in positions], float)
                .transpose(1, 2, 0)
                .copy(),
                "n": np.full(len(positions), float(row_count)),
                MODEL_INDEX: np.zeros(len(positions)),
            }
            exact_values = ExactValues(self.graph, inputs, len(positions), self.get_precision({}))
            by_rule = {
                rule: find_largest_row(exact_values[OBSERVATION_RULES[rule]])
                if rule in OBSERVATION_RULES
                else rng.integers(1, row_count, len(positions), endpoint=True)
                for rule in dict.fromkeys(rules)
            }
            for index, position in enumerate(positions):
                rows[position] = int(by_rule[rules[position]][index])
        return rows

    def _get_term(self, given: Mapping[str, Any]) -> str:
        return given.get("term") or self._terms[0]

    def _get_levels(self, given: Mapping[str, Any]) -> list[str]:
        return given.get("levels") or next(iter(self.structure.level_pairs), [])

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        given, labels = variant.get("given", {}), [level.label for level in self.structure.levels]
        return {
            **dict(zip(("_level", "_other_level"), map(labels.index, self._get_levels(given)), strict=False)),
            "added_level_count": given.get("added_level_count", _ADDED_LEVEL_COUNTS[0]),
            **super().get_inputs(variant),
            "_term": self.design.column_names.index(self._get_term(given)),
            "observation": given.get("observation") or self.spec.observation or 1,
            MODEL_INDEX: 0,
            **{misfit.input_name: index for index, misfit in enumerate(self._misfits, start=1)},
        }

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        conditions = {
            "every coefficient can be estimated": reduce_all(np.isfinite(exact_values["_coefficients"]))
        }
        if self.is_input_used("rse") or self.is_input_used("mse_error"):
            conditions["the fit is not perfect"] = exact_values["_sse"] > 0
        if "significant" in self.asked:
            conditions["some term is significant"] = reduce_any(exact_values["p_values"][1:] < 0.05)
        return conditions

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        is_independent = exact_values["_independence"] > 10 * _R_RANK_TOLERANCE
        preferences = {"no term is so nearly collinear that R drops it": is_independent}
        if self.is_input_used("cooks_distances"):
            preferences["no row has a coefficient to itself"] = reduce_all(
                np.isfinite(exact_values["cooks_distances"])
            )
        for phrase, test in (CHOICE_PREFERENCES[part] for part in self.asked if part in CHOICE_PREFERENCES):
            preferences[phrase] = test(exact_values)
        return preferences

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        given, case = context.given, self.get_new_case(context.variant)
        words = build_placeholders(self.structure, self._get_term(given), self._get_levels(given), case)
        return {**super().get_placeholders(context), **words}

    def text(self, context: VariantContext) -> str:
        task = (
            "The output is from the least-squares fit of `{{model}}`."
            if self.output
            else "Fit `{{model}}` by least squares, in R, Python or a spreadsheet."
        )
        sentences = [self.introduce_data() + task]
        if any(variable.function == "log" for variable in (self.formula.response, *self.formula.variables)):
            sentences.append("Here `log` is the natural logarithm.")
        if context["reference_list"] and self.formula.has_intercept and "reference_level" not in self.asked:
            sentences.append("The reference level is {{reference_list}}.")
        if not self.formula.has_intercept:
            sentences.append("The model has no intercept, so take SST, $R^2$ and $F$ about 0, as R does.")
        if self.reduced_design:
            sentences.append("The model to compare it with is `{{reduced_model}}`.")
        return " ".join(sentences)

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        return plot_residuals(context["fitted"], context["residuals"], x_label="Fitted value")
