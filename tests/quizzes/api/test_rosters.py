import json
from pathlib import Path

import pytest

from quizzes.models import Role, Section
from tests import factories
from tests.quizzes.api.support import TokenApiClient

SAMPLES = Path(__file__).parents[1] / "enrollments/rosters"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
ADA = b"Name,Email\nAda Lovelace,ada@example.edu\n"


@pytest.fixture
def roster(course):
    return f"courses/{course.pk}/roster/"


@pytest.mark.parametrize("name", EXPECTED)
def test_roster_import_of_sample_is_correct_and_idempotent(instructor, roster, name):
    api_client, content, expected = TokenApiClient(instructor), (SAMPLES / name).read_bytes(), EXPECTED[name]

    def extract_identities(people):
        return [{field: person[field] for field in expected[0]} for person in people]

    assert (
        extract_identities(api_client.upload_file(roster, content, name=name, dry_run="true")["people"])
        == expected
    )
    assert api_client.list_results(roster) == []
    assert api_client.upload_file(roster, content, name=name)["counts"]["add"] == len(expected)
    assert extract_identities(api_client.list_results(roster)) == expected
    again = api_client.upload_file(roster, content, name=name)
    assert extract_identities(again["people"]) == expected
    assert again["counts"]["same"] == len(expected)


def test_encoding_is_reported_and_selectable(instructor, roster):
    api_client, content = TokenApiClient(instructor), "Name,Email\nLech Wałęsa,l@x.edu\n".encode("cp1250")
    assert api_client.upload_file(roster, content, dry_run="true")["encoding"] == "cp1252"
    report = api_client.upload_file(roster, content, encoding="cp1250")
    assert (report["encoding"], report["people"][0]["family_name"]) == ("cp1250", "Wałęsa")
    assert "encoding" in api_client.upload_file(roster, content, 400, encoding="rot13")["by_field"]


def test_roster_dry_run_in_query_or_body_changes_nothing(instructor, roster):
    api_client = TokenApiClient(instructor)
    assert api_client.upload_file(f"{roster}?dry_run=true", ADA)["dry_run"]
    assert api_client.upload_file(roster, ADA, dry_run="True")["dry_run"]
    assert "dry_run" in api_client.upload_file(roster, ADA, 400, dry_run="ture")["by_field"]
    assert "dryrun: No such field" in api_client.upload_file(roster, ADA, 400, dryrun="true")["detail"]
    assert api_client.list_results(roster) == []


def test_roster_report_lists_skipped_and_absent_students(instructor, student, roster):
    report = TokenApiClient(instructor).upload_file(roster, ADA + b"Bad Address,bad@\n")
    assert [(row["row"], row["reason"]) for row in report["skipped"]] == [
        (3, "“bad@” is not an email address.")
    ]
    assert [row["username"] for row in report["absent"]] == ["sam"]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"Colour,Size\nred,3\n", "No column is headed Email")]
)
def test_invalid_roster_file_error_names_cause(instructor, roster, content, cause):
    assert cause in TokenApiClient(instructor).upload_file(roster, content, 400)["detail"]


def test_roster_for_assistant_lists_only_assigned_sections(course, instructor, roster):
    first, second = (Section.objects.create(course=course, name=name) for name in "AB")
    factories.enroll_user(course, "ann", section=first)
    factories.enroll_user(course, "zoë", section=second)
    assistant = factories.enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(first)
    assert [(row["username"], row["section"]) for row in TokenApiClient(assistant).list_results(roster)] == [
        ("ann", "A")
    ]
    assert [row["username"] for row in TokenApiClient(instructor).list_results(roster, search="ZOE")] == [
        "zoë"
    ]
