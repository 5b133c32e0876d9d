from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.analytics.queries.progress import StudentProgress, get_student_progress
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import Mastery, Quiz, Slot
from quizzes.practice.services import mark_exercise, start_exercise
from tests import factories
from tests.attempt_helpers import ALL_PART_KIND_SPECS

INVERTED_SLOPE_ANSWERS = factories.CORRECT_ANSWERS | {"slope": "1.67"}


@pytest.fixture
def quiz(instructor):
    return factories.make_quiz(instructor, max_attempts=None)


def test_progress_without_results_suggests_practice(client_for, student):
    page = client_for(student).get(reverse("progress", args=[student.course_id])).text
    assert "starts with one problem" in page


def test_mastery_weights_recent_results_higher(quiz, student):
    for answers in (INVERTED_SLOPE_ANSWERS, factories.CORRECT_ANSWERS):
        factories.create_graded_attempt(quiz, student, answers)
    progress = get_student_progress(student)
    assert progress.levels["line"] == (pytest.approx((0.7 * 0.5 + 1) / 1.7), 2)
    assert [(score.quiz, score.points) for score in progress.scores] == [(quiz, 4)]


def test_mistake_expires_after_later_correct_answers(quiz, student):
    for answers in [INVERTED_SLOPE_ANSWERS] * 2 + [factories.CORRECT_ANSWERS] * 7:
        factories.create_graded_attempt(quiz, student, answers)
    assert [(mistake.skill, mistake.times) for mistake in get_student_progress(student).mistakes] == [
        ("line", 2)
    ]
    factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS)
    assert get_student_progress(student).mistakes == []


@pytest.mark.parametrize("policy", ["withheld", "after_close"])
def test_progress_excludes_unreleased_marks(client_for, instructor, student, policy):
    exam = factories.make_quiz(instructor, marks_release=policy)
    factories.create_graded_attempt(exam, student, INVERTED_SLOPE_ANSWERS)
    mark_exercise(start_exercise(student), {}, allow_blanks=True)
    assert get_student_progress(student) == StudentProgress()
    assert Mastery.objects.values_list("levels", "mistakes", "scores").get() == ({}, [], [])

    Quiz.objects.update(marks_released=True)
    [mistake] = get_student_progress(student).mistakes
    student_url, staff_url = (
        reverse("progress", args=[exam.course_id]),
        reverse("student_progress", args=[student.pk]),
    )
    for enrollment, url in ((student, student_url), (instructor, staff_url)):
        page = client_for(enrollment).get(url, {"skill": "line"}).text
        assert mistake.label in page and "Fitting the least-squares line: from 50 to 50" in page
    Quiz.objects.update(marks_released=False)
    assert mistake.label not in client_for(student).get(student_url).text


def test_mastery_reflects_override_treatment_and_reopen(quiz, instructor, student):
    attempt = factories.create_graded_attempt(quiz, student, INVERTED_SLOPE_ANSWERS)
    override_part(instructor, attempt.items.get(), "slope", Decimal(1))
    progress = get_student_progress(student)
    assert progress.levels["line"].mean == 1 and progress.mistakes == []
    Slot.objects.update(treatment="credited")
    assert get_student_progress(student).levels == {}
    Slot.objects.update(treatment="marked")
    reopen_attempt(instructor, attempt, 5)
    assert get_student_progress(student).levels == {}


def test_mastery_excludes_unmarked_text_parts(instructor, student):
    factories.create_graded_attempt(factories.make_quiz(instructor, ALL_PART_KIND_SPECS[2:]), student)
    assert {level.mean for level in get_student_progress(student).levels.values()} == {1}


@pytest.mark.parametrize(("route", "max_query_count"), [("progress", 14), ("practice", 20)])
def test_page_query_count_is_independent_of_history_size(
    client_for, instructor, student, route, max_query_count
):
    client, url, counts = client_for(student), reverse(route, args=[student.course_id]), set()
    for _ in range(3):
        factories.create_graded_attempt(factories.make_quiz(instructor), student, INVERTED_SLOPE_ANSWERS)
        mark_exercise(start_exercise(student), {}, allow_blanks=True)
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
        counts.add(len(queries))
    assert len(counts) == 1 and counts.pop() <= max_query_count
