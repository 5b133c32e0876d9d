"""The answer sheet template, and the parsing and validation of its cells and rows."""

from engine.api import CellError, parse_staff_points
from quizzes.paper_exams.tables.cells import CellReader, format_answer_cell
from quizzes.paper_exams.tables.template import iter_template_rows
from quizzes.paper_exams.tables.validation import CheckedRow, check_sheet

__all__ = [
    "CellError",
    "CellReader",
    "CheckedRow",
    "check_sheet",
    "format_answer_cell",
    "iter_template_rows",
    "parse_staff_points",
]
