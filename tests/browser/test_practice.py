import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.attempts.queries import practice_availability
from quizzes.practice import services as practice_services
from tests import factories
from tests.browser.fixtures import find_accessibility_violations

pytestmark = pytest.mark.browser


def test_practice_answer_after_corrected_typo_reaches_course_insight(
    open_page, student, instructor, monkeypatch
):
    for module in (practice_availability, practice_services):
        monkeypatch.setattr(module, "load_builtin_specs", lambda: {"textbook": factories.TEXTBOOK})
    page = open_page(student.user, viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.goto(reverse("practice", args=[student.course_id]))
    page.get_by_role("button", name="Start practising").click()
    for part, text in (factories.CORRECT_ANSWERS | {"slope": "1..67"}).items():
        page.fill(f"[name='1.{part}']", text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("nothing has been marked")
    page.fill("[name='1.slope']", "1.67")
    expect(page.get_by_text("Read as 1.67")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your line", exact=True)).to_be_visible()
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Try another like this").click()
    expect(page.locator("[name='1.slope']")).to_be_empty()

    staff = open_page(instructor.user)
    staff.goto(reverse("course_insight", args=[student.course_id]))
    expect(staff.get_by_text("Working this out")).to_be_visible()
    factories.run_jobs()
    expect(staff.get_by_text("Working this out")).to_be_hidden(timeout=20_000)
    expect(staff.get_by_role("row", name="Sam Tester")).to_contain_text("50")
    assert find_accessibility_violations(staff) == []


def test_typing_survives_reload_and_back_until_marked(open_page, student, monkeypatch):
    for module in (practice_availability, practice_services):
        monkeypatch.setattr(module, "load_builtin_specs", lambda: {"textbook": factories.TEXTBOOK})
    page = open_page(student.user)
    page.goto(practice_services.start_exercise(student).get_absolute_url())
    slope = page.locator("[name='1.slope']")
    slope.fill("3/5")

    page.reload()
    expect(slope).to_have_value("3/5")
    expect(page.get_by_text("Read as 0.6")).to_be_visible()
    page.get_by_role("link", name="All skills").click()
    expect(page.get_by_role("button", name="Start practising")).to_be_visible()
    page.go_back()
    expect(slope).to_have_value("3/5")

    page.get_by_role("button", name="Show the solution").click()
    expect(page.get_by_role("button", name="Try another like this")).to_be_visible()
    page.wait_for_function("() => localStorage.length === 0")
