from quizzes.assignments.services.quizzes import update_quiz
from quizzes.models import ScannedPage
from quizzes.paper_exams.services.paper_entry import PaperUpdate, submit_paper
from tests.factories import run_jobs
from tests.quizzes.paper_exams.support import generate_papers


def test_zero_is_cleared_while_paper_is_in_scan_review(lms, instructor, quiz, ada, bo, advance_clock):
    papers = generate_papers(instructor, quiz, paper_only=True)
    submit_paper(instructor, papers[ada], PaperUpdate(0, {"1.slope": "0.6"}))
    run_jobs()
    update_quiz(instructor, quiz, marks_released=True)
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 1, "Bo-Id": 0}

    upload = quiz.scan_uploads.create(name="scan.pdf")
    upload.pages.create(index=0, status=ScannedPage.Status.MATCHED, attempt=papers[bo], label="A1")
    advance_clock(4000)
    assert lms.get_grades().get("Bo-Id") is None
