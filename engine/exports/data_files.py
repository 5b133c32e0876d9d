"""A variant's data as a download, in which no text can act as a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from engine.problem import CompiledProblem
from engine.types import Variant

FORMULA_SIGN = "[-=+@＝＋－＠]"
_FORMULA_CHARACTER = re.compile(r"[-=+@＝＋－＠\t\r\n]")
# A spreadsheet that splits on semicolons or tabs ignores our quotes, so a cell can also start inside a text.
_FORMULA_START = re.compile(rf"""(?:^|(?<=[;\t\r\n]))(?=[ "]*{FORMULA_SIGN})|^(?=[\t\r\n])""")


def add_formula_guards(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could read the start of a formula in `text`."""
    # Searching for a sign is several times as fast as the substitution, and most cells have none.
    return _FORMULA_START.sub("'", text) if _FORMULA_CHARACTER.search(text) else text


def build_data_rows(problem: CompiledProblem, variant: Variant) -> list[Sequence[Any]]:
    """Return the `data` of `variant` as rows, under a header of the author's column names."""
    columns, names = variant["data"], problem.family.column_names
    return [[names.get(key, key) for key in columns], *zip(*columns.values(), strict=True)]


def encode_data_csv(problem: CompiledProblem, variant: Variant) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [add_formula_guards(cell) if isinstance(cell, str) else cell for cell in row]
        for row in build_data_rows(problem, variant)
    )
    return text.getvalue().encode("utf-8-sig")
