"""The shared reader of uploaded tables: rosters, data sets and answer sheets."""

from quizzes.tabular.reading.rows import MAX_BYTES, DateText, NumberedRow, TableError
from quizzes.tabular.reading.table import ParsedTable, decode_source, find_table, read_rows, read_table

__all__ = [
    "MAX_BYTES",
    "DateText",
    "NumberedRow",
    "ParsedTable",
    "TableError",
    "decode_source",
    "find_table",
    "read_rows",
    "read_table",
]
