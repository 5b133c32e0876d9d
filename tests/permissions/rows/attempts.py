from quizzes.attempts.services.lifecycle import start_attempt
from tests import factories
from tests.permissions.roles import ASSIGNED_STAFF, MEMBERS, STAFF, STUDENT, PermissionRow


def create_open_attempt(fixture_set):
    return {"attempt_id": start_attempt(fixture_set.quiz, fixture_set.student).pk}


def get_position_kwargs(fixture_set):
    return {"position": 1}


def create_downloadable_attempt(fixture_set):
    quiz = factories.make_quiz(fixture_set.instructor, [factories.RANDOM | {"n": 30}])
    return {"attempt_id": start_attempt(quiz, fixture_set.student).pk, "position": 1}


def create_correct_attempt(fixture_set):
    attempt = factories.create_graded_attempt(
        factories.make_quiz(fixture_set.instructor, [factories.RANDOM]), fixture_set.student
    )
    return {"attempt_id": attempt.pk, "position": 1, "part": "sse"}


DRAFT = {"revision": 0, "changes": {"1.slope": "0.6"}}

ROWS = [
    PermissionRow("quiz", MEMBERS),
    PermissionRow("quiz", MEMBERS, "post"),
    PermissionRow("attempt", STUDENT),
    PermissionRow(
        "attempt", STUDENT, "post", {"revision": 0, "1.slope": "0.6", "hand_in": ""}, create_open_attempt
    ),
    PermissionRow("save_attempt", STUDENT, "post", DRAFT, create_open_attempt, "application/json"),
    PermissionRow("read_answer", STUDENT, data={"part": "slope", "text": "3/5"}, kwargs=get_position_kwargs),
    PermissionRow("problem_data", STUDENT, kwargs=create_downloadable_attempt),
    PermissionRow("attempt_due", STUDENT, kwargs=create_open_attempt),
    PermissionRow("attempt_marked", STUDENT),
    PermissionRow("working", STUDENT, kwargs=create_correct_attempt),
    PermissionRow("quiz_attempts", STAFF),
    PermissionRow("quiz_attempts", STAFF, "post", {"minutes": 5}),
    PermissionRow("manage_attempt", ASSIGNED_STAFF),
    PermissionRow("manage_attempt", ASSIGNED_STAFF, "post", {"minutes": 5, "reopen": ""}),
]
