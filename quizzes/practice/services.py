"""Create practice exercises and mark them synchronously."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from random import SystemRandom
from typing import Any

from django.db import transaction
from django.utils import timezone

from engine.api import (
    Answers,
    CompiledProblem,
    Mark,
    Verdict,
    choose_next_skill,
    inline_data,
    load_builtin_specs,
)
from quizzes.accounts.services import audit
from quizzes.analytics.queries.progress import (
    SkillResult,
    StudentProgress,
    compute_skill_results,
    get_student_progress,
    list_released_quizzes,
)
from quizzes.analytics.services.mastery import store_mastery
from quizzes.attempts.queries.practice_availability import (
    find_running_exam,
    get_available_problems,
    get_exercise_problem,
    is_exercise_withheld,
    parse_version_id,
)
from quizzes.attempts.services.item_builder import get_fresh_variant
from quizzes.banks.services.datasets import store_datasets
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.models import AttemptItem, Course, Enrollment, Exercise, PracticeProblem, SlotProblem

MAX_EXERCISES_PER_DAY = 500
MIN_MISTAKE_REPEATS = 2  # occurrences of a mistake before selection favours it
SAME_PROBLEM_WEIGHT = 4  # for "another like this"; each other problem of the family has weight 1

_random = SystemRandom()


class BlankAnswersError(BusinessRuleError):
    """Some parts are blank, and the student has not confirmed that this is intended."""


def start_exercise(student: Enrollment, skill: str = "", *, after: Exercise | None = None) -> Exercise:
    """Return an unmarked exercise for `student` in `skill`, or else in the recommended skill.

    If `after` is marked, prefer a similar problem. If it is unmarked, skip it and prefer another.
    """
    reject_during_exam(student)
    problems_by_skill, progress = get_available_problems(student), get_student_progress(student)
    skill = after.skill if after else skill or choose_next_skill(progress.levels, problems_by_skill) or ""
    if skill not in problems_by_skill:
        raise BusinessRuleError("There is nothing to practise in that skill just now. Choose another.")
    weights = _compute_problem_weights(problems_by_skill[skill], skill, progress, after)
    [slug] = _random.choices(list(weights), list(weights.values()))
    return store_exercise(build_exercise(student, skill, slug, problems_by_skill[skill][slug]), after=after)


def build_exercise(
    student: Enrollment, skill: str, slug: str, problem: CompiledProblem, **fields: Any
) -> Exercise:
    """Return an unsaved exercise on a new variant of `problem`, whose key in `ProblemsBySkill` is `slug`."""
    conventions, variant = student.course.conventions, get_fresh_variant(problem)
    if version_id := parse_version_id(slug):
        spec: Mapping[str, Any] = {"title": problem.spec.title, "family": problem.family.name}
        entry = SlotProblem(version_id=version_id, conventions=conventions)
        store_datasets([AttemptItem(entry=entry, variant=variant)])
    else:
        spec, variant = load_builtin_specs()[slug], inline_data(variant)
    return Exercise(
        enrollment=student,
        skill=skill,
        slug=slug,
        version_id=version_id,
        spec=spec,
        conventions=conventions,
        variant=variant,
        **fields,
    )


@transaction.atomic
def store_exercise(exercise: Exercise, *, after: Exercise | None = None) -> Exercise:
    """Skip `after` if it is unfinished. Return the unfinished exercise like `exercise`, or else save it."""
    student = exercise.enrollment
    # A concurrent duplicate request blocks here, and then finds this exercise.
    lock_row(Enrollment, student.pk)
    unfinished = student.exercises.filter(
        skill=exercise.skill, quiz=exercise.quiz_id, mistake=exercise.mistake, marked_at=None, skipped_at=None
    )
    if after:
        unfinished.filter(pk=after.pk).update(skipped_at=timezone.now())
    if existing_exercise := unfinished.first():
        if not is_exercise_withheld(existing_exercise):
            return existing_exercise
        unfinished.update(skipped_at=timezone.now())
    recent_exercises = student.exercises.filter(created_at__gt=timezone.now() - timedelta(days=1))
    if recent_exercises.count() >= MAX_EXERCISES_PER_DAY:
        raise BusinessRuleError(
            f"That makes {MAX_EXERCISES_PER_DAY} problems in a day. Rest, and come back tomorrow."
        )
    exercise.save()
    return exercise


@transaction.atomic
def set_practice_problems(actor: Enrollment, problem_ids: Collection[int]) -> None:
    """Make `problem_ids` the instructors' problems that the course of `actor` offers for practice."""
    course = lock_row(Course, actor.course_id)
    course.practice_problems.all().delete()
    PracticeProblem.objects.bulk_create(
        PracticeProblem(course=course, problem_id=pk) for pk in set(problem_ids)
    )
    audit.record_event(actor, f"Offered {len(set(problem_ids))} of the staff's own problems for practice.")


def _compute_problem_weights(
    problems: Mapping[str, CompiledProblem], skill: str, progress: StudentProgress, after: Exercise | None
) -> dict[str, float]:
    if after and after.marked_at:
        # Always random: otherwise a change of problem would reveal that an exam contains it.
        same_family_slugs = [
            slug for slug, problem in problems.items() if problem.family.name == after.spec["family"]
        ]
        return {
            slug: SAME_PROBLEM_WEIGHT if slug == after.slug else 1 for slug in same_family_slugs or problems
        }
    repeated = [
        mistake
        for mistake in progress.mistakes
        if mistake.skill == skill and mistake.times >= MIN_MISTAKE_REPEATS
    ]
    weights = {}
    for slug, problem in problems.items():
        parts, mistake_labels = problem.parts, problem.part_mistake_labels
        skill_share = sum(part.skill == skill for part in parts) / len(parts)
        weights[slug] = skill_share * (
            1 + 2 * sum(mistake.times for mistake in repeated if mistake.label in mistake_labels)
        )
    if after and len(weights) > 1:
        weights.pop(after.slug, None)
    return weights


def mark_exercise(exercise: Exercise, answers: Answers, *, allow_blanks: bool = False) -> None:
    """Store `answers` on `exercise` and mark them. Do nothing if it is already marked."""
    marks = grade_exercise(exercise, answers, allow_blanks=allow_blanks)
    if marks is not None and store_exercise_marks(exercise, answers, marks):
        refresh_mastery(exercise.enrollment)


def grade_exercise(exercise: Exercise, answers: Answers, *, allow_blanks: bool) -> dict[str, Mark] | None:
    """Store `answers` on `exercise` and return their marks, or None if it is already marked.

    The answers stay stored even if marking is rejected.
    """
    if not Exercise.objects.filter(pk=exercise.pk, marked_at=None).update(answers=answers):
        return None
    student, problem = exercise.enrollment, get_exercise_problem(exercise)
    reject_during_exam(student)
    [marks] = problem.mark_answers([exercise.variant], [answers])
    verdicts = [mark.verdict for mark in marks.values()]
    if Verdict.UNREADABLE in verdicts:
        raise BusinessRuleError(
            "An answer could not be read, so nothing has been marked. Correct it and check again."
        )
    if (blank_count := verdicts.count(Verdict.BLANK)) and not allow_blanks:
        raise BlankAnswersError(
            f"{blank_count} part{' has' if blank_count == 1 else 's have'} no answer yet."
        )
    return marks


def store_exercise_marks(exercise: Exercise, answers: Answers, marks: Mapping[str, Mark]) -> bool:
    """Finish `exercise` with `answers` and their `marks`. Return False if another request did so first."""
    results = compute_exercise_results(get_exercise_problem(exercise), marks)
    unmarked = Exercise.objects.filter(pk=exercise.pk, marked_at=None)
    return bool(unmarked.update(answers=answers, results=results, marked_at=timezone.now()))


def refresh_mastery(student: Enrollment) -> None:
    store_mastery(list_released_quizzes(student.course), Enrollment.objects.filter(pk=student.pk))


def compute_exercise_results(problem: CompiledProblem, marks: Mapping[str, Mark]) -> list[SkillResult]:
    """Return the skill results of `marks`, or none if all are blank: the student only read the solution."""
    marked = [(part, marks[part.name]) for part in problem.parts]
    if all(mark.verdict == Verdict.BLANK for _, mark in marked):
        return []
    return compute_skill_results(
        (part, mark.credit * part.points, part.points, problem.mistakes.get(mark.mistake or ""))
        for part, mark in marked
    )


def reject_during_exam(student: Enrollment) -> None:
    if find_running_exam(student):
        raise BusinessRuleError("Practice is paused until you have handed in your exam.")
