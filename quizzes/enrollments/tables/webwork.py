"""WeBWorK's class list (.lst), which has a fixed field order, and a header only in a comment."""

import re

from quizzes.enrollments.tables.columns import is_heading
from quizzes.tabular.reading import NumberedRow

FIELD_ORDER = [
    "student_id",
    "last_name",
    "first_name",
    "status",
    "comment",
    "section",
    "recitation",
    "email_address",
    "user_id",
    "password",
    "permission",
]
FIELD_ORDER_COMMENT = re.compile(r"# *field order: *", re.IGNORECASE)
STATUS = re.compile(r"[acdop]?|current|enrolled|audit|drop|withdraw|proctor|observer", re.IGNORECASE)


def add_webwork_header(rows: list[NumberedRow]) -> list[NumberedRow]:
    """Return a WeBWorK list's `rows` under a header and without comments, or other `rows` unchanged."""
    records = [row for row in rows if not row.cells[0].startswith("#")]
    for number, (first, *others) in rows:
        if comment := FIELD_ORDER_COMMENT.match(first):
            return [NumberedRow(number, [first[comment.end() :], *others]), *records]
    has_header = any(sum(map(is_heading, row.cells)) > 2 for row in rows[:10])
    if records and not has_header and all(_is_webwork_record(row.cells) for row in records[:20]):
        return [NumberedRow(0, FIELD_ORDER), *records]
    return rows


def _is_webwork_record(cells: list[str]) -> bool:
    record = dict(zip(FIELD_ORDER, cells, strict=False))
    return (
        "user_id" in record
        and bool(STATUS.fullmatch(record["status"]))
        and "@" in (record["email_address"] or "@")
    )
