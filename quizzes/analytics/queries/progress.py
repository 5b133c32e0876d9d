"""Compute student progress from practice and released marks only, so that it is safe to show students."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from engine.api import SKILLS, MasteryLevel, Part
from quizzes.analytics.queries.graded_attempts import get_marking_schemes, iter_graded_attempts
from quizzes.attempts.queries.release import get_release_status
from quizzes.gradebook.queries.scores import compute_effective_scores, load_quiz_snapshots
from quizzes.models import Attempt, Course, Enrollment, Exercise, Quiz

# A mistake is no longer recurring after this many consecutive problems in its skill without it.
MISTAKE_WINDOW_SIZE = 8

# One problem's result for one skill: (skill name, fraction of points earned, mistake labels).
SkillResult = tuple[str, float, list[str]]


class MasteryUpdate(NamedTuple):
    at: datetime
    skill: str
    level: MasteryLevel


class RecurringMistake(NamedTuple):
    skill: str
    label: str
    times: int

    @property
    def skill_label(self) -> str:
        return SKILLS[self.skill].label


class QuizScore(NamedTuple):
    quiz: Quiz
    points: Decimal
    at: datetime | None  # of the last attempt; None if staff gave the score without one

    @property
    def percent(self) -> float:
        return float(100 * self.points / (self.quiz.max_points or 1))


@dataclass
class StudentProgress:
    levels: dict[str, MasteryLevel] = field(default_factory=dict)  # by name, for attempted skills only
    history: list[MasteryUpdate] = field(default_factory=list)  # oldest first
    mistakes: list[RecurringMistake] = field(default_factory=list)  # most frequent first
    scores: list[QuizScore] = field(default_factory=list)
    exercises: int = 0


def compute_skill_results(marks: Iterable[tuple[Part, float, float, str | None]]) -> list[SkillResult]:
    """Aggregate one problem's `marks`, each (part, points, maximum, mistake label), by skill."""
    sums: dict[str, list] = {}
    for part, points, maximum, mistake in marks:
        row = sums.get(part.skill) or sums.setdefault(part.skill, [0.0, 0.0, []])
        row[0] += points
        row[1] += maximum
        if mistake and mistake not in row[2]:
            row[2].append(mistake)
    return [(skill, min(points / maximum, 1), labels) for skill, (points, maximum, labels) in sums.items()]


def list_released_quizzes(course: Course) -> list[Quiz]:
    quizzes = load_quiz_snapshots(course.quizzes.filter(published=True).order_by("pk"))
    return [quiz for quiz in quizzes if get_release_status(quiz).marks]


def get_student_progress(student: Enrollment) -> StudentProgress:
    progress_by_id = compute_progress_by_student(
        list_released_quizzes(student.course), Enrollment.objects.filter(pk=student.pk)
    )
    return progress_by_id[student.pk]


def compute_progress_by_student(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment]
) -> Mapping[int, StudentProgress]:
    """Return the progress of `students` by enrollment id; it is empty for a student with no work.

    `quizzes` must come from `list_released_quizzes`.
    """
    progress_by_id: dict[int, StudentProgress] = defaultdict(StudentProgress)
    problems: dict[int, list[tuple[datetime, list[SkillResult]]]] = defaultdict(list)
    submission_times: dict[int, datetime] = {}
    schemes = get_marking_schemes(quizzes)
    for attempt in iter_graded_attempts(
        quizzes, Attempt.objects.filter(enrollment__in=students.values("pk"))
    ):
        submission_times[attempt.attempt_id] = attempt.submitted_at
        for entry, marks in attempt.marks.items():
            if scheme := schemes.get(entry):
                results = compute_skill_results(
                    (part, mark[0], maximum, scheme.mistakes.get(mark[2]))
                    for part, maximum in scheme.parts
                    if (mark := marks.get(part.name))
                )
                problems[attempt.student_id].append((attempt.submitted_at, results))
    exercises = Exercise.objects.filter(enrollment__in=students.values("pk"), marked_at__isnull=False)
    for student, marked_at, results in exercises.values_list("enrollment", "marked_at", "results"):
        if marked_at and results:
            problems[student].append((marked_at, results))
            progress_by_id[student].exercises += 1
    for student, student_problems in problems.items():
        _replay_results(progress_by_id[student], sorted(student_problems, key=itemgetter(0)))
    for student, score in _iter_quiz_scores(quizzes, students, submission_times):
        progress_by_id[student].scores.append(score)
    return progress_by_id


def _replay_results(progress: StudentProgress, problems: list[tuple[datetime, list[SkillResult]]]) -> None:
    levels, initial_level = progress.levels, MasteryLevel()
    mistake_counts: Counter[tuple[str, str]] = Counter()
    last_occurrences = {}
    for timestamp, results in problems:
        for skill, result, mistakes in results:
            level = levels[skill] = levels.get(skill, initial_level).add_result(result)
            progress.history.append(MasteryUpdate(timestamp, skill, level))
            for label in mistakes:
                mistake_counts[skill, label] += 1
                last_occurrences[skill, label] = level.problems
    progress.mistakes = [
        RecurringMistake(skill, label, count)
        for (skill, label), count in mistake_counts.most_common()
        if levels[skill].problems - last_occurrences[skill, label] < MISTAKE_WINDOW_SIZE
    ]


def _iter_quiz_scores(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], submission_times: Mapping[int, datetime]
) -> Iterator[tuple[int, QuizScore]]:
    by_id = {quiz.pk: quiz for quiz in quizzes}
    for (student, quiz_id), score in compute_effective_scores(quizzes, students).items() if quizzes else ():
        if score.points is not None:
            timestamps = [
                submission_times[attempt.attempt_id]
                for attempt in score.attempts
                if attempt.attempt_id in submission_times
            ]
            yield student, QuizScore(by_id[quiz_id], score.points, max(timestamps, default=None))
