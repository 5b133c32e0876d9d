import json

from django.core.files.uploadedfile import SimpleUploadedFile

from quizzes.models import Token
from tests.factories import TEXTBOOK, make_quiz
from tests.permissions.roles import (
    ASSIGNED_STAFF,
    EVERYONE,
    INSTRUCTOR,
    MEMBERS,
    SIGNED_IN,
    STAFF,
    STUDENT,
    TEACHERS,
    PermissionRow,
)
from tests.permissions.rows.paper_exams import SHEET, prepare_papers, record_paper_answers
from tests.permissions.rows.regrades import create_regrade_preview
from tests.permissions.rows.scans import prepare_papers_for_all_sections


def build_json_row(route, allowed, method="post", data=None, **options):
    return PermissionRow(
        f"api:{route}", allowed, method, data or {}, content_type="application/json", **options
    )


def make_upload_factory(content, name="list.csv"):
    return lambda fixture_set: {"file": SimpleUploadedFile(name, content)}


def create_student_token(fixture_set):
    return {"token_id": Token.objects.create(fixture_set.student.user)[0].pk}


def create_draft_quiz(fixture_set):
    return {"quiz_id": make_quiz(fixture_set.instructor, published=False).pk}


def create_draft_slot(fixture_set):
    quiz = make_quiz(fixture_set.instructor, published=False)
    return {"quiz_id": quiz.pk, "slot_id": quiz.slots.get().pk}


ROWS = [
    PermissionRow("tokens", SIGNED_IN),
    PermissionRow("tokens", SIGNED_IN, "post", {"name": "Report"}),
    PermissionRow("revoke_token", STUDENT, "post", kwargs=create_student_token),
    PermissionRow("api:schema", EVERYONE),
    PermissionRow("api:lacks_slash", EVERYONE, status=404),
    PermissionRow("api:courses", SIGNED_IN),
    build_json_row("courses", TEACHERS, data={"title": "Statistics 202"}),
    PermissionRow("api:course", MEMBERS),
    build_json_row("course", INSTRUCTOR, "patch", {"term": "Spring"}),
    PermissionRow("api:roster", STAFF),
    PermissionRow("api:roster", INSTRUCTOR, "post", make_upload_factory(b"Email\nada@example.edu\n")),
    PermissionRow("api:grades", MEMBERS),
    PermissionRow("api:gradebook", STAFF),
    PermissionRow("api:marks", STAFF),
    PermissionRow("api:docs", EVERYONE),
    PermissionRow("api:student", ASSIGNED_STAFF),
    build_json_row("student", INSTRUCTOR, "patch", {"dropped": True}),
    PermissionRow("api:attempts", MEMBERS),
    PermissionRow("api:attempt", ASSIGNED_STAFF | STUDENT),
    PermissionRow("api:progress", MEMBERS),
    PermissionRow("api:banks", TEACHERS),
    build_json_row("banks", TEACHERS, data={"title": "Exams"}),
    PermissionRow("api:bank", INSTRUCTOR),
    build_json_row("bank", INSTRUCTOR, "patch", {"title": "Exams"}),
    build_json_row("bank", INSTRUCTOR, "delete", status=409),
    PermissionRow("api:export_bank", INSTRUCTOR),
    PermissionRow("api:import_bank", TEACHERS, "post", make_upload_factory(json.dumps(TEXTBOOK).encode())),
    PermissionRow("api:problems", TEACHERS),
    build_json_row("problems", TEACHERS, data={"spec": TEXTBOOK}),
    build_json_row(
        "problems", INSTRUCTOR, data=lambda fixture_set: {"spec": TEXTBOOK, "bank_id": fixture_set.bank.pk}
    ),
    PermissionRow("api:problem", INSTRUCTOR),
    build_json_row("problem", INSTRUCTOR, "patch", {"archived": True}),
    PermissionRow("api:versions", INSTRUCTOR),
    PermissionRow("api:builtin_problems", TEACHERS),
    PermissionRow("api:quizzes", MEMBERS),
    build_json_row("quizzes", INSTRUCTOR, data={"title": "Quiz 2"}),
    PermissionRow("api:quiz", MEMBERS),
    PermissionRow("api:quiz", STAFF, kwargs=create_draft_quiz),
    build_json_row("quiz", INSTRUCTOR, "patch", {"marks_released": True}),
    build_json_row("quiz", INSTRUCTOR, "delete", kwargs=create_draft_quiz),
    PermissionRow("api:slots", STAFF),
    build_json_row(
        "slots",
        INSTRUCTOR,
        data=lambda fixture_set: {"problem_ids": [fixture_set.problem.pk]},
        kwargs=create_draft_quiz,
    ),
    build_json_row("slot", INSTRUCTOR, "patch", {"points": 5}, kwargs=create_draft_slot),
    build_json_row("slot", INSTRUCTOR, "delete", kwargs=create_draft_slot),
    PermissionRow("api:regrades", INSTRUCTOR),
    build_json_row("regrades", INSTRUCTOR),
    PermissionRow("api:regrade", INSTRUCTOR, kwargs=create_regrade_preview),
    build_json_row("regrade", INSTRUCTOR, "delete", kwargs=create_regrade_preview),
    PermissionRow("api:score_changes", INSTRUCTOR, kwargs=create_regrade_preview),
    build_json_row("apply_regrade", INSTRUCTOR, kwargs=create_regrade_preview),
    build_json_row("undo_regrade", INSTRUCTOR, kwargs=create_regrade_preview, status=409),
    build_json_row("papers", INSTRUCTOR),
    PermissionRow("api:export_papers", STAFF, data={"wait": 0}, kwargs=prepare_papers_for_all_sections),
    PermissionRow("api:upload_scans", STAFF, "post", make_upload_factory(SHEET), prepare_papers),
    build_json_row("withdraw_paper", ASSIGNED_STAFF, kwargs=record_paper_answers),
    PermissionRow("api:answer_sheet", STAFF, kwargs=prepare_papers),
    PermissionRow("api:upload_answer_sheet", STAFF, "post", make_upload_factory(SHEET), prepare_papers),
    PermissionRow("api:jobs", STAFF),
    PermissionRow("api:job", INSTRUCTOR),
    build_json_row("cancel_job", INSTRUCTOR),
    build_json_row("retry_job", INSTRUCTOR, status=409),
]
