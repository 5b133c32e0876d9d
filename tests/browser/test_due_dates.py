"""The due time and the late penalty, once homework has been started."""

import pytest
from playwright.sync_api import expect

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Quiz
from quizzes.templatetags.site import format_local_time
from tests.attempt_helpers import add_to_now
from tests.factories import make_quiz

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_started_homework_shows_due_time_and_current_penalty(open_page, instructor, student):
    quiz = make_quiz(instructor, due_at=add_to_now(days=3), closes_at=add_to_now(days=10), late_penalty=15)
    attempt, due_text = start_attempt(quiz, student), format_local_time(quiz.due_at, quiz.course.zone)
    page = open_page(student.user)
    for url, expected_text in [
        ("/", f"due {due_text}"),
        (quiz.get_absolute_url(), "Due in 3 days"),
        (attempt.get_absolute_url(), f"Due {due_text}"),
    ]:
        page.goto(url)
        expect(page.locator("main")).to_contain_text(expected_text, use_inner_text=True)
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Finish").click()
    expect(dialog).to_contain_text("loses 15% for each day")
    page.get_by_role("link", name="Keep working").click()

    Quiz.objects.update(due_at=add_to_now(hours=-30))
    page.get_by_role("button", name="Finish").click()

    expect(dialog).to_contain_text("2 days late")
    expect(dialog).to_contain_text("30% comes off")
