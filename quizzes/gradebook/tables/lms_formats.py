"""The grade import format of each LMS."""

import csv
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from engine.api import add_formula_guards
from quizzes.gradebook.tables.grade_sheets import ExportedStudent
from quizzes.tabular.writing import Cell


class LmsFormat:
    label: str
    import_instructions: str
    # Maps each LMS heading to the enrollment field that identifies a student.
    keys: dict[str, str]
    key_description: str
    # Matches a grade column heading in the LMS's exports, with groups `title` and optionally `maximum`.
    column: re.Pattern[str] | None = None
    new_column_note = ""
    excused: Cell = None
    accepts_percentages = False
    dialect: dict[str, Any] = {}

    def format_key(self, text: str) -> str:
        """Return `text` as a student key, or an empty string if a formula guard would alter it."""
        return text if add_formula_guards(text) == text else ""

    def format_heading(self, title: str, column: str | None) -> str:
        return column or title

    def iter_header_rows(self, headings: Sequence[str], maxima: Sequence[Decimal]) -> Iterator[list[Cell]]:
        yield [*self.keys, *headings]

    def build_row(self, student: ExportedStudent, keys: Sequence[str], grades: Sequence[Cell]) -> list[Cell]:
        return [*keys, *grades]

    def parse_column_title(self, column: str) -> str | None:
        match = self.column and self.column.fullmatch(column)
        return match["title"] if match else None

    def parse_column_maximum(self, column: str) -> Decimal | None:
        match = self.column and self.column.fullmatch(column)
        maximum_text = match and match.groupdict().get("maximum")
        return Decimal(maximum_text.replace(",", ".")) if maximum_text else None


class CanvasFormat(LmsFormat):
    label = "Canvas"
    import_instructions = "In Canvas, open Grades and choose Import."
    keys = {"ID": "lms_id", "SIS User ID": "student_id", "SIS Login ID": "username"}
    key_description = "Canvas ID, student ID or username"
    column = re.compile(r"(?P<title>.+) \(\d+\)")
    new_column_note = "Canvas will look for this exact title, or else offer to make a published assignment."
    excused = "EX"
    accepts_percentages = True

    def format_key(self, text: str) -> str:
        """Also reject `text` such as 12.345.678, which Canvas parses as a number even in an id column."""
        return "" if re.fullmatch(r"\d*[.,][\d.,]*", text) else super().format_key(text)

    def format_heading(self, title: str, column: str | None) -> str:
        """Hyphenate "Final Grade" and similar phrases: Canvas skips such a column as one of its totals."""
        return re.sub(r"(Current|Final|Override) (Score|Points|Grade)", r"\1-\2", column or title)

    def iter_header_rows(self, headings: Sequence[str], maxima: Sequence[Decimal]) -> Iterator[list[Cell]]:
        yield ["Student", *self.keys, "Section", *headings]
        yield ["    Points Possible", "", "", "", "", *maxima]

    def build_row(self, student: ExportedStudent, keys: Sequence[str], grades: Sequence[Cell]) -> list[Cell]:
        """Append a key to an uncertain name: if no key fits, Canvas uses the first student of that name."""
        name = student.name if keys[0] else f"{student.name} [{keys[1] or keys[2]}]"
        return [name, *keys, student.section__name, *grades]


class MoodleFormat(LmsFormat):
    def __init__(self, heading: str, field: str, key_description: str) -> None:
        self.label = f"Moodle, by {key_description}"
        self.keys, self.key_description = {heading: field}, key_description
        self.import_instructions = (
            "In Moodle, first make a grade item with the same maximum. Then open Grades and choose Import. "
            f"Set both “Map from” and “Map to” to “{heading}”, and under “Grade item mappings” "
            "choose the item. One unknown student cancels the whole import."
        )


class BlackboardFormat(LmsFormat):
    label = "Blackboard"
    import_instructions = "In Blackboard, open the gradebook and choose Upload."
    keys = {"Username": "username"}
    key_description = "username"
    column = re.compile(r"(?P<title>.+) \[[^\d\]]*(?P<maximum>\d+(?:[.,]\d+)?)?[^\]]*\] ?\|\d+")
    new_column_note = (
        "Blackboard will make a text column worth 0 points. To fill a real column, make it in Blackboard, "
        "download the gradebook, and upload that file under People."
    )
    dialect = {"quoting": csv.QUOTE_ALL}


class BrightspaceFormat(LmsFormat):
    label = "Brightspace"
    import_instructions = "In Brightspace, open Grades and choose Import."
    keys = {"OrgDefinedId": "student_id", "Username": "username"}
    key_description = "student ID or username"
    column = re.compile(r"(?P<title>.+) Points Grade(?: <.*?(?:MaxPoints:(?P<maximum>\d+(?:\.\d+)?).*)?>)?")
    new_column_note = "Brightspace will look for an item of this name, or else offer to make one."

    def format_key(self, text: str) -> str:
        return text and f"#{text}"

    def format_heading(self, title: str, column: str | None) -> str:
        return f"{self.parse_column_title(column) if column else title} Points Grade"

    def iter_header_rows(self, headings: Sequence[str], maxima: Sequence[Decimal]) -> Iterator[list[Cell]]:
        yield [*self.keys, *headings, "End-of-Line Indicator"]

    def build_row(self, student: ExportedStudent, keys: Sequence[str], grades: Sequence[Cell]) -> list[Cell]:
        return [*keys, *grades, "#"]


FORMATS: dict[str, LmsFormat] = {
    "canvas": CanvasFormat(),
    "moodle": MoodleFormat("Email address", "email", "email address"),
    "moodle-id": MoodleFormat("ID number", "student_id", "student ID"),
    "moodle-username": MoodleFormat("Username", "username", "username"),
    "blackboard": BlackboardFormat(),
    "brightspace": BrightspaceFormat(),
}
