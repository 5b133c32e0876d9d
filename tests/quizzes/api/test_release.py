"""Before release, nothing that a student can fetch depends on their marks or holds a key."""

from decimal import Decimal

import pytest
from django.utils import timezone

from quizzes.api.reference import get_openapi_schema
from quizzes.gradebook.services import overrides
from quizzes.models import Accommodation, Quiz
from tests.attempt_helpers import add_to_now
from tests.factories import TEXTBOOK, create_graded_attempt, make_quiz
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import override_mark, run_regrade

# Slope 135.7 and intercept 1234.5, exactly.
SECRET = TEXTBOOK | {"data": {"x": [1, 2, 3, 4, 5], "y": [1371.2, 1503.9, 1641.6, 1779.3, 1912.0]}}
KEYS = ["135.7", "1234.5"]


def fetch_all_responses(api_client, attempt, since):
    """Return the body of each successful GET in the schema, including filtered and CSV lists, by path."""
    entry = attempt.items.get().entry
    ids = {
        "course_id": attempt.quiz.course_id,
        "quiz_id": attempt.quiz_id,
        "attempt_id": attempt.pk,
        "enrollment_id": attempt.enrollment_id,
        "problem_id": entry.version.problem_id,
        "bank_id": entry.version.problem.bank_id,
        "edition": 1,
        "job_id": 1,
    }
    paths = [
        path.format(**ids) for path, methods in get_openapi_schema()["paths"].items() if "get" in methods
    ]
    paths += [f"{path}?changed_since={since}" for path in paths if path.endswith(("grades/", "attempts/"))]
    paths += [f"{path}?format=csv" for path in paths if path.endswith("grades/")]
    responses = {path: api_client.client.get(path) for path in paths}
    return {
        path: response.getvalue().decode()
        for path, response in responses.items()
        if response.status_code < 400
    }


@pytest.mark.parametrize("policy", ["withheld", "still open", "open for a classmate"])
def test_student_responses_before_release_omit_marks_and_keys(instructor, student, classmate, policy):
    release = "withheld" if policy == "withheld" else "after_close"
    quiz = make_quiz(
        instructor, [SECRET], marks_release=release, solutions_released=True, closes_at=add_to_now(days=1)
    )
    attempt = create_graded_attempt(quiz, student, {"slope": "1357/10", "intercept": "7"})
    Quiz.objects.filter(pk=quiz.pk).update(access_code="OPEN-SESAME")
    if policy != "still open":
        Quiz.objects.filter(pk=quiz.pk).update(closes_at=timezone.now())
        Accommodation.objects.create(quiz=quiz, enrollment=classmate, closes_at=add_to_now(days=1))
    api_client, since = TokenApiClient(student), timezone.now().isoformat()
    before = fetch_all_responses(api_client, attempt, since)

    override_mark(instructor, attempt, "intercept", "0.77", comment="Good try")
    run_regrade(instructor, quiz, treatment="credited")
    run_regrade(instructor, quiz, treatment="marked")
    overrides.override_total(instructor, quiz, student, Decimal("3.21"), "oral")
    assert fetch_all_responses(api_client, attempt, since) == before
    for secret in [*KEYS, "correct", "OPEN-SESAME", quiz.course.join_code]:
        assert secret not in str(before)

    Quiz.objects.filter(pk=quiz.pk).update(marks_released=True)
    after = str(fetch_all_responses(api_client, attempt, since))
    assert all(mark in after for mark in ["3.21", "0.77", "Good try", '"correct"'])
    assert KEYS[1] not in after


def test_draft_quiz_and_its_attempts_are_hidden_from_student(course, student, quiz):
    attempt = create_graded_attempt(quiz, student)
    Quiz.objects.filter(pk=quiz.pk).update(published=False)
    api_client = TokenApiClient(student)
    api_client.get(f"attempts/{attempt.pk}/", 404)
    for name in ("grades", "attempts"):
        assert api_client.list_results(f"courses/{course.pk}/{name}/", quiz_id=quiz.pk) == []
    assert api_client.list_results(f"courses/{course.pk}/quizzes/") == []
