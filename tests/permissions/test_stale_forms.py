"""Walk every page: a form that shows stored values carries a version, and a stale one writes nothing."""

from html.parser import HTMLParser
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from quizzes.web.forms.versioning import VERSION_FIELD
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import ROWS, build_url, prepare_request

PAGE_ROWS = [row for row in ROWS if row.method == "get" and row.allowed and not row.route.startswith("api:")]
# These rows have a version number of their own, which their service compares under a row lock.
OWN_VERSION_FIELDS = {
    "attempt": "revision",
    "enter_paper": "revision",
    "review_scanned_paper": "revision",
    "edit_problem": "opened",
    "mark_part": "replaces",
}
# Their initial values are defaults or choices, and replace nothing that is stored.
CREATE_AND_ACTION_ROUTES = {
    *("new_course", "copy_course", "new_quiz", "add_problems", "new_problem", "tokens", "make_papers"),
    "print_papers",
    *(f"export_{source}_questions" for source in ("problem", "builtin", "bank", "quiz")),
    *("quiz_attempts", "manage_attempt", "export_to_lms", "matches"),
}


class FormParser(HTMLParser):
    """Collect each POST form's action, its field names, and whether a visible field has a value."""

    def __init__(self, html):
        super().__init__()
        self.forms, self.form, self.is_in_textarea = [], None, False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        self.is_in_textarea = tag == "textarea"
        if tag == "form" and attrs.get("method") == "post":
            self.form = SimpleNamespace(action=attrs.get("action"), names=set(), has_initial_values=False)
            self.forms.append(self.form)
        elif self.form and tag in {"input", "option"}:
            self.form.names.add(attrs.get("name"))
            is_text = tag == "input" and attrs.get("type") not in {"hidden", "checkbox", "radio"}
            if attrs.keys() & {"checked", "selected"} or is_text:
                self.form.has_initial_values |= bool(attrs.get("value") or "checked" in attrs)

    def handle_data(self, data):
        if self.form and self.is_in_textarea and data.strip():
            self.form.has_initial_values = True

    def handle_endtag(self, tag):
        self.is_in_textarea = False
        if tag == "form":
            self.form = None


@pytest.mark.django_db
@pytest.mark.parametrize("row", PAGE_ROWS, ids=lambda row: row.route)
def test_edit_forms_are_versioned_and_reject_a_stale_version(row):
    fixture_set = make_fixture_set()
    url = build_url(row, fixture_set)
    role = "instructor" if "instructor" in row.allowed else max(row.allowed)
    page = prepare_request(row, fixture_set, url, role)()
    if "html" not in page.get("Content-Type", "") or page.streaming:
        return
    for form in FormParser(page.text).forms:
        action = form.action or url
        route = resolve(urlsplit(action).path).view_name
        assert "idempotency_key" in form.names, route
        if form.has_initial_values and route not in CREATE_AND_ACTION_ROUTES:
            assert OWN_VERSION_FIELDS.get(route, VERSION_FIELD) in form.names, route
        if VERSION_FIELD in form.names and (form.has_initial_values or route == "release_quiz"):
            with CaptureQueriesContext(connection) as queries:
                response = page.client.post(action, {VERSION_FIELD: "another version"})
            assert "Someone changed this after you opened it" in response.text, route
            assert [
                query for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))
            ] == []
