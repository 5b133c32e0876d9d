from quizzes.enrollments.forms.rosters import serialize_sheet
from quizzes.enrollments.tables import read_sheet
from tests.permissions.roles import INSTRUCTOR, STAFF, PermissionRow

ROSTER = "Name,Email\nAda Lovelace,ada@example.edu"


def build_roster_form(fixture_set):
    return {"sheet": serialize_sheet(read_sheet(ROSTER)), "line": 0, "email": 1, "has_header": "on"}


def get_role_kwargs(fixture_set):
    return {"role": "instructor"}


ROWS = [
    PermissionRow("people", STAFF),
    PermissionRow("download_links", INSTRUCTOR),
    PermissionRow("email_links", INSTRUCTOR, "post"),
    PermissionRow("matches", INSTRUCTOR),
    PermissionRow("matches", INSTRUCTOR, "post", {"match": "1-2"}),
    PermissionRow("join_requests", INSTRUCTOR),
    PermissionRow("join_requests", INSTRUCTOR, "post", {"decision": "1 approve"}),
    PermissionRow("add_person", INSTRUCTOR, kwargs=get_role_kwargs),
    PermissionRow("add_person", INSTRUCTOR, "post", {"given_name": "Ada"}, get_role_kwargs),
    PermissionRow("import_roster", INSTRUCTOR),
    PermissionRow("import_roster", INSTRUCTOR, "post", {"text": ROSTER}),
    PermissionRow("roster_columns", INSTRUCTOR, "post", build_roster_form),
    PermissionRow("confirm_roster", INSTRUCTOR, "post", build_roster_form),
    PermissionRow("sections", INSTRUCTOR),
    PermissionRow("sections", INSTRUCTOR, "post", {"name": "C"}),
    PermissionRow("rename_section", INSTRUCTOR, "post", {"name": "C"}),
    PermissionRow("delete_section", INSTRUCTOR, "post"),
    PermissionRow("person", INSTRUCTOR),
    PermissionRow(
        "person", INSTRUCTOR, "post", {"role": "student", "given_name": "Ada", "time_multiplier": 2}
    ),
    PermissionRow("drop_person", INSTRUCTOR, "post"),
    PermissionRow("restore_person", INSTRUCTOR, "post"),
    PermissionRow("renew_link", INSTRUCTOR, "post"),
    PermissionRow("email_link", INSTRUCTOR, "post"),
]
