"""Extends a family with an author's variables, steps, conditions, figures and custom parts."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np

from engine.authored.figures.compiler import FigureCompiler
from engine.authored.parts import CustomPartBuilder
from engine.authored.steps import StepCompiler, wrap_field_errors
from engine.authored.variables import VariableSampler
from engine.evaluation.batches import build_single_batch, iter_batches
from engine.evaluation.context import VariantContext
from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.families.base import Family
from engine.families.custom.family import CustomSpec
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.expression import ExpressionHandler
from engine.quantities import ROUNDING, Array, Quantity, Values
from engine.specs import MAX_MAGNITUDE, CustomPartSpec, FormulaPart, ProblemSpec
from engine.text import check_template
from engine.types import ProblemError, Variant


def extend_family(family: Family[Any]) -> Family[Any]:
    spec = family.spec
    has_custom_parts = any(isinstance(part, CustomPartSpec) for part in spec.parts or ())
    has_figures = spec.figures or spec.figures_only
    has_additions = has_custom_parts or has_figures or spec.variables or spec.steps or spec.conditions
    return cast(Family[Any], _ExtendedFamily(family)) if has_additions else family


class _ExtendedFamily:
    """A proxy for a family that adds the author's declarations to the family's graph."""

    def __init__(self, base_family: Family[Any]) -> None:
        self._base_family = base_family
        spec: ProblemSpec = base_family.spec
        declared = base_family.declare()
        samples = base_family.sample(5, np.random.default_rng(0))[:1]
        self._base_graph = QuantityGraph(item for item in declared if isinstance(item, Quantity))
        dimensions, placeholders = _infer_namespace(base_family, self._base_graph, samples)
        variables = _index_by_field("variables", spec.variables)
        steps = _index_by_field("steps", spec.steps)
        parts = {
            field: p
            for field, p in _index_by_field("parts", spec.parts).items()
            if isinstance(p, CustomPartSpec)
        }
        _require_new_names(
            variables | steps | parts, {*placeholders, *dimensions, *(item.name for item in declared)}
        )

        self._variables = VariableSampler(
            variables, spec.rows if isinstance(spec, CustomSpec) else None, dimensions
        )
        self.is_fixed = base_family.is_fixed and not self._variables.are_random
        self._steps = StepCompiler(
            dimensions | self._variables.dimensions,
            [item.name for item in declared if isinstance(item, Quantity)],
        )
        self._steps.add_formulas(
            steps | {field: p for field, p in parts.items() if isinstance(p, FormulaPart)}
        )
        for field, condition in _index_by_field("conditions", spec.conditions).items():
            self._steps.conditions[condition] = self._steps.parse_condition(condition, field)

        [sample] = self._add_variables(samples, np.random.default_rng(0))
        self._figures = FigureCompiler(base_family, sample, self._steps)
        part_builder = CustomPartBuilder(self._steps, self._figures, spec.skills)
        added: list[Quantity | PartHandler] = [part_builder.declare_step(step) for step in spec.steps]
        added += [part_builder.declare_part(part, field) for field, part in parts.items()]
        self._declared = [*declared, *self._steps.hidden, *added]
        placeholders |= {*self._steps.formulas, *(variable.name for variable in spec.variables)}
        for field, template in (part_builder.templates | self._figures.templates).items():
            with wrap_field_errors(field):
                check_template(template, placeholders)
        if self._figures.columns.resolved:
            graph = QuantityGraph(item for item in self._declared if isinstance(item, Quantity))
            family = cast(Family[Any], self)
            self._figures.check_sample(
                VariantContext(family, sample, build_single_batch(family, graph, sample), 0)
            )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base_family, name)

    @property
    def has_download(self) -> bool:
        return self._base_family.has_download and not self._base_family.spec.figures_only

    def text(self, context: VariantContext) -> str:
        # The usual wording tells students to use data that they cannot see.
        family = self._base_family
        if family.spec.figures_only and ("introduction" in context or family.has_download):
            return next((f"{{{{{name}}}}}" for name in ("introduction", "context") if name in context), "")
        return family.text(context)

    def list_notes(self) -> Sequence[str]:
        family, notes = self._base_family, [*self._base_family.list_notes()]
        labels = [
            part.label
            for part in family.declare()
            if isinstance(part, Quantity) and part.name in family.asked
        ]
        if family.spec.figures_only and labels:
            notes.append(
                f"Students see no data, so your wording must let them work out: {', '.join(labels)}."
            )
        return notes

    def exhibits(self, context: VariantContext) -> str:
        usual_exhibits = "" if self._base_family.spec.figures_only else self._base_family.exhibits(context)
        return self._figures.render_exhibits(context) + usual_exhibits

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return self._declared

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        return self._add_variables(self._base_family.sample(count, rng), rng)

    def _add_variables(self, variants: list[Variant], rng: np.random.Generator) -> list[Variant]:
        if not self._variables.family_names:
            return self._variables.add_variables(variants, rng, {})
        extended: dict[int, Variant] = {}
        for positions, exact_values in iter_batches(self._base_family, self._base_graph, variants):
            batch = self._variables.add_variables(
                [variants[position] for position in positions], rng, exact_values
            )
            extended.update(zip(positions, batch, strict=True))
        return [extended[position] for position in range(len(variants))]

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        stored = ChainMap(variant.get("given", {}), variant.get("data", {}))
        return {
            **self._base_family.get_inputs(variant),
            **{name: stored[name] for name in self._variables.dimensions},
            **self._figures.columns.list_inputs(variant),
        }

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        custom_conditions = {
            phrase: formula.evaluate(exact_values) for phrase, formula in self._steps.conditions.items()
        }
        for name in (*self._variables.dimensions, *self._steps.formulas):
            custom_conditions[f"{name} has a value"] = np.abs(exact_values[name]) <= MAX_MAGNITUDE
        # A condition on a column must hold in every row.
        masks: dict[str, Any] = {
            phrase: np.atleast_2d(value != 0).all(axis=0) for phrase, value in custom_conditions.items()
        }
        masks |= self._figures.evaluate_conditions(exact_values)
        return {**self._base_family.evaluate_conditions(exact_values), **masks}

    def evaluate_preferences(self, exact_values: ExactValues) -> Mapping[str, Array]:
        masks = {
            f"the mistake “{label}” differs from the right answer to “{part.label}”": mask
            for part in self._declared
            if isinstance(part, ExpressionHandler)
            for label, mask in part.check_mistakes_differ(exact_values).items()
        }
        return {**self._base_family.evaluate_preferences(exact_values), **masks}


def _index_by_field(field: str, items: Sequence[Any] | None) -> dict[str, Any]:
    return {f"{field}.{index}": item for index, item in enumerate(items or ())}


def _require_new_names(items: Mapping[str, Any], used_names: set[str]) -> None:
    for field, item in items.items():
        if item.name in used_names:
            raise ProblemError((f"{field}.name", f"“{item.name}” is already in use; choose another name"))
        used_names.add(item.name)


def _infer_namespace(
    family: Family[Any], graph: QuantityGraph, samples: list[Variant]
) -> tuple[dict[str, int], set[str]]:
    """Return each value's dimensions (1: number, 2: column) and all placeholder names, from a sample."""
    if not samples:
        raise ProblemError(("", "No variant could be drawn from these settings."))
    [(_, exact_values)] = iter_batches(family, graph, samples)
    dimensions = {}
    for name in {*exact_values, *exact_values.graph.quantities} - {ROUNDING}:
        with suppress(KeyError):  # it needs an input that this problem's settings do not generate
            dimensions[name] = exact_values[name].ndim
    return dimensions, set(VariantContext(family, samples[0], exact_values, 0).get_printable_values())
