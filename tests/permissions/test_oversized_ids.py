"""Ids beyond the range of the database's integers, on every route."""

import re

import pytest
from django.db import transaction

from quizzes.banks.queries.compiled_problems import compile_version
from tests.permissions.roles import make_fixture_set
from tests.permissions.table import ROWS, build_url, prepare_request

OVERSIZED_ID = str(2**63)
QUERY_PARAMETERS = (
    *("bank", "cursor", "enrollment", "enrollment_id", "fixed", "own", "page", "problem", "quiz", "quiz_id"),
    *("quizzes", "regrade", "section", "student"),
)


@pytest.mark.django_db
def test_oversized_ids_never_cause_a_server_error():
    fixture_set = make_fixture_set()
    query = "&".join(f"{name}={OVERSIZED_ID}" for name in QUERY_PARAMETERS)
    for row in ROWS:
        compile_version.cache_clear()  # primary keys are reused after a rollback
        with transaction.atomic():
            url = build_url(row, fixture_set)
            role = "instructor" if "instructor" in row.allowed else min(row.allowed, default="anonymous")
            for match in re.finditer(r"(?<=/)\d+(?=/)", url):
                oversized_url = url[: match.start()] + OVERSIZED_ID + url[match.end() :]
                assert prepare_request(row, fixture_set, oversized_url, role)().status_code == 404, (
                    oversized_url
                )
            if row.method == "get" and not row.data:
                assert prepare_request(row, fixture_set, f"{url}?{query}", role)().status_code < 500, url
            transaction.set_rollback(True)
