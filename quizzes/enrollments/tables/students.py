"""Parse each roster row as a student, or record why it is skipped."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Protocol

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from quizzes.accounts.queries.search import normalize_search_text
from quizzes.enrollments.tables.columns import (
    FIELD_LABELS,
    HEADINGS,
    IDENTIFIER_FIELDS,
    is_heading,
    normalize_cell,
)
from quizzes.enrollments.tables.names import split_name
from quizzes.enrollments.tables.sections import join_sections
from quizzes.enrollments.tables.sheets import EMAIL_PATTERN, RosterSheet
from quizzes.models import Enrollment
from quizzes.tabular.reading import NumberedRow, TableError
from quizzes.tabular.writing import remove_formula_guards

MAX_FIELD_LENGTHS = {
    field.name: field.max_length
    for field in Enrollment._meta.fields
    if field.name in FIELD_LABELS and field.max_length
} | {"section": 200}

PLACEHOLDERS = {"-", "–", "—", ".", "n/a", "#n/a", "null"}
STAFF_ROLE = re.compile(
    r"teach|instructor|lecturer|professor|assistant|^ta$|tutor|grader|reader|marker|manager|designer|builder|observer|"
    r"admin|aide|guardian|parent|proctor|relative|guest|trainer|dozent|enseignant|profesor|staff|faculty"
)
# Matched against a status or role with its spaces, case and accents removed.
NOT_ENROLLED = re.compile(
    r"withdr|drop|wait(?:ing)?list|^waiting|(?:not|nolonger|un|de|dis)(?:enrol|regist)|deleted|inactive|notactive|"
    r"suspended|cancel|rejected|abgemeldet|warteliste|exmatrikul|inaktiv|abandon|desinscri|listedattente|"
    r"listadeespera|retirad|^(?:baja|d|dd|dw|w|wd|wf|wl|wp)$"
)
YES, NO = {"yes", "true", "1"}, {"no", "false", "0"}
# Canvas's Student View and Blackboard's preview account.
TEST_LOGIN = re.compile(r"[0-9a-f]{40}|.*_previewuser", re.IGNORECASE)
SUMMARY = re.compile(r"(total|points|date|average|mean|count|sum|summe|gesamt)\b", re.IGNORECASE)
ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# Quoting that exports add to prevent a spreadsheet from converting a value.
GUARDED = re.compile(r"""="(.*)"|'(\d.*)""")


@dataclass(slots=True)
class RosterPerson:
    row: int
    given_name: str = ""
    family_name: str = ""
    email: str = ""
    username: str = ""
    student_id: str = ""
    lms_id: str = ""
    section: str = ""
    skipped: str = ""  # the reason, or empty
    is_withdrawn: bool = False  # the roster says that they are not enrolled

    def __str__(self) -> str:
        return f"{self.given_name} {self.family_name}".strip()


def get_identity_keys(person: RosterPerson | Enrollment) -> list[tuple[str, str]]:
    """Return the normalised (field, value) identifiers of `person`.

    Leading zeros are stripped from student IDs, since spreadsheets drop them.
    """
    values = ((field, getattr(person, field).lower()) for field in IDENTIFIER_FIELDS)
    return [
        (field, value.lstrip("0") if field == "student_id" else value) for field, value in values if value
    ]


class NamedPerson(Protocol):
    @property
    def given_name(self) -> str: ...
    @property
    def family_name(self) -> str: ...


def normalize_name(person: NamedPerson) -> str:
    return normalize_search_text(f"{person.given_name} {person.family_name}").strip()


def has_common_identifier_field(enrollment: Enrollment, person: RosterPerson) -> bool:
    """Return whether `enrollment` and `person` have a value for the same identifier field.

    False if one has only a username and the other only an email, as with a Canvas or Blackboard export.
    """
    return bool(dict(get_identity_keys(enrollment)).keys() & dict(get_identity_keys(person)).keys())


def read_people(sheet: RosterSheet) -> list[RosterPerson]:
    """Return one record per row of `sheet`, in order, including skipped rows."""
    if not sheet.has_identifier_column:
        raise TableError(
            "No column is headed Email, Student ID or Username, and one is needed to tell students apart. "
            f"The first row has: {', '.join(filter(None, sheet.header))[:200]}."
        )
    rows = sheet.rows if sheet.has_header else [NumberedRow(sheet.header_number, sheet.header), *sheet.rows]
    people = [_parse_person(row, sheet) for row in rows]
    _skip_duplicates(people)
    return people


def _parse_person(row: NumberedRow, sheet: RosterSheet) -> RosterPerson:
    cells = dict.fromkeys(HEADINGS | FIELD_LABELS, "") | {
        field: _clean_cell(row.cells[i]) for field, i in sheet.columns.items()
    }
    given_name, family_name = cells["given_name"], cells["family_name"]
    if cells["name"] and not (given_name and family_name):
        given_name, family_name = map(_clean_cell, split_name(cells["name"]))
    if not given_name:
        given_name, family_name = family_name, ""
    username = cells["username"].removeprefix("#")
    emails = EMAIL_PATTERN.findall(cells["email"].removeprefix("mailto:") or username)
    person = RosterPerson(
        row.number,
        given_name,
        family_name,
        email=(emails[0] if emails else cells["email"]).lower().replace("’", "'"),
        username=username,
        student_id=re.sub(r"^#|(?<=\d)\.0$", "", cells["student_id"]),
        lms_id=cells["lms_id"],
        section=join_sections(cells["section"], cells["lab"]),
    )
    person.skipped = _find_non_student_reason(person, cells)
    if not person.skipped and (status := _find_withdrawn_status(cells)):
        person.skipped, person.is_withdrawn = f"Listed as {status}.", True
    person.skipped = person.skipped or _find_validation_error(person)
    return person


def _clean_cell(cell: str) -> str:
    cell = remove_formula_guards(cell)
    if guarded := GUARDED.fullmatch(cell):
        cell = guarded[1] or guarded[2] or ""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).strip("\u200b\u200e\u200f\ufeff")
    return "" if cell.lower() in PLACEHOLDERS else " ".join(cell.split())


def _find_non_student_reason(person: RosterPerson, cells: dict[str, str]) -> str:
    identifiers = [value for field in IDENTIFIER_FIELDS if (value := getattr(person, field))]
    if not any(map(normalize_cell, identifiers)):
        return "No email, student ID or username."
    if all(map(is_heading, identifiers)):
        return "A repeat of the header."
    if len(identifiers) == 1 and "@" not in identifiers[0]:
        is_remark = " " in identifiers[0] and not (
            person.given_name or identifiers[0].replace(" ", "").isdigit()
        )
        if is_remark or (SUMMARY.match(identifiers[0]) and not person.family_name):
            return "A note or a total."
    if TEST_LOGIN.fullmatch(person.username):
        return "The LMS's test student."
    for field in ("role", "permission"):
        if STAFF_ROLE.search(cells[field].lower()):
            return f"Listed as {cells[field]}."
    # In WeBWorK, students have level 0.
    if re.fullmatch(r"-?[1-9]\d*", cells["permission"]):
        return f"Listed with permission level {cells['permission']}, which is not a student's."
    return ""


def _find_withdrawn_status(cells: dict[str, str]) -> str:
    """Return the status that says a person is not enrolled, or "" if there is none."""
    for field in ("status", "role"):
        if cells[field] and NOT_ENROLLED.search(normalize_cell(cells[field])):
            return cells[field]
    is_disabled = cells["available"].lower() in NO or cells["suspended"].lower() in YES
    return "no longer enrolled" if is_disabled else ""


def _find_validation_error(person: RosterPerson) -> str:
    if ROUNDED_BY_EXCEL.fullmatch(person.student_id):
        raise TableError(
            f"Row {person.row} has the student ID {person.student_id}: a spreadsheet has rounded it. "
            "Use the file as it was downloaded, or format that column as text."
        )
    for field, max_length in MAX_FIELD_LENGTHS.items():
        if len(getattr(person, field)) > max_length:
            return f"{FIELD_LABELS[field]} is longer than {max_length} characters."
    try:
        if person.email:
            validate_email(person.email)
    except ValidationError:
        return f"“{person.email}” is not an email address."
    return ""


def _skip_duplicates(people: list[RosterPerson]) -> None:
    seen: dict[tuple[str, str], RosterPerson] = {}
    for person in people:
        if person.skipped:
            continue
        keys = get_identity_keys(person)
        if shared := next((key for key in keys if key in seen), None):
            first = seen[shared]
            person.skipped = f"{FIELD_LABELS[shared[0]]} is the same as in row {first.row}."
            # A registrar's list has a row for the lecture and another for the lab.
            section = join_sections(first.section, person.section)
            if (
                keys == get_identity_keys(first)
                and section != first.section
                and len(section) <= MAX_FIELD_LENGTHS["section"]
            ):
                first.section = section
                person.skipped += " Its section is added to that row."
        else:
            seen |= dict.fromkeys(keys, person)
