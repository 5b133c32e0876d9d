"""One typed number."""

from engine.parts.base import ILLEGIBLE, AnswerType, CellContext
from engine.types import Answer, AnswerKind, Question


class NumberType(AnswerType):
    kind = AnswerKind.NUMBER
    is_numeric = True

    def build_sample_answer(self, question: Question) -> Answer:
        return "0.125"

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        return context.clean_number(text)

    def describe_entry_box(self, text: str, context: CellContext) -> str:
        if text == ILLEGIBLE:
            return super().describe_entry_box(text, context)
        return context.describe_number(context.clean_number(text))


ANSWER_TYPE = NumberType()
