"""Read the first visible sheet that holds a table from an XLSX, XLS or ODS workbook."""

import io
import pickle
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from quizzes.tabular.reading.rows import (
    MAX_UNPACKED_BYTES,
    DateText,
    NumberedRow,
    TableError,
    collect_nonempty_rows,
)

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_SHEETS = 5
SUBPROCESS_TIMEOUT_SECONDS = 20
ZERO_PADDED_FORMAT = re.compile("00+")

Sheet = Iterable[list[str]]


def is_workbook(data: bytes) -> bool:
    """Return whether `data` has a workbook signature. Blackboard gives text files the extension .xls."""
    return data.startswith((ZIP, OLE))


def read_workbook_rows(data: bytes) -> list[NumberedRow]:
    try:
        sheets = (
            _iter_xlsx_sheets(data)
            if "xl/workbook.xml" in _list_archive_members(data)
            else _iter_calamine_sheets(data)
        )
        return _find_first_table(sheets)
    except TableError:
        raise
    except Exception as error:  # the parsers share no exception class
        raise TableError(
            "This workbook is damaged, has a password, is too large or is not a spreadsheet. "
            "Save it again as XLSX or CSV."
        ) from error


def _find_first_table(sheets: Iterable[Sheet]) -> list[NumberedRow]:
    """Return the rows of the first multi-column sheet, or else of the longest, which may be only notes."""
    single_column_rows: list[NumberedRow] = []
    for rows in map(collect_nonempty_rows, islice(sheets, MAX_SHEETS)):
        if sum(len(row.cells) > 1 for row in rows) > 1:
            return rows
        single_column_rows = max(single_column_rows, rows, key=len)
    return single_column_rows


def _list_archive_members(data: bytes) -> list[str]:
    if not data.startswith(ZIP):
        return []
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TableError(
                f"This workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB."
            )
        return archive.namelist()


def _iter_xlsx_sheets(data: bytes) -> Iterator[Sheet]:
    """Yield the visible sheets of `data`.

    Uses openpyxl: calamine drops the number format that zero-pads IDs, and allocates memory for empty cells.
    """
    import openpyxl  # here, since it loads Pillow, which a web process otherwise never needs

    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs write incorrect dimensions
            yield (
                [_format_cell(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()
            )


def _iter_calamine_sheets(data: bytes) -> Iterator[Sheet]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("workbook_subprocess.py")), str(MAX_SHEETS)]
    process = subprocess.run(
        command, input=data, capture_output=True, check=True, timeout=SUBPROCESS_TIMEOUT_SECONDS
    )
    for rows in pickle.loads(process.stdout):
        yield ([_format_cell(value) for value in row] for row in rows)


def _format_cell(value: object, number_format: str | None = None) -> str:
    match value:
        case None:
            return ""
        case date() | time() | timedelta():
            return DateText(str(value).removesuffix(" 00:00:00"))
        case bool():
            return str(value).upper()
        case int() | float():
            width = len(number_format) if number_format and ZERO_PADDED_FORMAT.fullmatch(number_format) else 0
            return f"{value:.15g}".zfill(width)  # the digits that a spreadsheet keeps
    return str(value).strip()
