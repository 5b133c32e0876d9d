"""Read an XLS or ODS workbook from stdin, and write the pickled values of its visible sheets to stdout.

Runs in a subprocess because calamine allocates memory for every empty cell before a distant one, and
aborts the process when allocation fails.
"""

import io
import pickle
import resource
import sys
from contextlib import suppress

from python_calamine import CalamineWorkbook, SheetVisibleEnum

MAX_MEMORY = 400 * 2**20

if __name__ == "__main__":
    with suppress(ValueError):  # macOS may reject the limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [workbook.get_sheet_by_name(name) for name in names[: int(sys.argv[1])]]
    pickle.dump([sheet.to_python(skip_empty_area=False) for sheet in sheets], sys.stdout.buffer)
