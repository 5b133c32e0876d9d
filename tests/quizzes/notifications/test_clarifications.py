import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import Role
from quizzes.notifications.services.clarifications import send_clarification, withdraw_clarification
from tests.factories import enroll_user


def post_save(client, attempt, revision, changes):
    body = {"revision": revision, "changes": changes}
    with CaptureQueriesContext(connection) as queries:
        reply = client.post(reverse("save_attempt", args=[attempt.pk]), body, "application/json").json()
    return reply["clarification_revision"], [query["sql"] for query in queries]


@pytest.mark.parametrize(
    ("revision", "changes"),
    [(1, {"1.slope": "2"}), (0, {"1.sse": "2"}), (1, {})],
    ids=["save", "merge", "poll"],
)
def test_reply_carries_the_revision_without_reading_clarifications(
    instructor, quiz, student, client_for, revision, changes
):
    attempt, client = start_attempt(quiz, student), client_for(student)
    assert post_save(client, attempt, 0, {"1.slope": "1"})[0] == 0
    send_clarification(instructor, quiz, "Use x in metres.")
    clarification_revision, statements = post_save(client, attempt, revision, changes)
    assert clarification_revision == 1
    assert statements and not any("quizzes_clarification" in sql for sql in statements)


def test_later_attempt_shows_active_clarifications_as_text(instructor, quiz, student, client_for):
    withdraw_clarification(instructor, quiz, send_clarification(instructor, quiz, "Wrong advice").pk)
    send_clarification(instructor, quiz, "Take <b>x</b> < 3")
    client = client_for(student)
    assert "Take " not in client.get(quiz.get_absolute_url()).text
    page = client.get(start_attempt(quiz, student).get_absolute_url()).text
    assert "Take &lt;b&gt;x&lt;/b&gt; &lt; 3" in page and "Wrong advice" not in page


def test_attempt_page_reads_no_clarifications_if_none_was_sent(quiz, student, client_for):
    url, client = start_attempt(quiz, student).get_absolute_url(), client_for(student)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    assert not any("quizzes_clarification" in query["sql"] for query in queries)


def test_assistant_of_the_whole_course_can_send_but_not_blank_text(course, quiz, client_for):
    client = client_for(enroll_user(course, role=Role.ASSISTANT))
    for text in ["  ", "x" * 1001, "Hello"]:
        client.post(reverse("clarifications", args=[quiz.pk]), {"text": text})
    assert [row.text for row in quiz.clarifications.all()] == ["Hello"]
