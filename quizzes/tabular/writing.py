"""Write a table as CSV or XLSX, a row at a time, so that no user's text can act as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import batched
from tempfile import TemporaryFile
from typing import Any

from xlsxwriter import Workbook

from engine.api import FORMULA_SIGN, add_formula_guards

# Pass numbers as numbers: the text "-3" is guarded like any other text.
Cell = str | int | float | Decimal | None
Rows = Iterable[Sequence[Cell]]

FORMULA_GUARD = re.compile(rf"""(?:^|(?<=[;\t\r\n]))'(?=[ "]*{FORMULA_SIGN})|^'(?=[\t\r\n])""")
ROWS_PER_CHUNK = 500
BYTES_PER_CHUNK = 1 << 16
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def remove_formula_guards(text: str) -> str:
    return FORMULA_GUARD.sub("", text) if "'" in text else text


def iter_csv_chunks(rows: Rows, *, bom: bool = True, **dialect: Any) -> Iterator[bytes]:
    """Yield `rows` as UTF-8 CSV. `bom` adds the byte order mark, which only Excel needs."""
    guarded = ([add_formula_guards(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    encoding = "utf-8-sig" if bom else "utf-8"
    for chunk in batched(guarded, ROWS_PER_CHUNK):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(chunk)
        yield text.getvalue().encode(encoding)
        encoding = "utf-8"


def iter_xlsx_chunks(rows: Rows, *, as_text: bool = False) -> Iterator[bytes]:
    """Yield `rows` as an XLSX file, built on disk before the first chunk. The first row is the header.

    `as_text` formats the columns as text, so that Excel does not convert the input 1/2 to a date.
    """
    with TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            for row_index, row in enumerate(rows):
                if row_index == 0:
                    sheet.set_column(
                        0, len(row) - 1, 16, book.add_format({"num_format": "@"}) if as_text else None
                    )
                    if as_text:
                        sheet.freeze_panes(1, 2)
                        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
                for column, cell in enumerate(row):
                    # `write` would guess formulas and links from the text.
                    if isinstance(cell, str):
                        if cell:
                            sheet.write_string(row_index, column, cell)
                    elif cell is not None:
                        sheet.write_number(row_index, column, float(cell))
        file.seek(0)
        while chunk := file.read(BYTES_PER_CHUNK):
            yield chunk
