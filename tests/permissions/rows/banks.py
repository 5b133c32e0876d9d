from engine.catalog.builtin import load_builtin_specs
from quizzes.banks.services.bank_imports import enqueue_import
from quizzes.models import Bank
from tests.permissions.roles import INSTRUCTOR, TEACHERS, PermissionRow


def get_builtin_kwargs(fixture_set):
    return {"slug": next(iter(load_builtin_specs()))}


def create_second_bank(fixture_set):
    return {"bank_id": Bank.objects.create(owner=fixture_set.instructor.user, title="Spare").pk}


def create_import_job(fixture_set):
    return {"job_id": enqueue_import(fixture_set.instructor.user, b"problems: []", None).pk}


# The instructor owns the fixture set's bank, and shares it with nobody.
ROWS = [
    PermissionRow("banks", TEACHERS),
    PermissionRow("builtin_bank", TEACHERS),
    PermissionRow("builtin_problem", TEACHERS, kwargs=get_builtin_kwargs),
    PermissionRow("builtin_problem", TEACHERS, "post", {"action": "mark"}, kwargs=get_builtin_kwargs),
    PermissionRow("copy_builtin", TEACHERS, "post", kwargs=get_builtin_kwargs),
    PermissionRow("new_bank", TEACHERS),
    PermissionRow("new_bank", TEACHERS, "post", {"title": "Exams"}),
    PermissionRow("import_bank", TEACHERS),
    PermissionRow("import_bank", TEACHERS, "post"),
    PermissionRow("bank_import_status", INSTRUCTOR, kwargs=create_import_job),
    PermissionRow("new_problem", TEACHERS),
    PermissionRow("new_problem", TEACHERS, "post", {"action": "save"}),
    PermissionRow("bank", INSTRUCTOR),
    PermissionRow("bank_settings", INSTRUCTOR),
    PermissionRow("bank_settings", INSTRUCTOR, "post", {"title": "Renamed"}),
    PermissionRow("delete_bank", INSTRUCTOR, "post", kwargs=create_second_bank),
    PermissionRow("export_bank", INSTRUCTOR),
    PermissionRow("problem", INSTRUCTOR),
    PermissionRow("problem", INSTRUCTOR, "post", {"action": "mark"}),
    PermissionRow("problem_version", INSTRUCTOR),
    PermissionRow("problem_version", INSTRUCTOR, "post", {"action": "mark"}),
    PermissionRow("problem_history", INSTRUCTOR),
    PermissionRow("restore_version", INSTRUCTOR, "post", {"opened": 1}),
    PermissionRow("edit_problem", INSTRUCTOR),
    PermissionRow("edit_problem", INSTRUCTOR, "post", {"action": "save", "title": "Edited"}),
    PermissionRow("duplicate_problem", INSTRUCTOR, "post"),
    PermissionRow("archive_problem", INSTRUCTOR, "post", {"archived": 1}),
    PermissionRow("move_problem", INSTRUCTOR, "post", kwargs=create_second_bank),
    PermissionRow("export_problem", INSTRUCTOR),
]
