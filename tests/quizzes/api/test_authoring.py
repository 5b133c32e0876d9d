"""Authoring through the API: courses, banks, problems and quizzes."""

import pytest

from quizzes.models import Accommodation, Problem
from tests.factories import CORRECT_ANSWERS, RANDOM, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.api.support import TokenApiClient


@pytest.fixture
def api_client(instructor):
    return TokenApiClient(instructor)


def test_api_creates_fills_and_publishes_quiz(api_client):
    course = api_client.send_json("post", "courses/", 201, title="Regression", time_zone="Europe/Berlin")
    first, second = (
        api_client.send_json("post", "problems/", 201, spec=spec)["id"] for spec in (TEXTBOOK, RANDOM)
    )
    quizzes = f"courses/{course['id']}/quizzes/"
    quiz = api_client.send_json(
        "post", quizzes, 201, title="Midterm", kind="exam", closes_at="2099-07-01T12:00"
    )
    assert (quiz["time_limit"], quiz["marks_release"]) == (60, "after_close")
    assert quiz["closes_at"] == "2099-07-01T10:00:00Z"
    path = f"quizzes/{quiz['id']}/"
    assert "Add a problem" in api_client.send_json("patch", path, 409, published=True)["detail"]

    api_client.send_json("post", f"{path}slots/", 201, problem_ids=[second, first])
    slots = api_client.send_json(
        "post", f"{path}slots/", 201, problem_ids=[first], builtin=["fit-and-judge"], pick=1
    )
    first_slot, second_slot, pool = slots["results"]
    assert [slot["problems"][0]["problem_id"] for slot in (first_slot, second_slot)] == [second, first]
    assert len(pool["problems"]) == 2
    api_client.send_json("delete", f"{path}slots/{first_slot['id']}/", 204)
    api_client.send_json("patch", f"{path}slots/{pool['id']}/", points=2.5)
    published = api_client.send_json("patch", path, published=True, time_limit=None)
    assert published == quiz | {"published": True, "time_limit": None, "max_points": 6.5}
    assert api_client.list_results(quizzes, published="true") == [published]


def test_quiz_api_enforces_form_and_business_rules(api_client, course, quiz, student):
    path = f"quizzes/{quiz.pk}/"
    api_client.send_json("patch", path, opens_at="2020-01-02T00:00Z")
    assert list(api_client.send_json("patch", path, 400, due_at="2020-01-01T00:00Z")["by_field"]) == [
        "due_at"
    ]
    assert list(api_client.send_json("patch", path, 400, checks=1, marks_release="withheld")["by_field"]) == [
        "checks"
    ]
    assert list(api_client.send_json("post", f"{path}slots/", 400, problem_ids=[999])["by_field"]) == [
        "problem_ids"
    ]
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    assert (
        "Students have started"
        in api_client.send_json("post", f"{path}slots/", 409, builtin=["fit-and-judge"])["detail"]
    )
    assert Problem.objects.count() == 1
    assert "cannot be deleted" in api_client.send_json("delete", path, 409)["detail"]


def test_course_patch_preserves_omitted_settings(api_client, course):
    path = f"courses/{course.pk}/"
    before = api_client.send_json("patch", path, open_to_join=False, term="Spring")
    assert api_client.send_json("patch", path, archived=True) == before | {"archived": True}
    assert api_client.list_results("courses/", archived="false") == []


def test_quiz_detail_for_student_applies_accommodations(api_client, course, quiz):
    api_client.send_json("patch", f"quizzes/{quiz.pk}/", time_limit=45, access_code="SESAME")
    student = enroll_user(course, time_multiplier=1.5)
    Accommodation.objects.create(quiz=quiz, enrollment=student, extra_attempts=2)
    student_view = TokenApiClient(student).get(f"quizzes/{quiz.pk}/")
    assert (student_view["time_limit"], student_view["max_attempts"], student_view["access_code"]) == (
        67.5,
        3,
        None,
    )


def test_problem_patch_with_stale_version_is_rejected(api_client):
    path = f"problems/{api_client.send_json('post', 'problems/', 201, spec=TEXTBOOK)['id']}/"
    assert api_client.send_json("patch", path, spec=TEXTBOOK | {"title": "Mine"}, version=1)["version"] == 2
    conflicting_spec = TEXTBOOK | {"title": "Theirs"}
    assert (
        "saved version 2"
        in api_client.send_json("patch", path, 409, spec=conflicting_spec, version=1)["detail"]
    )
    assert "version" in api_client.send_json("patch", path, 400, spec=conflicting_spec)["by_field"]
    assert [row["spec"]["title"] for row in api_client.list_results(f"{path}versions/")] == [
        "Fit a line",
        "Mine",
    ]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"n": 1}, "spec.n"),
        ({"title": "a\0"}, "spec.title"),
        ({"family": ["a"]}, "spec.family"),
    ],
)
def test_invalid_spec_error_names_field(api_client, change, field):
    assert field in api_client.send_json("post", "problems/", 400, spec=RANDOM | change)["detail"]
    assert not Problem.objects.exists()


def test_bank_export_and_import_preserve_specs(api_client):
    bank = api_client.send_json("post", "banks/", 201, title="Größe")["id"]
    specs = [TEXTBOOK, RANDOM | {"tags": ["week 1"]}]
    for spec in specs:
        api_client.send_json("post", "problems/", 201, spec=spec, bank_id=bank)
    assert [row["title"] for row in api_client.list_results("problems/", tag="week 1")] == [RANDOM["title"]]
    file = api_client.get(f"banks/{bank}/export/")
    assert api_client.upload_file("banks/import/", file)["already_there"] == 2
    api_client.send_json("delete", f"banks/{bank}/", 204)
    report = api_client.upload_file("banks/import/", file)
    assert report["bank"]["title"] == "Größe"
    assert [api_client.get(f"problems/{row['id']}/")["spec"] for row in report["added"]] == specs
    assert (
        "Problem 2" in api_client.upload_file("banks/import/", file.replace(b"n: 6", b"n: 1"), 400)["detail"]
    )


def test_bank_rename_preserves_sharing(api_client, instructor, quiz, course):
    bank, colleague = instructor.user.banks.get(), enroll_user(course, role="instructor")
    bank.shared_with.add(colleague.user)
    api_client.send_json("patch", f"banks/{bank.pk}/", title="Ours")
    TokenApiClient(colleague).send_json("patch", f"banks/{bank.pk}/", 403, title="Mine")
    assert TokenApiClient(colleague).list_results("banks/") == [
        {"id": bank.pk, "title": "Ours", "owner": "ines"}
    ]


def test_problem_patch_updates_only_draft_quizzes(api_client, instructor):
    for published, expected in [(False, 2), (True, 1)]:
        entry = make_quiz(instructor, published=published).slots.get().entries.get()
        api_client.send_json(
            "patch", f"problems/{entry.version.problem_id}/", spec=TEXTBOOK | {"title": "New"}, version=1
        )
        assert entry.slot.entries.get(retired=False).version.number == expected
