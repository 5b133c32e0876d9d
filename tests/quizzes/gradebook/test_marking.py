import pytest
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.models import Attempt, Quiz, ReviewRequest
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz, run_jobs
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    get_mark_url,
    get_status_and_points,
    override_mark,
    run_regrade,
)


@pytest.fixture
def list_queued_ids(client_for, instructor):
    """Return a function that lists the attempt ids of each manual grading group on the queue page."""

    def list_attempt_ids(kind):
        page = client_for(instructor).get(reverse("queue", args=[instructor.course_id]))
        groups = [group for group, _ in page.context[kind]] if kind == "text_groups" else page.context[kind]
        return [group.attempt_ids for group in groups]

    return list_attempt_ids


def test_part_override_requires_reason_hidden_from_student(client_for, instructor, student, quiz):
    attempt = create_graded_attempt(quiz, student, HALF)
    form_data = {"points": "0.5", "comment": "Good method"}
    assert (
        "required"
        in client_for(instructor)
        .post(get_mark_url(attempt, "sse"), form_data)
        .context["form"]
        .errors["reason"][0]
    )
    client_for(instructor).post(get_mark_url(attempt, "sse"), form_data | {"reason": "Feeling kind"})
    assert get_status_and_points(quiz, student) == ("graded", 2.5)
    review = client_for(student).get(attempt.get_absolute_url()).text
    assert "Good method" in review and "Feeling kind" not in review


def test_queue_advances_through_text_answers_and_suggests_comments(
    client_for, instructor, student, classmate, list_queued_ids
):
    quiz = make_quiz(instructor, [WITH_TEXT])
    first, second = (create_graded_attempt(quiz, enrollment, WRITTEN) for enrollment in (student, classmate))
    assert list_queued_ids("text_groups") == [[first.pk, second.pk]]
    client, form_data = client_for(instructor), {"points": "0.5", "comment": "Name the units"}
    page = client.post(get_mark_url(first, "why") + "?queue=1", form_data, follow=True)
    assert page.context["attempt"] == second
    assert page.context["frequent_comments"] == [("Name the units", 0.5, 1)]
    assert (
        "Nothing is waiting"
        in client.post(get_mark_url(second, "why") + "?queue=1", form_data, follow=True).text
    )
    assert get_status_and_points(quiz, classmate) == ("graded", 3.5)


def test_concurrent_override_reports_conflict_and_keeps_input(client_for, instructor, student):
    quiz = make_quiz(instructor, [WITH_TEXT])
    attempt = create_graded_attempt(quiz, student, WRITTEN)
    override_mark(instructor, attempt, "why", "1")
    client = client_for(instructor)
    page = client.post(get_mark_url(attempt, "why"), {"points": "0", "comment": "Too vague"})
    assert "has just given this part 1.00 points" in page.text and "Too vague" in page.text
    assert get_status_and_points(quiz, student)[1] == 4
    client.post(get_mark_url(attempt, "why"), page.context["form"].data.dict())
    assert get_status_and_points(quiz, student)[1] == 3


def test_queue_reflects_dropped_problems_and_changed_answers(instructor, student, list_queued_ids):
    quiz = make_quiz(instructor, [WITH_TEXT, WITH_TEXT])
    attempt = create_graded_attempt(quiz, student, WRITTEN)
    override_mark(instructor, attempt, "why", "1")
    run_regrade(instructor, quiz, treatment="dropped")
    assert list_queued_ids("text_groups") == [[attempt.pk]]
    override_mark(instructor, attempt, "why", "1", position=2)
    assert list_queued_ids("text_groups") == []
    reopen_attempt(instructor, attempt, 5)
    attempt.refresh_from_db()
    submit_attempt(attempt, {"2.why": "Second thoughts"})
    run_jobs()
    assert list_queued_ids("text_groups") == [[attempt.pk]]


def test_queue_lists_unreadable_answers_only_after_expiry(
    client_for, instructor, student, classmate, quiz, list_queued_ids
):
    expired_attempt, _ = (
        create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS | {"sse": "2.4 or so?"})
        for enrollment in (student, classmate)
    )
    student.attempts.update(ending=Attempt.Ending.EXPIRY)
    assert list_queued_ids("unreadable_groups") == [[expired_attempt.pk]]
    client_for(instructor).post(get_mark_url(expired_attempt, "sse"), {"points": "1"})
    assert (list_queued_ids("unreadable_groups"), get_status_and_points(quiz, student)) == ([], ("graded", 4))


def test_failed_grading_is_listed_and_can_be_retried(client_for, course, instructor, student, quiz):
    attempt = start_attempt(quiz, student)
    item = attempt.items.get()
    attempt.items.update(variant={})
    submit_attempt(attempt, {"1.slope": "0.6"})
    run_jobs()
    client = client_for(instructor)
    assert "1 attempt could not be marked" in client.get(reverse("queue", args=[course.pk])).text
    attempt.items.update(variant=item.variant)
    client.post(reverse("retry_marking", args=[course.pk]))
    run_jobs()
    assert get_status_and_points(quiz, student) == ("graded", 1)


@pytest.mark.parametrize(("points", "score", "overrides"), [("0", 2, 0), ("1", 3, 1)])
def test_review_request_is_queued_and_reply_is_shown(
    client_for, course, instructor, student, quiz, points, score, overrides
):
    attempt = create_graded_attempt(quiz, student, HALF)
    request_url = reverse("ask_second_look", args=[attempt.pk, 1, "sse"])
    assert request_url in client_for(student).get(attempt.get_absolute_url()).text
    for _double_click in range(2):
        review = client_for(student).post(request_url, {"message": "It was on <my> paper"}, follow=True).text
        assert "Waiting for a reply" in review and request_url not in review
    queue = reverse("queue", args=[course.pk])
    assert "It was on &lt;my&gt; paper" in client_for(instructor).get(queue).text

    client_for(instructor).post(get_mark_url(attempt, "sse"), {"points": points, "reply": "I have checked"})
    assert "Nothing is waiting" in client_for(instructor).get(queue).text
    assert "I have checked" in client_for(student).get(attempt.get_absolute_url()).text
    assert (get_status_and_points(quiz, student)[1], student.overrides.count()) == (score, overrides)

    late = (
        client_for(instructor).post(get_mark_url(attempt, "sse"), {"points": "0.5", "reply": "Me too"}).text
    )
    assert "Someone has just answered" in late and "Me too" in late


def test_review_request_before_release_is_rejected(client_for, instructor, student):
    attempt = create_graded_attempt(make_quiz(instructor, marks_release=Quiz.Release.WITHHELD), student, HALF)
    request_url = reverse("ask_second_look", args=[attempt.pk, 1, "sse"])
    assert "once your marks are out" in client_for(student).post(request_url, {"message": "Well?"}).text
    assert not ReviewRequest.objects.exists()
