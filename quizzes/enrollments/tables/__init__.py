"""Parse rosters exported by an LMS or pasted by an instructor."""

from quizzes.enrollments.tables.columns import FIELD_LABELS, ColumnMapping
from quizzes.enrollments.tables.sheets import RosterSheet, read_sheet
from quizzes.enrollments.tables.students import RosterPerson, get_identity_keys, read_people

__all__ = [
    "FIELD_LABELS",
    "ColumnMapping",
    "RosterPerson",
    "RosterSheet",
    "get_identity_keys",
    "read_people",
    "read_sheet",
]
