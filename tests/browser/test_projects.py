import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Upload
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.gradebook.support import get_current_marks
from tests.quizzes.uploads.support import make_project, submit_project

pytestmark = pytest.mark.browser

TRANSFER_URLS = "**/transfer/*"


def choose_file(page, name, content=b"lm(y ~ x)"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_submit_waits_for_upload_whose_acknowledgement_is_lost(open_page, instructor, student):
    attempt = start_attempt(make_project(instructor), student)
    page = open_page(student.user)
    other_tab = page.context.new_page()
    for tab in (page, other_tab):
        tab.goto(attempt.get_absolute_url())
    choose_file(other_tab, "fit.exe")
    expect(other_tab.locator(".upload-failed")).to_contain_text("not a type")
    choose_file(other_tab, "first.R")
    page.bring_to_front()
    expect(page.get_by_role("link", name="first.R")).to_be_visible()
    other_tab.close()

    def drop_response(route):
        route.fetch(post_data=b"plot(x)")
        route.abort()

    page.route(TRANSFER_URLS, drop_response)
    choose_file(page, "second.R", b"plot(x)")
    expect(page.locator(".upload-pending")).to_contain_text("second.R is not saved yet")
    expect(page.locator("#save-state")).to_have_text("Saving…")
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Review and submit").click()
    page.get_by_role("button", name="Submit", exact=True).dblclick()
    expect(page.locator("#uploading")).to_be_visible()
    page.unroute(TRANSFER_URLS)

    expect(page.get_by_text("Your answers are in")).to_be_visible(timeout=20_000)
    expect(page.locator(".upload-list a")).to_have_text(["first.R", "second.R"])
    assert Upload.objects.count() == 2


def test_rubric_is_written_and_applied_by_keyboard(open_page, course, instructor, student, classmate):
    quiz = make_project(instructor)
    first, second = (submit_project(quiz, enrollment) for enrollment in (student, classmate))
    page = open_page(instructor.user)
    page.goto(reverse("edit_rubric", args=[first.items.get().entry_id, "code"]))
    for number, (description, points) in enumerate([("Fits the line", "3"), ("Plots it", "1")], 1):
        page.get_by_label(f"Item {number}", exact=True).fill(description)
        page.get_by_label(f"Points of item {number}").fill(points)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Mark 2 answers").click()
    page.wait_for_load_state()

    page.keyboard.type("12a-0.5")
    expect(page.get_by_label("Total")).to_have_text("3.5")
    page.keyboard.press("Escape")
    page.keyboard.type("cStep 1 is clear")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert find_accessibility_violations(page) == []
    page.keyboard.type("10")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="To mark").wait_for()

    marks = [get_current_marks(attempt)[1]["code"] for attempt in (first, second)]
    assert [(mark.points, mark.comment) for mark in marks] == [(3.5, "Step 1 is clear"), (0, "")]
