"""The note beside a parsed input. It depends on the text and the stated precision, never on the key."""

from engine.api import (
    CompiledProblem,
    InputNote,
    Part,
    Variant,
    count_significant_digits,
    format_number,
    get_answer_type,
)

_MIN_POSITIONAL_VALUE = 1e-9


def build_input_note(problem: CompiledProblem, variant: Variant, part: Part, text: str) -> InputNote:
    """Describe how marking reads `text` in one field of `part`. A type that is not parsed has no note."""
    answer_type = get_answer_type(part.kind)
    if answer_type.is_expression:
        return problem.describe_expression(part.name, text)
    return _build_number_note(problem, variant, part.name, text if answer_type.is_numeric else "")


def _build_number_note(problem: CompiledProblem, variant: Variant, part_name: str, text: str) -> InputNote:
    if not text:
        return InputNote("")
    parsed = problem.parse_answer(part_name, text, variant)
    if parsed.value is None:
        return InputNote(parsed.error_message, is_unreadable=bool(parsed.error_message))
    # A tiny p-value would be shown as 0, or with more zeros than anyone can count.
    value = (
        f"{parsed.value:.12g}"
        if 0 < abs(parsed.value) < _MIN_POSITIONAL_VALUE
        else format_number(parsed.value)
    )
    note = f"Read as {'less than ' if parsed.is_upper_bound else ''}{value}"
    if required_count := problem.get_significant_digits(variant, part_name):
        digit_count = count_significant_digits(text, parsed)
        if digit_count is not None and digit_count < required_count:
            note += ". Too few significant digits, unless this is exact."
    return InputNote(note)
