"""The problems that a mastery assignment can use, and students' progress in it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import Count, QuerySet

from engine.api import SKILLS, CompiledProblem, Mark, MasteryLevel, Part
from quizzes.attempts.queries.practice_availability import ProblemsBySkill, group_builtin_problems
from quizzes.attempts.queries.release import find_repeating_parts
from quizzes.models import Course, Enrollment, Quiz, SkillProgress, Slot


class SkillStatus(NamedTuple):
    slot: Slot
    level: MasteryLevel
    is_reached: bool

    @property
    def label(self) -> str:
        return SKILLS[self.slot.skill].label

    @property
    def stage(self) -> str:
        return "Reached" if self.is_reached else "On the way" if self.level.problems else "Not started"

    @property
    def tone(self) -> str:
        return "tag-good" if self.is_reached else "tag-accent" if self.level.problems else ""


def list_credited_parts(problem: CompiledProblem, skill: str) -> list[Part]:
    """Return the parts of `problem` in `skill`, except those whose key can be memorized."""
    repeating = find_repeating_parts(problem)
    return [
        part for part in problem.parts if part.skill == skill and part.points and part.name not in repeating
    ]


def compute_credited_result(problem: CompiledProblem, skill: str, marks: Mapping[str, Mark]) -> float:
    """Return the share, from 0 to 1, of the points of `list_credited_parts` that `marks` earn."""
    parts = list_credited_parts(problem, skill)
    return sum(marks[part.name].credit * part.points for part in parts) / sum(part.points for part in parts)


def select_mastery_problems(
    course: Course, available: ProblemsBySkill, skill: str
) -> dict[str, CompiledProblem]:
    """Return the problems of `available` that can earn credit in `skill`, by slug.

    If exams withhold them all, return the built-in ones that have no repeating key. Those reveal no exam's
    key, and without them the assignment could not be finished.
    """
    problems = {
        slug: problem
        for slug, problem in available.get(skill, {}).items()
        if list_credited_parts(problem, skill)
    }
    return problems or {
        slug: problem
        for slug, problem in group_builtin_problems(course).get(skill, {}).items()
        if list_credited_parts(problem, skill) and not find_repeating_parts(problem)
    }


def has_reached_level(quiz: Quiz, level: MasteryLevel) -> bool:
    return level.percent >= quiz.mastery_percent and level.problems >= quiz.mastery_problem_count


def get_skill_statuses(quiz: Quiz, students: Sequence[Enrollment]) -> dict[Enrollment, list[SkillStatus]]:
    """Return the status of each of `students` in each skill of `quiz`."""
    slots = list(quiz.slots.all())
    rows = SkillProgress.objects.filter(slot__in=slots, enrollment__in=students)
    progress = {(row.enrollment_id, row.slot_id): row for row in rows}

    def build_status(student: Enrollment, slot: Slot) -> SkillStatus:
        row = progress.get((student.pk, slot.pk)) or SkillProgress()
        return SkillStatus(slot, MasteryLevel(row.mean, row.problem_count), row.reached_at is not None)

    return {student: [build_status(student, slot) for slot in slots] for student in students}


def count_students_reached(quiz: Quiz, students: QuerySet[Enrollment]) -> dict[int, int]:
    """Return the number of `students` who have reached each skill of `quiz`, by slot id."""
    reached = SkillProgress.objects.filter(
        slot__quiz=quiz, enrollment__in=students.values("pk"), reached_at__isnull=False
    )
    return dict(reached.values_list("slot").annotate(Count("pk")))
