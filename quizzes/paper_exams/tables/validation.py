"""Compute the outcome and errors of each row of an answer sheet, without storing anything."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import batched

from django.db.models import QuerySet

from engine.api import GAPS, Answer
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import Enrollment, Quiz, SheetRow
from quizzes.paper_exams.queries import AnswerField, load_answer_fields, load_entered_answers
from quizzes.paper_exams.tables.cells import NO_SUCH_PART, CellReader, format_answer_cell
from quizzes.paper_exams.tables.paper_lookup import PaperIndex, PaperLookupError, PaperRecord
from quizzes.tabular.reading import ParsedTable, TableError, read_table

MAX_ROWS = 20_000
BATCH_SIZE = 500

Outcome = SheetRow.Outcome

_ANSWER_HEADING = re.compile(r"q?[ _]*(\d{1,3})[ _.(-]*(([a-z])\3?)(?![a-z\d])", re.IGNORECASE)
_OTHER_HEADINGS = {
    **dict.fromkeys(["code", "papercode", "paper"], "code"),
    **dict.fromkeys(["studentid", "id", "studentnumber", "idnumber"], "student_id"),
    **dict.fromkeys(["email", "emailaddress"], "email"),
    **{name: name for name in ("username", "name", "section")},
}


@dataclass(slots=True)
class CheckedRow:
    number: int
    cells: dict[str, str]  # by column, without empty and NO_SUCH_PART cells
    paper: PaperRecord | None = None
    outcome: Outcome = Outcome.EMPTY
    changes: dict[str, Answer] = field(default_factory=dict)
    notes: list[tuple[str, str]] = field(default_factory=list)

    def add_error(self, message: str, column: str = "") -> None:
        self.outcome = Outcome.FAULTY
        self.notes.append((column, message))


def check_sheet(
    quiz: Quiz, students: QuerySet[Enrollment], content: bytes
) -> tuple[list[CheckedRow], list[str]]:
    """Return the validated rows of `content` and the headings of ignored columns, or raise TableError."""
    table = read_table(content, _parse_heading)
    column_indices = _find_columns(table)
    rows = _match_rows_to_papers(table, column_indices, PaperIndex(quiz, students))
    reader = CellReader(get_entries_by_id([quiz]))
    matched_rows = [(row, row.paper) for row in rows if row.paper]
    for batch in batched(matched_rows, BATCH_SIZE):
        ids = [paper.attempt_id for _, paper in batch]
        answer_fields, entered = load_answer_fields(ids), load_entered_answers(ids)
        for row, paper in batch:
            paper_fields = answer_fields[paper.attempt_id]
            if missing_columns := [
                f"Q{answer_field.column}"
                for answer_field in paper_fields
                if answer_field.column not in column_indices
            ]:
                raise TableError(
                    f"The sheet has no column {', '.join(missing_columns[:10])}. Keep all of the template's."
                )
            _read_row(row, paper, paper_fields, entered[paper.attempt_id], reader)
    return rows, [heading[:60] for heading in table.header if heading and not _parse_heading(heading)]


def _parse_heading(heading: str) -> str | None:
    if match := _ANSWER_HEADING.match(heading):
        return f"{int(match[1])}{match[2].lower()}"
    return _OTHER_HEADINGS.get("".join(filter(str.isalnum, heading)).casefold())


def _find_columns(table: ParsedTable) -> dict[str, int]:
    if len(table.rows) > MAX_ROWS:
        raise TableError(f"An answer sheet can have up to {MAX_ROWS:,} rows.")
    column_indices: dict[str, int] = {}
    for index, heading in enumerate(table.header):
        if (column_key := _parse_heading(heading)) and column_indices.setdefault(column_key, index) != index:
            first = table.header[column_indices[column_key]]
            raise TableError(f"The columns “{first[:60]}” and “{heading[:60]}” mean the same. Keep one.")
    if not column_indices.keys() & {"code", "student_id", "username", "email"}:
        raise TableError("No column is headed Code, Student ID, Username or Email. Start from the template.")
    if not any(column_key[0].isdigit() for column_key in column_indices):
        raise TableError("No column is headed like an answer, such as Q1a. Start from the template.")
    return column_indices


def _match_rows_to_papers(
    table: ParsedTable, column_indices: Mapping[str, int], paper_index: PaperIndex
) -> list[CheckedRow]:
    """Return the rows of `table` with their papers. A row without answers (absent or pending) stays EMPTY."""
    answers = {column: index for column, index in column_indices.items() if column[0].isdigit()}
    identity = {name: index for name, index in column_indices.items() if name not in answers}
    unlabeled_indices = [
        index for index, text in enumerate(table.header) if not text and index > min(column_indices.values())
    ]
    rows, by_paper = [], defaultdict(list)
    for number, cells in table.rows:
        filled = {
            column: cell
            for column, index in answers.items()
            if (cell := cells[index]) and cell.lower() != NO_SUCH_PART
        }
        if cells == table.header:  # repeated header of concatenated sheets
            continue
        rows.append(row := CheckedRow(number, filled))
        if not filled:
            continue
        if stray := next((cells[index] for index in unlabeled_indices if cells[index]), None):
            row.add_error(
                f"“{stray[:40]}” is under no heading. The row's cells may have slipped to the right."
            )
        try:
            row.paper = paper_index.find_paper({name: cells[index] for name, index in identity.items()})
        except PaperLookupError as error:
            row.add_error(str(error))
        else:
            by_paper[row.paper].append(row)
    for first, *others in by_paper.values():
        if others:
            first.add_error(f"Row {others[0].number} is for the same paper. Keep one of them.")
        for row in others:
            row.add_error(f"Row {first.number} is for the same paper. Keep one of them.")
    return rows


def _read_row(
    row: CheckedRow,
    paper: PaperRecord,
    answer_fields: list[AnswerField],
    entered: Mapping[str, Answer],
    reader: CellReader,
) -> None:
    changes, errors = reader.diff_answers(
        [(answer_field, row.cells.get(answer_field.column, "")) for answer_field in answer_fields], entered
    )
    paper_columns = {answer_field.column for answer_field in answer_fields}
    for column, cell in row.cells.items():
        if column in errors:
            row.add_error(errors[column], column)
        elif column not in paper_columns and cell not in GAPS:
            row.add_error(f"This paper has no part {column}. The row's cells may have slipped.", column)
    is_same = paper.is_entered and not changes
    if paper.is_dropped and not is_same:
        row.add_error("This student has been dropped from the course. Restore them under People first.")
    if row.outcome == Outcome.FAULTY:
        return
    row.changes = changes
    row.outcome = Outcome.SAME if is_same else Outcome.CHANGED if paper.is_entered else Outcome.NEW
    if row.outcome == Outcome.CHANGED:
        for answer_field in answer_fields:
            if answer_field.field in changes:
                old, new = (
                    format_answer_cell(answer_field, answers.get(answer_field.field))[:80] or "empty"
                    for answers in (entered, changes)
                )
                row.notes.append((answer_field.column, f"{old} → {new}"))
