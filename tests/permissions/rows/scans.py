import cv2
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from quizzes.files.services import store_file
from quizzes.models import Paper, ScannedPage
from quizzes.paper_exams.queries import get_spare_papers
from quizzes.paper_exams.services import papers, printouts
from tests import factories
from tests.permissions.roles import ASSIGNED_STAFF, INSTRUCTOR, STAFF, STUDENT, PermissionRow
from tests.permissions.rows.paper_exams import ensure_paper, prepare_papers, record_paper_answers

JPEG = cv2.imencode(".jpg", np.full((265, 196), 240, np.uint8))[1].tobytes()


def prepare_papers_for_all_sections(fixture_set):
    section = fixture_set.other_assistant.assisted_sections.first()
    if not fixture_set.quiz.papers.exists():
        factories.enroll_user(fixture_set.course, section=section)
    return prepare_papers(fixture_set)


def create_printout(fixture_set):
    """Return the URL arguments of a finished printout. Its PDF is a placeholder, to save typesetting one."""
    ensure_paper(fixture_set)
    quiz = fixture_set.quiz
    printout = printouts.request_printout(fixture_set.instructor, quiz, quiz.papers, page_size="a4")
    printout.job.state = "done"
    printout.job.save()
    printout.files.get_or_create(
        index=0, defaults={"file": store_file(b"%PDF-", name="a.pdf", course_id=quiz.course_id)}
    )
    return {"printout_id": printout.pk}


def create_page(fixture_set, **fields):
    upload = fixture_set.quiz.scan_uploads.create(author=fixture_set.instructor.user, name="scan.pdf")
    image = store_file(JPEG, name="a.jpg", course_id=fixture_set.course.pk, content_type="image/jpeg")
    return ScannedPage.objects.create(upload=upload, index=0, image=image, is_aligned=True, **fields)


def create_unmatched_page(fixture_set):
    ensure_paper(fixture_set)
    return {"page_id": create_page(fixture_set, status="unmatched", note="Its QR code could not be read.").pk}


def create_doubtful_paper(fixture_set):
    attempt_id = ensure_paper(fixture_set)["attempt_id"]
    if not ScannedPage.objects.filter(attempt=attempt_id):
        printouts.fix_sheet_layouts(fixture_set.quiz, [attempt_id])
        readings = {"1a": ["", "faint"], "1b": ["2.2", ""], "1c": ["", ""], "1d": ["", ""]}
        create_page(fixture_set, status="matched", attempt_id=attempt_id, label="A1", readings=readings)
        Paper.objects.filter(pk=attempt_id).update(scan_status="review")
    return {"attempt_id": attempt_id}


def prepare_review(fixture_set):
    create_doubtful_paper(fixture_set)
    return {}


def build_review_data(fixture_set):
    page = ScannedPage.objects.get(**create_doubtful_paper(fixture_set))
    return {"revision": f"{page.attempt.revision}.{page.pk}", "1a": "0.6"}


def create_marked_page(fixture_set):
    page = ScannedPage.objects.get(**create_doubtful_paper(fixture_set))
    record_paper_answers(fixture_set)
    factories.run_jobs()
    return {"page_id": page.pk}


def create_spare_paper(fixture_set):
    ensure_paper(fixture_set)
    if not get_spare_papers(fixture_set.quiz):
        papers.create_spare_papers(fixture_set.instructor, fixture_set.quiz, 1)
        factories.run_jobs()
    return {"attempt_id": get_spare_papers(fixture_set.quiz).first().pk}


ROWS = [
    PermissionRow(
        "print_papers", STAFF, "post", {"page_size": "a4"}, prepare_papers_for_all_sections, status=302
    ),
    PermissionRow("printout", INSTRUCTOR, kwargs=create_printout),
    PermissionRow("printout_pdf", INSTRUCTOR, kwargs=create_printout),
    PermissionRow("make_extra_papers", INSTRUCTOR, kwargs=prepare_papers),
    PermissionRow("make_extra_papers", INSTRUCTOR, "post", {"spare_count": 2}, prepare_papers, status=302),
    PermissionRow("assign_spare_paper", STAFF, kwargs=create_spare_paper),
    PermissionRow("assign_spare_paper", STAFF, "post", {"student": "nobody"}, create_spare_paper),
    PermissionRow("scans", STAFF, kwargs=prepare_review),
    PermissionRow(
        "scans",
        STAFF,
        "post",
        lambda _: {"scans": SimpleUploadedFile("a.jpg", JPEG)},
        prepare_papers,
        status=302,
    ),
    PermissionRow("set_blank_papers_unused", STAFF, "post", kwargs=prepare_review),
    PermissionRow("review_scans", STAFF, kwargs=prepare_review),
    PermissionRow("review_scanned_paper", ASSIGNED_STAFF, kwargs=create_doubtful_paper),
    PermissionRow(
        "review_scanned_paper", ASSIGNED_STAFF, "post", build_review_data, create_doubtful_paper, status=302
    ),
    PermissionRow("identify_scanned_page", INSTRUCTOR, kwargs=create_unmatched_page),
    PermissionRow("identify_scanned_page", INSTRUCTOR, "post", {"discard": "page"}, create_unmatched_page),
    PermissionRow("scanned_page_image", ASSIGNED_STAFF | STUDENT, kwargs=create_marked_page),
    PermissionRow("scanned_page_image", INSTRUCTOR, kwargs=create_unmatched_page),
]
