"""Base classes of the answer types whose options are printed with letters."""

import re
from abc import abstractmethod

from engine.parts.base import GAP, GAPS, ILLEGIBLE, AnswerType, CellContext, CellError
from engine.types import Answer, Question

_BETWEEN_LETTERS = re.compile(r"\band\b|[\s,;.()/&+>→]", re.IGNORECASE)


class OptionType(AnswerType):
    has_variable_layout = True

    def count_fields(self, question: Question) -> int:
        return 0

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        if text == ILLEGIBLE:
            return [text] if self.is_list else text
        values = {letter: value for value, letter in context.letters.items()}
        letter_by_name = {value.casefold(): letter for letter, value in values.items()}
        letters = list(letter_by_name.get(text.casefold()) or _BETWEEN_LETTERS.sub("", text).upper())
        allowed = values.keys() | GAPS if self.has_field_per_element else values.keys()
        if not letters or not allowed >= set(letters):
            raise CellError(f"“{text[:40]}” cannot be read. The options are {', '.join(sorted(values))}.")
        return self.convert_letters(letters, values, context.size)

    @abstractmethod
    def convert_letters(self, letters: list[str], values: dict[str, str], size: int) -> Answer:
        """Return the answer for `letters`, given option `values` by letter. Raise CellError if invalid."""

    def format_letter_range(self, context: CellContext) -> str:
        letters = context.letters.values()
        return f"{min(letters)} to {max(letters)}"


class OptionSequenceType(OptionType):
    """One option, or "", for each field."""

    is_list = True
    has_field_per_element = True

    def build_sample_answer(self, question: Question) -> Answer:
        options = question.options
        return [options[index % len(options)].value for index in range(self.count_fields(question))]

    def get_entry_help(self, context: CellContext) -> str:
        return f"{context.size} letters, in order"

    def convert_letters(self, letters: list[str], values: dict[str, str], size: int) -> Answer:
        if len(letters) != size:
            raise CellError(f"Type {size} letters in order, not {len(letters)}, with {GAP} for a gap.")
        return [values.get(letter, "") for letter in letters]
