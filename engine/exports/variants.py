"""Renders variants with their keys and solutions, in the form that both file formats read."""

import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import islice

import numpy as np

from engine.evaluation.batches import iter_batches
from engine.evaluation.context import VariantContext
from engine.evaluation.dataset_rows import inline_data
from engine.evaluation.graph import ExactValues
from engine.exports.data_files import encode_data_csv
from engine.exports.markup import replace_accents
from engine.exports.ranges import compute_number_keys
from engine.exports.types import ExportedPart, ExportedVariant, NumberKey, ResponseType, ScoredOption
from engine.generation.chunks import iter_variant_chunks
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.choices.base import resolve_value
from engine.parts.handlers.upload import UploadHandler
from engine.parts.handlers.word import WordHandler
from engine.problem import CompiledProblem
from engine.types import AnswerKind, Question, Solution, Variant, Verdict

# Rendered variants are held until their order is restored, so their number is bounded.
_VARIANTS_PER_SLICE = 250
# Moodle finds a gap with a regular expression, which can exhaust its stack on a very long one.
_MAX_OPTIONS_LENGTH = 6000
_BOUND_INSTRUCTION = re.compile(r"\s*Below 0\.001, you may type &lt;0\.001\.")
_P_VALUE_INSTRUCTION = "If a p-value is below 0.001, type 0.001, with no “less than” sign."


def iter_exported_variants(problem: CompiledProblem, count: int, seed: int) -> Iterator[ExportedVariant]:
    """Yield the variants that the `variants` command prints for `count` and `seed`, in the same order."""
    for chunk in iter_variant_chunks(problem, count, seed):
        for start in range(0, len(chunk), _VARIANTS_PER_SLICE):
            variants, exported = chunk[start : start + _VARIANTS_PER_SLICE], {}
            for positions, batch in iter_batches(problem.family, problem.graph, variants):
                keys = compute_number_keys(problem, batch)
                for index, position in enumerate(positions):
                    exported[position] = _export_variant(
                        problem,
                        variants[position],
                        batch.select_variants(np.array([index])),
                        {name: by_variant[index] for name, by_variant in keys.items()},
                    )
            yield from (exported[position] for position in range(len(variants)))


def _export_variant(
    problem: CompiledProblem, variant: Variant, exact_values: ExactValues, keys: dict[str, list[NumberKey]]
) -> ExportedVariant:
    statement = problem.render_statement(variant, exact_values)
    explanation = problem.build_explanation(variant, {}, {}, exact_values=exact_values)
    context, parts = VariantContext(problem.family, variant, exact_values, 0), []
    for question in statement.questions:
        name = question.part.name
        if name in keys:
            part = _export_numbers(question, keys[name], problem.numeric[name].quantity.is_p_value)
        else:
            export_part = PART_EXPORTERS.get(question.part.kind, _export_essay)
            part = export_part(question, problem.handlers[name], context)
        parts.append(part._replace(solution_html=_render_solution(part, explanation.solutions[name])))
    return ExportedVariant(
        statement.text_html + statement.exhibits_html,
        encode_data_csv(problem, inline_data(variant)) if statement.has_download else b"",
        parts,
        explanation.figures_html,
    )


def _render_solution(part: ExportedPart, solution: Solution) -> str:
    label, key_text = escape(part.question.part.label, quote=False), solution.key_text
    if part.question.plot:
        key_text = next(option.text for option in part.options if option.is_correct)
    # The working of the others lists their key, or is their model answer.
    has_short_key = part.response_type not in (ResponseType.DROP_DOWNS, ResponseType.ESSAY)
    key_html = f": {escape(key_text, quote=False)}" if has_short_key else ""
    return f"<p><strong>{label}</strong>{key_html}</p>{solution.working_html}"


def _export_numbers(question: Question, keys: list[NumberKey], is_p_value: bool) -> ExportedPart:
    if is_p_value:
        question = question._replace(
            prompt_html=_BOUND_INSTRUCTION.sub("", question.prompt_html),
            precision=f"{question.precision} {_P_VALUE_INSTRUCTION}",
        )
    question = question._replace(
        rows=tuple(map(replace_accents, question.rows)), columns=tuple(map(replace_accents, question.columns))
    )
    return ExportedPart(question, ResponseType.NUMBERS, numbers=tuple(keys))


def _export_choice(question: Question, handler: PartHandler, context: VariantContext) -> ExportedPart:
    is_multiple = question.part.kind == AnswerKind.CHOICES
    is_long = sum(len(option.html) for option in question.options) > _MAX_OPTIONS_LENGTH
    figures, options = [question.plot.lettered_html] if question.plot else [], []
    for number, option in enumerate(question.options, 1):
        html, text, answer = option.html, option.text, [option.value] if is_multiple else option.value
        # An LMS shows no embedded file inside an option, so the option refers to a block above it.
        if option.is_figure or is_long:
            text = option.text if option.is_figure else f"Option {number}"
            html = escape(text)
            figures.append(f'<div class="option-block"><p><strong>{html}</strong></p>{option.html}</div>')
        is_correct = (
            option.value in handler.get_key(context)
            if is_multiple
            else handler.mark_answer(context, answer).verdict is Verdict.CORRECT
        )
        feedback_html = "" if is_correct else handler.render_feedback(context, answer)
        options.append(ScoredOption(replace_accents(html), text, is_correct, feedback_html))
    response_type = ResponseType.MULTIPLE_CHOICE if is_multiple else ResponseType.SINGLE_CHOICE
    return ExportedPart(question, response_type, "".join(figures), options=tuple(options))


def _export_drop_downs(question: Question, handler: PartHandler, context: VariantContext) -> ExportedPart:
    """Drop-downs hold plain text, so options with maths, and steps, are listed above them by letter."""
    values, key = [option.value for option in question.options], handler.get_key(context)
    labels = question.rows or [f"Step {number}" for number in range(1, len(key) + 1)]
    rows = tuple(
        (replace_accents(label), values.index(value)) for label, value in zip(labels, key, strict=True)
    )
    texts, legend_html = [option.text for option in question.options], ""
    if not question.rows or any(
        "<math" in option.html or len(option.text) > 80 for option in question.options
    ):
        texts = [value.upper() for value in values]
        items = "".join(f"<li>{option.html}</li>" for option in question.options)
        legend_html = f'<ol type="A" style="list-style-type:upper-alpha">{items}</ol>'
    options = tuple(ScoredOption(escape(text, quote=False), text, False) for text in texts)
    return ExportedPart(question, ResponseType.DROP_DOWNS, legend_html, options=options, rows=rows)


def _export_phrase(question: Question, handler: PartHandler, context: VariantContext) -> ExportedPart:
    assert isinstance(handler, WordHandler), f"part {handler.name!r} has no phrases"
    options, phrases = [], iter(handler.list_phrases(context))
    for entry in handler.entries:
        texts = list(islice(phrases, len(entry.phrases)))
        is_correct = bool(resolve_value(entry.is_correct, context))
        feedback_html = handler.render_feedback(context, texts[0]) if entry.mistake and not is_correct else ""
        options += [ScoredOption("", text, is_correct, feedback_html) for text in texts]
    options.sort(key=lambda option: not option.is_correct)
    question = question._replace(precision="Type one word or a short phrase. Spelling counts.")
    return ExportedPart(question, ResponseType.PHRASE, options=tuple(options))


def _export_essay(question: Question, handler: PartHandler, context: VariantContext) -> ExportedPart:
    limits = handler.limits if isinstance(handler, UploadHandler) else None
    return ExportedPart(question, ResponseType.ESSAY, upload_limits=limits)


# By `Part.kind`. A kind that is neither here nor numeric becomes an essay, which staff mark.
PART_EXPORTERS: dict[str, Callable[[Question, PartHandler, VariantContext], ExportedPart]] = {
    AnswerKind.CHOICE: _export_choice,
    AnswerKind.CHOICES: _export_choice,
    AnswerKind.POINT: _export_choice,
    AnswerKind.MATCHING: _export_drop_downs,
    AnswerKind.ORDERING: _export_drop_downs,
    AnswerKind.WORD: _export_phrase,
}
