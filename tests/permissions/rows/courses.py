from tests.permissions.roles import INSTRUCTOR, MEMBERS, SIGNED_IN, TEACHERS, PermissionRow

SETTINGS = {
    "title": "T",
    "time_zone": "UTC",
    "notation": "sse",
    "mse_divisor": "n",
    "number_format": "auto",
    "software": "r",
}

ROWS = [
    PermissionRow("home", SIGNED_IN),
    PermissionRow("new_course", TEACHERS),
    PermissionRow("new_course", TEACHERS, "post", SETTINGS),
    PermissionRow("course", MEMBERS),
    PermissionRow("add_ready_made", INSTRUCTOR, "post"),
    PermissionRow("course_settings", INSTRUCTOR),
    PermissionRow("course_settings", INSTRUCTOR, "post", SETTINGS),
    PermissionRow("renew_join_code", INSTRUCTOR, "post"),
    PermissionRow("copy_course", INSTRUCTOR),
    PermissionRow("copy_course", INSTRUCTOR, "post", {"title": "Again"}),
]
