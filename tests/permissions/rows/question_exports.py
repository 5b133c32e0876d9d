from engine.api import Conventions
from quizzes.models import Job
from quizzes.question_exports import queries, services
from tests import factories
from tests.permissions.roles import INSTRUCTOR, TEACHERS, PermissionRow

SETTINGS = {"format": "moodle", "count": 1}


def create_export(fixture_set):
    job = Job.objects.filter(kind=services.JOB_KIND, started_by=fixture_set.instructor.user).first()
    if job is None:
        selection = queries.select_problem(fixture_set.problem, Conventions())
        job = services.request_export(
            fixture_set.instructor.user, selection, format_name="qti", count=1, seed=1
        )
    factories.run_jobs()
    return {"job_id": job.pk}


def get_builtin_arguments(fixture_set):
    return {"slug": "means-and-sums"}


ROWS = [
    *(
        PermissionRow(f"export_{source}_questions", INSTRUCTOR, *request)
        for source in ("problem", "bank", "quiz")
        for request in ((), ("post", SETTINGS))
    ),
    PermissionRow("export_builtin_questions", TEACHERS, kwargs=get_builtin_arguments),
    PermissionRow("export_builtin_questions", TEACHERS, "post", SETTINGS, get_builtin_arguments),
    PermissionRow("question_export", INSTRUCTOR, kwargs=create_export),
    PermissionRow("question_export_file", INSTRUCTOR, kwargs=create_export),
    PermissionRow(
        "api:question_exports",
        INSTRUCTOR,
        "post",
        lambda fixture_set: {**SETTINGS, "quiz_id": fixture_set.quiz.pk},
        content_type="application/json",
    ),
    PermissionRow("api:question_export", INSTRUCTOR, kwargs=create_export),
    PermissionRow("api:question_export_file", INSTRUCTOR, kwargs=create_export),
]
