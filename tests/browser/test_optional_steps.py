import pytest
from playwright.sync_api import expect

from quizzes.attempts.services.lifecycle import start_attempt
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.attempts.test_optional_steps import DISCLOSURE, FOLLOW_THROUGH_ANSWERS, SPEC

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_steps_are_autosaved_and_never_counted_as_unanswered(open_page, instructor, student):
    attempt = start_attempt(factories.make_quiz(instructor, [SPEC], points=2, checks=1), student)
    page = open_page(student.user)
    page.goto(attempt.get_absolute_url())
    second_tab = page.context.new_page()
    second_tab.goto(attempt.get_absolute_url())
    step = page.get_by_label("Mean of x")
    expect(step).to_be_hidden()
    for name, text in FOLLOW_THROUGH_ANSWERS.items():
        page.locator(f'[name="{name}"]').fill(text)
    expect(page.locator("#answered")).to_have_text("2 of 2 parts answered")

    page.get_by_text(DISCLOSURE).click()
    step.fill("4..9")
    expect(step).to_have_attribute("aria-invalid", "true")
    page.get_by_text(DISCLOSURE).click()
    page.locator(".btn-primary[name=confirm]").click()
    expect(page.locator("#outstanding li")).to_have_text(["Problem 1 working (Mean of x) unreadable"])
    page.locator("#outstanding a").click()
    expect(step).to_be_focused()
    step.fill("4.9")
    expect(page.locator("#save-state")).to_have_text("Saved")
    expect(second_tab.get_by_role("textbox", name="Mean of x")).to_have_value("4.9")

    page.reload()
    expect(page.get_by_role("textbox", name="Mean of x")).to_have_value("4.9")
    assert find_accessibility_violations(page) == []
    page.locator("[name=check]").click()
    expect(page.locator('[data-part="intercept"]')).to_contain_text("Follows from your earlier answer")
