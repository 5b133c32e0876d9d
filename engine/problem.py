"""A problem compiled from its spec, which generates, renders and marks variants."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.compilation import build_family, select_parts
from engine.evaluation.batches import build_single_batch, iter_batches
from engine.evaluation.context import VariantContext
from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.generation.generator import VariantGenerator
from engine.grading.findings import TOO_FEW_DECIMALS, QuantityResult
from engine.grading.numeric_answers import grade_numeric_answers
from engine.grading.simulator import StudentSimulator
from engine.grading.stated_precision import choose_default_method
from engine.parsing.numbers import PLAIN_DECIMAL, parse_number
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.expression import ExpressionHandler
from engine.parts.handlers.numeric import NumericPart
from engine.quantities import Array, Quantity
from engine.rendering.notation import apply_notation
from engine.rendering.worked_solutions import group_steps_by_part, list_optional_steps
from engine.specs import PartSpec
from engine.text import TextError, check_template, find_placeholders, render, render_inline
from engine.types import (
    Answer,
    Answers,
    Conventions,
    Explanation,
    InputNote,
    Mark,
    ParsedNumber,
    Part,
    ProblemError,
    Question,
    Remarks,
    Statement,
    Variant,
    Verdict,
)

_DEFAULT_CONVENTIONS = Conventions()
_MAX_NUMBERS_PER_DRAW = 600_000
_OUTPUT_SAMPLE_SIZE = 12
# Raised when marking a variant that this problem could not have generated.
INVALID_VARIANT_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


class CompiledProblem:
    """Immutable after construction, so callers may cache it and share it between threads."""

    def __init__(self, spec: Mapping[str, Any], conventions: Conventions = _DEFAULT_CONVENTIONS) -> None:
        self.conventions = conventions
        self.family = family = build_family(spec, conventions)
        self.spec = family.spec
        declared = family.output.adapt_parts(family.declare()) if family.output else family.declare()
        self.graph = QuantityGraph([part for part in declared if isinstance(part, Quantity)], family.habits)
        self._settings = {part.name: part for part in self.spec.parts or ()} or {
            name: PartSpec(name=name) for name in family.asked
        }
        asked = select_parts(declared, family.asked)
        self.parts = tuple(
            Part(
                name,
                part.kind,
                apply_notation(part.label, conventions),
                self._settings[name].points,
                part.skill,
            )
            for name, part in asked.items()
        )
        numbers = {name: part for name, part in asked.items() if isinstance(part, Quantity)}
        rounded = [
            name for name in numbers if not numbers[name].exact and self._settings[name].tolerance is None
        ]
        self.numeric = {
            name: NumericPart(part, self._settings[name], self.spec, conventions, name in rounded[:1])
            for name, part in numbers.items()
        }
        self.handlers = {name: part for name, part in asked.items() if not isinstance(part, Quantity)}
        method = self.spec.method or choose_default_method(
            family.max_row_count,
            has_decimals="decimals" in self.spec.model_fields_set,
            asks_for_working=any(part.is_working for part in numbers.values()),
        )
        fields = [name for part in self.numeric.values() for name in part.fields]
        steps = list_optional_steps(self.graph, fields, family.max_row_count) if method == "hand" else []
        self.steps = tuple(
            Part(step.name, step.kind, apply_notation(step.label, conventions), 0, step.skill)
            for step in steps
        )
        self._step_fields = {
            step.name: NumericPart(step, PartSpec(name=step.name), self.spec, conventions, False)
            for step in steps
        }
        self._working_order = self.graph.sort_topologically([*fields, *self._step_fields])
        self.tolerances = self._collect_tolerances()
        self._steps = group_steps_by_part(
            self.graph, {name: part.fields for name, part in self.numeric.items()}
        )
        # The numbers in an expression must meet the marking invariants, as asked numbers do.
        coefficients = {
            name: (replace(self.graph.quantities[name], label=handler.label), handler.tolerance)
            for handler in self.handlers.values()
            if isinstance(handler, ExpressionHandler)
            for name in handler.list_coefficients()
            if name not in self.tolerances
        }
        if family.output:
            sample = family.sample(_OUTPUT_SAMPLE_SIZE, np.random.default_rng(0))
            batches = [exact_values for _, exact_values in iter_batches(family, self.graph, sample)]
            self.graph.output = family.output.bind_graph(self.graph, list(numbers), batches)
        self.generator = VariantGenerator(
            family,
            self.graph,
            [*numbers.values(), *(quantity for quantity, _ in coefficients.values())],
            self.tolerances | {name: tolerance for name, (_, tolerance) in coefficients.items()},
            method,
        )
        part_labels = {
            name: apply_notation(label, conventions) for name, label in self._iter_mistake_labels()
        }
        self.part_mistake_labels = frozenset(part_labels.values())
        step_labels = {
            mistake.name: apply_notation(mistake.label, conventions)
            for name in self.tolerances
            for step in self.graph.list_steps(name)
            for mistake in step.mistakes
        }
        self.mistakes: Mapping[str, str] = step_labels | part_labels
        if not self.spec.skills:
            skills = tuple(dict.fromkeys(part.skill for part in self.parts))
            self.spec = self.spec.model_copy(update={"skills": skills})
        self._check_spec()

    def _collect_tolerances(self) -> dict[str, float | None]:
        asked_by: dict[str, NumericPart] = {}
        for part in self.numeric.values():
            for name in part.fields:
                if asked_by.setdefault(name, part) is not part:
                    raise ProblemError(
                        ("parts", f"{asked_by[name].name} and {part.name} ask for the same numbers")
                    )
        return {name: asked_by[name].tolerance for name in self._working_order if name in asked_by}

    def _iter_mistake_labels(self) -> Iterator[tuple[str, str]]:
        for name in self.tolerances:
            for mistake in (*self.graph.quantities[name].mistakes, TOO_FEW_DECIMALS):
                yield mistake.name, mistake.label
        for handler in self.handlers.values():
            yield from handler.mistake_labels.items()

    def _check_spec(self) -> None:
        """Raise at compile time for errors that would occur in an attempt: bad fixed data or templates."""
        wording = {"text": self.spec.text}
        for index, part in enumerate(self._settings.values()):
            wording[f"parts.{index}.prompt"] = part.prompt
            wording.update(
                {f"parts.{index}.hints.{hint_index}": hint for hint_index, hint in enumerate(part.hints)}
            )
        if not (self.family.is_fixed or self.numeric or any(wording.values())):
            return
        samples = self.generator.sample_candidates(1, np.random.default_rng(0))
        for sample in samples:
            self.graph.validate_inputs(self.tolerances, self.family.get_inputs(sample))
        if self.family.is_fixed:
            self.generator.require_conditions(samples)
        if not any(wording.values()):
            return
        context = self._build_context(
            samples[0] if samples else self.generate_variants(1, np.random.default_rng(0))[0]
        )
        for field, template in wording.items():
            try:
                used = context.get_printable_values(find_placeholders(template))
                # All the values are computed only for the error, which lists them.
                check_template(
                    template,
                    used if len(used) == len(find_placeholders(template)) else context.get_printable_values(),
                )
            except TextError as error:
                raise ProblemError((field, str(error))) from None

    def generate_variants(self, count: int, rng: np.random.Generator) -> list[Variant]:
        # The generator keeps every variant's working arrays until it returns.
        step = max(1, _MAX_NUMBERS_PER_DRAW // self.generator.calibration.size)
        counts = (min(step, count - start) for start in range(0, count, step))
        return [variant for batch_size in counts for variant in self._generate_batch(batch_size, rng)]

    def _generate_batch(self, count: int, rng: np.random.Generator) -> list[Variant]:
        variants = []
        listed: dict[int, dict[str, list[Any]]] = {}
        for candidate, exact_values, index in self.generator.generate_variants(count, rng):
            if id(exact_values) not in listed:
                listed[id(exact_values)] = {name: _serialize_key(exact_values[name]) for name in self.numeric}
            key = {name: values[index] for name, values in listed[id(exact_values)].items()}
            variant = {"data": {}, "given": {}, **candidate, "key": key}
            if self.handlers:
                self._generate_options(VariantContext(self.family, variant, exact_values, index), rng)
            variants.append(variant)
        return variants

    def _generate_options(self, context: VariantContext, rng: np.random.Generator) -> None:
        variant = context.variant
        for name, handler in self.handlers.items():
            if (drawn := handler.generate_options(context, rng)) is not None:
                variant["drawn"] = {**context.drawn, name: drawn}
            variant["key"][name] = handler.get_key(context)
        variant["key"] = {part.name: variant["key"][part.name] for part in self.parts}

    def compute_exact_values(self, variant: Variant) -> ExactValues:
        """Return the exact values of `variant`, to share between rendering and explaining it."""
        return build_single_batch(self.family, self.graph, variant)

    def render_statement(self, variant: Variant, exact_values: ExactValues | None = None) -> Statement:
        context = self._build_context(variant, exact_values=exact_values)
        questions = tuple(self._render_question(context, part) for part in self.parts)
        text = (
            render(self.spec.text, context) if self.spec.text else context.render(self.family.text(context))
        )
        steps = tuple(self._step_fields[part.name].render_step_question(context, part) for part in self.steps)
        return Statement(text, self.family.exhibits(context), questions, self.family.has_download, steps)

    def describe_answers(self, variant: Variant, answers: Answers) -> dict[str, list[str]]:
        """Return `answers` as lists of text by part, with option values replaced by their text."""
        selections = {
            name: [answer] if isinstance(answer, str) else answer for name, answer in answers.items()
        }
        if with_options := [
            part for part in self.parts if part.name in self.handlers and part.name in selections
        ]:
            context = self._build_context(variant)
            for part in with_options:
                selections[part.name] = self.handlers[part.name].describe_selections(
                    context, part, selections[part.name]
                )
        return selections

    def _render_question(self, context: VariantContext, part: Part) -> Question:
        question = (self.numeric.get(part.name) or self.handlers[part.name]).render_question(context, part)
        settings = self._settings[part.name]
        if settings.prompt:
            question = question._replace(prompt_html=render_inline(settings.prompt, context))
        if settings.hints:
            question = question._replace(hints_html=tuple(render(hint, context) for hint in settings.hints))
        return question

    def get_significant_digits(self, variant: Variant, part: str) -> int:
        """Return the significant digits asked for `part`, or 0 if it asks for none."""
        numeric = self.numeric.get(part)
        return numeric.get_significant_digits(self.family.get_precision(variant)) if numeric else 0

    def find_outdated_precision(self) -> str | None:
        """Return a message if variants that store no precision were shown one that breaks an invariant."""
        if not self.numeric:
            return None
        implicit = self.family.get_precision({})
        violation = self.generator.find_violation(implicit)
        if not violation:
            return None
        return (
            f"{violation} at the {implicit.describe()} that students were told to keep. "
            f"New attempts ask for {self.generator.calibration.precision.describe()}."
        )

    def parse_answer(self, part: str, text: str, variant: Variant | None = None) -> ParsedNumber:
        """Parse one field or table cell as marking will. Only with `variant` is the field's unit known."""
        if numeric := self.numeric.get(part) or self._step_fields.get(part):
            needs_unit = numeric.has_variable_unit and not PLAIN_DECIMAL.fullmatch(text)
            return numeric.parse_text(
                text, numeric.get_unit(self._build_context(variant)) if variant and needs_unit else ""
            )
        if isinstance(self.handlers.get(part), ExpressionHandler):  # it has an error message, but no value
            note = self.describe_expression(part, text)
            return ParsedNumber(None, note.text if note.is_unreadable else "")
        return parse_number(text, number_format=self.conventions.number_format)

    def describe_expression(self, part: str, text: str) -> InputNote:
        """Describe how marking reads `text` as the answer to `part`, whose kind must be `expression`."""
        handler = self.handlers[part]
        assert isinstance(handler, ExpressionHandler), f"part {part!r} is not an expression"
        return handler.describe_input(text, self.conventions.number_format)

    def mark_answers(
        self, variants: Sequence[Variant], answers: Sequence[Answers], remarks: Sequence[Remarks] = ()
    ) -> list[dict[str, Mark]]:
        """Return the marks by part for each of `variants`, given the corresponding `answers`.

        Keys are recomputed from `data` and `given`, so a corrected version changes marks. If `remarks` has
        one dict per variant, they are filled in, and spare `build_explanation` the grading.
        """
        marked: list[dict[str, Mark]] = [{}] * len(variants)
        names = [part.name for part in self.parts]
        for positions, exact_values in iter_batches(self.family, self.graph, variants):
            sheets = [_normalize_answers(answers[position]) for position in positions]
            cells, results = self._grade_numeric_parts(
                exact_values, [variants[position] for position in positions], sheets
            )
            marks = {name: part.build_marks(cells[name], results) for name, part in self.numeric.items()}
            for name, part in self.numeric.items() if remarks else ():
                for index, remark in part.build_remarks(results).items():
                    remarks[positions[index]][name] = remark
            if self.handlers:
                contexts = [
                    VariantContext(self.family, variants[position], exact_values, index, sheets[index])
                    for index, position in enumerate(positions)
                ]
                for name, handler in self.handlers.items():
                    marks[name] = [self._mark_with_handler(handler, context) for context in contexts]
            for position, *row in zip(positions, *[marks[name] for name in names], strict=True):
                marked[position] = dict(zip(names, row, strict=True))
        return marked

    def _mark_with_handler(self, handler: PartHandler, context: VariantContext) -> Mark:
        mark = handler.mark_answer(context, context.answers.get(handler.name))
        if mark.verdict != Verdict.FOLLOW_THROUGH:
            return mark
        return mark._replace(
            credit=mark.credit * self.spec.get_follow_through_credit(self._settings[handler.name])
        )

    def _grade_numeric_parts(
        self, exact_values: ExactValues, variants: Sequence[Variant], sheets: Sequence[Answers]
    ) -> tuple[dict[str, Array], dict[str, QuantityResult]]:
        def get_context(index: int) -> VariantContext:
            return VariantContext(self.family, variants[index], exact_values, index)

        cells, submitted, bound_masks = {}, {}, {}
        answered = set[str]().union(*sheets) if self._step_fields else ()
        steps = {name: step for name, step in self._step_fields.items() if name in answered}
        for name, part in (self.numeric | steps).items():
            if not np.isfinite(exact_values[name]).all():  # an error for staff, never a mark of 0
                raise ProblemError(("", f"“{part.quantity.label}” has no value on this data."))
            answers = [sheet.get(name) for sheet in sheets]
            cells[name] = part.parse_answers(answers, exact_values[name], get_context)
            if part.quantity.is_p_value:
                bound_masks[name] = part.find_upper_bounds(answers, exact_values[name])
            submitted.update(part.split_by_field(cells[name]))
        if not submitted:
            return cells, {}
        in_order = {name: submitted[name] for name in self._working_order if name in submitted}
        return cells, grade_numeric_answers(exact_values, in_order, self.tolerances, bound_masks)

    def build_explanation(
        self,
        variant: Variant,
        answers: Answers,
        remarks: Remarks | None = None,
        unworked: Collection[str] = (),
        exact_values: ExactValues | None = None,
    ) -> Explanation:
        """Return each part's solution. Numeric parts in `unworked` get only their key and feedback."""
        context = self._build_context(variant, answers, exact_values)
        remarks = self._compute_remarks(context) if remarks is None else remarks
        solutions = {
            name: self.numeric[name].build_solution(
                context, remarks.get(name, {}), () if name in unworked else self._steps[name]
            )
            if name in self.numeric
            else self.handlers[name].build_solution(context, context.answers.get(name))
            for name in (part.name for part in self.parts)
        }
        submitted = {
            name: number
            for name, part in self.numeric.items()
            if not part.quantity.columns
            and math.isfinite(number := part.parse_value(context.answers.get(name)))
        }
        return Explanation(solutions, self.family.render_figures(context, submitted))

    def render_feedback(
        self, variant: Variant, answers: Answers, remarks: Remarks | None = None
    ) -> dict[str, str]:
        """Return HTML by part that names the mistake in `answers`, but reveals no key."""
        context = self._build_context(variant, answers)
        remarks = self._compute_remarks(context) if remarks is None else remarks
        return {
            part.name: self.numeric[part.name].render_feedback(context, remarks.get(part.name, {}))
            if part.name in self.numeric
            else self.handlers[part.name].render_feedback(context, context.answers.get(part.name))
            for part in self.parts
        }

    def has_working(self, part: str) -> bool:
        """Return whether the numeric part `part` has a worked solution."""
        return any(step.working for step in self._steps[part]) or bool(self.numeric[part].quantity.columns)

    def _compute_remarks(self, context: VariantContext) -> Remarks:
        _, results = self._grade_numeric_parts(context.batch, [context.variant], [context.answers])
        return {name: part.build_remarks(results)[0] for name, part in self.numeric.items()}

    def simulate_answers(
        self, variants: Sequence[Variant], rng: np.random.Generator, slip_rate: float = 0.0
    ) -> list[dict[str, Answer]]:
        """Simulate answers with correct rounding. Errors occur at `slip_rate` per part, and propagate."""
        sheets: list[dict[str, Answer]] = [{} for _ in variants]
        for positions, exact_values in iter_batches(self.family, self.graph, variants):
            simulator = StudentSimulator(
                exact_values, rng, slip_rate=slip_rate, error_quantities=self.tolerances
            )
            submitted = {name: simulator.format_answers(part.quantity) for name, part in self.numeric.items()}
            if self.conventions.number_format == "comma":  # where 1.234 is ambiguous
                submitted = {
                    name: np.strings.replace(texts, ".", ",").tolist() for name, texts in submitted.items()
                }
            for index, position in enumerate(positions):
                sheet = sheets[position]
                sheet.update({name: answers[index] for name, answers in submitted.items()})
                for name, handler in self.handlers.items():
                    context = VariantContext(
                        self.family, variants[position], exact_values, index, dict(sheet)
                    )
                    sheet[name] = handler.simulate_answer(context, rng, bool(rng.random() < slip_rate))
        return sheets

    def find_incompatibility(self, shown: CompiledProblem) -> str | None:
        """Return why this version cannot mark the variants and answers of `shown`, or None if it can."""
        if self.family.name != shown.family.name:
            return "It belongs to another family of problems."
        asked = {(part.name, part.kind) for part in shown.parts}
        if new := [part.label for part in self.parts if (part.name, part.kind) not in asked]:
            return f"It asks for “{new[0]}”, which students were not asked."
        rng = np.random.default_rng(0)
        variants = shown.generate_variants(20, rng)
        try:
            for variant, answers in zip(variants, shown.simulate_answers(variants, rng, 0.5), strict=True):
                self.build_explanation(variant, answers)
        except INVALID_VARIANT_ERRORS:
            return "It needs values or options that students' variants do not have."
        return None

    def get_placeholder_values(self, variant: Variant) -> Mapping[str, Any]:
        """Return every placeholder that an author's template may use, with its value in `variant`."""
        return self._build_context(variant).get_printable_values()

    def _build_context(
        self, variant: Variant, answers: object = None, exact_values: ExactValues | None = None
    ) -> VariantContext:
        return VariantContext(
            self.family,
            variant,
            exact_values or self.compute_exact_values(variant),
            0,
            _normalize_answers(answers),
        )


def _normalize_answers(answers: object) -> Answers:
    return answers if type(answers) is dict or isinstance(answers, Mapping) else {}


def _serialize_key(key: Array) -> list[Any]:
    """Convert `key`, (cells..., variants), to a number or a row-major list of cells for each variant."""
    return (key if key.ndim == 1 else key.reshape(-1, key.shape[-1]).T + 0.0).tolist()
