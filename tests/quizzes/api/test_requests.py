"""What all routes share: errors, limits and paging."""

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.throttling import SimpleRateThrottle

from quizzes.api.reference import get_openapi_schema
from quizzes.banks.services.banks import save_problem_version
from quizzes.models import Bank, Job, Role, Section
from tests import factories
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import override_mark, run_regrade


@pytest.mark.parametrize(
    ("body", "content_type", "status", "cause"),
    [
        ('{"title": ', "application/json", 400, "not JSON"),
        ('{"title": "\\ud800"}', "application/json", 400, "not JSON"),
        ("[" * 5000, "application/json", 400, "not JSON"),
        ("[]", "application/json", 400, "Expected a dictionary"),
        ("null", "application/json", 400, "No data provided"),
        ('{"title": 0}', "application/json", 400, "title: This must be text"),
        ("{}", "application/json", 400, "title: This field is required."),
        ('{"titel": "A"}', "application/json", 400, "titel: No such field. Choose from: title, term"),
        ('{"title": "A\\u0000"}', "application/json", 400, "title: Null characters"),
        ("title=A", "application/x-www-form-urlencoded", 415, "Content-Type: application/json"),
        (" " * 11 * 2**20, "application/json", 413, "The limit is 10 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_body_error_names_cause(instructor, body, content_type, status, cause):
    assert (
        cause
        in TokenApiClient(instructor).call_endpoint(
            "post", "courses/", body, status, content_type=content_type
        )["detail"]
    )


def test_invalid_url_returns_json_error_without_redirect(course, instructor):
    api_client = TokenApiClient(instructor)
    assert "ends with a slash" in api_client.send_json("post", "courses", 404, title="A")["detail"]
    assert "not open to you" in api_client.get(f"courses/{10**30}/grades/", 404)["detail"]
    assert "DELETE" in api_client.send_json("delete", f"courses/{course.pk}/", 405)["detail"]
    assert set(api_client.get(f"courses/{course.pk}/grades/", 400, change_since="2027")["by_field"]) == {
        "change_since"
    }


def test_repeated_parameter_and_chunked_body_are_rejected(course, instructor):
    api_client, path = TokenApiClient(instructor), f"courses/{course.pk}/"
    assert "only once" in api_client.get(f"{path}grades/", 400, quiz_id=[1, 2])["detail"]
    chunked = {"CONTENT_LENGTH": "", "headers": {"Transfer-Encoding": "chunked"}}
    error_body = api_client.call_endpoint(
        "patch", path, {"term": "Spring"}, 400, content_type="application/json", **chunked
    )
    assert "Content-Length" in error_body["detail"]


def test_rate_limits_apply_per_account(course, instructor, student, monkeypatch):
    monkeypatch.setattr(SimpleRateThrottle, "THROTTLE_RATES", {"requests": "4/minute", "files": "1/minute"})
    api_client, grades = TokenApiClient(student), f"courses/{course.pk}/grades/"
    api_client.get_csv_rows(grades)
    api_client.get(grades, 429, format="csv")
    api_client.get(grades)
    api_client.get(grades)
    throttled_response = TokenApiClient(student).client.get(f"/api/v1/{grades}")
    assert throttled_response.status_code == 429 and 0 < int(throttled_response["Retry-After"]) <= 60
    TokenApiClient(instructor).get(grades)


def test_pagination_with_concurrent_changes_returns_each_row_once(course, instructor):
    first, *_ = [factories.enroll_user(course, name) for name in "abcd"]
    api_client = TokenApiClient(instructor)
    page = api_client.get(f"courses/{course.pk}/roster/", page_size=2)
    first.delete()
    factories.enroll_user(course, "e")
    assert [row["username"] for row in page["results"] + api_client.list_results(page["next"])] == list(
        "abcde"
    )


def test_list_query_count_is_independent_of_row_count(course, instructor, student, quiz):
    problem = quiz.slots.get().entries.get().version.problem
    drafted = factories.make_quiz(instructor, published=False)

    def add_rows(number):
        enrollment = factories.enroll_user(course, section=Section.objects.create(course=course, name=number))
        for taken in (quiz, factories.make_quiz(instructor)):
            for taker in (enrollment, student) if taken != quiz else (enrollment,):
                override_mark(
                    instructor,
                    factories.create_graded_attempt(taken, taker, factories.CORRECT_ANSWERS),
                    "sse",
                    "0.5",
                )
        quiz.accommodations.create(enrollment=enrollment, extra_attempts=1)
        Bank.objects.create(owner=instructor.user, title=number)
        Job.objects.create(kind="grade", course=course, state="done")
        factories.make_course().enrollments.create(user=instructor.user, role=Role.INSTRUCTOR)
        save_problem_version(
            problem, factories.TEXTBOOK | {"title": f"v{number}"}, instructor.user, base_version_number=number
        )
        drafted.slots.create(position=number + 1, points=1).entries.create(
            version=problem.latest, marking_version=problem.latest
        )
        return {"edition": run_regrade(instructor, quiz, points=4 + number).edition}

    lists = [
        path
        for path, methods in get_openapi_schema()["paths"].items()
        if methods.get("get", {}).get("operationId", "")[:5] == "list_"
    ]
    ids = {"course_id": course.pk, "quiz_id": quiz.pk, "problem_id": problem.pk}
    staff, learner = TokenApiClient(instructor), TokenApiClient(student)
    calls = [(staff, path) for path in lists] + [(staff, f"/api/v1/quizzes/{drafted.pk}/slots/")]
    calls += [
        (learner, f"/api/v1/courses/{{course_id}}/{name}/")
        for name in ("grades", "attempts", "quizzes", "progress")
    ]

    def count_queries(latest):
        cache.clear()  # so that no counted request has to reserve a block of the rate limit
        query_counts = []
        for api_client, path in calls:
            url = path.format(**ids, **latest).removeprefix("/api/v1/")
            api_client.get(url)  # compiles the problems
            with CaptureQueriesContext(connection) as queries:
                assert api_client.get(url)["results"], url
            query_counts.append((path, len(queries)))
        return query_counts

    baseline_counts = count_queries(add_rows(1))
    add_rows(2)
    assert count_queries(add_rows(3)) == baseline_counts
