"""The options in order, first to last."""

from engine.parts.options import OptionSequenceType
from engine.types import AnswerKind, Question


class OrderingType(OptionSequenceType):
    kind = AnswerKind.ORDERING

    def count_fields(self, question: Question) -> int:
        return len(question.options)


ANSWER_TYPE = OrderingType()
