"""An example answer type that is not in the product: the first and last row of a range."""

import re

from engine.parts.base import AnswerType, CellError
from engine.parts.handlers.choices.base import BLANK, BaseOptionPart, build_partial_mark
from engine.types import Question, Solution


class RowSpanType(AnswerType):
    kind = "row_span"
    is_list = True
    has_variable_layout = True

    def count_fields(self, question):
        return 2

    def build_sample_answer(self, question):
        return ["1", "2"]

    def get_entry_help(self, context):
        return "Two rows, as in 1 to 2"

    def format_cell(self, values, letters):
        return " to ".join(values)

    def parse_cell(self, text, context):
        if match := re.fullmatch(r"(\d+) to (\d+)", text):
            return list(match.groups())
        raise CellError("Type two rows with “to” between them.")


class RowSpanTask(BaseOptionPart):
    kind = RowSpanType.kind

    def get_key(self, context):
        return ["1", str(len(context.data["x"]))]

    def render_question(self, context, part):
        return Question(part, self.prompt)

    def mark_answer(self, context, answer):
        if not isinstance(answer, list) or not any(answer):
            return BLANK
        return build_partial_mark(sum(map(str.__eq__, self.get_key(context), answer, strict=False)) / 2)

    def build_solution(self, context, answer):
        return Solution(" to ".join(self.get_key(context)), "")

    def simulate_answer(self, context, rng, has_error):
        return ["0", "0"] if has_error else self.get_key(context)


ANSWER_TYPE = RowSpanType()
