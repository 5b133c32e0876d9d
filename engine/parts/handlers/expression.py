"""Renders, marks and explains a part whose answer is an algebraic expression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from engine.evaluation.context import VariantContext
from engine.evaluation.graph import ExactValues
from engine.grading.expression_comparison import CoefficientLimits, ComparisonPoints
from engine.grading.findings import iter_accepted_limits
from engine.grading.intervals import RoundingIntervals, to_point_interval
from engine.grading.precision import HALF_UNIT, build_symmetric_interval
from engine.parsing.expressions import parse_expression
from engine.parsing.formulas import FormulaError, FormulaNode, build_operation, parse_formula
from engine.parsing.numbers import parse_number
from engine.parts.handlers.choices.base import (
    BLANK,
    CORRECT,
    UNREADABLE,
    BaseOptionPart,
    Misconception,
    build_partial_mark,
)
from engine.quantities import Array
from engine.rendering.expressions import format_expression, render_expression
from engine.rendering.number_formatting import format_number
from engine.types import AnswerKind, InputNote, Mark, NumberFormat, Part, Question, Solution, Verdict

_FOLLOW_THROUGH_NOTE = (
    "<p>Your method is right. The numbers differ only because they follow from your earlier answers.</p>"
)


@dataclass(frozen=True, kw_only=True)
class ExpressionHandler(BaseOptionPart):
    """In `expression` and the mistakes, each name is one of `symbols`, or a coefficient: a quantity."""

    kind: ClassVar[AnswerKind] = AnswerKind.EXPRESSION
    expression: FormulaNode
    symbols: tuple[str, ...]
    points: ComparisonPoints
    mistakes: Sequence[tuple[FormulaNode, Misconception]] = ()
    tolerance: float | None = None  # for each coefficient, in place of its rounding interval

    @property
    def mistake_labels(self) -> Mapping[str, str]:
        return {mistake.name: mistake.label for _, mistake in self.mistakes}

    def list_coefficients(self, expression: FormulaNode | None = None) -> list[str]:
        return sorted((expression or self.expression).names.difference(self.symbols))

    def get_key(self, context: VariantContext) -> str:
        return format_expression(self._substitute_coefficients(self.expression, context))

    def render_question(self, context: VariantContext, part: Part) -> Question:
        instruction = f"Write it in terms of {', '.join(self.symbols)}. {self._describe_precision(context)}"
        return Question(part, self._render_inline(context, self.prompt), precision=instruction.strip())

    def _describe_precision(self, context: VariantContext) -> str:
        precision, names = context.batch.precision, self.list_coefficients()
        if not names:
            return ""
        if self.tolerance is not None:
            limit = f"to within {format_number(self.tolerance)}" if self.tolerance else "exactly"
            return f"Give each number {limit}."
        if precision.is_software:
            return f"Give {max(map(precision.get_significant_digits, names))} significant digits or more."
        digits = max(context.graph.quantities[name].get_required_decimals(precision.digits) for name in names)
        rule = f"Keep {digits} decimal{'s' * (digits > 1)} or more" if digits else "Whole numbers will do"
        return f"{rule} at every step. If a value would round to 0, keep two significant digits."

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        return selections

    def describe_input(self, text: str, number_format: NumberFormat) -> InputNote:
        """Describe how marking reads `text`. The note depends on no variant, so it reveals no key."""
        if not text.strip():
            return InputNote("")
        try:
            parsed = parse_expression(text, self.symbols, number_format)
        except FormulaError as error:
            return InputNote(str(error), is_unreadable=True)
        return InputNote(f"Read as {format_expression(parsed)}", html=f"Read as {render_expression(parsed)}")

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        if not answer or (isinstance(answer, str) and answer.isspace()):
            return BLANK
        if not isinstance(answer, str):
            return UNREADABLE
        try:
            parsed = parse_expression(answer, self.symbols, context.family.conventions.number_format)
        except FormulaError:
            return UNREADABLE
        values = self.points.evaluate_expression(parsed, {})
        limits = self._get_variant_limits(context, self.expression)
        if self.points.is_match(values, self.expression, limits):
            return CORRECT
        for carried_limits in self._iter_carried_limits(context):
            if self.points.is_match(values, self.expression, {**limits, **carried_limits}):
                return Mark(Verdict.FOLLOW_THROUGH, 1.0)
        for expression, mistake in self.mistakes:
            if self.points.is_match(values, expression, self._get_variant_limits(context, expression)):
                return build_partial_mark(0, mistake.name)
        return build_partial_mark(0)

    def check_mistakes_differ(self, exact_values: ExactValues) -> dict[str, Array]:
        """Return a (variants,) mask for each mistake's label: true where that mistake is marked wrong."""
        if not self.mistakes:
            return {}
        limits = {name: self._get_limits(exact_values, name) for name in self.list_coefficients()}
        envelope, masks = self.points.compute_envelope(self.expression, limits), {}
        for expression, mistake in self.mistakes:
            coefficients = {name: exact_values[name] for name in self.list_coefficients(expression)}
            values = self.points.evaluate_expression(expression, coefficients)
            passes = self.points.is_within_envelope(values, envelope)
            masks[mistake.label] = np.broadcast_to(~passes, exact_values.count)
        return masks

    def _get_limits(self, batch: ExactValues, name: str) -> tuple[Array, Array]:
        """Return the lowest and highest accepted value of the quantity `name`, each (variants,)."""
        lowest, highest = self._get_cell_limits(batch, name)
        return lowest[0], highest[0]

    def _get_cell_limits(self, batch: ExactValues, name: str) -> tuple[Array, Array]:
        """Return the same for each cell of `name`, each (cells, variants)."""
        cache_key = ("limits", name, self.tolerance, batch.precision)
        if cache_key not in batch.cache:
            with np.errstate(all="ignore"):
                methods = list(iter_accepted_limits(RoundingIntervals(batch), name, self.tolerance))
            ends = np.concatenate([end for limits in methods for end in limits], axis=1)
            batch.cache[cache_key] = np.fmin.reduce(ends, axis=1), np.fmax.reduce(ends, axis=1)
        return batch.cache[cache_key]

    def _get_variant_limits(self, context: VariantContext, expression: FormulaNode) -> CoefficientLimits:
        column = slice(context.position, context.position + 1)
        limits = {name: self._get_limits(context.batch, name) for name in self.list_coefficients(expression)}
        return {name: (lowest[column], highest[column]) for name, (lowest, highest) in limits.items()}

    def _iter_carried_limits(self, context: VariantContext) -> Iterator[CoefficientLimits]:
        """Yield the limits of the coefficients that follow from wrong answers to earlier parts.

        A coefficient that only depends on such an answer may be worked out from it, or be the true one.
        """
        graph, names = context.graph, self.list_coefficients()
        sources = {source for name in names for source in (name, *graph.get_ancestors(name))}
        submitted = {
            name: values
            for name in sources.intersection(context.answers)
            if (values := self._parse_carried_values(context, name)) is not None
        }
        if not submitted:
            return
        intervals = RoundingIntervals(context.batch.select_variants(np.array([context.position])))
        substitutions = {}
        for name, values in submitted.items():
            point = to_point_interval(values[..., None])
            radius = HALF_UNIT / intervals.get_answer_scale(name, point)
            substitutions[name] = point + build_symmetric_interval(radius)
        typed = {
            name: (substitutions[name][0, 0], substitutions[name][1, 0])
            for name in names
            if name in submitted
        }
        carried, derived = intervals.substitute_values(substitutions, np.array([0])), {}
        for name in names:
            if name not in submitted and not graph.get_ancestors(name).isdisjoint(submitted):
                with np.errstate(all="ignore"):
                    lowest, highest = carried.get_limits(name, carried.get_unrounded_interval(name))
                derived[name] = (lowest[0, 0], highest[0, 0])
        yield typed | derived
        if typed and derived:
            yield typed

    def _parse_carried_values(self, context: VariantContext, name: str) -> Array | None:
        """Return the answer to the part `name` in the key's shape, if wrong but not impossible or trivial."""
        quantity, answer = context.graph.quantities.get(name), context.answers[name]
        if quantity is None:
            return None
        key, texts = np.asarray(context[name]), answer if isinstance(answer, list) else [answer]
        if len(texts) != key.size or not all(isinstance(text, str) for text in texts):
            return None
        parse_cell = partial(
            parse_number,
            number_format=context.family.conventions.number_format,
            proportion=quantity.proportion,
            unit=context.render_plain(quantity.unit),
        )
        values = np.array([parse_cell(text).value for text in texts], float)
        lowest, highest = (ends[:, context.position] for ends in self._get_cell_limits(context.batch, name))
        wrong_values = values[(values < lowest) | (values > highest)].tolist()
        if not wrong_values or any(
            value in quantity.trivial or not quantity.bounds[0] <= value <= quantity.bounds[1]
            for value in wrong_values
        ):
            return None
        return np.where(np.isnan(values), key.ravel(), values).reshape(key.shape)

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        mark = self.mark_answer(context, answer)
        if mark.verdict == Verdict.FOLLOW_THROUGH:
            return _FOLLOW_THROUGH_NOTE
        mistakes = (mistake for _, mistake in self.mistakes if mistake.name == mark.mistake)
        return "".join(self._render_block(context, mistake.feedback) for mistake in mistakes)

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        key = self._substitute_coefficients(self.expression, context)
        working = f"{self._render_block(context, self.working)}<p>{render_expression(key)}</p>"
        return Solution(format_expression(key), working, self.render_feedback(context, answer))

    def simulate_answer(self, context: VariantContext, rng: np.random.Generator, has_error: bool) -> str:
        expression = self.expression
        if has_error:
            doubled = build_operation("multiply", parse_formula("2"), expression)
            candidates = [wrong for wrong, _ in self.mistakes] or [doubled]
            expression = candidates[rng.integers(len(candidates))]
        text = format_expression(self._substitute_coefficients(expression, context))
        return text.replace(".", ",") if context.family.conventions.number_format == "comma" else text

    def _substitute_coefficients(self, node: FormulaNode, context: VariantContext) -> FormulaNode:
        """Return `node` with each coefficient's value, to one digit more than is asked."""
        if node.operation == "name" and node.text not in self.symbols:
            value = context[node.text] if np.isfinite(context[node.text]) else 0.0
            decimals = max(
                context.batch.precision.get_display_decimals(value), _count_leading_zeros(value) + 3
            )
            digits = np.format_float_positional(abs(value), decimals, trim="-")
            number = FormulaNode("number", text=digits)  # only for display
            return build_operation("negate", number) if value < 0 else number
        operands = tuple(self._substitute_coefficients(operand, context) for operand in node.operands)
        if node.operation in ("add", "subtract") and (positive := _remove_leading_minus(operands[1])):
            return build_operation("subtract" if node.operation == "add" else "add", operands[0], positive)
        return replace(node, operands=operands)


def _count_leading_zeros(value: float) -> int:
    return max(0, -int(np.floor(np.log10(abs(value)))) - 1) if abs(value) > 1e-12 else 0


def _remove_leading_minus(term: FormulaNode) -> FormulaNode | None:
    """Return `term` without its minus sign, or None if it starts with none."""
    if term.operation == "negate":
        return term.operands[0]
    if term.operation in ("multiply", "divide") and (first := _remove_leading_minus(term.operands[0])):
        return replace(term, operands=(first, term.operands[1]))
    return None
