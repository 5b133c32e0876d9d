"""The interface of an answer type: all that the platform knows about the shape of an answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from decimal import Decimal
from typing import ClassVar, Protocol

from engine.types import Answer, Question

ILLEGIBLE = "?"  # unparsable by the engine, so it earns no credit
GAP = "-"
GAPS = frozenset("-–—_")


class CellError(ValueError):
    """A sheet cell that cannot be parsed. The message tells staff what to type instead."""


class CellContext(Protocol):
    """One part of one printed paper, whose answer staff are entering."""

    @property
    def size(self) -> int:
        """The field count, or 1 if that is 0."""

    @property
    def letters(self) -> Mapping[str, str]:
        """The letter printed beside each option, by option value."""

    @property
    def max_points(self) -> Decimal: ...

    def clean_number(self, text: str) -> str:
        """Return `text` without spreadsheet artefacts. Raise CellError unless marking can read it."""

    def describe_number(self, text: str) -> str:
        """Return a note that says how marking reads `text`."""


class AnswerType(ABC):
    """The defaults describe an answer that is one string in one field."""

    kind: ClassVar[str]  # stored with printed papers, and the name of the template
    is_list: ClassVar[bool] = False  # the answer is a list of strings
    is_numeric: ClassVar[bool] = False  # each field is parsed as a number
    is_expression: ClassVar[bool] = False  # the field is parsed as algebra
    is_marked_by_staff: ClassVar[bool] = False  # free text: it has a model answer, and no key
    is_uploaded: ClassVar[bool] = False  # the answer names files, and only the server writes it
    has_variable_layout: ClassVar[bool] = False  # the field count or the options depend on the variant
    has_field_per_element: ClassVar[bool] = False  # each list element has an input, and is merged separately
    has_entry_box_per_field: ClassVar[bool] = False  # staff copy each field of a paper into its own box

    def count_fields(self, question: Question) -> int:
        """Return how many values are typed or selected. Options that are ticked have no field."""
        return 1

    @abstractmethod
    def build_sample_answer(self, question: Question) -> Answer:
        """Return a complete, well-formed answer to `question`, which need not be right."""

    def get_entry_help(self, context: CellContext) -> str:
        """Return the instruction beside the box in which staff enter a paper's answer."""
        return ""

    def format_cell(self, values: list[str], letters: Mapping[str, str]) -> str:
        """Return the sheet cell that `parse_cell` parses to the non-blank answer `values`."""
        return " ".join(letters.get(value, value) or GAP for value in values)

    @abstractmethod
    def parse_cell(self, text: str, context: CellContext) -> Answer:
        """Parse `text`, a stripped and non-empty sheet cell. Raise CellError if it is invalid."""

    def parse_entry_boxes(self, texts: list[str], context: CellContext) -> Answer:
        """Parse the boxes of a type that has `has_entry_box_per_field`. Raise CellError if invalid."""
        return texts

    def describe_entry_box(self, text: str, context: CellContext) -> str:
        """Return a note on how `text`, one non-empty box, is read. Raise CellError if it is invalid."""
        answer = self.parse_cell(text, context)
        values = [answer] if isinstance(answer, str) else answer
        if not any(values):
            return "Not answered"
        if values == [ILLEGIBLE]:
            return "Illegible: earns nothing"
        return f"Read as {self.format_cell(values, context.letters)}"
