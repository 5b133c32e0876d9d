"""LTI from registration to grade passback. The LMS (127.0.0.1) and the tool (localhost) are cross-site."""

import json
from urllib.parse import urlencode

import pytest
import requests
from playwright.sync_api import expect

from quizzes.models import Enrollment
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.quizzes.lti.lms import INSTRUCTOR, MockLms
from tests.quizzes.lti.support import run_passback_cycle

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

FIELDS = {
    "name": "Name",
    "issuer": "Issuer",
    "client_id": "Client ID",
    "deployment_ids": "Deployment IDs",
    "login_url": "Authentication request URL",
    "token_url": "Access token URL",
    "keys_url": "Public keyset URL",
}


@pytest.fixture
def lms(live_server):
    keys = f"{live_server.url}/lti/keys/"
    server = MockLms("canvas", live_server.url, lambda: requests.get(keys, timeout=10).json())
    yield server
    server.shutdown()
    server.server_close()


def assert_accessible(page):
    assert find_accessibility_violations(page) == []


def submit_by_keyboard(page, name):
    """Press Enter on the button `name`: Chromium drops clicks on a cross-site frame until it is painted."""
    page.get_by_role("button", name=name, exact=True).press("Enter")


def open_lms_page(page, url):
    """Open an LMS page with third-party cookies blocked, and return its iframe."""
    blocked = {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.setCookieControls", {"enableThirdPartyCookieRestriction": True} | blocked)
    page.goto(url)
    return page.frame_locator("iframe")


def open_tab(page, url):
    frame = open_lms_page(page, url)
    with page.context.expect_page() as opened:
        submit_by_keyboard(frame, "Open Leastwise")
    expect(frame.get_by_text("To open it again")).to_be_visible()
    return opened.value


def register_platform(page, lms):
    page.goto("/admin/lms/")
    for summary in page.locator("main summary").all():
        summary.click()
    configuration = json.loads(page.get_by_label("LTI 1.3 Configuration").input_value())
    assert configuration["oidc_initiation_url"] == page.get_by_label("Initiate login URL").input_value()
    assert configuration["oidc_initiation_url"] == f"{lms.tool}/lti/login/"
    assert_accessible(page)
    page.get_by_role("link", name="Enter Canvas's details").click()
    for name, value in (lms.get_registration() | {"keys_url": "lms/keys"}).items():
        page.get_by_label(FIELDS[name], exact=True).fill(value)
    submit_by_keyboard(page, "Save")
    expect(page.get_by_text("starts with https://")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Public keyset URL").fill(lms.get_registration()["keys_url"])
    submit_by_keyboard(page, "Save")
    expect(page.get_by_text("Canvas is saved")).to_be_visible()


def test_dynamic_registration_ends_by_asking_the_lms_to_close_it(open_page, lms):
    page = open_page(factories.make_user(is_superuser=True))
    page.goto("/admin/lms/")
    query = {"url": page.get_by_label("Registration URL", exact=True).input_value()}
    frame = open_lms_page(page, f"{lms.url}/start-registration?{urlencode(query)}")
    expect(frame.get_by_role("heading")).to_have_text("Leastwise is registered")
    assert_accessible(page.frame("tool"))
    submit_by_keyboard(frame, "Finish")
    expect(page).to_have_title("org.imsglobal.lti.close")
    assert len(lms.registrations) == 1


def test_lti_workflow_from_registration_passes_grade_back(open_page, lms, instructor, quiz):
    register_platform(open_page(factories.make_user(is_superuser=True)), lms)
    ines, ada = lms.enroll_user("Ines Tester", INSTRUCTOR), lms.enroll_user("Ada <i>King</i>")
    Enrollment.objects.create(course=quiz.course, email="ada@example.edu")

    # The instructor signs in to the account that they have, in the middle of their first launch.
    canvas = open_page()
    tab = open_tab(canvas, f"{lms.url}/open?as={ines}")
    expect(tab.get_by_text("Welcome, Ines Tester")).to_be_visible()
    assert_accessible(tab)
    tab.get_by_role("link", name="Sign in to my account").click()
    tab.get_by_label("Username or email").fill("ines")
    tab.get_by_label("Password").fill(factories.PASSWORD)
    submit_by_keyboard(tab, "Sign in")
    submit_by_keyboard(tab, "Connect ines (ines)")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Connect Regression <b>301</b>")
    assert_accessible(tab)
    tab.get_by_label("Course", exact=True).select_option(label="Statistics 201")
    submit_by_keyboard(tab, "Connect")
    expect(tab.get_by_role("link", name="LMS", exact=True)).to_be_visible()
    factories.run_jobs()

    frame = open_lms_page(canvas, f"{lms.url}/open?as={ines}&picking=1")
    frame.get_by_label("Quiz 1").press("Space")
    assert_accessible(canvas.frame("tool"))
    submit_by_keyboard(frame, "Add")
    expect(frame.get_by_text("Added 1")).to_be_visible()

    student = open_tab(open_page(), f"{lms.url}/open?as={ada}&link=0")
    student.get_by_role("button", name="Start").click()
    student.locator("[data-part=slope] input[type=text]").fill("0.6")
    assert {cookie["sameSite"] for cookie in student.context.cookies()} == {"Lax"}
    enrollment = Enrollment.objects.get(role="student")
    factories.submit_attempt(enrollment.attempts.get(), {factories.build_field_name(1, "slope"): "0.6"})
    student.close()
    factories.run_jobs()
    run_passback_cycle()
    assert lms.get_grades() == {ada: 1}

    tab.get_by_role("link", name="LMS", exact=True).click()
    expect(tab.get_by_text("Sent: 1")).to_be_visible()
    tab.get_by_role("link", name="Quiz 1").click()
    expect(tab.get_by_role("row", name="Ada <i>King</i>")).to_contain_text("Sent")
    assert_accessible(tab)

    # An LMS that opens a window itself needs no click, and an error page can be shown in its frame.
    direct = open_page()
    open_lms_page(direct, f"{lms.url}/open?as={ada}&link=0&target=_top")
    expect(direct.get_by_role("heading", level=1)).to_have_text("Quiz 1")
    frame = open_lms_page(direct, f"{lms.url}/open?as={ada}&picking=1")
    expect(frame.get_by_text("Only a course's staff")).to_be_visible()
    assert_accessible(direct.frame("tool"))
