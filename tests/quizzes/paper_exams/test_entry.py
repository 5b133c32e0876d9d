import pytest
from django.urls import reverse

from quizzes.models import AnswerRevision
from tests import factories
from tests.quizzes.paper_exams.support import generate_papers, get_points


@pytest.fixture
def paper(instructor, quiz, student):
    return generate_papers(instructor, quiz)[student]


@pytest.fixture
def save_paper(instructor, quiz, paper, client_for):
    client = client_for(instructor)

    def post_answers(revision, *answers):
        data = {"revision": revision, **dict(zip(["1a", "1b", "1c", "1d"], answers, strict=False))}
        response = client.post(reverse("enter_paper", args=[quiz.pk, paper.pk]), data)
        factories.run_jobs()
        return response

    return post_answers


def test_paper_lookup_matches_normalized_code_or_name(instructor, quiz, paper, client_for):
    client, url = client_for(instructor), reverse("find_paper", args=[quiz.pk])
    submitted_code = f" {paper.paper_code[:3]}-{paper.paper_code[3:]}".lower()
    assert client.get(url, {"code": submitted_code})["Location"] == reverse(
        "enter_paper", args=[quiz.pk, paper.pk]
    )
    assert paper.paper_code in client.get(url, {"code": "tester"}).text
    assert "None of your students" in client.get(url, {"code": "Z9ZZ9Z"}).text


def test_entry_with_unreadable_answer_stores_nothing_and_keeps_input(save_paper):
    page = save_paper(0, "6/10", "2..2").text
    assert "look again at 1b" in page and 'value="6/10"' in page and 'value="2..2"' in page
    assert "Read as 0.6" in page and not AnswerRevision.objects.exists()


def test_entry_scores_blank_paper_zero_and_rejects_empty_form(save_paper, quiz, student):
    assert "Nothing is typed" in save_paper(0).text and get_points(quiz, student) is None
    assert save_paper(0, "-").status_code == 302 and get_points(quiz, student) == 0


def test_entry_is_idempotent_and_reports_stale_revision(save_paper, quiz, student):
    assert [save_paper(0, "0.6", "9").status_code for _ in range(2)] == [302, 302]
    assert AnswerRevision.objects.count() == 1

    page = save_paper(0, "0.6", "2.2").text

    assert "Entered meanwhile: 9" in page and 'name="revision" value="1"' in page
    assert get_points(quiz, student) == 1
    assert save_paper(1, "0.6", "2.2").status_code == 302 and get_points(quiz, student) == 2
