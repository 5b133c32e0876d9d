import pytest
from playwright.sync_api import expect

from tests.browser.fixtures import find_accessibility_violations

pytestmark = pytest.mark.browser


def test_token_authenticates_until_revoked(open_page, instructor):
    page = open_page(instructor.user, color_scheme="dark", viewport={"width": 360, "height": 800})

    def check_page():
        assert find_accessibility_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.goto("/accounts/tokens/")
    page.get_by_label("Name").fill("<b>Report</b>")
    page.get_by_role("button", name="Make a token").click()
    headers = {"Authorization": f"Bearer {page.get_by_label('Your new token').input_value()}"}
    check_page()
    assert page.request.get("/api/v1/courses/", headers=headers).status == 200
    page.get_by_role("button", name="Revoke <b>Report</b>").click()
    expect(page.get_by_text("No tokens yet")).to_be_visible()
    assert page.request.get("/api/v1/courses/", headers=headers).status == 401

    page.get_by_role("link", name="API reference").click()
    page.locator("#list_grades summary").click()
    expect(page.locator("#list_grades")).to_contain_text("results[].max_points")
    check_page()
