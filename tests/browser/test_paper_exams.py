import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.models import Role, Section
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.paper_exams.scan_simulator import list_page_texts
from tests.quizzes.paper_exams.support import (
    HEADER,
    RIGHT,
    encode_csv,
    generate_papers,
    get_points,
    make_all_kinds_quiz,
    upload_answers,
)

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

MARKUP = "<img src=x onerror=alert(1)>"


def fill_consecutive_fields(page, *texts):
    for text in texts:
        page.keyboard.type(text)
        page.keyboard.press("Enter")


def test_paper_entry_by_keyboard_and_upload_grades_every_paper(
    open_page, course, instructor, quiz, student, classmate
):
    third = factories.enroll_user(course)
    codes = {enrollment: paper.paper_code for enrollment, paper in generate_papers(instructor, quiz).items()}
    page = open_page(factories.enroll_user(course, role=Role.ASSISTANT).user)
    page.goto(quiz.get_paper_url())
    page.get_by_role("link", name="Papers", exact=True).click()
    page.get_by_role("button", name="Make the PDF").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    factories.run_jobs()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    assert (
        len(list_page_texts(download.value.path())) == 3 * 4
    )  # a sheet of questions and an answer sheet each

    page.goto(reverse("find_paper", args=[quiz.pk]))
    expect(page.get_by_label("Code of the next paper")).to_be_focused()
    fill_consecutive_fields(page, codes[student].lower())
    expect(page.get_by_label("1a Slope")).to_be_focused()
    fill_consecutive_fields(page, "6/10", "2..2")
    expect(page.get_by_text("Read as 0.6")).to_be_visible()
    expect(page.get_by_text("“2..2” cannot be read")).to_be_visible()

    page.reload()
    expect(page.get_by_text("has been put back")).to_be_visible()
    expect(page.get_by_label("1c SSE")).to_be_focused()
    fill_consecutive_fields(page, "2,4", "60%", "")
    expect(page.get_by_role("alert")).to_contain_text("look again at 1b")
    expect(page.get_by_label("1b Intercept")).to_be_focused()
    page.keyboard.type("2.2")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("1 of 3 entered")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("localStorage.length") == 0

    expect(page.get_by_label("Code of the next paper")).to_be_focused()
    fill_consecutive_fields(page, codes[classmate])
    expect(page.get_by_label("1a Slope")).to_be_focused()
    fill_consecutive_fields(page, "0.9", "1.3", "", "", "")
    expect(page.get_by_text("2 of 3 entered")).to_be_visible()

    page.goto(quiz.get_paper_url())
    sheet = {
        "name": "rest.csv",
        "mimeType": "text/csv",
        "buffer": encode_csv([HEADER, [codes[third], *RIGHT[:3]]]),
    }
    page.get_by_label("The filled sheet").set_input_files(sheet)
    page.get_by_role("button", name="Check the sheet").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    factories.run_jobs()
    page.get_by_role("button", name="Store and mark 1 paper").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    factories.run_jobs()
    expect(page.get_by_text("1 paper was stored and marked")).to_be_visible()
    assert [get_points(quiz, enrollment) for enrollment in (student, classmate, third)] == [4, 1, 3]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_paper_pages_with_sheet_errors_are_accessible_and_responsive(
    open_page, course, instructor, quiz, student, scheme, width
):
    other = factories.enroll_user(
        course, family_name=MARKUP, section=Section.objects.create(course=course, name="Lab")
    )
    varied = make_all_kinds_quiz(instructor)
    paper, papers = generate_papers(instructor, varied)[other], generate_papers(instructor, quiz)
    factories.enroll_user(course)
    upload_answers(instructor, quiz, [HEADER, [papers[other].paper_code, *RIGHT]])
    rows = [
        HEADER,
        [papers[other].paper_code, "1"],
        [papers[student].paper_code, "2-Jan", MARKUP],
        [MARKUP, "1"],
    ]
    printed = reverse("print_papers", args=[varied.pk], query={"papers": paper.pk})
    page = open_page(instructor.user, color_scheme=scheme, viewport={"width": width, "height": 800})
    for url in [
        upload_answers(instructor, quiz, rows, apply=False).link,
        quiz.get_paper_url(),
        reverse("enter_paper", args=[varied.pk, paper.pk]),
        printed,
        f"{printed}&keys=1",
    ]:
        assert page.goto(url).ok, url
        assert find_accessibility_violations(page) == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url
        assert page.locator("main img").count() == 0, url
