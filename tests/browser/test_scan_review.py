import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.paper_exams.scanned_exam import RIGHT_VALUES, PrintedPapers
from tests.quizzes.paper_exams.support import generate_papers, get_points

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_doubts_are_reviewed_by_keyboard_and_the_student_sees_the_scan(
    open_page, instructor, quiz, student, classmate, client_for
):
    papers = generate_papers(instructor, quiz)
    printed = PrintedPapers.download(client_for(instructor), quiz)
    torn = printed.fill_sheet(papers[classmate], RIGHT_VALUES, flaws={"1b": "faint"})
    torn[150:330, 1300:1400] = 255
    photos = [
        printed.scan_sheet(papers[student], flaws={"1a": "double", "1c": "unbubbled"}),
        printed.scan_image(torn),
    ]
    page = open_page(instructor.user)
    page.goto(quiz.get_paper_url())
    page.get_by_role("link", name="Scans").click()
    files = [{"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": photo} for photo in photos]
    page.get_by_label("PDFs or photos").set_input_files(files)
    page.get_by_role("button", name="Read the scans").dblclick()
    expect(page.get_by_role("progressbar")).to_have_count(1)
    factories.run_jobs()
    expect(page.get_by_text("1 page matched, 1 not")).to_be_visible()
    page.get_by_role("link", name="Start the review").click()

    expect(page.get_by_label("Code and page")).to_be_focused()
    page.keyboard.type(f"{papers[classmate].paper_code} a1\n")
    expect(page.get_by_label("1a There are two marks")).to_be_focused()
    factories.run_jobs()
    page.keyboard.type("0.6\n")
    expect(page.get_by_text("Read as 0.6")).to_be_visible()
    page.reload()
    expect(page.get_by_label("1c There is writing")).to_be_focused()
    assert find_accessibility_violations(page) == []
    page.keyboard.type("2.4")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("1b A mark is faint")).to_be_focused()
    page.keyboard.type("?\n\n")
    expect(page.get_by_role("heading", name="Upload scans")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("localStorage.length") == 0
    factories.run_jobs()
    assert [get_points(quiz, enrollment) for enrollment in (student, classmate)] == [4, 3]

    phone = open_page(student.user, viewport={"width": 360, "height": 800}, color_scheme="dark")
    phone.goto(reverse("attempt", args=[papers[student].pk]))
    expect(phone.get_by_role("img", name="Scan of answer")).to_have_count(4)
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
