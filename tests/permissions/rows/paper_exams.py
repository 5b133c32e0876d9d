from django.core.files.uploadedfile import SimpleUploadedFile

from quizzes.paper_exams.services.answer_sheets import upload_sheet
from quizzes.paper_exams.services.paper_entry import PaperUpdate, submit_paper
from quizzes.paper_exams.services.papers import create_papers
from quizzes.permissions import get_visible_students
from tests import factories
from tests.permissions.roles import ASSIGNED_STAFF, INSTRUCTOR, STAFF, PermissionRow

SHEET = b"Code,Q1a\n"


def ensure_paper(fixture_set):
    if not fixture_set.quiz.papers.exists():
        create_papers(fixture_set.instructor, fixture_set.quiz, get_visible_students(fixture_set.instructor))
        factories.run_jobs()
    return {"attempt_id": fixture_set.student.attempts.exclude(paper_code="").get().pk}


def record_paper_answers(fixture_set):
    kwargs = ensure_paper(fixture_set)
    attempt = fixture_set.quiz.papers.get(pk=kwargs["attempt_id"])
    submit_paper(fixture_set.instructor, attempt, PaperUpdate(attempt.revision, {"1.slope": "0.6"}))
    return kwargs


def prepare_papers(fixture_set):
    ensure_paper(fixture_set)
    return {}


def upload_instructor_sheet(fixture_set):
    ensure_paper(fixture_set)
    sheet = upload_sheet(fixture_set.instructor, fixture_set.quiz, "a.csv", SHEET)
    factories.run_jobs()
    return {"sheet_id": sheet.pk}


ROWS = [
    PermissionRow("quiz_paper", STAFF, kwargs=prepare_papers),
    PermissionRow("quiz_paper", STAFF),
    PermissionRow("make_papers", STAFF, "post"),
    PermissionRow("set_paper_only", INSTRUCTOR, "post", {"paper_only": ""}),
    PermissionRow("discard_papers", INSTRUCTOR),
    PermissionRow("discard_papers", INSTRUCTOR, "post", {"unused": "on"}, prepare_papers, status=302),
    PermissionRow("print_papers", STAFF, data={"keys": 1}, kwargs=prepare_papers),
    PermissionRow("find_paper", STAFF),
    PermissionRow("enter_paper", ASSIGNED_STAFF, kwargs=ensure_paper),
    PermissionRow(
        "enter_paper", ASSIGNED_STAFF, "post", {"revision": 0, "1a": "0.6"}, ensure_paper, status=302
    ),
    PermissionRow("withdraw_paper", ASSIGNED_STAFF, kwargs=record_paper_answers),
    PermissionRow("withdraw_paper", ASSIGNED_STAFF, "post", kwargs=record_paper_answers, status=302),
    PermissionRow("read_paper_answer", ASSIGNED_STAFF, data={"part": "1a", "text": "1"}, kwargs=ensure_paper),
    PermissionRow("answer_sheet_template", STAFF, data={"format": "csv"}),
    PermissionRow(
        "upload_answer_sheet",
        STAFF,
        "post",
        lambda _: {"file": SimpleUploadedFile("a.csv", SHEET)},
        prepare_papers,
    ),
    PermissionRow("answer_sheet", INSTRUCTOR, kwargs=upload_instructor_sheet),
    PermissionRow("answer_sheet", INSTRUCTOR, "post", kwargs=upload_instructor_sheet),
]
