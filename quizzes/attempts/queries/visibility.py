"""Decide what a student may see of their attempt. Every route that exposes an attempt uses this."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from engine.api import Answers, Verdict, get_answer_type, parse_staff_points
from quizzes.attempts.queries.attempts import list_used_attempts
from quizzes.attempts.queries.key_leaks import find_revealing_parts, get_repeating_keys
from quizzes.attempts.queries.own_problems import get_outline
from quizzes.attempts.queries.practice_availability import list_running_exams
from quizzes.attempts.queries.release import (
    can_improve_score,
    find_repeating_parts,
    get_release_status,
    has_closed_for_everyone,
)
from quizzes.attempts.queries.retries import list_retryable_entries
from quizzes.banks.queries.compiled_problems import get_displayed_problem, get_marking_problem
from quizzes.models import Attempt, AttemptItem, Enrollment, Grade, Quiz, SlotProblem

HELP_PAUSED_MESSAGE = (
    "Checks and hints are paused until you have handed in your exam. Your answers are saved."
)


class AttemptVisibility(NamedTuple):
    answers: bool = False  # the submitted answers
    problems: bool = False  # statements, plots and data
    marks: bool = False  # points, verdicts, mistakes and comments
    solutions: bool = False  # keys and working, except those of `get_withheld_parts`
    blocking_exam: Attempt | None = None  # the running exam that hides all of the above


def get_visibility(
    enrollment: Enrollment, quiz: Quiz, *, is_open: bool = False, exams: Sequence[Attempt] | None = None
) -> AttemptVisibility:
    """Return what `enrollment` may see of an attempt at `quiz`, which is in progress if `is_open`.

    `exams` is `list_running_exams(seat)`, for a caller that asks about many quizzes.
    """
    if enrollment.is_staff:
        return AttemptVisibility(answers=True, problems=True, marks=not is_open, solutions=not is_open)
    if not quiz.published:  # papers can be entered while their quiz is a draft
        return AttemptVisibility()
    marks, solutions = (False, False) if is_open else get_release_status(quiz)
    # Homework in progress is never blocked: an exam does not extend its deadline.
    can_be_blocked = marks or quiz.kind == Quiz.Kind.PRACTICE
    if can_be_blocked and (
        exam := _find_blocking_exam(quiz, list_running_exams(enrollment) if exams is None else exams)
    ):
        return AttemptVisibility(blocking_exam=exam)
    return AttemptVisibility(answers=True, problems=is_open or marks, marks=marks, solutions=solutions)


def get_attempt_visibility(attempt: Attempt) -> AttemptVisibility:
    """Return `get_visibility` for the owner of `attempt`."""
    return get_visibility(attempt.enrollment, attempt.quiz, is_open=attempt.is_open)


def get_pause_reason(enrollment: Enrollment, quiz: Quiz) -> str:
    """Return why `enrollment` may not work on `quiz` during an exam, or "" if it may."""
    is_paused = get_visibility(enrollment, quiz, is_open=True).blocking_exam
    return "Practice is paused during your exam." if is_paused else ""


def is_help_paused(attempt: Attempt) -> bool:
    """Return whether a running exam shares a problem with the homework `attempt`.

    Checks, their feedback and hints would help in that exam. Answers can still be saved and submitted.
    """
    quiz, enrollment = attempt.quiz, attempt.enrollment
    if enrollment.is_staff or quiz.kind != Quiz.Kind.HOMEWORK or not (quiz.checks or quiz.hints):
        return False
    return _find_blocking_exam(quiz, list_running_exams(enrollment)) is not None


def get_withheld_parts(attempt: Attempt, items: Sequence[AttemptItem]) -> dict[int, frozenset[str]]:
    """Return, by item position, the parts whose solution would reveal a key that can still earn marks."""
    enrollment, quiz = attempt.enrollment, attempt.quiz
    if enrollment.is_staff:
        return {}
    revealing = {item: parts for item in items if (parts := _get_revealing_parts(item.entry))}
    if revealing and not can_improve_score(quiz, enrollment):
        entries, retryable = _list_exam_entries(enrollment, quiz), list_retryable_entries(quiz, enrollment)
        revealing = {
            item: parts
            for item, parts in revealing.items()
            if any(
                _has_shared_key(item.entry, entry) and _can_take_exam(enrollment, entry.slot.quiz)
                for entry in entries
            )
            or (
                any(_is_same_problem(item.entry, entry) for entry in retryable)
                and not _has_found_repeating_keys(attempt, item)
            )
        }
    return {item.position: parts for item, parts in revealing.items()}


def get_visible_answers(attempt: Attempt, item: AttemptItem, visibility: AttemptVisibility) -> Answers:
    """Return the answers of `item`, masking staff-entered points until marks are released."""
    if visibility.marks or not attempt.paper_code:
        return item.answers
    written_parts = {
        part.name
        for part in get_displayed_problem(item.entry).parts
        if get_answer_type(part.kind).is_marked_by_staff
    }
    return {
        name: "On paper" if name in written_parts and parse_staff_points(answer) is not None else answer
        for name, answer in item.answers.items()
    }


def _find_blocking_exam(quiz: Quiz, exams: Sequence[Attempt]) -> Attempt | None:
    """Return the first of `exams` that shares a problem with `quiz`. Any of them blocks a practice quiz."""
    for exam in exams:
        if quiz.kind == Quiz.Kind.PRACTICE:
            return exam
        quiz_entries, exam_entries = (
            SlotProblem.objects.filter(slot__quiz=pk).select_related("version").defer("version__spec")
            for pk in (quiz.pk, exam.quiz_id)
        )
        if any(
            _is_same_problem(quiz_entry, exam_entry)
            for quiz_entry in quiz_entries
            for exam_entry in exam_entries
        ):
            return exam
    return None


def _get_revealing_parts(entry: SlotProblem) -> frozenset[str]:
    return find_revealing_parts(get_displayed_problem(entry)) | find_revealing_parts(
        get_marking_problem(entry)
    )


def _has_found_repeating_keys(attempt: Attempt, item: AttemptItem) -> bool:
    """Return whether each repeating part of `item` is correct, so that its solution reveals no new key."""
    grade = Grade.objects.filter(attempt=attempt, edition=attempt.quiz.edition, superseded=False).first()
    marks = grade.marks[str(item.entry_id)] if grade else {}
    names = find_repeating_parts(get_marking_problem(item.entry))
    return all(name in marks and marks[name][1] == Verdict.CORRECT for name in names)


def _list_exam_entries(enrollment: Enrollment, quiz: Quiz) -> list[SlotProblem]:
    """Return the problems of the course's exams, other than `quiz`, that have opened."""
    has_paper = Exists(enrollment.attempts.filter(quiz=OuterRef("pk"), state=Attempt.State.PRINTED))
    exams = Quiz.objects.filter(Q(published=True) | has_paper, course=quiz.course_id, kind=Quiz.Kind.EXAM)
    opened_exams = exams.exclude(opens_at__gt=timezone.now()).exclude(pk=quiz.pk)
    entries = SlotProblem.objects.filter(slot__quiz__in=opened_exams).select_related("slot__quiz", "version")
    return list(entries.defer("version__spec", "version__audit"))


def _can_take_exam(enrollment: Enrollment, exam: Quiz) -> bool:
    if list_used_attempts(exam, enrollment):
        return can_improve_score(exam, enrollment)
    return not (exam.solutions_released or has_closed_for_everyone(exam))


def _is_same_problem(first: SlotProblem, second: SlotProblem) -> bool:
    """Return whether the entries hold versions of one problem, or problems of one family and parts."""
    is_same_outline = get_outline(get_displayed_problem(first)) == get_outline(get_displayed_problem(second))
    return is_same_outline or first.version.problem_id == second.version.problem_id


def _has_shared_key(first: SlotProblem, second: SlotProblem) -> bool:
    return _is_same_problem(first, second) and bool(
        get_repeating_keys(get_displayed_problem(first)) & get_repeating_keys(get_displayed_problem(second))
    )
