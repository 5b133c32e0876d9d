"""Every route, for every role. The table is in rows/, a file for each area."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.permissions.roles import EVERYONE, make_fixture_set
from tests.permissions.table import ROUTES, ROWS, build_url, prepare_request


def test_permission_table_covers_every_route():
    assert set(ROUTES) == {row.route for row in ROWS}


def send_with_rollback(row, fixture_set, url, role):
    """Send the request as `role`, then roll back. Return the response and the SQL writes."""
    with transaction.atomic():
        send = prepare_request(row, fixture_set, url, role)
        with CaptureQueriesContext(connection) as queries:
            response = send()
        transaction.set_rollback(True)
    # A refused request also counts against the rate limit.
    statements = [query["sql"] for query in queries if "quizzes_requestcounter" not in query["sql"]]
    return response, [
        sql for sql in statements if sql.startswith(("INSERT", "UPDATE", "DELETE")) and "quizzes_" in sql
    ]


@pytest.mark.django_db
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.method} {row.route}")
def test_route_admits_only_allowed_roles(row):
    fixture_set = make_fixture_set()
    url = build_url(row, fixture_set)
    for role in sorted(EVERYONE):
        response, writes = send_with_rollback(row, fixture_set, url, role)
        sent_to_sign_in = response.get("Location", "").startswith(f"{reverse('account_login')}?")
        if role not in row.allowed:
            assert sent_to_sign_in or response.status_code in {401, 403, 404}, role
            assert writes == [], role
        elif row.status:
            assert response.status_code == row.status, role
        else:
            assert response.status_code < 400 and not sent_to_sign_in, role
