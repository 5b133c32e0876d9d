import plistlib

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.lab.safe_exam_browser import compute_config_key, get_configuration_url
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.paper_exams.support import get_points

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

# The JavaScript API of Safe Exam Browser 3.0 for macOS, which has the key only after `updateKeys`.
SEB_API = """window.SafeExamBrowser = {security: {configKey: ":", async updateKeys(callback) {
  const text = new TextEncoder().encode(location.href.split("#")[0] + "%s");
  this.configKey = new Uint8Array(await crypto.subtle.digest("SHA-256", text)).toHex();
  window[callback.name]();
}}}"""


def test_student_enters_through_seb_and_is_moved_without_losing_an_answer(open_page, instructor, student):
    quiz = factories.make_quiz(instructor, kind="exam")
    staff = open_page(instructor.user)
    staff.goto(reverse("quiz_lab", args=[quiz.pk]))
    staff.get_by_label("One browser at a time").check()
    staff.get_by_label("Require Safe Exam Browser").check()
    staff.get_by_label("Allowed networks").fill("127.0.0.0/8, ::1")
    staff.get_by_role("button", name="Save").click()
    expect(staff.get_by_text("inside the allowed networks")).to_be_visible()
    config_key = compute_config_key(plistlib.loads(staff.request.get(get_configuration_url(quiz)).body()))

    def open_seb(key, **options):
        page = open_page(student.user, **options)
        page.add_init_script(SEB_API % key)
        page.goto(quiz.get_absolute_url())
        return page

    wrong = open_seb("0" * 64, viewport={"width": 360, "height": 800})
    expect(wrong.get_by_text("running with other settings")).to_be_visible()
    assert find_accessibility_violations(wrong) == []
    first, second = open_seb(config_key), open_seb(config_key)
    for page in first, second:
        expect(page.get_by_text("You are in Safe Exam Browser")).to_be_visible()
    first.get_by_role("button", name="Start").click()
    first.locator('[name="1.slope"]').fill("0.6")
    expect(first.locator("#save-state")).to_have_attribute("data-state", "saved")
    second.get_by_role("button", name="Start").click()
    expect(second.get_by_text("open in another browser")).to_be_visible()
    assert find_accessibility_violations(second) == []

    staff.goto(reverse("quiz_attempts", args=[quiz.pk]))
    expect(staff.get_by_text("In a second browser")).to_be_visible()
    assert find_accessibility_violations(staff) == []
    staff.get_by_role("button", name="Move to another machine").dblclick()
    expect(staff.get_by_text("Waiting for the new machine")).to_be_visible()
    first.locator('[name="1.intercept"]').fill("9")
    expect(first.get_by_text("Not saved. This attempt is open in another browser")).to_be_visible()
    expect(first.locator('[name="1.intercept"]')).to_have_value("9")
    second.reload()
    expect(second.locator('[name="1.slope"]')).to_have_value("0.6")
    second.locator('[name="1.intercept"]').fill("2.2")
    second.get_by_role("button", name="Submit").first.click()
    second.get_by_role("dialog").get_by_role("button", name="Submit").click()
    expect(second.get_by_role("link", name="Quit Safe Exam Browser")).to_be_visible()
    factories.run_jobs()
    assert get_points(quiz, student) == 2
