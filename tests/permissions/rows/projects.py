from django.core.files.uploadedfile import SimpleUploadedFile

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.rubrics.queries.rubrics import get_rubric
from quizzes.rubrics.services.rubrics import save_rubric
from tests.permissions.roles import ASSIGNED_STAFF, INSTRUCTOR, STAFF, STUDENT, PermissionRow
from tests.quizzes.uploads.support import make_project, submit_project, upload_file

ITEMS = [{"id": "units", "description": "Gives the units", "hundredths": 400}]


def start_project(fixture_set):
    attempt = start_attempt(make_project(fixture_set.instructor), fixture_set.student)
    upload_file(attempt)
    return {"attempt_id": attempt.pk, "position": 1, "part": "code"}


def create_upload(fixture_set):
    attempt = start_attempt(make_project(fixture_set.instructor), fixture_set.student)
    return {"token": upload_file(attempt).token}


def create_answer_with_rubric(fixture_set):
    item = submit_project(make_project(fixture_set.instructor), fixture_set.student).items.get()
    rubric = get_rubric(item.entry, "code")
    rubric.items = ITEMS
    save_rubric(fixture_set.instructor, rubric, "Code")
    return {"attempt_id": item.attempt_id, "entry_id": item.entry_id, "part": "code"}


def create_rubric(fixture_set):
    return {"entry_id": create_answer_with_rubric(fixture_set)["entry_id"], "part": "code"}


def create_project(fixture_set):
    return {"quiz_id": make_project(fixture_set.instructor).pk}


def build_file_data(fixture_set):
    return {"file": SimpleUploadedFile("plot.R", b"plot(x, y)")}


RUBRIC_DATA = {"scoring": "add", "out_of": "4", "description_new0": "Plots it", "points_new0": "4"}
MARK_DATA = {"items": "units", "rubric_version": "1"}

ROWS = [
    PermissionRow("part_files", STUDENT, kwargs=start_project),
    PermissionRow("part_files", STUDENT, "post", build_file_data, start_project, status=302),
    # Without a file name, so the owner's request is refused for its content.
    PermissionRow("transfer_file", STUDENT, "post", b"x", start_project, "application/octet-stream", 400),
    PermissionRow("download_upload", STUDENT | ASSIGNED_STAFF, kwargs=create_upload),
    PermissionRow("student_data", ASSIGNED_STAFF, kwargs=lambda fixture_set: {"position": 1}),
    PermissionRow("quiz_marking", STAFF, kwargs=create_project),
    PermissionRow("marking_part", STAFF, kwargs=create_rubric),
    PermissionRow("edit_rubric", INSTRUCTOR, kwargs=create_rubric),
    PermissionRow("edit_rubric", INSTRUCTOR, "post", RUBRIC_DATA, create_rubric, status=302),
    PermissionRow("edit_markers", INSTRUCTOR, kwargs=create_rubric),
    PermissionRow("edit_markers", INSTRUCTOR, "post", {"is_anonymous": "on"}, create_rubric, status=302),
    PermissionRow("mark_part", ASSIGNED_STAFF, kwargs=create_answer_with_rubric),
    PermissionRow("mark_part", ASSIGNED_STAFF, "post", MARK_DATA, create_answer_with_rubric, status=302),
]
