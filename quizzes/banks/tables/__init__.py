"""Parse an author's data set from a file or pasted text into named columns."""

from quizzes.banks.tables.layout import ReadOptions, format_row_numbers, parse_row_numbers
from quizzes.banks.tables.table import DataTable, extract_text, format_tsv, read_data_table

__all__ = [
    "DataTable",
    "ReadOptions",
    "extract_text",
    "format_row_numbers",
    "format_tsv",
    "parse_row_numbers",
    "read_data_table",
]
