"""The instructor's own problems that a course offers for practice, and the exams that withhold them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db.models import Q

from engine.api import CompiledProblem, Conventions, get_answer_type
from quizzes.attempts.queries.release import get_release_status, has_closed_for_everyone
from quizzes.banks.queries.compiled_problems import compile_version, get_displayed_problem
from quizzes.models import Course, Problem, Quiz, SlotProblem


def get_outline(problem: CompiledProblem) -> tuple[str, frozenset[str]]:
    return problem.family.name, frozenset(part.name for part in problem.parts)


def needs_manual_grading(problem: CompiledProblem) -> bool:
    return any(get_answer_type(part.kind).is_marked_by_staff for part in problem.parts)


def compile_own_problems(course: Course) -> dict[Problem, CompiledProblem]:
    """Return the latest version of each usable problem that instructors chose for practice in `course`."""
    problems = Problem.objects.filter(
        pk__in=course.practice_problems.values("problem"), archived=False, latest__is_sound=True
    )
    settings: dict[str, Any] = course.conventions
    conventions = Conventions(**settings)
    return {problem: compile_version(problem.latest_id, conventions) for problem in problems.order_by("pk")}


def find_withholding_exams(course: Course, problems: dict[Problem, CompiledProblem]) -> dict[Problem, Quiz]:
    """Return, for each of `problems` that has one, an exam whose keys it would reveal.

    Drafts count, and so do other courses' exams, since sections share problems. Within `course`, a
    problem with the same outline counts too, since it may be a copy.
    """
    if not problems:
        return {}
    entries: Sequence[SlotProblem] = list(
        SlotProblem.objects.filter(
            Q(slot__quiz__course=course) | Q(version__problem__in=problems), slot__quiz__kind=Quiz.Kind.EXAM
        )
        .select_related("slot__quiz__course", "version")
        .defer("version__spec", "version__audit")
    )
    is_secret = cache(_has_secret_keys)
    exams = {}
    for problem, compiled in problems.items():
        outline = get_outline(compiled)
        for entry in entries:
            exam = entry.slot.quiz
            is_same_problem = entry.version.problem_id == problem.pk or (
                exam.course_id == course.pk and get_outline(get_displayed_problem(entry)) == outline
            )
            if is_same_problem and is_secret(exam):
                exams[problem] = exam
                break
    return exams


def _has_secret_keys(exam: Quiz) -> bool:
    return not (
        get_release_status(exam).solutions and (exam.solutions_released or has_closed_for_everyone(exam))
    )
