"""Walk every route and form: a repeated submission acts once."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from quizzes.web.idempotency import EXEMPT_ROUTES, KEY_FIELD
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import ROWS, build_url, prepare_request

# Their forms continue an LTI handshake: one posts to the LMS, and the other only starts a launch.
TEMPLATES_WITHOUT_KEY = {"lti/picked.html", "lti/new_window.html"}
FORM_ROWS = [row for row in ROWS if row.method == "post" and not row.route.startswith("api:")]


def test_every_post_form_has_an_idempotency_key():
    directory = Path(settings.BASE_DIR, "templates")
    templates_without_key = {
        str(path.relative_to(directory))
        for path in directory.rglob("*.*")
        for tag, body in re.findall(r"(<form\b[^>]*>)(.*?)</form>", path.read_text(), re.DOTALL)
        if re.search(r"""method=["']?post|hx-post""", tag + body, re.IGNORECASE)
        and not re.search(r"{% (csrf_token|idempotency_key) %}", body)
    }
    assert templates_without_key == TEMPLATES_WITHOUT_KEY


@pytest.mark.django_db
@pytest.mark.parametrize("row", FORM_ROWS, ids=lambda row: row.route)
def test_duplicate_post_writes_nothing_and_returns_first_response(row):
    fixture_set = make_fixture_set()
    request = prepare_request(
        row, fixture_set, build_url(row, fixture_set), max(row.allowed, default="student")
    )
    url, data = request.args
    if not row.content_type:
        data = {**(data or {}), KEY_FIELD: "key"}
    first = request.func(url, data, **request.keywords)
    for value in data.values() if isinstance(data, dict) else ():
        if hasattr(value, "seek"):
            value.seek(0)
    with CaptureQueriesContext(connection) as queries:
        second = request.func(url, data, **request.keywords)
    writes = [
        query["sql"]
        for query in queries
        if re.match(r'(INSERT INTO|UPDATE|DELETE FROM) "quizzes_(?!idempotencyrecord)', query["sql"])
    ]
    assert writes == []
    assert (second.status_code, second.get("Location")) == (first.status_code, first.get("Location"))
    if first.status_code == 200 and row.route not in EXEMPT_ROUTES and "Content-Disposition" not in first:
        assert second.content == first.content
