import pytest
from django.urls import reverse

from quizzes.attempts.queries.attempts import list_used_attempts
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.models import Attempt, ReviewRequest, Role
from quizzes.paper_exams.services.papers import discard_papers
from tests.factories import enroll_user, make_quiz, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import WITH_TEXT, get_status_and_points
from tests.quizzes.paper_exams.support import HEADER, generate_papers, upload_answers

ANSWERS = ["0.6", "2.2", "2.4", "1 pt"]


@pytest.fixture
def paper(instructor, student):
    quiz = make_quiz(instructor, [WITH_TEXT])
    paper = generate_papers(instructor, quiz)[student]
    upload_answers(instructor, quiz, [HEADER, [paper.paper_code, *ANSWERS]])
    paper.refresh_from_db()
    assert get_status_and_points(quiz, student) == ("graded", 4)
    return paper


def get_withdrawal_url(paper):
    return reverse("withdraw_paper", args=[paper.quiz_id, paper.pk])


def test_withdrawn_paper_is_missing_and_can_be_entered_again(paper, instructor, student, client_for):
    quiz = paper.quiz
    create_review_request(paper.items.get(), "slope", "This is not my paper")
    for _ in range(2):
        page = client_for(instructor).post(get_withdrawal_url(paper), {"revision": 1}, follow=True)
    assert "0 of 1 entered" in page.text
    assert get_status_and_points(quiz, student) == ("missing", None)
    assert (list_used_attempts(quiz, student), ReviewRequest.objects.count()) == ([], 0)
    assert client_for(student).get(paper.get_absolute_url()).status_code == 404

    job = upload_answers(instructor, quiz, [HEADER, [paper.paper_code, "0.6", "", "", ""]])

    assert job.result["counts"]["new"] == 1
    assert get_status_and_points(quiz, student) == ("graded", 1)
    history = client_for(instructor).get(reverse("attempt_history", args=[paper.pk])).text
    assert (history.count("Entered from the paper"), history.count("were withdrawn")) == (2, 1)
    assert student.audit_entries.filter(summary__startswith="Withdrew the answers").count() == 1


def test_withdrawn_paper_can_be_entered_as_blank(paper, instructor, student, client_for):
    TokenApiClient(instructor).send_json("post", f"attempts/{paper.pk}/withdraw/", 204)
    url = reverse("enter_paper", args=[paper.quiz_id, paper.pk])
    client_for(instructor).post(url, {"revision": 2, "1a": "-"})
    run_jobs()
    assert get_status_and_points(paper.quiz, student) == ("graded", 0)


def test_withdrawal_with_stale_revision_is_rejected(paper, instructor, student, client_for):
    upload_answers(instructor, paper.quiz, [HEADER, [paper.paper_code, "0.6", "2.2", "2.4", "0 pt"]])
    page = client_for(instructor).post(get_withdrawal_url(paper), {"revision": 1}, follow=True)
    assert "Nothing was withdrawn" in page.text
    assert get_status_and_points(paper.quiz, student) == ("graded", 3)


def test_papers_can_be_discarded_after_withdrawal(paper, instructor):
    TokenApiClient(enroll_user(paper.quiz.course, role=Role.ASSISTANT)).send_json(
        "post", f"attempts/{paper.pk}/withdraw/", 204
    )
    discard_papers(instructor, paper.quiz)
    assert not Attempt.objects.exists()
