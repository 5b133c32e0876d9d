"""Valid and invalid generated requests cause no server error, and the responses conform to the schema.

Set API_EXAMPLES=200 for a longer search.
"""

import os
import time
from types import SimpleNamespace

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    negative_data_rejection,
    response_schema_conformance,
    status_code_conformance,
)

from quizzes.api import papers
from quizzes.api.reference import get_openapi_schema
from quizzes.gradebook.services.overrides import excuse_student
from tests import factories
from tests.attempt_helpers import ALL_PART_KIND_SPECS
from tests.permissions.roles import make_fixture_set
from tests.permissions.rows.paper_exams import prepare_papers
from tests.permissions.rows.question_exports import create_export
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import WITH_TEXT, WRITTEN, run_regrade

CHECKS = [
    negative_data_rejection,
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = int(os.environ.get("API_EXAMPLES", 3))


@pytest.fixture
def api(db):
    """The real WSGI application, inside the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema/", WSGIHandler())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_schema_is_valid_openapi_and_describes_every_operation(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
    assert all(
        operation["description"]
        for methods in get_openapi_schema()["paths"].values()
        for operation in methods.values()
    )


def test_generated_requests_conform_to_schema(api, monkeypatch):
    fixture_set = make_fixture_set()
    prepare_papers(fixture_set)
    export_ids = create_export(fixture_set)
    # The export of papers waits for a worker.
    monkeypatch.setattr(
        papers, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: factories.run_jobs())
    )
    factories.create_graded_attempt(
        factories.make_quiz(fixture_set.instructor, ALL_PART_KIND_SPECS), fixture_set.student, slip_rate=0.5
    )
    factories.create_graded_attempt(
        factories.make_quiz(fixture_set.instructor, [WITH_TEXT]), fixture_set.classmate, WRITTEN
    )
    draft = factories.make_quiz(fixture_set.instructor, published=False)
    previewed = run_regrade(fixture_set.instructor, fixture_set.quiz, points=8, apply=False)
    names = ["course", "quiz", "enrollment", "attempt", "bank", "problem"]
    ids = {f"{name}_id": getattr(fixture_set, name).pk for name in names}
    ids |= {"edition": previewed.edition, "job_id": previewed.job_id, "slot_id": draft.slots.get().pk}
    excusal = excuse_student(fixture_set.instructor, fixture_set.quiz, fixture_set.classmate, "ill")
    ids["override_id"] = excusal.pk
    headers = {"Authorization": f"Bearer {TokenApiClient(fixture_set.instructor).secret}"}
    statuses = {}

    def send_case(case):
        with transaction.atomic():
            response = case.call_and_validate(checks=CHECKS)
            transaction.set_rollback(True)
        statuses.setdefault(case.operation.label, set()).add(response.status_code)

    hypothesis_settings = settings(
        max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    for operation in (result.ok() for result in api.get_all_operations()):
        path_ids = ids | {"quiz_id": draft.pk} if "/slots/" in operation.path else ids
        path_ids = ids | export_ids if "/question-exports/" in operation.path else path_ids
        path = {parameter.name: path_ids[parameter.name] for parameter in operation.path_parameters}
        for mode in GenerationMode if operation.body or operation.query else [GenerationMode.POSITIVE]:
            cases = operation.as_strategy(generation_mode=mode, path_parameters=path, headers=headers)
            hypothesis_settings(given(cases)(lambda case: send_case(case)))()

    reads = {label: status_codes for label, status_codes in statuses.items() if label.startswith("GET")}
    assert [label for label, status_codes in reads.items() if 200 not in status_codes] == []
    assert [label for label, status_codes in statuses.items() if status_codes <= {401, 403, 404, 429}] == []
