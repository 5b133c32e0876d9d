"""One option of several. The answer is its value."""

from engine.parts.base import ILLEGIBLE, CellContext, CellError
from engine.parts.options import OptionType
from engine.types import Answer, AnswerKind, Question


class ChoiceType(OptionType):
    kind = AnswerKind.CHOICE

    def build_sample_answer(self, question: Question) -> Answer:
        return question.options[0].value

    def get_entry_help(self, context: CellContext) -> str:
        return f"One letter, {self.format_letter_range(context)}"

    def convert_letters(self, letters: list[str], values: dict[str, str], size: int) -> Answer:
        if len(letters) != 1:
            raise CellError(f"Type one letter, or {ILLEGIBLE} if the student chose several.")
        return values[letters[0]]


ANSWER_TYPE = ChoiceType()
