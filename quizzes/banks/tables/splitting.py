"""Splits the text of a data set into rows of cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import mode

from quizzes.banks.tables.cells import (
    find_numeric_columns,
    is_missing,
    is_number,
    list_columns,
    sample_evenly,
)
from quizzes.banks.tables.whitespace import COMMENT, split_on_whitespace
from quizzes.tabular.reading import NumberedRow, TableError
from quizzes.tabular.reading.rows import collect_nonempty_rows
from quizzes.tabular.reading.table import MAX_HEADER_SEARCH_ROWS
from quizzes.tabular.reading.text import detect_separator, iter_text_records

MAX_NAMED_LISTS = 30

# "x: 1, 2, 4" in a textbook, and "x <- c(1, 2, 4)" in R.
_NAMED_LIST = re.compile(r"([^\W\d][^,;\t:=<]{0,70})(?:[:=]|<-) *(?:c\(|\[)?([-−+.\d][^:=]*?)[)\]]?")
_NUMBER_WITH_UNIT = re.compile(r"([-−+]?[\d.,]+) ?((?:[^\W\d]|°)[^\d\s]{0,7})")


def split_rows(text: str) -> list[NumberedRow]:
    """Return the rows of `text` that are not empty. Each keeps its trailing empty cells."""
    text = COMMENT.sub(lambda comment: comment[0].replace('"', ""), re.sub(r"\r\n?", "\n", text))
    if rows := _split_named_lists(text):
        return rows
    separator = detect_separator(text)
    if separator == " ":
        return _align_short_header(split_on_whitespace(text))
    rows = _strip_units(_index_records(iter_text_records(text, separator)))
    if (required_count := _count_required_columns(rows)) is not None:
        try:
            alternative = split_on_whitespace(text)
        except TableError:
            alternative = []
        if len(find_numeric_columns(alternative)) >= required_count:
            return _align_short_header(alternative)
    # Unquoted, the surplus cell of "1,2,5" under "x,y" may come from a decimal comma.
    return _align_short_header(rows, allows_numeric_names=separator != "," or '"' in text)


def _index_records(records: Iterable[list[str]]) -> list[NumberedRow]:
    lengths: dict[int, int] = {}

    def record_lengths() -> Iterator[list[str]]:
        for number, cells in enumerate(records, 1):
            if cells and not cells[-1] and any(cells):
                lengths[number] = len(cells)
            yield cells

    rows = collect_nonempty_rows(record_lengths())
    for number, cells in rows:
        cells.extend([""] * (lengths.get(number, 0) - len(cells)))
    return rows


def _split_named_lists(text: str) -> list[NumberedRow]:
    if text.strip().count("\n") > MAX_NAMED_LISTS:
        return []
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if named := _NAMED_LIST.fullmatch(line.strip()):
            values = re.split(r"[,;]?\s+|;" if re.search(r"[\s;]", named[2]) else ",", named[2])
            rows.append(NumberedRow(number, [named[1].strip(), *values]))
        elif line.strip():
            return []
    return rows


def _count_required_columns(rows: list[NumberedRow]) -> int | None:
    """Return how many numeric columns a split on whitespace needs to replace `rows`, or None if it cannot."""
    numeric_count = len(find_numeric_columns(rows))
    columns = list_columns(sample_evenly(rows))
    if not numeric_count or any(2 * sum(map(_has_several_numbers, cells)) >= len(cells) for cells in columns):
        return max(numeric_count, 2)
    word_rows = [row.cells for row in rows[:MAX_HEADER_SEARCH_ROWS] if not any(map(is_number, row.cells))]
    is_header_unsplit = word_rows and all(len(cells) == 1 for cells in word_rows)
    return numeric_count + 1 if is_header_unsplit else None


def _has_several_numbers(cell: str) -> bool:
    return " " in cell and not is_number(cell) and all(map(is_number, cell.split()))


def _strip_units(rows: list[NumberedRow]) -> list[NumberedRow]:
    """Remove a unit that most cells of a column share, as in "12 kg"."""
    for index, cells in enumerate(list_columns(sample_evenly(rows))):
        units = Counter(match[2] for cell in cells if (match := _NUMBER_WITH_UNIT.fullmatch(cell)))
        if len(units) != 1 or 2 * units.total() <= sum(not is_missing(cell) for cell in cells):
            continue
        for _, row_cells in rows:
            match = _NUMBER_WITH_UNIT.fullmatch(row_cells[index]) if index < len(row_cells) else None
            if match and match[2] in units:
                row_cells[index] = match[1]
    return rows


def _can_be_case(row: NumberedRow) -> bool:
    return any(map(is_number, row.cells)) and not COMMENT.match(row.cells[0])


def _align_short_header(rows: list[NumberedRow], *, allows_numeric_names: bool = True) -> list[NumberedRow]:
    """Shift a header that has no heading over the row names, as R and pandas print it."""
    sample = [row.cells for row in sample_evenly(rows) if _can_be_case(row)]
    width = mode(len(cells) for cells in reversed(sample)) if sample else 0
    body = [cells for cells in sample if len(cells) == width]
    names = [cells[0] for cells in body]
    has_word_names = not all(map(is_number, names))
    if (
        width < 3
        or len(set(names)) < len(names)
        or 2 * sum(bool(cells[-1]) for cells in body) <= len(body)
        or not (has_word_names or (allows_numeric_names and all(map(str.isdecimal, names))))
    ):
        return rows
    start = next(index for index, row in enumerate(rows) if len(row.cells) == width and _can_be_case(row))
    if start and len(rows[start - 1].cells) == width:
        return rows
    for _, cells in rows[:start]:
        is_header = has_word_names or not any(map(is_number, cells))
        if len(cells) == width - 1 and is_header and not cells[0].startswith("#"):
            cells.insert(0, "")
    return rows
