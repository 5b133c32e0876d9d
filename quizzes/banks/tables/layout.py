"""Decides a data set's orientation, its header, and which of its rows are cases."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from engine.api import MAX_ROWS as MAX_CASES
from quizzes.banks.tables.cells import (
    find_numeric_columns,
    is_missing,
    is_number,
    is_word,
    is_year,
    list_columns,
    parse_cell,
    sample_evenly,
    select_cells,
)
from quizzes.banks.tables.summaries import find_summary_rows
from quizzes.banks.tables.whitespace import COMMENT
from quizzes.tabular.reading import NumberedRow, TableError
from quizzes.tabular.reading.rows import MAX_ROWS, check_size
from quizzes.tabular.reading.table import MAX_HEADER_SEARCH_ROWS

NO_HEADER = 0
MAX_COLUMNS = 100
MAX_YEAR_STEP = 10
# A heading such as a dose lies this many ranges beyond the values under it.
OUTLIER_RANGES = 3

_UNIT = re.compile(
    r"[(\[<].*[)\]>]|[\W_]+|[$€£°].*|.{1,8}/.{1,8}|in .*|(?:[kcmµμ]?[mgls]|ft|in|mi)[²³23]?|"
    r"(?:h|hr|hour|min|minute|sec|second|day|week|month|yr|year|lb|pt|point|mark|unit|dollar|met(?:er|re))s?|"
    r"usd|eur|gbp|kwh?|mp[gh]|percent|inches|feet|count",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ReadOptions:
    """The author's choices. None selects automatically. Row numbers refer to the table after transposing."""

    header_row: int | None = None  # NO_HEADER if the table has none
    transpose: bool | None = None
    excluded_rows: frozenset[int] = frozenset()
    kept_rows: frozenset[int] = frozenset()  # cases, although they look like summaries or notes


@dataclass(frozen=True)
class TableLayout:
    rows: list[NumberedRow]
    header: NumberedRow | None
    omitted_rows: dict[int, str]  # the reason, by row number
    notes: list[str]

    @property
    def cases(self) -> list[NumberedRow]:
        return [row for row in self.rows if row.number not in self.omitted_rows and row is not self.header]


def parse_row_numbers(text: str) -> frozenset[int]:
    """Parse a list such as "4, 9-12". Raise TableError for other text."""
    numbers: set[int] = set()
    for item in re.sub(r" *[-–] *", "-", text[:2000]).replace(",", " ").replace(";", " ").split():
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", item)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MAX_ROWS:
            raise TableError(f"“{item[:20]}” is not a row number or a range. Type them as in 4, 9-12.")
        numbers.update(range(first, last + 1))
    return frozenset(numbers)


def format_row_numbers(numbers: Iterable[int]) -> str:
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def find_layout(rows: list[NumberedRow], options: ReadOptions) -> TableLayout:
    notes = []
    width = max(len(row.cells) for row in rows)
    check_size(len(rows), width, len(rows) * width)
    if _has_row_per_variable(rows) if options.transpose is None else options.transpose:
        rows = [
            NumberedRow(number, list(cells))
            for number, cells in enumerate(list_columns(_list_wide_rows(rows)), 1)
        ]
        rows = [row for row in rows if any(row.cells)]
        notes.append("The table is transposed: each row of the file is read as a variable.")
    numeric_indices = find_numeric_columns(rows)
    if len(numeric_indices) > MAX_COLUMNS:
        raise TableError(f"A data set can have up to {MAX_COLUMNS} columns of numbers. Remove some.")
    header = _select_header(rows, numeric_indices, options.header_row)
    if header is None:
        notes.append("There is no row of headings, so the columns are numbered.")
    elif options.header_row is None and any(map(is_number, header.cells)):
        notes.append(f"Row {header.number} is read as the headings, although it holds numbers.")
    omitted = {}
    for row in rows:
        if row is header or row.number in options.kept_rows:
            continue
        if reason := _get_omission_reason(row, header, numeric_indices):
            omitted[row.number] = reason
    # Rows that the author excluded still count towards a total.
    candidates = [row for row in rows if row.number not in omitted and row is not header]
    if len(candidates) > 2 * MAX_CASES:  # too many even if half are subtotals
        _check_case_count(len(candidates) - len(options.excluded_rows))
    summaries = find_summary_rows(candidates, numeric_indices)
    omitted |= {number: reason for number, reason in summaries.items() if number not in options.kept_rows}
    omitted |= {
        row.number: "at your request"
        for row in rows
        if row.number in options.excluded_rows and row is not header
    }
    layout = TableLayout(rows, header, dict(sorted(omitted.items())), notes)
    _check_case_count(len(layout.cases))
    _check_single_table(layout, numeric_indices, options)
    return layout


def _check_case_count(case_count: int) -> None:
    if case_count > MAX_CASES:
        raise TableError(f"A data set can have up to {MAX_CASES:,} rows, and this has {case_count:,}.")


def _list_wide_rows(rows: list[NumberedRow]) -> list[NumberedRow]:
    """Return `rows` without titles, notes and comments."""
    counts = [0 if COMMENT.match(row.cells[0]) else sum(map(bool, row.cells)) for row in rows]
    return [
        row for row, count in zip(rows, counts, strict=True) if count > 1 and 3 * count > max(counts)
    ] or rows


def _has_row_per_variable(rows: list[NumberedRow]) -> bool:
    """Return whether each of `rows` is a variable: a name, then more values than the table has rows."""
    if len(rows) > MAX_HEADER_SEARCH_ROWS:
        return False
    first, *others = (row.cells for row in _list_wide_rows(rows))
    value_count = sum(map(bool, first[1:]))
    if not others or value_count <= max(len(others) + 1, 2) or not all(is_word(cells[0]) for cells in others):
        return False
    if all(map(is_year, filter(None, first[1:]))):
        return len(others) <= 3
    if is_word(first[0]) and not any(map(is_word, first[1:])):
        return True
    # Under a row of names, two rows of numbers are too few to be cases.
    return len(others) == 2 and value_count >= 5


def _select_header(
    rows: list[NumberedRow], numeric_indices: list[int], number: int | None
) -> NumberedRow | None:
    if number is None:
        return _find_header(rows, numeric_indices)
    header = next((row for row in rows if row.number == number), None)
    if header is None and number != NO_HEADER:
        raise TableError(f"Row {number} is empty or past the end, so it cannot hold the headings.")
    return header


def _find_header(rows: list[NumberedRow], numeric_indices: list[int]) -> NumberedRow | None:
    """Return the row above the data that names the most numeric columns."""
    candidates: list[tuple[tuple[int, ...], NumberedRow]] = []
    block = 0
    for index, row in enumerate(rows[:MAX_HEADER_SEARCH_ROWS]):
        block += bool(index) and row.number > rows[index - 1].number + 1
        cells = select_cells(row, numeric_indices)
        word_count = sum(map(is_word, cells))
        if not word_count and 2 * sum(map(is_number, cells)) > len(cells):
            is_under_words = any(rank[1] == len(cells) for rank, _ in candidates)
            if _is_numeric_header(row, rows[index + 1 :], numeric_indices, is_under_words):
                return row
            break
        filled = list(filter(None, row.cells))
        is_comment = bool(COMMENT.match(row.cells[0])) and row.cells[0] != "#"
        if is_comment and len(row.cells) != len(rows[len(rows) // 2].cells):
            continue
        is_title = filled == row.cells[:1]
        if word_count and not is_title and 2 * sum(map(bool, cells)) >= len(cells):
            is_units = 2 * sum(bool(_UNIT.fullmatch(cell[:80])) for cell in filled) > len(filled)
            is_metadata = filled[0].endswith(":")
            # Titles and descriptions are longer than headings.
            rank = (not is_comment, word_count, sum(map(bool, cells)), not is_units, not is_metadata, block)
            candidates.append(((*rank, -sum(map(len, filled)) // len(filled) // 8, index), row))
    return max(candidates)[1] if candidates else None


def _is_numeric_header(
    row: NumberedRow, following: Sequence[NumberedRow], numeric_indices: list[int], is_under_words: bool
) -> bool:
    """Whether `row` names its columns by years or doses. `is_under_words` says that a header may be above."""
    if len(row.cells) > 2 and row.cells == ["", *map(str, range(len(row.cells) - 1))]:  # as pandas writes it
        return True
    indices = [index for index in numeric_indices if index < len(row.cells) and row.cells[index]]
    headings = select_cells(row, indices)
    if len(headings) < 2 or not all(re.fullmatch("[0-9]{1,9}", heading) for heading in headings):
        return False
    steps = [int(second) - int(first) for first, second in pairwise(headings)]
    columns = list_columns(NumberedRow(0, select_cells(other, indices)) for other in sample_evenly(following))
    is_outlier = len(following) > 2 and all(map(_is_outlier, map(int, headings), columns, strict=True))
    if not all(map(is_year, headings)):
        return is_outlier and not is_under_words and min(steps) > 0
    is_series = all(0 < abs(step) <= MAX_YEAR_STEP for step in steps)
    has_year_column = any(all(map(is_year, column)) for column in columns)
    return not has_year_column and (is_series and is_outlier if is_under_words else is_series or is_outlier)


def _is_outlier(value: float, cells: Sequence[str]) -> bool:
    numbers = [number for cell in cells if (number := parse_cell(cell, ".")) is not None] or [value]
    margin = OUTLIER_RANGES * (max(numbers) - min(numbers))
    return not min(numbers) - margin <= value <= max(numbers) + margin


def _get_omission_reason(row: NumberedRow, header: NumberedRow | None, numeric_indices: list[int]) -> str:
    """Return why `row` is not a case, or "" if it is one."""
    first = row.cells[0]
    # In a column of names, #3 is a name. #N/A and #DIV/0! are a spreadsheet's values.
    is_commented_out = (
        first.startswith("#") and 0 in numeric_indices and not re.fullmatch(r"#[A-Z/0]+[!?]?", first)
    )
    if is_commented_out or (COMMENT.match(first) and len(first) > 1) or row.cells == ["#"]:
        return "a comment"
    if header and row.number < header.number:
        return "above the headings"
    if header and row.cells == header.cells and not all(map(is_number, header.cells)):
        return "a repeat of the headings"
    cells = select_cells(row, numeric_indices)
    if any(map(is_number, cells)):
        return ""
    # Directly under the headings, a dash is a rule or the unit of a pure number.
    is_rule = header and row.number == header.number + 1 and not any(cell.strip("-–— ") for cell in cells)
    if any(cells) and all(map(is_missing, cells)) and not is_rule:
        return ""
    return "units or a note, with no numbers"


def _check_single_table(layout: TableLayout, numeric_indices: list[int], options: ReadOptions) -> None:
    """Raise TableError if `layout` would assign values to the wrong heading."""
    cases, header = layout.cases, layout.header
    if not cases or not header:
        return
    for row in layout.rows:
        if row.number not in layout.omitted_rows:
            if any(map(is_number, row.cells[len(header.cells) :])):
                raise TableError(
                    f"Row {row.number} has {len(row.cells)} values under {len(header.cells)} headings. "
                    "Add the missing heading, or put a value that holds a comma in quotation marks."
                )
        elif cases[0].number < row.number < cases[-1].number and row.number not in options.excluded_rows:
            cells = select_cells(row, numeric_indices)
            is_header = 2 * sum(map(is_word, cells)) > max(len(cells), 2) and not any(map(is_number, cells))
            if is_header and row.cells != header.cells and not COMMENT.match(row.cells[0]):
                raise TableError(
                    f"Row {row.number} looks like the headings of a second table. "
                    "Delete one of the tables, or leave out its rows."
                )
