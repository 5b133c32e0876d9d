"""Free text, which staff mark. On paper, staff may enter the mark in place of the words."""

import re
from decimal import Decimal

from engine.parts.base import AnswerType, CellContext, CellError
from engine.types import Answer, AnswerKind, Question

_POINTS = re.compile(r"(?:on paper: *)?(\d{0,4}[.,]?\d{1,2}) *(?:pts?|points?)\.?", re.IGNORECASE)
_BARE_NUMBER = re.compile(r"[\d.,]+(?: ?/ ?\d+)?")


def parse_staff_points(answer: Answer) -> Decimal | None:
    """Return the points that staff entered in `answer` instead of text, or None."""
    match = _POINTS.fullmatch(answer) if isinstance(answer, str) else None
    return Decimal(match[1].replace(",", ".")) if match else None


class TextType(AnswerType):
    kind = AnswerKind.TEXT
    is_marked_by_staff = True

    def build_sample_answer(self, question: Question) -> Answer:
        return "The residuals show no pattern."

    def get_entry_help(self, context: CellContext) -> str:
        return f"The words, or a mark: {float(context.max_points):g} pt at most"

    def parse_cell(self, text: str, context: CellContext) -> Answer:
        if _BARE_NUMBER.fullmatch(text):
            raise CellError("For a mark, add “pt”, as in 1.5 pt. Otherwise type the student's words.")
        points = parse_staff_points(text)
        if points is None:
            return text.replace("\r\n", "\n")
        if points > (max_points := context.max_points):
            raise CellError(f"Give from 0 to {max_points} points.")
        return f"On paper: {float(points):g} pt"

    def describe_entry_box(self, text: str, context: CellContext) -> str:
        points = parse_staff_points(self.parse_cell(text, context))
        return "To be marked by staff" if points is None else f"Marked {float(points):g} pt"


ANSWER_TYPE = TextType()
