import pytest

from tests.factories import CORRECT_ANSWERS, TEXTBOOK, create_graded_attempt, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import HALF


@pytest.fixture
def api_client(instructor, student, classmate, quiz):
    create_graded_attempt(quiz, student, HALF)
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    return TokenApiClient(instructor)


def list_points(script, quiz):
    return [row["points"] for row in script.list_results(f"courses/{quiz.course_id}/grades/")]


def test_regrade_api_previews_applies_and_undoes(api_client, quiz, student):
    [slot] = api_client.list_results(f"quizzes/{quiz.pk}/slots/")
    started = api_client.send_json(
        "post", f"quizzes/{quiz.pk}/regrades/", 202, slots=[{"id": slot["id"], "treatment": "credited"}]
    )
    regrade, job = f"quizzes/{quiz.pk}/regrades/{started['edition']}/", f"jobs/{started['job']['id']}/"
    assert "not finished" in api_client.send_json("post", f"{regrade}apply/", 409)["detail"]
    assert api_client.send_json("post", f"{job}cancel/")["state"] == "cancelled"
    assert api_client.send_json("post", f"{job}retry/", 202)["active"]
    run_jobs()
    assert api_client.get(job).items() >= {"state": "done", "active": False, "percent_done": 100}.items()
    preview = api_client.get(regrade)
    assert (preview["rose"], preview["fell"], preview["unchanged"]) == (1, 0, 1)
    assert preview["rules"] == ["Fit a line: full credit for everyone"]
    assert api_client.list_results(f"{regrade}changes/") == [
        {"enrollment_id": student.pk, "username": "sam", "before": 2, "after": 4}
        | {"max_before": 4, "max_after": 4, "direction": "rose"}
    ]
    assert list_points(api_client, quiz) == [2, 4]
    for step, expected in [("apply", [4, 4]), ("undo", [2, 4])]:
        api_client.send_json("post", f"{regrade}{step}/", 202)
        run_jobs()
        assert list_points(api_client, quiz) == expected
    assert len(api_client.list_results(f"courses/{quiz.course_id}/jobs/", state="done")) == 3


def test_regrade_with_apply_flag_uses_new_version(api_client, quiz):
    problem = api_client.list_results(f"quizzes/{quiz.pk}/slots/")[0]["problems"][0]["problem_id"]
    heavier = TEXTBOOK | {"parts": [{"name": "slope", "points": 5}, *TEXTBOOK["parts"][1:]]}
    api_client.send_json("patch", f"problems/{problem}/", spec=heavier, version=1)
    rule = {"problem_id": problem, "version": 2}
    api_client.send_json("post", f"quizzes/{quiz.pk}/regrades/", 202, versions=[rule], apply=True)
    run_jobs()
    assert list_points(api_client, quiz) == [3, 4]


def test_invalid_regrade_rule_error_names_field_path(api_client, quiz):
    path, slot = f"quizzes/{quiz.pk}/regrades/", quiz.slots.get().pk
    for rules, field in [
        ({"slots": [{"id": slot + 1}]}, "slots.0.id"),
        ({"slots": [{"id": slot, "points": -1}]}, "slots.0.points"),
        ({"slots": [{"id": slot, "points": 1e308}]}, "slots.0.points"),
        ({"slots": [{"id": slot}, {"id": slot, "pionts": 1}]}, "slots.1.pionts"),
        ({"versions": [{"problem_id": 999, "version": 1}]}, "versions.0"),
    ]:
        assert list(api_client.send_json("post", path, 400, **rules)["by_field"]) == [field]
    assert (
        "must fall"
        in api_client.send_json("post", path, 409, slots=[{"id": slot, "points": 1}], never_lower=True)[
            "detail"
        ]
    )
    assert api_client.list_results(path) == []
