"""Class-level and part-level statistics of marks."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from engine.api import SKILLS, MasteryLevel, Part, PartStatistics, compute_part_statistics
from quizzes.analytics.queries.graded_attempts import get_marking_schemes, iter_graded_attempts
from quizzes.gradebook.queries.scores import compute_effective_scores
from quizzes.models import Attempt, Enrollment, Mastery, Quiz, Resemblance


class ClassMistake(NamedTuple):
    skill: str
    label: str
    # By student id: the attempt id in a quiz report, or the occurrence count in a course report.
    students: dict[int, int]

    @property
    def skill_label(self) -> str:
        return SKILLS[self.skill].label


class PartStatisticsRow(NamedTuple):
    number: int  # of its problem, in the quiz's order
    problem: str
    part: Part
    statistics: PartStatistics


class QuizInsight(NamedTuple):
    students: int
    parts: list[PartStatisticsRow]
    mistakes: list[ClassMistake]


class ClassInsight(NamedTuple):
    levels: dict[int, dict[str, MasteryLevel]]  # by student id, for students with any result
    mistakes: list[ClassMistake]
    scores: dict[int, dict[int, float]]  # released points by quiz id, then by student id
    course_percents: list[float]  # from released marks


def list_score_percents(quiz: Quiz, students: QuerySet[Enrollment]) -> list[float]:
    maximum, scores = quiz.max_points or 1, compute_effective_scores([quiz], students).values()
    return [float(100 * score.points / maximum) for score in scores if score.points is not None]


def compute_quiz_insight(quiz: Quiz, students: QuerySet[Enrollment]) -> QuizInsight:
    """Compute statistics from first attempts, since later ones follow feedback. `quiz` must be pinned."""
    schemes = get_marking_schemes([quiz])
    graded = Attempt.objects.filter(state=Attempt.State.GRADED, retry_number=0)
    earlier = graded.filter(quiz=quiz, enrollment=OuterRef("enrollment"), number__lt=OuterRef("number"))
    attempts = graded.filter(~Exists(earlier), enrollment__in=students.values("pk"))
    parts = [
        (number, entry, part, maximum)
        for number, (entry, scheme) in enumerate(schemes.items(), 1)
        for part, maximum in scheme.parts
    ]
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    for column, (_, entry, part, _) in enumerate(parts):
        columns[entry][part.name] = column
    rows = []
    students_by_mistake: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for attempt in iter_graded_attempts([quiz], attempts):
        row = [np.nan] * len(parts)
        for entry, marks in attempt.marks.items():
            for name, column in columns[entry].items():
                if mark := marks.get(name):
                    row[column] = mark[0]
                    if mark[2] and (label := schemes[entry].mistakes.get(mark[2])):
                        students_by_mistake[parts[column][2].skill, label][attempt.student_id] = (
                            attempt.attempt_id
                        )
        rows.append(row)
    points = np.array(rows, dtype=float).reshape(len(rows), len(parts))
    statistics = compute_part_statistics(points, np.array([maximum for *_, maximum in parts]))
    answered = [
        PartStatisticsRow(number, schemes[entry].title, part, part_stats)
        for (number, entry, part, _), part_stats in zip(parts, statistics, strict=True)
        if part_stats.students
    ]
    return QuizInsight(len(rows), answered, _rank_mistakes(students_by_mistake))


def compute_class_insight(students: QuerySet[Enrollment]) -> ClassInsight:
    """Aggregate the stored `Mastery` rows of `students`."""
    levels, course_percents = {}, []
    students_by_mistake: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    rows = Mastery.objects.filter(enrollment__in=students.values("pk"))
    for student, student_levels, mistakes, student_scores, course_percent in rows.values_list(
        "enrollment", "levels", "mistakes", "scores", "course_percent"
    ).iterator():
        if course_percent is not None:
            course_percents.append(course_percent)
        if student_levels:
            levels[student] = {skill: MasteryLevel(*level) for skill, level in student_levels.items()}
        for skill, label, occurrence_count in mistakes:
            students_by_mistake[skill, label][student] = occurrence_count
        for quiz_id, points in student_scores:
            scores[quiz_id][student] = points
    return ClassInsight(levels, _rank_mistakes(students_by_mistake), dict(scores), course_percents)


def _rank_mistakes(students_by_mistake: Mapping[tuple[str, str], dict[int, int]]) -> list[ClassMistake]:
    mistakes = [ClassMistake(*key, students) for key, students in students_by_mistake.items()]
    return sorted(mistakes, key=lambda mistake: (-len(mistake.students), mistake.label, mistake.skill))


def list_similarity_matches(
    quiz: Quiz, students: QuerySet[Enrollment], visible: QuerySet[Enrollment]
) -> QuerySet:
    """Return the similarity matches of `students` in `quiz`, most significant first.

    The `shows_source` annotation is whether the other student is in `visible`.
    """
    rows = Resemblance.objects.filter(attempt__quiz=quiz, attempt__enrollment__in=students.values("pk"))
    annotated = rows.annotate(shows_source=Q(source__enrollment__in=visible.values("pk")))
    return annotated.select_related("attempt__enrollment", "source__enrollment").order_by("chance", "pk")
