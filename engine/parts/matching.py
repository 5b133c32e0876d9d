"""An option for each row."""

from engine.parts.options import OptionSequenceType
from engine.types import AnswerKind, Question


class MatchingType(OptionSequenceType):
    kind = AnswerKind.MATCHING

    def count_fields(self, question: Question) -> int:
        return len(question.rows)


ANSWER_TYPE = MatchingType()
