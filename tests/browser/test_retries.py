import pytest
from playwright.sync_api import expect

from quizzes.banks.queries.compiled_problems import get_displayed_problem
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.homework_helpers import build_answers, complete_attempt
from tests.quizzes.attempts.test_retries import HINTED

pytestmark = pytest.mark.browser


def test_retry_with_hint_keeps_typing_and_raises_score(open_page, instructor, student):
    quiz = factories.make_quiz(instructor, [HINTED] * 2, retries=1, retry_cost=10, hints=True, hint_cost=50)
    page = open_page(student.user, viewport={"width": 360, "height": 740})
    page.goto(complete_attempt(quiz, student, 2, 0).get_absolute_url())
    page.get_by_role("button", name="Retry problem 2").dblclick()
    expect(page.get_by_text("You are retrying one problem")).to_be_visible()
    item = student.attempts.get(state="open").items.get()
    for name, text in build_answers(get_displayed_problem(item.entry), item.variant).items():
        page.fill(f"[name='2.{name}']", text)
    page.get_by_role("button", name="Hint for part (a)").click()
    expect(page.get_by_text("Start from the means.")).to_be_visible()
    page.get_by_role("button", name="Review and submit").click()
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#receipt")).to_be_visible()
    factories.run_jobs()

    expect(page.get_by_text("Your score for the quiz is 6.7")).to_be_visible(timeout=20_000)
    assert find_accessibility_violations(page) == []
