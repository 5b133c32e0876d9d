"""Parse and format one paper answer, for an answer sheet cell or the entry page's input boxes."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from engine.api import GAPS, ILLEGIBLE, Answer, CellError, CompiledProblem, format_number
from quizzes.attempts.queries.answers import is_blank, is_same_answer, to_answer_list
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.hundredths import from_hundredths
from quizzes.gradebook.queries.marks import compute_part_maxima
from quizzes.models import SlotProblem
from quizzes.paper_exams.queries import AnswerField
from quizzes.tabular.reading import DateText
from quizzes.tabular.writing import remove_formula_guards

MAX_LENGTH = 5000
NO_SUCH_PART = "n/a"

# Dates that spreadsheets write to CSV for input such as 1/2, 3-4 or 1.5. Most would parse as arithmetic.
_DATE = re.compile(
    r"(?:\d{1,4}([-/.]) ?\d\d?\1 ?\d{2,4}\.?|\d{4}/\d\d?/\d|\d{4}-\d\d|0\d[-/.]\d\d|\d\d[-/]0\d|\d\d\.\d\d\.)"
    r"(?:[ T]\d\d?:\d\d.*)?"
    r"|(?:\d\d?[-/. ]+)?(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*[-/. ]*\d*",
    re.IGNORECASE,
)


def format_answer_cell(answer_field: AnswerField, answer: Answer | None) -> str:
    """Format `answer` as the text that `CellReader.parse_cell` parses back to it."""
    if is_blank(answer):
        return ""
    return answer_field.answer_type.format_cell(to_answer_list(answer), answer_field.letters)


class AnswerFieldContext(NamedTuple):
    """The engine's `CellContext` for `answer_field`. Each value is computed only when it is read."""

    reader: CellReader
    answer_field: AnswerField

    @property
    def size(self) -> int:
        return self.answer_field.size

    @property
    def letters(self) -> Mapping[str, str]:
        return self.answer_field.letters

    @property
    def max_points(self) -> Decimal:
        return self.reader.get_max_points(self.answer_field)

    def clean_number(self, text: str) -> str:
        return self.reader.clean_number(self.answer_field, text)

    def describe_number(self, text: str) -> str:
        parsed = self.reader.get_problem(self.answer_field).parse_answer(self.answer_field.part, text)
        return "" if parsed.value is None else f"Read as {format_number(parsed.value)}"


class CellReader:
    def __init__(self, entries: Mapping[int, SlotProblem]) -> None:
        self.entries = entries
        self.problems = {pk: get_marking_problem(entry) for pk, entry in entries.items()}

    def diff_answers(
        self, cells: list[tuple[AnswerField, Answer]], entered: Mapping[str, Answer]
    ) -> tuple[dict[str, Answer], dict[str, str]]:
        """Return the answers in `cells` that differ from `entered`, by field, and parse errors, by column."""
        changes, errors = {}, {}
        for answer_field, cell in cells:
            before = entered.get(answer_field.field)
            if cell == before and not answer_field.options:
                continue
            try:
                answer = self.parse_cell(answer_field, cell)
            except CellError as error:
                errors[answer_field.column] = str(error)
            else:
                if not self._is_equivalent(answer_field, answer, before):
                    changes[answer_field.field] = answer
        return changes, errors

    def parse_cell(self, answer_field: AnswerField, cell: Answer) -> Answer:
        """Parse `cell` into an engine answer, or raise CellError. A list holds a table's input boxes."""
        if isinstance(cell, list):
            return answer_field.answer_type.parse_entry_boxes(cell, AnswerFieldContext(self, answer_field))
        text = _normalize_cell(cell)
        return (
            answer_field.answer_type.parse_cell(text, AnswerFieldContext(self, answer_field)) if text else ""
        )

    def clean_number(self, answer_field: AnswerField, cell: str) -> str:
        text = _normalize_cell(cell)
        if text and text != ILLEGIBLE:
            if _DATE.fullmatch(text):
                raise _build_date_error(text)
            if (
                error_message := self.get_problem(answer_field)
                .parse_answer(answer_field.part, text)
                .error_message
            ):
                raise CellError(f"“{text[:40]}” cannot be read. {error_message}")
        return text

    def describe_box(self, answer_field: AnswerField, box: str) -> str:
        """Return a note on how the text `box` is parsed, or raise CellError."""
        if text := _normalize_cell(box):
            return answer_field.answer_type.describe_entry_box(text, AnswerFieldContext(self, answer_field))
        return "Not answered" if box.strip() else ""

    def get_help(self, answer_field: AnswerField) -> str:
        return answer_field.answer_type.get_entry_help(AnswerFieldContext(self, answer_field))

    def get_problem(self, answer_field: AnswerField) -> CompiledProblem:
        return self.problems[answer_field.entry_id]

    def get_max_points(self, answer_field: AnswerField) -> Decimal:
        return from_hundredths(
            compute_part_maxima(self.entries[answer_field.entry_id]).get(answer_field.part, 0)
        )

    def _is_equivalent(self, answer_field: AnswerField, answer: Answer, before: Answer | None) -> bool:
        """Return whether `answer` equals `before` in value: a spreadsheet saves 0.60 as 0.6."""
        if is_same_answer(answer, before):
            return True
        if not before or not answer_field.answer_type.is_numeric:
            return False
        parse = self.get_problem(answer_field).parse_answer
        new, old = (
            [parse(answer_field.part, text) for text in to_answer_list(value)] for value in (answer, before)
        )
        return new == old


def _normalize_cell(cell: str) -> str:
    if isinstance(cell, DateText):
        raise _build_date_error(cell)
    if len(cell) > MAX_LENGTH:
        raise CellError(f"An answer can have up to {MAX_LENGTH:,} characters.")
    text = remove_formula_guards(cell.strip())
    return "" if text in GAPS else text


def _build_date_error(text: str) -> CellError:
    return CellError(
        f"“{text[:40]}” is a date or a time, which a spreadsheet makes of answers such as 1/2. "
        "Format the column as text, and type the answer again."
    )
