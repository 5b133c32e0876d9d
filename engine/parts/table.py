"""A table of numbers. The answer is the text of each cell, row by row."""

import re
from collections.abc import Mapping

from engine.parts import number
from engine.parts.base import GAP, ILLEGIBLE, AnswerType, CellContext, CellError
from engine.types import Answer, AnswerKind, Question


class TableType(AnswerType):
    kind = AnswerKind.TABLE
    is_list = True
    is_numeric = True
    has_variable_layout = True
    has_field_per_element = True
    has_entry_box_per_field = True

    def count_fields(self, question: Question) -> int:
        return max(len(question.rows), 1) * max(len(question.columns), 1)

    def build_sample_answer(self, question: Question) -> Answer:
        return [f"0.{index + 1}5" for index in range(self.count_fields(question))]

    def format_cell(self, values: list[str], letters: Mapping[str, str]) -> str:
        return "; ".join(value or GAP for value in values)

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        return self.parse_entry_boxes(_split_table(text, context.size), context)

    def parse_entry_boxes(self, texts: list[str], context: CellContext) -> Answer:
        if texts == [ILLEGIBLE]:
            texts = texts * context.size
        if len(texts) != context.size:
            raise CellError(
                f"This table has {context.size} boxes, not {len(texts)}. "
                f"Type them row by row with ; between them, and {GAP} for an empty one."
            )
        return [context.clean_number(text) for text in texts]

    def describe_entry_box(self, text: str, context: CellContext) -> str:
        return number.ANSWER_TYPE.describe_entry_box(text, context)


def _split_table(text: str, size: int) -> list[str]:
    if re.search(r"[;\n]", text):
        cells = re.split(r";\s*|\n", text)
        return cells[:-1] if len(cells) > size and not cells[-1] else cells
    if size == 1:
        return [text]
    cells = re.split(r",?\s+", text)
    # Alone, 1,5 is one number with a decimal comma.
    return text.split(",") if len(cells) == 1 and "." in text else cells


ANSWER_TYPE = TableType()
