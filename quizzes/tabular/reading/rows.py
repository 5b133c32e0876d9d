"""Rows of text, and the limits that hold for every format."""

from collections.abc import Iterable
from typing import NamedTuple

MAX_BYTES = 10_000_000
MAX_UNPACKED_BYTES = 60_000_000
MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
MAX_CELLS = 2_000_000


class TableError(ValueError):
    """An unusable file. The message states the cause and is shown to the user."""


class DateText(str):
    """A workbook date or time cell, in ISO format. Excel converts the input `1/2` to a date."""


class NumberedRow(NamedTuple):
    number: int  # as the user's spreadsheet shows it
    cells: list[str]


def collect_nonempty_rows(records: Iterable[list[str]]) -> list[NumberedRow]:
    """Number `records` from 1, drop empty rows and trailing empty cells, and enforce the size limits."""
    rows: list[NumberedRow] = []
    cell_count = 0
    for number, cells in enumerate(records, 1):
        cell_count += len(cells) or 1
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(NumberedRow(number, cells))
        check_size(len(rows), len(cells), cell_count)
    return rows


def check_size(row_count: int, column_count: int, cell_count: int) -> None:
    if row_count > MAX_ROWS or column_count > MAX_COLUMNS or cell_count > MAX_CELLS:
        raise TableError(
            f"The table is too large. The limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells."
        )
