"""Duplicate and conflicting requests for retries and mastery exercises, on separate connections."""

from functools import partial

import pytest

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.attempts.services.retries import start_retry
from quizzes.mastery.services import mark_mastery_exercise, start_mastery_exercise
from quizzes.models import Grade, Quiz, SkillProgress
from tests.factories import RANDOM, enroll_user, make_quiz
from tests.homework_helpers import (
    build_exercise_answers,
    complete_attempt,
    make_mastery_quiz,
    use_builtin_specs,
)
from tests.quizzes.attempts.test_races import run_concurrently

pytestmark = pytest.mark.django_db(transaction=True)

ROUND_COUNT = 4


def test_concurrent_starts_leave_one_open_attempt(instructor):
    quiz = make_quiz(instructor, [RANDOM] * 2, retries=2, max_attempts=2)
    for _ in range(ROUND_COUNT):
        student = enroll_user(quiz.course)
        items = complete_attempt(quiz, student, 0, 0).items
        retries = [partial(start_retry, items.get(position=position)) for position in (1, 1, 2)]
        run_concurrently(*retries, partial(start_attempt, Quiz.objects.get(), student))
        assert sorted(student.attempts.values_list("state", flat=True)) == ["graded", "open"]


def test_concurrent_mastery_requests_count_each_exercise_once(monkeypatch, instructor):
    use_builtin_specs(monkeypatch, random=RANDOM)
    skills = ["line", "r-squared"]
    quiz = make_mastery_quiz(instructor, skills, mastery_problem_count=1)
    for _ in range(ROUND_COUNT):
        student = enroll_user(quiz.course)
        exercises = run_concurrently(
            *(partial(start_mastery_exercise, Quiz.objects.get(), student, skill) for skill in skills * 2)
        )
        assert len(set(exercises)) == 2
        run_concurrently(
            *(partial(mark_mastery_exercise, row, build_exercise_answers(row)) for row in exercises)
        )
        assert [row.problem_count for row in SkillProgress.objects.filter(enrollment=student)] == [1, 1]
        grades = Grade.objects.filter(attempt__enrollment=student)
        assert sorted(grades.values_list("points", flat=True)) == [5, 10]
