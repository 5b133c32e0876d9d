"""`make pages`: check accessibility, mobile layout and escaping on every page in the permission table."""

from pprint import pformat
from urllib.parse import urlencode

import pytest
from django.core.management import call_command

from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.models import (
    AttemptItem,
    Bank,
    Course,
    Enrollment,
    Job,
    Problem,
    ProblemVersion,
    Quiz,
    Section,
    User,
)
from tests.browser.fixtures import find_accessibility_violations, sign_in
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import ROWS, build_url

MARKUP = """"'></title><b data-injected>bold</b>"""
ROLE_PRIORITY = ["anonymous", "instructor", "student", "administrator", "outsider"]
PAGES = [row for row in ROWS if row.method == "get" and row.allowed & {*ROLE_PRIORITY} and not row.status]
SHARD_COUNT = 4  # so that the pages spread over test processes


def insert_markup():
    for model, fields in {
        User: ["first_name", "last_name"],
        Course: ["title", "term"],
        Enrollment: ["given_name", "family_name", "student_id"],
        Quiz: ["title", "instructions"],
        Bank: ["title"],
        Problem: ["title"],
        Job: ["title"],
    }.items():
        model.objects.update(**dict.fromkeys(fields, MARKUP))
    Section.objects.filter(name="A").update(name=MARKUP)
    for version in ProblemVersion.objects.all():
        version.spec |= {"title": MARKUP, "text": MARKUP}
        version.save()
    for item in AttemptItem.objects.all():
        item.answers |= {"sse": MARKUP}
        item.save()
    compile_version.cache_clear()


@pytest.mark.browser
@pytest.mark.parametrize("shard", range(SHARD_COUNT))
def test_pages_are_accessible_responsive_and_escaped(open_page, live_server, shard):
    page, errors, shown = open_page(reduced_motion="reduce"), {}, 0
    for row in PAGES[shard::SHARD_COUNT]:
        call_command("flush", interactive=False, inhibit_post_migrate=True)
        fixture_set = make_fixture_set()
        insert_markup()
        role = next(role for role in ROLE_PRIORITY if role in row.allowed)
        sign_in(page.context, fixture_set.users[role], live_server)
        url = build_url(row, fixture_set) + (f"?{urlencode(row.data)}" if isinstance(row.data, dict) else "")
        if url.startswith("/api/") or b"<main" not in page.request.get(url, max_redirects=0).body():
            continue
        page.set_viewport_size({"width": 1200, "height": 800})
        page.emulate_media(color_scheme="light")
        page.goto(url)
        violations = find_accessibility_violations(page)
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        page.wait_for_selector("[data-bs-theme=dark]")
        violations += find_accessibility_violations(
            page, ["color-contrast", "target-size", "scrollable-region-focusable"]
        )
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            violations.append("wider than a phone")
        if page.locator("[data-injected]").count():
            violations.append("markup was not kept as text")
        shown += MARKUP in page.locator("body").text_content()
        if violations:
            errors[url] = violations
    assert errors == {}, pformat(errors, width=200)
    assert shown > 5
