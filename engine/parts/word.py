"""A word or short phrase, which is marked against the author's list."""

from engine.parts.base import AnswerType, CellContext
from engine.types import Answer, AnswerKind, Question


class WordType(AnswerType):
    kind = AnswerKind.WORD

    def build_sample_answer(self, question: Question) -> Answer:
        return "residual"

    def get_entry_help(self, context: CellContext) -> str:
        return "The student's word or phrase"

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        return " ".join(text.split())


ANSWER_TYPE = WordType()
