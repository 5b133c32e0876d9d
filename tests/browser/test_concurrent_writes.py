"""Two tabs, double clicks, reloads and slow responses, in Chromium."""

import re
import time

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.courses import services as course_services
from quizzes.models import Course, IdempotencyRecord, Problem, Quiz, Token
from tests.browser.fixtures import find_accessibility_violations
from tests.factories import TEXTBOOK, make_quiz

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def pause_next_post(page, button_name):
    """Click the button and return its intercepted request, which waits until `continue_` is called."""
    routes = []

    def handle_route(route):
        if not routes and route.request.headers.get("hx-target") != "preview":
            routes.append(route)
        else:
            route.continue_()

    page.route("**/problems/**", handle_route)
    page.get_by_role("button", name=button_name, exact=True).click()
    while not routes:
        page.wait_for_timeout(10)
    return routes[0]


def test_double_click_does_not_reach_the_next_page(open_page, instructor):
    quiz = make_quiz(instructor, [TEXTBOOK] * 3, published=False)
    page = open_page(instructor.user)
    page.goto(reverse("quiz_problems", args=[quiz.pk]))
    with page.expect_navigation():
        page.get_by_label("Remove problem 1").click()
    page.get_by_label("Remove problem 1").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="Save points").click()
    expect(page.get_by_text("Points saved")).to_be_visible()
    assert quiz.slots.count() == 2


def test_two_clicks_during_a_slow_request_create_one_course(open_page, instructor, monkeypatch):
    create_course = course_services.create_course

    def create_course_slowly(*args, **kwargs):
        time.sleep(0.5)
        return create_course(*args, **kwargs)

    monkeypatch.setattr(course_services, "create_course", create_course_slowly)
    page = open_page(instructor.user)
    page.goto(reverse("new_course"))
    page.get_by_label("Title").fill("Once")
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    page.locator("main .btn-primary").evaluate("it => { it.click(); setTimeout(() => it.click(), 150) }")
    expect(page.get_by_role("link", name="Gradebook")).to_be_visible(timeout=30_000)
    assert methods.count("POST") == 2
    assert page.url.endswith(Course.objects.get(title="Once").get_absolute_url())


def test_reload_shows_the_same_token(open_page, instructor):
    page = open_page(instructor.user)
    page.goto(reverse("tokens"))
    page.get_by_label("Name").fill("Report")
    with page.expect_navigation():
        page.locator("main form .btn-primary").dblclick()
    content = page.locator("main").inner_html()
    page.reload()
    assert page.locator("main").inner_html() == content
    assert Token.objects.count() == 1


@pytest.mark.parametrize(
    ("role", "name", "is_published"), [("button", "Publish", True), ("link", "Add problems", False)]
)
def test_edited_points_are_saved_on_leaving_problems_tab(open_page, instructor, role, name, is_published):
    quiz = make_quiz(instructor, published=False)
    page = open_page(instructor.user)
    page.goto(reverse("quiz_problems", args=[quiz.pk]))
    page.get_by_role("spinbutton").fill("6")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Points saved")).to_be_visible()
    assert not Quiz.objects.get().published

    page.get_by_role("spinbutton").fill("7.5")
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()
    quiz = Quiz.objects.get()
    assert (quiz.max_points, quiz.published) == (7.5, is_published)
    assert page.url.endswith("/add/") != is_published


@pytest.mark.parametrize("button_name", ["Add step", "Check and save"])
def test_editor_keeps_typing_during_a_redraw(open_page, instructor, button_name):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem", query={"family": "custom"}))
    page.get_by_label("Formula", exact=True).fill("a + oops")
    old_title = page.get_by_label("Title").element_handle()
    request = pause_next_post(page, button_name)
    page.get_by_label("Title").fill("Typed ing")
    for _ in "ing":
        page.keyboard.press("ArrowLeft")
    request.continue_()
    page.wait_for_function("field => !field.isConnected", arg=old_title)
    page.keyboard.type("dur")
    expect(page.get_by_label("Title")).to_have_value("Typed during")


def test_editor_stays_open_after_a_save_that_lacks_the_latest_typing(open_page, instructor):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem", query={"family": "custom"}))
    page.get_by_label("Title").fill("First")
    request = pause_next_post(page, "Check and save")
    page.get_by_label("Title").fill("Second")
    request.continue_()
    expect(page.get_by_text("Saved as version 1")).to_be_visible(timeout=30_000)
    expect(page.get_by_label("Title")).to_have_value("Second")
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_text("Checked and saved")).to_be_visible(timeout=30_000)
    problem = Problem.objects.get()
    assert (problem.title, problem.latest.number) == ("Second", 2)


def test_stale_settings_show_changes_and_keep_typing(open_page, instructor, quiz):
    first_tab = open_page(instructor.user)
    second_tab = first_tab.context.new_page()
    for tab in (first_tab, second_tab):
        tab.goto(reverse("quiz_settings", args=[quiz.pk]))
    second_tab.get_by_label("Closes", exact=True).fill("2090-05-01T12:00")
    second_tab.get_by_text("Late penalty, access code").click()
    second_tab.get_by_label("Access code").fill("owl")
    second_tab.get_by_role("button", name="Save").click()
    expect(second_tab.get_by_text("Settings saved")).to_be_visible()

    first_tab.get_by_label("Title").fill("Renamed")
    first_tab.get_by_role("button", name="Save").dblclick()
    notice = first_tab.get_by_role("alert")
    expect(notice).to_contain_text("Closes was (empty) and is now 2090-05-01 12:00")
    expect(notice).to_contain_text("Access code was (empty) and is now owl")
    expect(notice).to_be_focused()
    assert find_accessibility_violations(first_tab) == []
    assert Quiz.objects.get().title == quiz.title

    first_tab.get_by_role("button", name="Save").click()
    expect(first_tab.get_by_text("Settings saved")).to_be_visible()
    quiz.refresh_from_db()
    assert (quiz.title, quiz.access_code, quiz.closes_at.year) == ("Renamed", "owl", 2090)


def test_editor_keeps_a_checkbox_and_a_file_chosen_during_a_redraw(open_page, instructor):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem", query={"family": "simple-regression"}))
    page.evaluate("document.querySelectorAll('#settings details').forEach(it => it.open = true)")
    checkbox = page.locator("#settings [type=checkbox]:visible").first
    is_checked = not checkbox.is_checked()
    request = pause_next_post(page, "Remove: SSE")
    checkbox.set_checked(is_checked)
    upload = {"name": "data.csv", "mimeType": "text/csv", "buffer": b"dose,gain\n1,2\n2,4\n3,5\n4,4\n5,5\n"}
    page.locator("#settings [type=file]").set_input_files(upload)
    request.continue_()
    expect(page.locator("#settings textarea[name=data]")).to_have_value(re.compile("dose"), timeout=15_000)
    expect(page.get_by_role("button", name="Remove: SSE", exact=True)).to_have_count(0)
    expect(checkbox).to_be_checked(checked=is_checked)
    assert not IdempotencyRecord.objects.exists()
