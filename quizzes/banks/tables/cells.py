"""Classifies the cells and columns of a data set, and parses its numbers."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest

from engine.api import MISSING, PLAIN_DECIMAL, parse_number
from quizzes.tabular.reading import NumberedRow

SAMPLE_SIZE = 60
MISSING_MARKERS = frozenset({*MISSING, "<na>", "n.a.", "..", "...", "…", "—", "--", "*", "\\n"})
YEARS = range(1800, 2101)

DECIMALS_OR_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}\D*")
_LAST_MARK = re.compile(r"([.,])\d+(?:[eE][-+]?\d+)?\D*$")
# Accounts write a negative as (1.50), $(1.50) or 1.50-.
_ACCOUNTING_NEGATIVE = re.compile(r"([^\w(]{0,2})\(([^-−+()]+)\)([^\w(]{0,2})|([^-−+]+\d)-")
_CURRENCY_ABBREVIATION = re.compile(r"^(?:Rs|Rp|kr)\.? ?(?=\d)")
_ACCOUNTING_ZERO = re.compile(r"[$€£¥₹] *-")


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING_MARKERS


def is_number(cell: str) -> bool:
    return parse_cell(cell, ".") is not None


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and int(cell) in YEARS


def parse_cell(cell: str, decimal_mark: str) -> float | None:
    """Return the number in `cell`, or None. `decimal_mark` decides a cell such as 1,250."""
    if decimal_mark == "." and PLAIN_DECIMAL.fullmatch(cell):
        return float(cell)
    return _parse_formatted_cell(cell, decimal_mark) if len(cell) <= 60 else None


@lru_cache(maxsize=4096)
def _parse_formatted_cell(cell: str, decimal_mark: str) -> float | None:
    if _ACCOUNTING_ZERO.fullmatch(cell):
        return 0.0
    # 3/4 and 12:30 are answers that a student may type, but in a table they are a date and a time.
    if re.search("[/:=]", cell) or not re.search(r"\d", cell):
        return None
    cell = _CURRENCY_ABBREVIATION.sub("", cell.removeprefix("'"))
    if negative := _ACCOUNTING_NEGATIVE.fullmatch(cell):
        cell = "-" + "".join(negative.groups(""))
    if ambiguous := DECIMALS_OR_THOUSANDS.fullmatch(cell):
        cell = cell.replace(ambiguous[1], "." if ambiguous[1] == decimal_mark else "")
    return parse_number(cell.removesuffix("%"), arithmetic=False).value


def infer_decimal_mark(cells: Iterable[str]) -> str:
    """Return the decimal mark on which the unambiguous `cells` agree, or ""."""
    marks = {
        last[1] if cell.count(last[1]) == 1 else ".,".replace(last[1], "")
        for cell in set(cells)
        if (last := _LAST_MARK.search(cell)) and not DECIMALS_OR_THOUSANDS.fullmatch(cell) and is_number(cell)
    }
    return marks.pop() if len(marks) == 1 else ""


def sample_evenly[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: len(items) // SAMPLE_SIZE + 1]


def is_numeric_column(cells: Sequence[str]) -> bool:
    """Return whether most `cells` are numbers, so that a few typos are reported rather than hidden."""
    present = sample_evenly([cell for cell in cells if not is_missing(cell)])
    return 2 * sum(map(is_number, present)) > len(present)


def list_columns(rows: Iterable[NumberedRow]) -> list[Sequence[str]]:
    return list(zip_longest(*(row.cells for row in rows), fillvalue=""))


def find_numeric_columns(rows: Sequence[NumberedRow]) -> list[int]:
    """Return the indices of the numeric columns of `rows`, which may include titles, a header and notes."""
    sample = [row for row in sample_evenly(rows) if any(map(is_number, row.cells))]
    return [index for index, cells in enumerate(list_columns(sample)) if is_numeric_column(cells)]


def select_cells(row: NumberedRow, indices: Iterable[int]) -> list[str]:
    return [row.cells[index] if index < len(row.cells) else "" for index in indices]
