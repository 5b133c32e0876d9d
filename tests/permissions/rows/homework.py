from tests import factories
from tests.homework_helpers import make_mastery_quiz
from tests.permissions.roles import INSTRUCTOR, MEMBERS, STAFF, STUDENT, STUDENTS, PermissionRow


def create_retryable_attempt(fixture_set):
    quiz = factories.make_quiz(fixture_set.instructor, [factories.RANDOM], retries=2)
    return {"attempt_id": factories.create_graded_attempt(quiz, fixture_set.student, {}).pk, "position": 1}


def create_mastery_quiz(fixture_set):
    return {"quiz_id": make_mastery_quiz(fixture_set.instructor).pk}


SKILLS = {"skills": ["line", "sums"], "points": 2}

ROWS = [
    PermissionRow("mastery", MEMBERS, kwargs=create_mastery_quiz),
    PermissionRow("mastery", STUDENTS, "post", {"skill": "line"}, create_mastery_quiz, status=302),
    PermissionRow("mastery_skills", STAFF, kwargs=create_mastery_quiz),
    PermissionRow("mastery_skills", INSTRUCTOR, "post", SKILLS, create_mastery_quiz, status=302),
    PermissionRow("mastery_students", STAFF, kwargs=create_mastery_quiz),
    PermissionRow("api:mastery_skills", INSTRUCTOR, "put", SKILLS, create_mastery_quiz, "application/json"),
    PermissionRow("practice_sets", STAFF),
    PermissionRow("practice_sets", INSTRUCTOR, "post", status=302),
    PermissionRow("practice_set", STUDENTS),
    PermissionRow("practice_set", STUDENTS, "post", {"target": "line"}, status=302),
    PermissionRow("retry_problem", STUDENT, "post", {"retries": 0}, create_retryable_attempt, status=302),
    PermissionRow("practice_problems", INSTRUCTOR),
    PermissionRow(
        "practice_problems", INSTRUCTOR, "post", lambda fixture_set: {"problems": [fixture_set.problem.pk]}
    ),
]
