"""The excerpt of a parsed data set that the editor shows."""

from typing import NamedTuple

from quizzes.banks.tables import DataTable
from quizzes.banks.tables.cells import select_cells

FIRST_CASE_COUNT = 5
LAST_CASE_COUNT = 3
MAX_OMITTED_ROWS = 12
MAX_SHOWN_COLUMNS = 40


class PreviewColumn(NamedTuple):
    heading: str
    is_numeric: bool
    is_omitted: bool


class PreviewRow(NamedTuple):
    number: int
    cells: list[tuple[str, PreviewColumn]]
    is_omitted: bool
    hidden_before: int  # the number of rows between this one and the previous one shown


class TablePreview(NamedTuple):
    case_count: int
    columns: list[PreviewColumn]
    hidden_column_count: int
    rows: list[PreviewRow]
    notes: list[str]


def build_table_preview(table: DataTable, errors: dict[str, str]) -> TablePreview:
    """Return an excerpt of `table`. `errors` maps each invalid column's heading to its error message."""
    layout, cases = table.layout, table.layout.cases
    omitted = list(layout.omitted_rows)
    shown_numbers = {
        *(row.number for row in cases[:FIRST_CASE_COUNT] + cases[-LAST_CASE_COUNT:]),
        *omitted[: MAX_OMITTED_ROWS // 2],
        *omitted[-MAX_OMITTED_ROWS // 2 :],
    }
    indices = [index for index, column in enumerate(table.all_columns) if column.heading]
    columns = [
        PreviewColumn(column.heading, column.is_numeric, bool(column.omission) or column.heading in errors)
        for column in map(table.all_columns.__getitem__, indices[:MAX_SHOWN_COLUMNS])
    ]
    rows: list[PreviewRow] = []
    hidden_count = 0
    for row in layout.rows:
        if row.number in shown_numbers:
            cells = list(zip(select_cells(row, indices), columns, strict=False))
            rows.append(PreviewRow(row.number, cells, row.number in layout.omitted_rows, hidden_count))
            hidden_count = 0
        elif row is not layout.header:
            hidden_count += 1
    return TablePreview(len(cases), columns, len(indices) - len(columns), rows, table.list_notes(errors))
