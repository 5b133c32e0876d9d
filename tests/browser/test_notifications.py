from decimal import Decimal

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.gradebook.services.overrides import override_part
from quizzes.notifications.services.scanning import scan_for_changes
from tests.browser.fixtures import find_accessibility_violations
from tests.factories import create_graded_attempt

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_clarification_appears_and_leaves_without_a_reload(open_page, instructor, quiz, student):
    student_page, staff_page = open_page(student.user), open_page(instructor.user)
    student_page.goto(start_attempt(quiz, student).get_absolute_url())
    staff_page.goto(reverse("quiz_attempts", args=[quiz.pk]))
    staff_page.get_by_role("link", name="Send a clarification").click()
    staff_page.get_by_label("Message to everyone").fill("Take <b>x</b> in metres.")
    staff_page.get_by_role("button", name="Send").click()
    expect(staff_page.get_by_text("Sent. Students")).to_be_visible()

    field = student_page.locator(".part input[type=text]").first
    field.fill("0.6")
    banner = student_page.locator("#new-clarifications")
    expect(banner).to_contain_text("Take <b>x</b> in metres.", timeout=15_000)
    expect(field).to_be_focused()
    assert find_accessibility_violations(student_page) == []
    student_page.reload()
    banner.get_by_role("button", name="OK").click()
    student_page.reload()
    expect(banner).to_be_hidden()
    expect(student_page.locator("#clarifications .clarification")).to_be_visible()

    staff_page.get_by_role("button", name="Withdraw").click()
    expect(staff_page.get_by_text("Withdrawn.")).to_be_visible()
    field.fill("0.7")
    expect(student_page.locator(".clarification")).to_have_count(0, timeout=15_000)


def test_following_a_notification_opens_its_part_and_dismisses_it(open_page, instructor, quiz, student):
    attempt = create_graded_attempt(quiz, student, {})
    scan_for_changes()
    override_part(instructor, attempt.items.get(), "sse", Decimal(1), comment="Good working.")
    scan_for_changes()
    page = open_page(student.user)
    page.goto(reverse("home"))
    assert find_accessibility_violations(page) == []
    page.get_by_role("link", name="Staff have marked an answer").click()
    expect(page.locator(":target")).to_contain_text("Good working.")
    page.goto(reverse("home"))
    expect(page.locator("#inbox")).to_have_count(0)
