import pytest
from django.urls import reverse

from quizzes.jobs.services import job_queue
from quizzes.models import PrecisionNotice, Role, SlotProblem
from quizzes.regrades.services.regrades import create_regrade, undo_regrade
from tests import factories

# At two decimals, SSE and R² of these rows could be anything.
SMALL_RESPONSE = {
    "title": "Small response",
    "family": "simple-regression",
    "parts": ["sse", "r_squared"],
    "data": {"x": [8, 1, 2, 3, 2, 8], "y": [0.137, 0.094, 0.051, 0.057, 0.04, 0.141]},
}
NOTICE = "data-precision-notice"


@pytest.fixture
def quiz(instructor):
    return factories.make_quiz(instructor, [SMALL_RESPONSE])


def run_upgrade_job(quiz):
    job_queue.enqueue_job("precision_notices", {"last_entry": SlotProblem.objects.get(slot__quiz=quiz).pk})
    factories.run_jobs()


@pytest.fixture
def is_flagged(quiz, instructor, client_for):
    def check_pages():
        urls = quiz.course.get_absolute_url(), reverse("quiz_problems", args=[quiz.pk])
        [result] = {NOTICE in client_for(instructor).get(url).text for url in urls}
        return result

    return check_pages


def test_notice_is_hidden_while_a_later_regrade_is_in_force(quiz, instructor, student, is_flagged):
    factories.create_graded_attempt(quiz, student)
    create_regrade(instructor, quiz, apply=True)
    factories.run_jobs()
    run_upgrade_job(quiz)
    assert is_flagged()
    create_regrade(instructor, quiz)
    factories.run_jobs()
    assert is_flagged()

    regrade = create_regrade(instructor, quiz, apply=True)
    factories.run_jobs()
    assert not is_flagged()

    undo_regrade(instructor, regrade)
    factories.run_jobs()
    assert is_flagged()


def test_dismissed_notice_stays_hidden_when_the_job_runs_again(quiz, instructor, client_for, is_flagged):
    run_upgrade_job(quiz)
    assert is_flagged()
    client_for(instructor).post(reverse("dismiss_precision_notices", args=[quiz.pk]))
    run_upgrade_job(quiz)
    assert not is_flagged()


def test_notice_skips_later_entries_and_other_roles(quiz, instructor, student, client_for):
    later_quiz = factories.make_quiz(instructor, [SMALL_RESPONSE])
    run_upgrade_job(quiz)
    assert PrecisionNotice.objects.get().entry.slot.quiz == quiz
    assert NOTICE not in client_for(instructor).get(reverse("quiz_problems", args=[later_quiz.pk])).text
    page = client_for(instructor).get(quiz.course.get_absolute_url()).text
    assert "now asks for more precise answers" in page and "Preview a regrade" not in page
    for enrollment in student, factories.enroll_user(quiz.course, role=Role.ASSISTANT):
        assert NOTICE not in client_for(enrollment).get(quiz.course.get_absolute_url()).text
