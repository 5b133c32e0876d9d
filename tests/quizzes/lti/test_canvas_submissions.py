from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from quizzes.assignments.services.quizzes import update_quiz
from quizzes.gradebook.services import overrides
from tests.factories import CORRECT_ANSWERS, create_graded_attempt


def list_submission_times(lms, subject="Ada-Id"):
    return [datetime.fromisoformat(text) for text in lms.columns[1]["submissions"].get(subject, [])]


def test_attempt_is_one_submission_and_staff_score_is_none(lms, instructor, quiz, ada, bo, advance_clock):
    attempt = create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock(500)
    for student in (ada, bo):
        overrides.override_total(instructor, quiz, student, Decimal(1), "By hand")
    advance_clock()
    [submitted_at] = list_submission_times(lms)
    assert abs(submitted_at - attempt.submitted_at) < timedelta(seconds=1)
    assert list_submission_times(lms, "Bo-Id") == [] and lms.get_grades() == {"Ada-Id": 1, "Bo-Id": 1}


@pytest.mark.parametrize("dialect", ["canvas", "moodle"])
def test_withheld_marks_send_only_a_submission(
    lms, instructor, quiz, ada, advance_clock, get_states, dialect
):
    quiz = update_quiz(instructor, quiz, marks_release="withheld")
    lms.get_grades()["Ada-Id"] = 1
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock(), advance_clock(4000)
    assert len(lms.posts) == len(list_submission_times(lms)) == (dialect == "canvas")
    assert lms.get_grades() == {"Ada-Id": 1} and get_states() == {"Ada": "Held until release"}
    update_quiz(instructor, quiz, marks_released=True)
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 4} and len(list_submission_times(lms)) == (dialect == "canvas")


def test_submission_is_sent_when_the_score_is_unchanged(lms, instructor, quiz, ada, advance_clock):
    overrides.override_total(instructor, quiz, ada, Decimal(1), "By hand")
    advance_clock()
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    assert len(list_submission_times(lms)) == 1 and lms.get_grades() == {"Ada-Id": 1}


def test_late_submission_is_dated_at_the_due_time(lms, instructor, quiz, ada, advance_clock):
    due_at = (timezone.now() - timedelta(hours=1)).replace(microsecond=0)
    quiz = update_quiz(instructor, quiz, due_at=due_at, closes_at=due_at + timedelta(days=1))
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    assert list_submission_times(lms) == [due_at]


def test_score_is_sent_when_canvas_refuses_the_submission(lms, quiz, ada, advance_clock, get_states):
    lms.columns[1] |= {"max_attempts": 1, "submissions": {"Ada-Id": ["2027-01-01T00:00:00Z"]}}
    create_graded_attempt(quiz, ada, CORRECT_ANSWERS)
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 4} and get_states() == {"Ada": "Sent"}
