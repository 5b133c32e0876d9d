"""Scans, spare papers and resits, where they meet course grades, LMS exports and personal data."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.accounts.services.erasure import erase_person
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.gradebook.queries.score_changes import filter_changed_students
from quizzes.lti.grade_passback import compute_passback_scores
from quizzes.models import Attempt, Enrollment, Job, Quiz, Role, ScannedPage
from quizzes.paper_exams.queries import get_review_queue, get_spare_papers
from quizzes.paper_exams.scanning import jobs
from quizzes.paper_exams.services import papers, scans
from quizzes.paper_exams.services.paper_entry import PaperUpdate, submit_paper
from tests.factories import enroll_user, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import get_status_and_points
from tests.quizzes.paper_exams.scanned_exam import PrintedPapers, upload_scans
from tests.quizzes.paper_exams.support import generate_papers


def enter_paper(instructor, paper):
    submit_paper(instructor, paper, PaperUpdate(paper.revision, {"1.slope": "0.6"}))
    run_jobs()


@pytest.fixture
def staff_client(instructor, client_for):
    return client_for(instructor)


@pytest.fixture
def paper(instructor, quiz, student, classmate):
    """The unentered paper of `student`, which counts as 0 because the marks are released."""
    papers_by_student = generate_papers(instructor, quiz, paper_only=True)
    enter_paper(instructor, papers_by_student[classmate])
    update_quiz(instructor, quiz, marks_released=True)
    quiz.refresh_from_db()
    assert get_status_and_points(quiz, student) == ("missing", 0)
    return papers_by_student[student]


def scan_spare_paper(instructor, staff_client, quiz):
    papers.create_spare_papers(instructor, quiz, 1)
    run_jobs()
    spare = get_spare_papers(quiz).get(enrollment=instructor)
    printed = PrintedPapers.download(staff_client, quiz, made="spares")
    upload_scans(staff_client, quiz, printed.scan_sheet(spare))
    return spare


def test_paper_in_review_is_never_zero(course, instructor, staff_client, client_for, quiz, student, paper):
    upload_scans(staff_client, quiz, PrintedPapers.download(staff_client, quiz).scan_sheet(paper, {}))
    students = Enrollment.objects.filter(pk=student.pk)

    assert get_status_and_points(quiz, student) == ("ungraded", None)
    assert compute_passback_scores([quiz], students)[student.pk, quiz.pk].points is None
    for actor in (instructor, student):
        [total] = TokenApiClient(actor).list_results(f"courses/{course.pk}/totals/", username="sam")
        assert total["percent"] is None
    export = staff_client.get(
        reverse("export_to_lms", args=[course.pk]), {"format": "blackboard", "zeros": "on"}
    )
    assert export.context["report"].included == 1
    assert "Not marked yet" in staff_client.get(reverse("student_score", args=[student.pk, quiz.pk])).text
    for url in (quiz.get_absolute_url(), course.get_absolute_url(), reverse("own_grade", args=[course.pk])):
        assert client_for(student).get(url).status_code == 200

    scans.set_blank_papers_unused(instructor, quiz, get_review_queue(instructor, quiz))
    assert get_status_and_points(quiz, student) == ("missing", 0)


def test_unmatched_page_suspends_zeros_until_it_is_discarded(quiz, student, paper):
    upload = quiz.scan_uploads.create(name="scan.pdf")
    upload.pages.create(index=0, status=ScannedPage.Status.UNMATCHED)
    assert get_status_and_points(quiz, student) == ("missing", None)

    since = timezone.now()
    scans.discard_unmatched_pages(upload.pages.all())
    quiz.refresh_from_db()
    assert get_status_and_points(quiz, student) == ("missing", 0)
    assert student in filter_changed_students([quiz], Enrollment.objects.all(), since)


def test_resit_does_not_withdraw_zeros_of_absent_students(instructor, quiz, student, classmate, paper):
    Quiz.objects.filter(pk=quiz.pk).update(marks_released=False)
    quiz.refresh_from_db()
    classmate.attempts.update(submitted_at=timezone.now() - timedelta(days=30))
    papers.create_resit_papers(instructor, quiz, Enrollment.objects.filter(pk=classmate.pk))
    run_jobs()
    enter_paper(instructor, classmate.attempts.get(state=Attempt.State.PRINTED))
    assert get_status_and_points(quiz, student) == ("missing", 0)


def test_filled_spare_is_not_data_of_its_maker(course, instructor, client_for, quiz, student, paper):
    colleague = enroll_user(course, "colin", Role.INSTRUCTOR)
    spare = scan_spare_paper(colleague, client_for(colleague), quiz)
    papers.create_spare_papers(instructor, quiz, 1)  # it has the same number
    run_jobs()
    assert get_status_and_points(quiz, student) == ("missing", None)
    exported = export_person(find_person("colin"))
    assert exported.keys().isdisjoint({"quizzes.Attempt", "quizzes.ScannedPage", "quizzes.StoredFile"})

    erase_person(find_person("colin"))
    papers.assign_paper(instructor, spare, student, 0)
    scans.store_clear_papers(instructor, quiz, [spare.pk])
    run_jobs()
    assert get_status_and_points(quiz, student) == ("graded", 4)


def test_same_file_completes_a_job_that_stopped(staff_client, quiz, student, paper, monkeypatch):
    image = PrintedPapers.download(staff_client, quiz).scan_sheet(paper)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "store_clear_papers", lambda *_: None)
        upload_scans(staff_client, quiz, image)
    assert get_status_and_points(quiz, student) == ("ungraded", None)

    assert upload_scans(staff_client, quiz, image).state == Job.State.DONE
    assert get_status_and_points(quiz, student) == ("graded", 4)


def test_export_has_scanned_questions_only_after_release(instructor, staff_client, quiz, student):
    def list_exported_contents():
        call_command("export_person", "sam", stdout=(output := io.StringIO()))
        return [row["content_base64"] for row in json.loads(output.getvalue())["quizzes.StoredFile"]]

    paper = generate_papers(instructor, quiz)[student]
    printed = PrintedPapers.download(staff_client, quiz)
    upload_scans(staff_client, quiz, printed.scan_sheet(paper, {}, "Q1"))
    assert list_exported_contents() == [None]
    assert export_person(find_person("sam"))["quizzes.Paper"][0]["layout"] is None

    update_quiz(instructor, quiz, marks_release=Quiz.Release.WITHHELD)
    enter_paper(instructor, paper)
    assert list_exported_contents() == [None]
    update_quiz(instructor, quiz, marks_released=True)
    assert list_exported_contents()[0]
