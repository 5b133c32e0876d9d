from datetime import timedelta

import pytest
from django.utils import timezone

from tests.factories import create_graded_attempt, enroll_user, make_course, make_quiz
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import HALF, get_status_and_points


@pytest.fixture
def api(instructor):
    return TokenApiClient(instructor)


def test_scheme_round_trips_and_hides_drafts_from_students(api, course, instructor, student, quiz):
    url, draft = f"courses/{course.pk}/grading-scheme/", make_quiz(instructor, published=False)
    category = {"name": "All", "weight": 100, "drop_lowest": 1, "quiz_ids": [quiz.pk, draft.pk]}
    api.send_json("put", url, late_days=4)
    stored = api.send_json("put", url, categories=[category], letters=[{"letter": "A", "minimum": 89.5}])
    assert stored == api.get(url) == api.send_json("put", url, **stored)
    assert (stored["categories"], stored["late_days"]) == ([category | {"extra_credit": False}], 4)
    assert TokenApiClient(student).get(url)["categories"][0]["quiz_ids"] == [quiz.pk]
    [total] = api.list_results(f"courses/{course.pk}/totals/")
    assert (
        total.items()
        >= {"enrollment_id": student.pk, "username": "sam", "percent": None, "letter": None}.items()
    )


def test_invalid_scheme_is_rejected_by_field(api, course, instructor, quiz):
    url, practice = f"courses/{course.pk}/grading-scheme/", make_quiz(instructor, kind="practice")
    foreign = make_quiz(enroll_user(make_course(), role="instructor"))
    for changes, message in [
        ({"quiz_ids": [foreign.pk]}, "not in this course"),
        ({"quiz_ids": [practice.pk]}, "practice quiz"),
        ({"quiz_ids": [quiz.pk, quiz.pk]}, "listed twice"),
        ({"weight": -1}, "categories.0.weight"),
        ({"weight": "40"}, "without quotes"),
        ({"drop": 1}, "No such field"),
    ]:
        response = api.send_json("put", url, 400, categories=[{"name": "A", "weight": 1} | changes])
        assert message in response["detail"]
    assert api.get(url)["categories"] == []


def test_overrides_and_excusals_are_set_listed_and_withdrawn(api, course, student, quiz):
    attempt, decision = (
        create_graded_attempt(quiz, student, HALF),
        {"enrollment_id": student.pk, "reason": "ill"},
    )
    part_url, part = (
        f"attempts/{attempt.pk}/overrides/",
        {"position": 1, "part": "sse", "points": 1, "reason": "method"},
    )
    assert "Choose from" in api.send_json("post", part_url, 400, **part | {"part": "nope"})["detail"]
    first = api.send_json("post", part_url, 201, **part)
    api.send_json("post", part_url, 409, **part)
    api.send_json("post", part_url, 201, **part | {"points": 0.5, "replaces": first["id"]})
    api.send_json("post", f"quizzes/{quiz.pk}/overrides/", 409, points=5, **decision)
    api.send_json("post", f"quizzes/{quiz.pk}/overrides/", 201, points=3.5, **decision)
    assert get_status_and_points(quiz, student) == ("graded", 3.5)
    api.send_json(
        "post",
        f"quizzes/{quiz.pk}/excusals/",
        400,
        **decision | {"enrollment_id": enroll_user(make_course()).pk},
    )
    excusal = api.send_json("post", f"quizzes/{quiz.pk}/excusals/", 201, **decision)
    rows = api.list_results(f"courses/{course.pk}/overrides/")
    assert [(row["kind"], row["attempt_id"]) for row in rows] == [("part", attempt.pk), ("excuse", None)]
    api.send_json("delete", f"overrides/{excusal['id']}/", 204)
    assert get_status_and_points(quiz, student) == ("graded", 2.5)


def test_curve_and_final_grade_change_total(api, course, student, quiz):
    create_graded_attempt(quiz, student, HALF)
    totals, final_grade = f"courses/{course.pk}/totals/", f"enrollments/{student.pk}/final-grade/"
    assert api.send_json("put", f"quizzes/{quiz.pk}/curve/", curve="add", points=1) == {
        "curve": "add",
        "points": 1,
    }
    api.send_json("put", final_grade, 400, reason="appeal")
    api.send_json("put", final_grade, percent=0, reason="misconduct")
    assert [(row["percent"], row["overridden"]) for row in api.list_results(totals)] == [(0, True)]
    api.send_json("delete", final_grade, 204)
    assert [(row["percent"], row["overridden"]) for row in api.list_results(totals)] == [(75, False)]


def test_accommodation_reopens_closed_quiz(api, instructor, student):
    quiz = make_quiz(instructor, closes_at=timezone.now() - timedelta(days=1))
    url = f"quizzes/{quiz.pk}/accommodations/{student.pk}/"
    assert "no extension" in api.send_json("put", url, 400, closes_at="2020-01-01T10:00")["detail"]
    stored = api.send_json("put", url, closes_at="2100-01-01T10:00:00+01:00", time_multiplier=1.5)
    assert (stored["closes_at"], stored["time_multiplier"]) == ("2100-01-01T09:00:00Z", 1.5)
    assert api.list_results(f"quizzes/{quiz.pk}/accommodations/") == [stored]
    assert get_status_and_points(quiz, student) == ("missing", None)
    api.send_json("delete", url, 204)
    assert get_status_and_points(quiz, student) == ("missing", 0)
    assert api.get(url)["time_multiplier"] == 1.5
