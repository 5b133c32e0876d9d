"""Autosave under each failure that could lose an answer, in Chromium."""

import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from quizzes import tasks
from quizzes.attempts.services import saving
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.attempts.services.proctoring import add_time, reissue_items
from quizzes.models import AnswerRevision, Attempt, Grade
from tests.attempt_helpers import load_item_answers, set_remaining_seconds
from tests.factories import PASSWORD, TEXTBOOK, make_quiz, run_jobs

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

expect.set_options(timeout=15_000)

SAVE = "**/save/"
DISCONNECT = "void (window.fetch = () => Promise.reject())"


@pytest.fixture
def attempt(instructor, student):
    return start_attempt(make_quiz(instructor, kind="exam", time_limit=60), student)


@pytest.fixture
def open_attempt(open_page, attempt, student):
    """Each call opens the attempt on another device."""

    def open_on_new_device():
        page = open_page(student.user)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(attempt.get_absolute_url())
        return page

    return open_on_new_device


def get_field(page, part="slope"):
    return page.locator(f'[name="1.{part}"]')


def fill_answer(page, text, part="slope", state="Saved"):
    get_field(page, part).fill(text)
    get_field(page, part).press("Enter")
    assert_save_state(page, state)


def assert_save_state(page, expected_text):
    expect(page.locator("#save-state")).to_have_text(expected_text)


def trigger_save(page):
    """Make `page` save now, without waiting for its next retry or poll."""
    page.evaluate("dispatchEvent(new Event('online'))")


def submit_attempt(page):
    page.get_by_role("button", name="Review and submit").click()
    page.get_by_role("button", name="Submit", exact=True).dblclick()


def test_expiry_with_browser_closed_grades_saved_answers(open_attempt, attempt):
    page = open_attempt()
    get_field(page).fill("3/5")
    assert_save_state(page, "Saving…")
    expect(page.get_by_text("Read as 0.6")).to_be_visible()
    assert_save_state(page, "Saved")
    assert "3/5" not in page.evaluate("JSON.stringify(localStorage)")
    page.close()

    set_remaining_seconds(attempt, -60)
    tasks.process_overdue_work()
    run_jobs()

    assert Grade.objects.get().points == 1


def test_expiry_with_page_open_saves_last_input(open_attempt, attempt, monkeypatch):
    page = open_attempt()
    set_remaining_seconds(attempt, 4)
    trigger_save(page)
    expect(page.get_by_text("Less than 1 minute left")).to_be_visible()
    get_field(page).fill("0.6")
    expect(page.locator("#clock")).to_have_text("Time is up")
    assert_save_state(page, "Saved")

    monkeypatch.setattr(saving, "GRACE_PERIOD", timedelta())
    trigger_save(page)

    expect(page.get_by_text("Time ran out")).to_be_visible()
    assert attempt.items.get().answers == {"slope": "0.6"}


def test_autosave_offline_shows_error_then_resumes(open_attempt, attempt):
    page = open_attempt()
    page.context.set_offline(True)
    fill_answer(page, "0.6", state="Not saved")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    submit_attempt(page)
    expect(page.get_by_text("Not submitted")).to_be_visible()

    page.context.set_offline(False)

    assert_save_state(page, "Saved")
    expect(page.get_by_text("The server cannot be reached")).to_be_hidden()
    expect(page.get_by_text("Not submitted")).to_be_hidden()
    assert load_item_answers(attempt) == {"slope": "0.6"}


@pytest.mark.parametrize("status", [200, 502], ids=["hotspot", "restart"])
def test_autosave_treats_html_response_as_failure(open_attempt, attempt, status):
    page = open_attempt()
    page.route(SAVE, lambda route: route.fulfill(status=status, body="<h1>One moment</h1>"))
    fill_answer(page, "0.6", state="Not saved")

    page.unroute(SAVE)

    assert_save_state(page, "Saved")
    assert load_item_answers(attempt) == {"slope": "0.6"}


def test_autosave_after_lost_acknowledgement_shows_no_conflict(open_attempt, attempt):
    page = open_attempt()
    page.route(SAVE, lambda route: route.fetch() and route.abort())
    fill_answer(page, "0.6", state="Not saved")
    page.unroute(SAVE)

    fill_answer(page, "0.65")

    assert load_item_answers(attempt) == {"slope": "0.65"}
    expect(page.locator("#conflict")).to_be_hidden()


def test_unsent_edits_survive_a_reload(open_attempt, attempt):
    page = open_attempt()
    page.context.route(SAVE, lambda route: route.abort())
    fill_answer(page, "0.6", state="Not saved")
    page.evaluate("void (window.fetch = () => Promise.reject())")  # also blocks the request on pagehide
    page.reload()
    assert_save_state(page, "Not saved")
    expect(get_field(page)).to_have_value("0.6")
    assert load_item_answers(attempt) == {}

    page.context.unroute(SAVE)
    trigger_save(page)

    assert_save_state(page, "Saved")
    expect(get_field(page)).to_have_value("0.6")
    assert load_item_answers(attempt) == {"slope": "0.6"}


def test_stale_tab_edit_is_rejected_with_notice(open_attempt, attempt):
    old, new = open_attempt(), open_attempt()
    fill_answer(new, "0.6")
    fill_answer(new, "2.2", "intercept")

    fill_answer(old, "9")

    expect(old.get_by_text("“9” was not saved")).to_be_visible()
    expect(get_field(old)).to_have_value("0.6")
    expect(get_field(old, "intercept")).to_have_value("2.2")
    fill_answer(old, "0.7")
    assert load_item_answers(attempt) == {"slope": "0.7", "intercept": "2.2"}


def test_stale_tab_submits_newer_answers_once(open_attempt, attempt):
    old, new = open_attempt(), open_attempt()
    fill_answer(new, "0.6")

    submit_attempt(old)

    expect(old.get_by_text("Your answers are in")).to_be_visible()
    run_jobs()
    expect(old.get_by_text("1 of 4 points").first).to_be_visible()
    assert Grade.objects.count() == 1


def test_autosave_after_session_expiry_resumes_on_login(open_attempt, attempt):
    page = open_attempt()
    Session.objects.all().delete()
    fill_answer(page, "0.6", state="Not saved")

    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.locator("[name=login]").fill("sam")
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.locator("[name=password]").press("Enter")
    expect(opened.value).not_to_have_url(re.compile("login"))
    trigger_save(page)
    assert_save_state(page, "Saved")
    submit_attempt(page)

    expect(page.get_by_text("Your answers are in")).to_be_visible()
    assert attempt.items.get().answers == {"slope": "0.6"}


def test_unsent_edits_after_deadline_are_stored_as_late(open_attempt, attempt):
    page = open_attempt()
    page.evaluate("void (window.fetch = () => Promise.reject())")
    fill_answer(page, "0.6", state="Not saved")
    page.goto("about:blank")
    # Not `set_remaining_seconds`, which moves the start: the local storage key includes it.
    Attempt.objects.update(deadline=timezone.now() - timedelta(minutes=10))

    page.goto(attempt.get_absolute_url())

    expect(page.get_by_text("reached the server after the end")).to_be_visible()
    assert attempt.saves.get(outcome=AnswerRevision.Outcome.LATE).changes == {"1.slope": "0.6"}
    assert attempt.items.get().answers == {}


def test_clock_uses_server_time_and_added_minutes(open_page, attempt, student, instructor):
    page = open_page(student.user)
    page.clock.set_system_time("2001-01-01")
    page.goto(attempt.get_absolute_url())
    expect(page.locator("#clock")).to_have_text(re.compile(r"^59:\d\d left"))

    add_time(instructor, attempt.quiz, Attempt.objects.all(), 30)
    trigger_save(page)

    expect(page.locator("#clock")).to_have_text(re.compile(r"^1:29:\d\d left"))


def test_reissued_item_appears_on_open_page(open_attempt, attempt, instructor):
    page = open_attempt()
    fill_answer(page, "0.6")

    reissue_items(instructor, attempt.items.all())
    trigger_save(page)

    expect(page.get_by_text("Staff replaced this problem")).to_be_visible()
    expect(get_field(page)).to_have_value("")


def open_second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def test_submit_includes_edits_of_a_tab_closed_offline(open_attempt, attempt):
    closed_tab = open_attempt()
    submitting_tab = open_second_tab(closed_tab)
    closed_tab.context.set_offline(True)
    closed_tab.evaluate(DISCONNECT)
    fill_answer(closed_tab, "0.6", state="Not saved")
    expect(get_field(submitting_tab)).to_have_value("0.6")
    closed_tab.close()

    submitting_tab.context.set_offline(False)
    submit_attempt(submitting_tab)

    expect(submitting_tab.get_by_text("Your answers are in")).to_be_visible()
    assert attempt.items.get().answers == {"slope": "0.6"}
    submitting_tab.wait_for_function("() => localStorage.length === 0")


def test_reload_rendered_before_a_save_shows_the_saved_value(open_attempt, attempt):
    page = open_attempt()
    stale_html = page.request.get(page.url).text()
    fill_answer(page, "0.6")
    page.route(page.url, lambda route: route.fulfill(body=stale_html, content_type="text/html"))

    page.reload()

    expect(get_field(page)).to_have_value("0.6")
    fill_answer(page, "0.65")
    assert load_item_answers(attempt) == {"slope": "0.65"}
    expect(page.locator("#conflict")).to_be_hidden()


def test_two_devices_merge_cells_of_one_table(open_page, instructor, student):
    quiz = make_quiz(instructor, [TEXTBOOK | {"parts": ["residual_table"]}])
    attempt = start_attempt(quiz, student)
    pages = [open_page(student.user), open_page(student.user)]
    for page in pages:
        page.goto(attempt.get_absolute_url())

    for index, page in enumerate(pages):
        get_field(page, "residual_table").nth(index).fill(f"{index}.5")
        trigger_save(page)
        assert_save_state(page, "Saved")

    assert load_item_answers(attempt)["residual_table"][:3] == ["0.5", "1.5", ""]
    expect(get_field(pages[1], "residual_table").first).to_have_value("0.5")
    expect(pages[1].locator("#conflict")).to_be_hidden()


@pytest.mark.parametrize(("button", "expected"), [("Use mine", "9"), ("Keep the saved answer", "0.6")])
def test_rejected_edit_is_shown_until_resolved(open_attempt, attempt, button, expected):
    stale_page = open_attempt()
    fill_answer(open_attempt(), "0.6")
    fill_answer(stale_page, "9")

    stale_page.reload()
    stale_page.get_by_role("button", name="Finish").click()
    expect(stale_page.locator("#outstanding")).to_contain_text("(a) has an edit that was not saved")
    stale_page.get_by_role("link", name="Keep working").click()
    stale_page.get_by_role("button", name=button).click()

    expect(stale_page.locator("#conflict")).to_be_hidden()
    assert_save_state(stale_page, "Saved")
    expect(get_field(stale_page)).to_have_value(expected)
    assert load_item_answers(attempt) == {"slope": expected}


def test_unreadable_number_entered_offline_is_flagged_on_reconnection(open_attempt):
    page = open_attempt()
    page.context.set_offline(True)
    fill_answer(page, "1..6", state="Not saved")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#outstanding")).to_contain_text("(a) not checked yet")

    page.context.set_offline(False)

    expect(page.locator("#outstanding")).to_contain_text("(a) unreadable")
    expect(get_field(page)).to_have_attribute("aria-invalid", "true")


def test_submit_stops_at_newly_flagged_unreadable_number(open_attempt, attempt):
    page = open_attempt()
    read_routes = []
    page.route("**/read/**", lambda route: read_routes.append(route))
    fill_answer(page, "1..6")
    page.get_by_role("button", name="Finish").click()
    with page.expect_response(SAVE):
        page.get_by_role("button", name="Submit", exact=True).click()

    page.unroute("**/read/**")  # which lets the held requests through

    expect(page.locator("#confirm")).to_be_hidden()
    expect(get_field(page)).to_have_attribute("aria-invalid", "true")
    expect(get_field(page)).to_be_focused()
    assert Attempt.objects.get().is_open


def test_saving_works_when_local_storage_is_full(open_attempt, attempt):
    page = open_attempt()
    page.evaluate("void (Storage.prototype.setItem = () => { throw new DOMException('full') })")
    page.route(SAVE, lambda route: route.fetch() and route.abort())
    fill_answer(page, "0.6", state="Not saved")
    page.unroute(SAVE)

    fill_answer(page, "0.65")

    assert load_item_answers(attempt) == {"slope": "0.65"}


def test_draft_stored_by_release_0_2_is_sent(open_attempt, attempt):
    page = open_attempt()
    key = page.locator("#paper").get_attribute("data-drafts") + " abc"
    draft = {"revision": 0, "tab": "abc", "edits": 7, "changes": {"1.slope": "0.6", "1.sse": "2.4"}}
    page.evaluate("([key, draft]) => localStorage.setItem(key, JSON.stringify(draft))", [key, draft])

    page.reload()

    assert_save_state(page, "Saved")
    assert load_item_answers(attempt) == {"slope": "0.6", "sse": "2.4"}
