"""Parse delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import groupby, islice

from quizzes.tabular.reading.rows import TableError

QUOTED = re.compile(r'"[^"]*"')
SPACE_AFTER_QUOTE = re.compile(r'" +(?=[,;\t\r\n]|$)')
SAMPLE_LINES = 200


def iter_text_records(text: str, separator: str = "") -> Iterator[list[str]]:
    # Without `strict`, an unclosed quote would silently consume the following rows.
    lines = io.StringIO(SPACE_AFTER_QUOTE.sub('"', text), newline="")
    reader = csv.reader(
        lines, delimiter=separator or detect_separator(text), skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for record in reader:
            start = reader.line_num + 1
            yield [cell.strip() for cell in record]
    except csv.Error:
        raise TableError(
            f'Line {start} has a quotation mark (") that is out of place or never closed.'
        ) from None


def detect_separator(text: str) -> str:
    """Return the separator that occurs in the longest run of consecutive lines of `text`.

    A decimal comma, or a comma in a title, does not occur in the header and so has a shorter run.
    """
    lines = list(islice(filter(str.strip, QUOTED.sub("q", text[:500_000]).splitlines()), SAMPLE_LINES))
    lines = [line for line in lines if not line.startswith("# ")] or lines

    def measure_max_run(separator: str) -> int:
        runs = groupby(separator in line for line in lines)
        return max((len(list(run)) for splits, run in runs if splits), default=0)

    default_separator = max("\t;,", key=measure_max_run)
    for separator in default_separator, "|", ":", " ":
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator
    return default_separator
