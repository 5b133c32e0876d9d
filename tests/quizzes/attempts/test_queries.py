"""The busiest requests make a fixed number of queries. Each count includes the session and the user."""

import pytest
from django.db import connection
from django.http import HttpResponse
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Attempt
from tests.attempt_helpers import post_autosave
from tests.factories import RANDOM, create_graded_attempt, enroll_user, make_quiz, run_jobs

SAVE_QUERY_COUNTS = {"postgresql": 3, "sqlite": 4}


def count_queries(request, *arguments):
    with CaptureQueriesContext(connection) as queries:
        assert request(*arguments).status_code in {200, 302}
    return sum("SAVEPOINT" not in query["sql"] for query in queries)


@pytest.mark.parametrize("problem_count", [1, 4])
def test_student_requests_have_fixed_query_counts(student_client, instructor, classmate, problem_count):
    quiz = make_quiz(instructor, [RANDOM] * problem_count, time_limit=60)
    create_graded_attempt(quiz, classmate)  # compiles the problems
    counts = {"cover": count_queries(student_client.get, quiz.get_absolute_url())}
    counts["start"] = count_queries(student_client.post, quiz.get_absolute_url())
    attempt = Attempt.objects.latest("pk")
    url = attempt.get_absolute_url()
    counts["show"] = count_queries(student_client.get, url)
    counts["save"] = count_queries(post_autosave, student_client, attempt, 0, {"1.slope": "1"})
    counts["poll"] = count_queries(post_autosave, student_client, attempt, 1, {})
    counts["submit"] = count_queries(student_client.post, url, {"revision": 1, "hand_in": "", "1.slope": "2"})
    counts["receipt"] = count_queries(student_client.get, url)
    counts["marking"] = count_queries(lambda: run_jobs() or HttpResponse())
    counts["review"] = count_queries(student_client.get, url)

    assert counts == {
        **{"cover": 8, "start": 10, "show": 4, "save": SAVE_QUERY_COUNTS[connection.vendor], "poll": 3},
        **{"submit": 13, "receipt": 6, "marking": 14, "review": 12},
    }


def test_monitor_query_count_is_independent_of_class_size(client_for, instructor, exam, attempt):
    client, url = client_for(instructor), reverse("quiz_attempts", args=[exam.pk])
    baseline_counts = count_queries(client.get, url), count_queries(client.post, url, {"minutes": 5})
    for _ in range(3):
        start_attempt(exam, enroll_user(exam.course))

    assert (
        count_queries(client.get, url),
        count_queries(client.post, url, {"minutes": 5}),
    ) == baseline_counts
