"""Parse a file into a header and data rows."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import multimode
from typing import cast

from engine.api import DecodedText, decode_text
from quizzes.tabular.reading.rows import MAX_BYTES, NumberedRow, TableError, check_size, collect_nonempty_rows
from quizzes.tabular.reading.text import iter_text_records
from quizzes.tabular.reading.workbooks import is_workbook, read_workbook_rows

MAX_HEADER_SEARCH_ROWS = 50  # rows


@dataclass(frozen=True)
class ParsedTable:
    """A header and rows of equal width. In a file without a header, `header` is the first data row."""

    header: list[str]
    header_number: int
    rows: list[NumberedRow]


def read_table(source: bytes | str, is_heading: Callable[[str], object] | None = None) -> ParsedTable:
    return find_table(read_rows(source), is_heading)


def decode_source(source: bytes | str, encoding: str = "") -> DecodedText | None:
    """Return the text of a file or of pasted text, or None for a workbook. `encoding` overrides detection."""
    if len(source) > MAX_BYTES:
        raise TableError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    if isinstance(source, str):
        return DecodedText(source.removeprefix("\ufeff").replace("\0", ""), "utf-8")
    if is_workbook(source):
        return None
    # Undefined bytes are replaced, so that the user reaches the preview and can select the encoding.
    decoded = decode_text(source, encoding, errors="replace")
    if "\0" in decoded.text:
        raise TableError("This file is not a table that can be read. Save it as CSV (UTF-8) or XLSX.")
    return decoded


def read_rows(source: bytes | str) -> list[NumberedRow]:
    """Return the nonempty rows of `source`, a file's bytes or pasted text, with trimmed cells."""
    decoded = decode_source(source)
    rows = (
        collect_nonempty_rows(iter_text_records(decoded.text))
        if decoded
        else read_workbook_rows(cast(bytes, source))
    )
    if not rows:
        raise TableError("The file is empty.")
    return rows


def find_table(rows: list[NumberedRow], is_heading: Callable[[str], object] | None = None) -> ParsedTable:
    """Split `rows` into a header and a body.

    The header is the row with the most cells that satisfy `is_heading`, or else the first row that has at
    least the modal width.
    """
    top = rows[:MAX_HEADER_SEARCH_ROWS]
    heading_counts = [sum(bool(is_heading(cell)) for cell in row.cells) for row in top] if is_heading else []
    if any(heading_counts):
        start = heading_counts.index(max(heading_counts))
    else:
        modal_width = max(multimode(len(row.cells) for row in top if len(row.cells) > 1), default=1)
        start = next(index for index, row in enumerate(top) if len(row.cells) >= modal_width)
    width = max(len(row.cells) for row in rows[start:])
    check_size(len(rows) - start, width, (len(rows) - start) * width)
    header, *body = (
        NumberedRow(number, cells + [""] * (width - len(cells))) for number, cells in rows[start:]
    )
    return ParsedTable(header.cells, header.number, body)
