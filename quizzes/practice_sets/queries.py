"""Derive practice targets from an exam's marks, and read the sets that hold them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import isclose
from typing import NamedTuple

from django.db.models import QuerySet

from engine.api import SKILLS
from quizzes.analytics.queries.graded_attempts import get_marking_schemes, iter_graded_attempts
from quizzes.attempts.queries.visibility import get_visibility
from quizzes.gradebook.queries.scores import load_quiz_snapshots
from quizzes.models import Attempt, Enrollment, Job, PracticeSet, Quiz

JOB_KIND = "practice_sets"
MAX_TARGETS = 6


class PracticeTarget(NamedTuple):
    skill: str
    mistake: str  # its label, or "" if points were lost without a named mistake
    problem_title: str

    @property
    def skill_label(self) -> str:
        return SKILLS[self.skill].label


class TargetStatus(NamedTuple):
    target: PracticeTarget
    exercise_count: int
    is_done: bool


def compute_targets(quiz_id: int, student_ids: Iterable[int]) -> dict[int, list[PracticeTarget]]:
    """Return the targets of each of `student_ids` who lost points, by enrollment id."""
    quizzes = load_quiz_snapshots(Quiz.objects.filter(pk=quiz_id))
    schemes = get_marking_schemes(quizzes)
    losses: dict[int, dict[PracticeTarget, float]] = defaultdict(lambda: defaultdict(float))
    for attempt in iter_graded_attempts(quizzes, Attempt.objects.filter(enrollment__in=list(student_ids))):
        for entry in attempt.marks.keys() & schemes.keys():
            scheme = schemes[entry]
            for part, maximum in scheme.parts:
                if (mark := attempt.marks[entry].get(part.name)) and mark[0] < maximum:
                    target = PracticeTarget(part.skill, scheme.mistakes.get(mark[2], ""), scheme.title)
                    losses[attempt.student_id][target] += maximum - mark[0]
    return {student_id: _rank_targets(student_losses) for student_id, student_losses in losses.items()}


def _rank_targets(losses: dict[PracticeTarget, float]) -> list[PracticeTarget]:
    """Return the named mistakes by points lost, and then the other skills in which points were lost."""
    targets: dict[tuple[str, str], PracticeTarget] = {}
    for target in sorted(losses, key=lambda target: (not target.mistake, -losses[target], target)):
        if target.mistake or all(skill != target.skill for skill, _ in targets):
            targets.setdefault((target.skill, target.mistake), target)
    return list(targets.values())[:MAX_TARGETS]


def list_target_statuses(quiz: Quiz, student: Enrollment) -> list[TargetStatus]:
    """Return the targets of `student` from the current marks, so that they follow a regrade at once.

    A target is done once an exercise for it has full marks in its skill.
    """
    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    exercises = student.exercises.filter(quiz=quiz, marked_at__isnull=False)
    for skill, mistake, results in exercises.values_list("skill", "mistake", "results"):
        shares[skill, mistake] += [share for result_skill, share, _ in results if result_skill == skill]
    return [
        TargetStatus(target, len(shares[target[:2]]), any(isclose(share, 1) for share in shares[target[:2]]))
        for target in compute_targets(quiz.pk, [student.pk]).get(student.pk, [])
    ]


def list_visible_sets(student: Enrollment) -> list[PracticeSet]:
    """Return the sets of `student` whose exam's marks they may see, newest first."""
    sets = student.practice_sets.select_related("quiz__course").order_by("-quiz")
    return [row for row in sets if get_visibility(student, row.quiz).marks]


def count_targets(quiz: Quiz, students: QuerySet[Enrollment]) -> tuple[int, list[tuple[PracticeTarget, int]]]:
    """Return the number of sets of `students`, and each target with its student count, commonest first."""
    sets = quiz.practice_sets.filter(enrollment__in=students.values("pk"))
    rows = list(sets.values_list("targets", flat=True))
    counts = Counter((skill, mistake) for targets in rows for skill, mistake, _ in targets)
    return len(rows), [(PracticeTarget(*key, ""), count) for key, count in counts.most_common()]


def find_latest_job(quiz: Quiz) -> Job | None:
    return (
        Job.objects.filter(course=quiz.course_id, kind=JOB_KIND, payload__quiz=quiz.pk).order_by("pk").last()
    )
