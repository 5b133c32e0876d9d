from quizzes.regrades.services.regrades import create_regrade
from tests.factories import run_jobs
from tests.permissions.roles import INSTRUCTOR, STAFF, PermissionRow


def create_regrade_preview(fixture_set):
    regrade = create_regrade(fixture_set.instructor, fixture_set.quiz)
    run_jobs()
    return {"edition": regrade.edition}


def build_rules_form(fixture_set):
    slot = fixture_set.slot.pk
    return {
        f"points-{slot}": 8,
        f"treatment-{slot}": "marked",
        f"version-{fixture_set.entry.pk}": fixture_set.version.pk,
    }


ROWS = [
    PermissionRow("quiz_regrade", INSTRUCTOR),
    PermissionRow("quiz_regrade", INSTRUCTOR, "post", build_rules_form),
    PermissionRow("regrade", INSTRUCTOR, kwargs=create_regrade_preview),
    PermissionRow("apply_regrade", INSTRUCTOR, "post", kwargs=create_regrade_preview),
    PermissionRow("undo_regrade", INSTRUCTOR, "post", kwargs=create_regrade_preview),
    PermissionRow("discard_regrade", INSTRUCTOR, "post", kwargs=create_regrade_preview),
    PermissionRow("jobs", STAFF),
    PermissionRow("job", INSTRUCTOR),
    PermissionRow("cancel_job", INSTRUCTOR, "post"),
    PermissionRow("retry_job", INSTRUCTOR, "post"),
]
