"""Builds a data set's named columns, and the notes on what was left out."""

import csv
import io
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple, cast

from engine.api import MAX_CATEGORY_LENGTH, MISSING_CATEGORIES, DecodedText
from quizzes.banks.tables.cells import (
    DECIMALS_OR_THOUSANDS,
    infer_decimal_mark,
    is_missing,
    is_numeric_column,
    is_year,
    list_columns,
    parse_cell,
    sample_evenly,
)
from quizzes.banks.tables.layout import ReadOptions, TableLayout, find_layout, format_row_numbers
from quizzes.banks.tables.splitting import split_rows
from quizzes.tabular.reading import TableError, decode_source, read_rows

# The editor posts the text with each request.
MAX_TEXT_BYTES = 5_000_000
MAX_HEADING_LENGTH = 70
MAX_ROW_NOTES = 20
MAX_SPELLING_NOTES = 5

ColumnValues = list[float | None] | list[str | None]


class DataColumn(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool
    omission: str  # why it is left out, or ""
    spellings: Mapping[str, str] = {}  # the category that each variant spelling is read as


@dataclass(frozen=True)
class DataTable:
    layout: TableLayout = field(default_factory=lambda: TableLayout([], None, {}, []))
    all_columns: list[DataColumn] = field(default_factory=list)

    @cached_property
    def columns(self) -> dict[str, DataColumn]:
        """The columns that are kept, by heading."""
        return {column.heading: column for column in self.all_columns if not column.omission}

    @cached_property
    def numeric_headings(self) -> list[str]:
        return [heading for heading, column in self.columns.items() if column.is_numeric]

    def parse_columns(self, decimal_mark: str = "") -> tuple[dict[str, ColumnValues], dict[str, str]]:
        """Return the values of the columns that can be read, and the error of each other, by heading."""
        values: dict[str, ColumnValues] = {}
        errors = {}
        for heading, column in self.columns.items():
            try:
                values[heading] = (
                    self.parse_numbers(heading, decimal_mark)
                    if column.is_numeric
                    else [None if cell.lower() in MISSING_CATEGORIES else cell for cell in column.cells]
                )
            except TableError as error:
                errors[heading] = str(error)
        return values, errors

    def parse_numbers(self, heading: str, decimal_mark: str = "") -> list[float | None]:
        """Parse the column `heading`, with None for a missing value. Raise TableError for an invalid cell."""
        mark = decimal_mark or self._infer_column_mark(heading)
        values: list[float | None] = []
        for index, cell in enumerate(self.columns[heading].cells):
            number = parse_cell(cell, mark or ".")
            if not mark and "," in cell and DECIMALS_OR_THOUSANDS.fullmatch(cell):
                raise self._build_cell_error(heading, index, "can be read two ways. Choose the decimal mark.")
            if number is None and not is_missing(cell):
                raise self._build_cell_error(
                    heading, index, "is not a number. Correct it, or write NA if it is missing."
                )
            values.append(
                int(number) if number is not None and number.is_integer() and abs(number) < 2**53 else number
            )
        return values

    def find_ambiguous_cell(self, heading: str) -> str | None:
        """Return a cell of `heading` such as 250.000 if the decimal mark cannot be inferred, else None."""
        ambiguous_cells = filter(DECIMALS_OR_THOUSANDS.fullmatch, self.columns[heading].cells)
        return None if self._infer_column_mark(heading) else next(ambiguous_cells, None)

    def list_decimal_warnings(self, headings: Iterable[str]) -> list[str]:
        return [
            f"In “{heading}”, {cell} is read as a decimal. If it means thousands, choose the decimal mark."
            for heading in headings
            if (cell := self.find_ambiguous_cell(heading)) and "," not in cell
        ]

    def is_index_column(self, heading: str) -> bool:
        """Return whether the column `heading` is a row index: 1, 2, 3 and so on."""
        cells = self.columns[heading].cells
        return heading != "x" and all(parse_cell(cell, ".") == row for row, cell in enumerate(cells, 1))

    def list_notes(self, errors: Mapping[str, str]) -> list[str]:
        """Return what was decided or left out in reading, and why. `errors` is from `parse_columns`."""
        rows_by_reason = defaultdict(list)
        for number, reason in self.layout.omitted_rows.items():
            rows_by_reason[reason].append(number)
        row_notes = [
            f"{'Rows' if len(numbers) > 1 else 'Row'} {format_row_numbers(numbers)} left out: {reason}."
            for reason, numbers in rows_by_reason.items()
        ]
        if len(row_notes) > MAX_ROW_NOTES:
            numbers = [
                number for numbers in list(rows_by_reason.values())[MAX_ROW_NOTES:] for number in numbers
            ]
            row_notes[MAX_ROW_NOTES:] = [f"Also left out: rows {format_row_numbers(numbers)}."]
        spelling_notes = [
            f"In “{column.heading}”, “{spelling}” is read as “{category}”."
            for column in self.columns.values()
            for spelling, category in islice(column.spellings.items(), MAX_SPELLING_NOTES)
        ]
        column_notes = [
            f"“{column.heading}” left out: {column.omission}."
            for column in self.all_columns
            if column.omission and column.heading
        ]
        return [
            *self.layout.notes,
            *row_notes,
            *column_notes,
            *spelling_notes,
            *(f"“{heading}” left out: {error}" for heading, error in errors.items()),
        ]

    def _build_cell_error(self, heading: str, index: int, message: str) -> TableError:
        cell, row = self.columns[heading].cells[index], self.layout.cases[index]
        return TableError(f"“{cell[:40]}”, in row {row.number} of “{heading}”, {message}")

    @cached_property
    def _table_mark(self) -> str:
        columns = (self.columns[heading].cells for heading in self.numeric_headings)
        return infer_decimal_mark(cell for cells in columns for cell in sample_evenly(cells))

    def _infer_column_mark(self, heading: str) -> str:
        cells = self.columns[heading].cells
        # Where no cell is ambiguous, either mark gives the same numbers.
        if not any(map(DECIMALS_OR_THOUSANDS.fullmatch, cells)):
            return "."
        return infer_decimal_mark(cells) or self._table_mark


def format_tsv(columns: Mapping[str, Sequence[object]]) -> str:
    """Return `columns` as tab-separated text, the format that a spreadsheet copies."""
    rows = [columns, *zip_longest(*columns.values())]
    return _join_rows(["NA" if cell in (None, "") else cell for cell in row] for row in rows)


def _join_rows(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().removesuffix("\n")


def extract_text(source: bytes | str, encoding: str = "") -> DecodedText:
    """Return a file's text. A workbook becomes tab-separated text that keeps its row numbers."""
    decoded = decode_source(source, encoding)
    if decoded is None:
        rows = dict(read_rows(cast(bytes, source)))
        width = max(map(len, rows.values()))
        padded = (
            [*map(_normalize_whitespace, cells), *[""] * (width - len(cells))]
            if (cells := rows.get(number))
            else []
            for number in range(1, max(rows) + 1)
        )
        decoded = DecodedText(_join_rows(padded), "utf-8")
    if len(decoded.text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise TableError(
            f"A data set can hold up to {MAX_TEXT_BYTES // 10**6} MB of text. Remove some rows or columns."
        )
    return decoded


def read_data_table(source: bytes | str, options: ReadOptions | None = None) -> DataTable:
    rows = split_rows(extract_text(source).text)
    if not rows:
        raise TableError("The file is empty.")
    layout = find_layout(rows, options or ReadOptions())
    cases = layout.cases
    table = DataTable(
        layout, _build_columns(layout.header.cells if layout.header else None, list_columns(cases))
    )
    if len(table.columns) < 2 or not table.numeric_headings:
        raise TableError("A data set needs two or more columns of numbers, with one row for each case.")
    return table


def _build_columns(header: list[str] | None, cell_columns: list[Sequence[str]]) -> list[DataColumn]:
    columns: dict[str | int, DataColumn] = {}
    for index, raw_cells in enumerate(cell_columns):
        name = _normalize_whitespace(header[index]) if header and index < len(header) else ""
        # NumPy writes its header as a comment.
        if index == 0 and name.startswith("# ") and not name.startswith("# of "):
            name = name[2:]
        cells = list(map(_normalize_whitespace, raw_cells))
        if not name and not any(cells):
            columns[index] = DataColumn("", cells, False, "it is empty")
            continue
        is_unnamed = header is not None and index == 0 and name in ("", "Unnamed: 0")
        heading = name[:MAX_HEADING_LENGTH].rstrip(": ") or f"Column {index + 1}"
        while heading in columns:
            heading = f"{heading} ({index + 1})"
        is_numeric = is_numeric_column(cells)
        spellings = {} if is_numeric else _find_variant_spellings(cells)
        if spellings:
            cells = [spellings.get(cell, cell) for cell in cells]
        columns[heading] = DataColumn(
            heading, cells, is_numeric, _get_omission_reason(cells, is_numeric, is_unnamed), spellings
        )
    return list(columns.values())


def _find_variant_spellings(cells: list[str]) -> dict[str, str]:
    """Map spellings such as "Day" and "day." to the most common one of their category."""
    categories: dict[str, str] = {}
    spellings = {}
    for cell, _ in Counter(cells).most_common():
        word = unicodedata.normalize("NFKC", cell).removesuffix(".")
        # In a code such as Aa or AaBb, letter case carries meaning.
        if len(word) > 2 and word in (word.lower(), word.upper(), word.capitalize(), word.title()):
            category = categories.setdefault(word.casefold(), cell)
            if category != cell:
                spellings[cell] = category
    return spellings


def _get_omission_reason(cells: list[str], is_numeric: bool, is_unnamed: bool) -> str:
    """Return why a column is not a variable, or "" if it is one."""
    present = [cell for cell in cells if not is_missing(cell)]
    is_distinct = len(set(present)) == len(present)
    if not present:
        return "it has no values"
    if is_numeric:
        is_index = (
            is_unnamed and is_distinct and all(map(str.isdecimal, cells)) and not all(map(is_year, cells))
        )
        return "it has no heading, and numbers the rows" if is_index else ""
    if is_distinct:
        return "its text differs in every row, so it holds names or notes, not categories"
    return "its texts are too long to be categories" if max(map(len, present)) > MAX_CATEGORY_LENGTH else ""


def _normalize_whitespace(cell: str) -> str:
    return " ".join(cell.split())
