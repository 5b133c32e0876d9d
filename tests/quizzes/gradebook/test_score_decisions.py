from decimal import Decimal

import pytest
from django.urls import reverse

from quizzes.gradebook.services.overrides import excuse_student, override_total
from quizzes.models import Role
from tests.factories import create_graded_attempt, enroll_user
from tests.quizzes.gradebook.support import HALF, get_current_marks, get_mark_url, get_status_and_points

MARK = {"points": "1", "reason": "Right method"}


@pytest.fixture
def attempt(instructor, quiz, student):
    attempt = create_graded_attempt(quiz, student, HALF)
    override_total(instructor, quiz, student, Decimal("2.5"), "Oral")
    return attempt


def test_part_under_staff_score_is_not_saved_without_choice(attempt, instructor, client_for):
    client = client_for(instructor)
    page = client.post(get_mark_url(attempt, "sse"), MARK)
    assert "Not saved: choose what happens to the score of 2.5" in page.text and "Right method" in page.text
    assert get_current_marks(attempt)[1]["sse"].points == 0
    assert "score to 2.5 of 4" in client.get(reverse("inspect_attempt", args=[attempt.pk])).text


@pytest.mark.parametrize(
    ("choice", "expected_points", "expected_message"),
    [("withdraw", 3, "Their score is 3 of 4."), ("keep", 2.5, "stays at 2.5 of 4, as set by staff")],
)
def test_choice_decides_score(attempt, instructor, client_for, choice, expected_points, expected_message):
    page = client_for(instructor).post(
        get_mark_url(attempt, "sse"), MARK | {"score_choice": choice}, follow=True
    )
    assert expected_message in page.text
    assert get_status_and_points(attempt.quiz, attempt.enrollment)[1] == expected_points
    assert get_current_marks(attempt)[1]["sse"].points == 1


def test_assistant_cannot_withdraw_excusal_through_part_form(attempt, instructor, quiz, student, client_for):
    excuse_student(instructor, quiz, student, "Ill")
    client = client_for(enroll_user(quiz.course, role=Role.ASSISTANT))
    assert client.post(get_mark_url(attempt, "sse"), MARK | {"score_choice": "withdraw"}).status_code == 200
    assert get_status_and_points(quiz, student) == ("excused", None)
