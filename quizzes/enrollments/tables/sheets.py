"""Parse a roster source into a header, rows and a column mapping."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from quizzes.enrollments.tables.columns import (
    GRADE_HEADING,
    IDENTIFIER_FIELDS,
    ColumnMapping,
    find_columns,
    is_heading,
    normalize_cell,
)
from quizzes.enrollments.tables.webwork import add_webwork_header
from quizzes.tabular.reading import NumberedRow, TableError, decode_source, find_table, read_rows

MAX_ROSTER_ROWS = 20_000
MAX_OFFERED_COLUMNS = 30
MAX_CELL_LENGTH = 1_000  # characters

EMAIL_PATTERN = re.compile(r'(?<![^\s,;<>"])([^\s,;<>"@]+@[^\s,;<>"]+)')
BRACKETED_EMAIL_PATTERN = re.compile(r"<[^\s<>@]+@[^\s<>]{1,254}>")
# Canvas writes two decimals in the user's locale, so any earlier separator groups thousands.
POINTS_POSSIBLE_PATTERN = re.compile(r"(\d[\d.,\s]{0,10}?)(?:[.,](\d{1,2}))?")
NAME_DELIMITERS = ' \t,;<>"\u00a0'


@dataclass(frozen=True)
class RosterSheet:
    header: list[str]
    header_number: int
    rows: list[NumberedRow]
    columns: ColumnMapping
    grade_headings: list[str]
    has_header: bool = True
    encoding: str = "utf-8"
    grade_maxima: dict[str, str] = field(default_factory=dict)  # decimal strings, by grade heading

    @property
    def has_identifier_column(self) -> bool:
        return any(name in self.columns for name in IDENTIFIER_FIELDS)


def read_sheet(source: bytes | str, encoding: str = "") -> RosterSheet:
    text, encoding = decode_source(source, encoding) or ("", "utf-8")
    sheet = _parse_email_list(text) if text and _is_email_list(text) else _parse_table(text or source)
    if len(sheet.rows) > MAX_ROSTER_ROWS:
        raise TableError(
            f"This list is longer than the limit of {MAX_ROSTER_ROWS:,} rows. Import it in parts."
        )
    return replace(sheet, encoding=encoding)


def _parse_table(source: bytes | str) -> RosterSheet:
    rows = add_webwork_header(read_rows(source))
    table = find_table(rows, is_heading)
    if _contains_email(table.header):  # no header, but a cell such as "Student" looked like one
        table = find_table(rows)
    has_header = not _contains_email(table.header)
    detected_columns = find_columns(table.header) if has_header else {}
    # The cells are serialised into the preview form, so irrelevant columns are omitted.
    retained_indexes = [
        index
        for index, heading in enumerate(table.header)
        if index in detected_columns.values()
        or (
            index < MAX_OFFERED_COLUMNS
            and "password" not in normalize_cell(heading)
            and not GRADE_HEADING.search(heading)
        )
    ]
    header = [table.header[index][:MAX_CELL_LENGTH] for index in retained_indexes]
    body = [
        NumberedRow(number, [cells[index][:MAX_CELL_LENGTH] for index in retained_indexes])
        for number, cells in table.rows
    ]
    columns = {name: retained_indexes.index(index) for name, index in detected_columns.items()}
    if not {"email", "username"} & set(columns):
        columns |= _detect_email_column([row.cells for row in body[:50]] or [header])
    grade_headings = [
        heading
        for heading in table.header
        if len(heading) <= MAX_CELL_LENGTH and GRADE_HEADING.search(heading)
    ]
    return RosterSheet(
        header,
        table.header_number,
        body,
        columns,
        grade_headings if has_header else [],
        has_header,
        grade_maxima=_parse_grade_maxima(table.header, table.rows),
    )


def _parse_grade_maxima(header: list[str], rows: list[NumberedRow]) -> dict[str, str]:
    """Return each grade column's maximum, from the Points Possible row of a Canvas gradebook."""
    return {
        heading: f"{re.sub(r'\D', '', match[1])}.{match[2] or 0}"
        for row in rows[:3]
        if row.cells[0].strip() == "Points Possible"
        for heading, cell in zip(header, row.cells, strict=False)
        if GRADE_HEADING.search(heading) and (match := POINTS_POSSIBLE_PATTERN.fullmatch(cell.strip()))
    }


def _contains_email(cells: list[str]) -> bool:
    return any(EMAIL_PATTERN.fullmatch(cell) for cell in cells)


def _detect_email_column(sample: list[list[str]]) -> ColumnMapping:
    """Map "email" to the column of `sample` that is over half email addresses, if exactly one is."""
    email_ratios = [
        sum(_contains_email([cell]) for cell in column) / len(column) for column in zip(*sample, strict=True)
    ]
    candidate_indexes = [index for index, ratio in enumerate(email_ratios) if ratio > 0.5]
    return {"email": candidate_indexes[0]} if len(candidate_indexes) == 1 else {}


def _is_email_list(text: str) -> bool:
    """Return whether `text` is a recipient list, where commas and semicolons delimit people."""
    with suppress(TableError):
        if any(is_heading(cell) for row in read_rows(text[:5_000])[:10] for cell in row.cells):
            return False
    lines = [line for line in text[:50_000].splitlines() if EMAIL_PATTERN.search(line)]
    names = [segment.strip(NAME_DELIMITERS) for line in lines for segment in EMAIL_PATTERN.split(line)[::2]]
    return bool(lines) and bool(
        BRACKETED_EMAIL_PATTERN.search(lines[0]) or not any(re.search("[,;\t]", name) for name in names)
    )


def _parse_email_list(text: str) -> RosterSheet:
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        tokens = [token.strip(NAME_DELIMITERS)[:MAX_CELL_LENGTH] for token in EMAIL_PATTERN.split(line)]
        *names, last = tokens[::2]
        if len(names) == 1 and not names[0]:  # the name follows its address
            names, last = [last], ""
        rows += [NumberedRow(number, [name, email]) for name, email in zip(names, tokens[1::2], strict=True)]
        if last:  # kept so that the preview shows a mistyped address
            rows.append(NumberedRow(number, [last, ""]))
        if len(rows) > MAX_ROSTER_ROWS:
            break
    return RosterSheet(["Name", "Email"], 0, rows, {"name": 0, "email": 1}, [])
