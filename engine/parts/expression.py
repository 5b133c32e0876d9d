"""A typed algebraic expression."""

from engine.parts.base import AnswerType, CellContext
from engine.types import Answer, AnswerKind, Question


class ExpressionType(AnswerType):
    kind = AnswerKind.EXPRESSION
    is_expression = True

    def build_sample_answer(self, question: Question) -> Answer:
        return "2 + 3/4"

    def get_entry_help(self, context: CellContext) -> str:
        return "The expression, with ^ for a power"

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        return context.clean_number(text)


ANSWER_TYPE = ExpressionType()
