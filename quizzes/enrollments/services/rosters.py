"""Import a roster into a course. This creates and updates enrollments, never accounts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from django.db import transaction

from quizzes.accounts.services import audit
from quizzes.enrollments.services.members import drop_enrollments, lock_roster
from quizzes.enrollments.tables import FIELD_LABELS, RosterPerson, RosterSheet, get_identity_keys, read_people
from quizzes.enrollments.tables.sections import SectionResolver
from quizzes.enrollments.tables.students import has_common_identifier_field, normalize_name
from quizzes.models import Course, Enrollment, Section

MAX_LMS_COLUMNS = 1_000
IMPORTED_FIELDS = ["given_name", "family_name", "email", "username", "student_id", "lms_id", "section"]


@dataclass(slots=True)
class RosterImportLine:
    person: RosterPerson
    outcome: Literal["add", "change", "same", "skip"]
    reason: str = ""
    enrollment: Enrollment | None = None
    changes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RosterImportPlan:
    lines: list[RosterImportLine]
    absent: list[Enrollment]  # enrolled, but not in this roster
    # Skip reasons by enrollment id, for those of `absent` whom the roster lists as not enrolled.
    withdrawals: dict[int, str]
    dropped: Collection[Enrollment] = ()  # by the import

    @property
    def people(self) -> list[RosterPerson]:
        """The roster's students, without duplicates."""
        return [line.person for line in self.lines if not line.person.skipped]

    @property
    def counts(self) -> dict[str, int]:
        return {"add": 0, "change": 0, "same": 0, "skip": 0} | Counter(line.outcome for line in self.lines)


def build_import_plan(course: Course, sheet: RosterSheet) -> RosterImportPlan:
    """Return the changes that importing `sheet` into `course` would make. Raise TableError if invalid."""
    # Self-declared details are unverified, so staff match those enrollments manually.
    roster_enrollments = list(course.enrollments.filter(self_declared=False).select_related("section"))
    # Students sort last, so they take precedence for a key that a staff enrollment also has.
    by_key = {
        key: enrollment
        for enrollment in sorted(roster_enrollments, key=lambda s: not s.is_staff)
        for key in get_identity_keys(enrollment)
    }
    rows_by_enrollment_id: dict[int, int] = {}
    lines = []
    withdrawals: dict[int, str] = {}
    people = read_people(sheet)
    sections = SectionResolver(
        course.sections.values_list("name", flat=True),
        (person.section for person in people if not person.skipped),
    )
    name_matches = _match_lms_members(course, roster_enrollments, people) if sheet.grade_headings else {}
    for person in people:
        matches = [by_key[key] for key in get_identity_keys(person) if key in by_key]
        if not matches and person.row in name_matches:
            matches = [name_matches[person.row]]
        if person.is_withdrawn:
            withdrawals |= {enrollment.pk: person.skipped for enrollment in matches}
        if person.skipped:
            matches = []
        elif person.section:
            current = matches[0].section if matches else None
            person.section = sections.resolve_name(person.section, current.name if current else "")
        lines.append(_build_import_line(person, matches, rows_by_enrollment_id))
        rows_by_enrollment_id |= {
            enrollment.pk: person.row for enrollment in matches if enrollment.pk not in rows_by_enrollment_id
        }
    absent = [
        enrollment
        for enrollment in roster_enrollments
        if not (enrollment.pk in rows_by_enrollment_id or enrollment.is_staff or enrollment.dropped)
    ]
    absent.sort(key=lambda enrollment: enrollment.pk not in withdrawals)
    return RosterImportPlan(
        lines,
        absent,
        {enrollment.pk: withdrawals[enrollment.pk] for enrollment in absent if enrollment.pk in withdrawals},
    )


@transaction.atomic
def import_roster(
    actor: Enrollment,
    sheet: RosterSheet,
    *,
    excluded_indexes: Collection[int] = (),
    drop_ids: Collection[int] = (),
) -> RosterImportPlan:
    """Import `sheet` into the course of `actor`, and return the applied plan.

    `excluded_indexes` are indexes of plan lines to skip. `drop_ids` are ids of absent students to drop.
    """
    course = lock_roster(actor)
    plan = build_import_plan(course, sheet)
    for index, line in enumerate(plan.lines):
        if index in excluded_indexes and line.changes:
            line.outcome, line.reason, line.changes = "skip", "Left out.", {}
    changed_lines = [line for line in plan.lines if line.changes]
    sections = _ensure_sections(
        course, [line.changes["section"] for line in changed_lines if "section" in line.changes]
    )
    enrollments = [_apply_changes(line, course, sections) for line in changed_lines]
    # An upsert, which is ten times as fast as bulk_update.
    Enrollment.objects.bulk_create(
        enrollments,
        batch_size=1_000,
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=[*IMPORTED_FIELDS, "link_serial", "updated_at"],
    )
    plan = replace(plan, dropped=[student for student in plan.absent if student.pk in drop_ids])
    drop_enrollments(actor, plan.dropped)
    headings = list(dict.fromkeys([*sheet.grade_headings, *course.lms_columns]))[:MAX_LMS_COLUMNS]
    all_maxima = course.lms_column_maxima | sheet.grade_maxima
    maxima = {heading: all_maxima[heading] for heading in headings if heading in all_maxima}
    if (headings, maxima) != (course.lms_columns, course.lms_column_maxima):
        Course.objects.filter(pk=course.pk).update(lms_columns=headings, lms_column_maxima=maxima)
    if enrollments or plan.dropped:
        summary = "Imported a class list: {add} added, {change} changed, {dropped} dropped."
        audit.record_event(actor, summary.format(**plan.counts, dropped=len(plan.dropped)))
    return plan


def _match_lms_members(
    course: Course, enrollments: list[Enrollment], people: list[RosterPerson]
) -> dict[int, Enrollment]:
    """Match the `people` of an LMS's gradebook to its LTI members by unique name. Return them by row.

    Blackboard's membership list has emails, and its gradebook only usernames and student ids.
    """
    member_ids = set(course.enrollments.exclude(lti_member=None).values_list("pk", flat=True))
    if not member_ids:
        return {}
    by_name = {normalize_name(enrollment): enrollment for enrollment in enrollments}
    name_counts = Counter(map(normalize_name, enrollments)) | Counter(map(normalize_name, people))
    return {
        person.row: enrollment
        for person in people
        if (name := normalize_name(person))
        and name_counts[name] == 1
        and (enrollment := by_name.get(name))
        and enrollment.pk in member_ids
        and not has_common_identifier_field(enrollment, person)
    }


def _build_import_line(
    person: RosterPerson, matches: list[Enrollment], rows_by_enrollment_id: dict[int, int]
) -> RosterImportLine:
    if reason := person.skipped or _find_conflict(person, matches, rows_by_enrollment_id):
        return RosterImportLine(person, "skip", reason)
    if not matches:
        return RosterImportLine(person, "add", changes=_compute_changes(person, Enrollment()))
    enrollment = matches[0]
    changes = _compute_changes(person, enrollment)
    reason = " ".join(
        f"{FIELD_LABELS[name]} was {old}."
        if (old := getattr(enrollment, name))
        else f"{FIELD_LABELS[name]} is new."
        for name in changes
    )
    return RosterImportLine(person, "change" if changes else "same", reason, enrollment, changes)


def _find_conflict(
    person: RosterPerson, matches: list[Enrollment], rows_by_enrollment_id: dict[int, int]
) -> str:
    if not matches:
        return ""
    enrollment = matches[0]
    if other := next((other for other in matches if other != enrollment), None):
        return f"Fits two people in the course: {enrollment} and {other}."
    if enrollment.is_staff:
        return "On this course's staff."
    if enrollment.dropped:
        return "Dropped from this course. Restore them under People."
    if enrollment.pk in rows_by_enrollment_id:
        return f"The same student as row {rows_by_enrollment_id[enrollment.pk]}."
    new_id, old_id = (dict(get_identity_keys(record)).get("student_id") for record in (person, enrollment))
    if new_id and old_id and new_id != old_id:
        return f"Fits {enrollment}, but their student ID is {enrollment.student_id}."
    return ""


def _compute_changes(person: RosterPerson, enrollment: Enrollment) -> dict[str, str]:
    """Return the fields to update. An empty or spreadsheet-corrupted value never replaces a stored one."""
    new_values = {name: value for name in IMPORTED_FIELDS if (value := getattr(person, name))}
    if len(person.student_id) <= len(enrollment.student_id):
        new_values.pop("student_id", None)
    is_corrupted = not {"?", "\ufffd"}.isdisjoint(person.given_name + person.family_name) or (
        enrollment.family_name and not person.family_name
    )
    if enrollment.given_name and is_corrupted:
        new_values = {
            name: value for name, value in new_values.items() if name not in ("given_name", "family_name")
        }
    if enrollment.section and enrollment.section.name.casefold() == person.section.casefold():
        del new_values["section"]
    return {name: value for name, value in new_values.items() if value != getattr(enrollment, name)}


def _ensure_sections(course: Course, names: list[str]) -> dict[str, Section]:
    sections = {section.name.casefold(): section for section in course.sections.all()}
    new_names = {name.casefold(): name for name in reversed(names) if name.casefold() not in sections}
    created = Section.objects.bulk_create(Section(course=course, name=name) for name in new_names.values())
    return sections | dict(zip(new_names, created, strict=True))


def _apply_changes(line: RosterImportLine, course: Course, sections: dict[str, Section]) -> Enrollment:
    enrollment = line.enrollment = line.enrollment or Enrollment(course=course)
    if enrollment.email and "email" in line.changes:  # a link may have gone to the wrong address
        enrollment.link_serial += 1
    for name, value in line.changes.items():
        setattr(enrollment, name, sections[value.casefold()] if name == "section" else value)
    return enrollment
