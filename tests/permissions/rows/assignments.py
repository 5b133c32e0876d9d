from tests.permissions.roles import INSTRUCTOR, STAFF, PermissionRow

ROWS = [
    PermissionRow("new_quiz", INSTRUCTOR),
    PermissionRow("new_quiz", INSTRUCTOR, "post", {"title": "New", "kind": "exam"}),
    PermissionRow("quiz_problems", STAFF),
    PermissionRow("add_problems", INSTRUCTOR),
    PermissionRow("add_problems", INSTRUCTOR, "post", lambda fixture_set: {"own": fixture_set.problem.pk}),
    PermissionRow(
        "change_problems", INSTRUCTOR, "post", lambda fixture_set: {"do": f"up:{fixture_set.slot.pk}"}
    ),
    PermissionRow("quiz_settings", INSTRUCTOR),
    PermissionRow("quiz_settings", INSTRUCTOR, "post", {"title": "Renamed"}),
    PermissionRow("release_quiz", INSTRUCTOR),
    PermissionRow("release_quiz", INSTRUCTOR, "post", {"show": "solutions"}),
    PermissionRow("delete_quiz", INSTRUCTOR),
    PermissionRow("delete_quiz", INSTRUCTOR, "post"),
    PermissionRow("publish_quiz", INSTRUCTOR, "post"),
    PermissionRow("unpublish_quiz", INSTRUCTOR, "post"),
    PermissionRow("duplicate_quiz", INSTRUCTOR, "post"),
    PermissionRow("quiz_accommodations", INSTRUCTOR),
    PermissionRow("accommodate", INSTRUCTOR),
    PermissionRow("accommodate", INSTRUCTOR, "post", {"time_multiplier": 2, "extra_attempts": 1}),
]
