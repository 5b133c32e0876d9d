"""Any number of options. The answer is the values ticked."""

from engine.parts.base import CellContext
from engine.parts.options import OptionType
from engine.types import Answer, AnswerKind, Question


class ChoicesType(OptionType):
    kind = AnswerKind.CHOICES
    is_list = True

    def build_sample_answer(self, question: Question) -> Answer:
        return [option.value for option in question.options[:2]]

    def get_entry_help(self, context: CellContext) -> str:
        return f"Any letters, {self.format_letter_range(context)}"

    def convert_letters(self, letters: list[str], values: dict[str, str], size: int) -> Answer:
        return [value for letter, value in values.items() if letter in letters]


ANSWER_TYPE = ChoicesType()
