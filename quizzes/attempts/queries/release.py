"""Release status of a quiz's marks and solutions. The visibility module applies it to an attempt."""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import Max
from django.utils import timezone

from engine.api import CompiledProblem
from quizzes.attempts.queries.attempts import (
    count_whole_attempts,
    list_used_attempts,
    select_student_attempts,
)
from quizzes.attempts.queries.policy import build_attempt_policy, get_attempt_policy
from quizzes.models import Attempt, Enrollment, Quiz, Role

SAMPLE_VARIANT_COUNT = 16


class ReleaseStatus(NamedTuple):
    marks: bool
    solutions: bool


def get_release_status(quiz: Quiz) -> ReleaseStatus:
    """Return the release status of `quiz`. Solutions reveal the marks, so they never precede them."""
    if not quiz.published:  # papers can be entered while their quiz is a draft
        return ReleaseStatus(marks=False, solutions=False)
    policies = [
        Quiz.Release.ON_SUBMIT if quiz.marks_released else quiz.marks_release,
        Quiz.Release.ON_SUBMIT if quiz.solutions_released else quiz.solutions_release,
    ]
    has_closed = Quiz.Release.AFTER_CLOSE in policies and has_closed_for_everyone(quiz)
    marks, solutions = (
        policy == Quiz.Release.ON_SUBMIT or (policy == Quiz.Release.AFTER_CLOSE and has_closed)
        for policy in policies
    )
    return ReleaseStatus(marks, marks and solutions)


def get_check_limit(quiz: Quiz) -> int:
    """Return the checks per problem in `quiz`: 0 if its marks are delayed, since a check reveals marks."""
    return quiz.checks if quiz.marks_release == Quiz.Release.ON_SUBMIT else 0


def get_retry_limit(quiz: Quiz) -> int:
    """Return the retries per problem in `quiz`: 0 unless it is homework with immediate marks."""
    is_eligible = quiz.kind == Quiz.Kind.HOMEWORK and quiz.marks_release == Quiz.Release.ON_SUBMIT
    return quiz.retries if is_eligible else 0


def can_improve_score(quiz: Quiz, enrollment: Enrollment) -> bool:
    """Return whether `enrollment` has, or can start, an open attempt that counts for `quiz`."""
    if quiz.kind == Quiz.Kind.PRACTICE or quiz.counted == Quiz.Counted.FIRST or quiz.solutions_released:
        return False
    attempts = list_used_attempts(quiz, enrollment)
    policy = get_attempt_policy(quiz, enrollment)._replace(opens_at=None)
    return any(attempt.is_open for attempt in attempts) or not policy.get_start_denial_reason(
        timezone.now(), count_whole_attempts(attempts)
    )


@lru_cache(maxsize=512)
def find_repeating_parts(problem: CompiledProblem) -> frozenset[str]:
    """Return the names of the parts of `problem` whose solution is the same in every variant."""
    first, *others = problem.generate_variants(SAMPLE_VARIANT_COUNT, np.random.default_rng(0))
    names = frozenset(part.name for part in problem.parts)
    if first["data"] and all(other["data"] == first["data"] for other in others):
        return names
    first_solutions = problem.build_explanation(first, {}).solutions
    for other in others:
        solutions = problem.build_explanation(other, {}).solutions if names else {}
        names = frozenset(
            name for name in names if solutions[name].key_text == first_solutions[name].key_text
        )
    return names


def has_closed_for_everyone(quiz: Quiz) -> bool:
    now = timezone.now()
    if quiz.closes_at is None or now < quiz.closes_at or now < compute_latest_close(quiz, quiz.closes_at):
        return False
    return (
        not select_student_attempts(quiz).filter(state=Attempt.State.OPEN, enrollment__dropped=False).exists()
    )


def compute_latest_close(quiz: Quiz, default_closes_at: datetime) -> datetime:
    students = quiz.course.enrollments.filter(role=Role.STUDENT, dropped=False)
    max_multiplier = students.aggregate(Max("time_multiplier"))["time_multiplier__max"] or 1
    policies = [build_attempt_policy(quiz, float(max_multiplier), None)] + [
        build_attempt_policy(quiz, float(accommodation.enrollment.time_multiplier), accommodation)
        for accommodation in quiz.accommodations.filter(enrollment__dropped=False).select_related(
            "enrollment"
        )
    ]
    return max(policy.closes_at or default_closes_at for policy in policies)
