from datetime import timedelta

from django.utils import timezone

from tests.factories import make_quiz
from tests.permissions.roles import ASSIGNED_STAFF, INSTRUCTOR, MEMBERS, STAFF, STUDENTS, PermissionRow
from tests.permissions.rows.api import build_json_row
from tests.permissions.rows.gradebook import create_excusal, create_part_override

SCHEME = {
    "name_1": "All",
    "weight_1": "100",
    "letters": "A 90",
    "rounding": "whole",
    "late_days": 3,
    "late_days_per_quiz": 2,
}


def create_homework_with_late_days(fixture_set):
    fixture_set.course.late_days = 3
    fixture_set.course.save()
    return {"quiz_id": make_quiz(fixture_set.instructor, due_at=timezone.now() + timedelta(days=1)).pk}


def build_decision(**fields):
    return lambda fixture_set: {"enrollment_id": fixture_set.student.pk, "reason": "ill", **fields}


ROWS = [
    PermissionRow("own_grade", STUDENTS, data={"target": "80"}),
    PermissionRow("students_at_risk", STAFF),
    PermissionRow("grading_scheme", INSTRUCTOR),
    PermissionRow("grading_scheme", INSTRUCTOR, "post", SCHEME, status=302),
    PermissionRow("preview_grading_scheme", INSTRUCTOR, data=SCHEME),
    PermissionRow("quiz_curve", INSTRUCTOR),
    PermissionRow("quiz_curve", INSTRUCTOR, "post", {"curve": "add", "points": "1"}, status=302),
    PermissionRow("preview_curve", INSTRUCTOR, data={"curve": "root"}),
    PermissionRow("late_days", STUDENTS, kwargs=create_homework_with_late_days),
    PermissionRow("late_days", STUDENTS, "post", {"days": 1}, create_homework_with_late_days),
    PermissionRow("final_grade", INSTRUCTOR),
    PermissionRow("final_grade", INSTRUCTOR, "post", {"letter": "I", "reason": "ill"}, status=302),
    PermissionRow("withdraw_final_grade", INSTRUCTOR, "post"),
    PermissionRow("api:grading_scheme", MEMBERS),
    build_json_row("grading_scheme", INSTRUCTOR, "put", {"letters": [{"letter": "A", "minimum": 90}]}),
    PermissionRow("api:totals", MEMBERS),
    build_json_row("final_grade", INSTRUCTOR, "put", {"letter": "I", "reason": "ill"}),
    build_json_row("final_grade", INSTRUCTOR, "delete"),
    PermissionRow("api:curve", STAFF),
    build_json_row("curve", INSTRUCTOR, "put", {"curve": "root"}),
    PermissionRow("api:overrides", STAFF),
    build_json_row("override", ASSIGNED_STAFF, "delete", kwargs=create_part_override),
    build_json_row("override", INSTRUCTOR, "delete", kwargs=create_excusal),
    build_json_row("override_score", INSTRUCTOR, data=build_decision(points=1)),
    build_json_row("excuse_student", INSTRUCTOR, data=build_decision()),
    build_json_row(
        "override_part",
        ASSIGNED_STAFF,
        data={"position": 1, "part": "slope", "points": 0, "reason": "copied"},
    ),
    PermissionRow("api:accommodations", INSTRUCTOR),
    PermissionRow("api:accommodation", INSTRUCTOR),
    build_json_row("accommodation", INSTRUCTOR, "put", {"extra_attempts": 1}),
    build_json_row("accommodation", INSTRUCTOR, "delete"),
]
