from decimal import Decimal

from quizzes.gradebook.services import overrides
from tests.permissions.roles import ASSIGNED_STAFF, INSTRUCTOR, STAFF, STUDENT, PermissionRow


def get_part_kwargs(fixture_set):
    return {"part": "slope"}


def get_position_and_part_kwargs(fixture_set):
    return {"position": 1, "part": "slope"}


def create_part_override(fixture_set):
    return {
        "override_id": overrides.override_part(
            fixture_set.instructor, fixture_set.item, "slope", Decimal(0)
        ).pk
    }


def create_excusal(fixture_set):
    return {
        "override_id": overrides.excuse_student(
            fixture_set.instructor, fixture_set.quiz, fixture_set.student, "ill"
        ).pk
    }


ROWS = [
    PermissionRow("gradebook", STAFF),
    PermissionRow("export_grades", STAFF),
    PermissionRow("export_grades", STAFF, data={"format": "csv"}),
    PermissionRow("export_to_lms", STAFF, data={"format": "canvas"}),
    PermissionRow("queue", STAFF),
    PermissionRow("retry_marking", STAFF, "post"),
    PermissionRow("activity", STAFF),
    PermissionRow("student_record", ASSIGNED_STAFF),
    PermissionRow("student_score", ASSIGNED_STAFF),
    PermissionRow("student_score", INSTRUCTOR, "post", {"decision": "excuse", "reason": "ill"}, status=302),
    PermissionRow("withdraw_override", ASSIGNED_STAFF, "post", kwargs=create_part_override),
    PermissionRow("withdraw_override", INSTRUCTOR, "post", kwargs=create_excusal),
    PermissionRow("inspect_attempt", ASSIGNED_STAFF),
    PermissionRow("attempt_history", ASSIGNED_STAFF),
    PermissionRow("mark_part", ASSIGNED_STAFF, kwargs=get_part_kwargs),
    PermissionRow(
        "mark_part", ASSIGNED_STAFF, "post", {"points": "0", "reason": "copied"}, get_part_kwargs, status=302
    ),
    PermissionRow("ask_second_look", STUDENT, kwargs=get_position_and_part_kwargs),
    PermissionRow(
        "ask_second_look", STUDENT, "post", {"message": "Please"}, get_position_and_part_kwargs, status=302
    ),
]
