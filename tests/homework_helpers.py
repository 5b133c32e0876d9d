"""Helpers for tests of retries, mastery assignments and practice sets."""

from decimal import Decimal

import numpy as np

from quizzes.assignments.services.quizzes import create_quiz, update_quiz
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.queries.practice_availability import get_exercise_problem
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.retries import start_retry
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.mastery.services import mark_mastery_exercise, set_skills, start_mastery_exercise
from tests.factories import run_jobs


def build_answers(problem, variant, correct_count=None):
    """Return correct answers to the first `correct_count` parts, or to all if it is None."""
    [answers] = problem.simulate_answers([variant], np.random.default_rng(0), 0)
    return {part.name: answers[part.name] for part in problem.parts[:correct_count]}


def submit_with_correct_counts(attempt, *correct_counts):
    """Submit and grade `attempt`, with that many correct parts in each item and the others blank."""
    changes = {
        build_field_name(item.position, name): answer
        for item, count in zip(attempt.items.order_by("position"), correct_counts, strict=True)
        for name, answer in build_answers(get_displayed_problem(item.entry), item.variant, count).items()
    }
    submit_attempt(attempt, changes)
    run_jobs()
    attempt.refresh_from_db()
    return attempt


def complete_attempt(quiz, student, *correct_counts):
    return submit_with_correct_counts(start_attempt(quiz, student), *correct_counts)


def complete_retry(attempt, position, correct_count):
    return submit_with_correct_counts(start_retry(attempt.items.get(position=position)), correct_count)


def make_mastery_quiz(instructor, skills=("line",), **settings):
    quiz = create_quiz(instructor, "Master the line", "mastery", **settings)
    set_skills(instructor, quiz, skills, Decimal(5))
    return update_quiz(instructor, quiz, published=True)


def build_exercise_answers(exercise, correct_count=None):
    return build_answers(get_exercise_problem(exercise), exercise.variant, correct_count)


def complete_mastery_exercise(quiz, student, skill="line", correct_count=None):
    exercise = start_mastery_exercise(quiz, student, skill)
    mark_mastery_exercise(exercise, build_exercise_answers(exercise, correct_count), allow_blanks=True)
    return exercise


def use_builtin_specs(monkeypatch, **specs):
    for module in ("quizzes.attempts.queries.practice_availability", "quizzes.practice.services"):
        monkeypatch.setattr(f"{module}.load_builtin_specs", lambda: specs)
