"""A course grade as its student sees it, and the score that they need on the remaining work."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
from django.db.models.functions import Coalesce

from quizzes.attempts.queries.release import get_release_status
from quizzes.gradebook.queries.course_grades import CourseGrades, compute_course_grades
from quizzes.gradebook.queries.hundredths import to_hundredths
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.queries.scores import (
    STATUS_CODES,
    ScoreStatus,
    build_score_grid,
    load_quiz_snapshots,
)
from quizzes.gradebook.queries.weighting import compute_category_scores, compute_course_percents
from quizzes.models import Enrollment, Quiz

# The required score is found to a tenth of a per cent.
PROJECTION_STEP_COUNT = 1000
PLACEHOLDER_MAXIMUM = 100_000


class ReleasedGrades(NamedTuple):
    grades: CourseGrades  # one row
    # Missing work whose 0 is not released yet. The student can earn nothing more there.
    missed_quiz_ids: set[int]


class GradeProjection(NamedTuple):
    remaining_quizzes: list[Quiz]
    remaining_category_names: list[str]  # of categories with no published quiz
    # The course percentage in hundredths, if every remaining score is the share i / PROJECTION_STEP_COUNT.
    percents: list[float]

    @property
    def has_remaining_work(self) -> bool:
        return bool(self.remaining_quizzes or self.remaining_category_names)

    @property
    def highest_percent(self) -> float:
        return self.percents[-1] / 100

    def find_required_percent(self, target: Decimal) -> float | None:
        """Return the lowest percentage on all remaining work that reaches `target`, or None if none does."""
        steps = np.flatnonzero(np.array(self.percents) >= to_hundredths(target))
        return 100 * int(steps[0]) / PROJECTION_STEP_COUNT if len(steps) else None


def compute_released_grades(scheme: GradingScheme, student: Enrollment) -> ReleasedGrades:
    """Return the grade of `student` from released marks. A final override waits until none is withheld."""
    published = student.course.quizzes.filter(published=True).exclude(kind=Quiz.Kind.PRACTICE)
    quizzes = load_quiz_snapshots(
        published.order_by(Coalesce("due_at", "closes_at").asc(nulls_last=True), "pk")
    )
    grid = build_score_grid(quizzes, Enrollment.objects.filter(pk=student.pk), [student.pk])
    has_result = ~np.isnan(grid.hundredths) | grid.has_status(ScoreStatus.UNGRADED)
    is_withheld = np.array(
        [
            [
                bool(has) and not get_release_status(quiz).marks
                for quiz, has in zip(quizzes, has_result[0], strict=True)
            ]
        ],
        bool,
    )
    is_missed = is_withheld & grid.has_status(ScoreStatus.MISSING)
    grid.hundredths[is_withheld] = np.nan
    grid.overridden[is_withheld] = False
    grid.status[is_withheld & ~is_missed] = STATUS_CODES[ScoreStatus.WITHHELD]
    draft_papers = student.attempts.filter(quiz__published=False, submitted_at__isnull=False)
    has_withheld_marks = (is_withheld & ~is_missed).any() or draft_papers.exists()
    return ReleasedGrades(
        compute_course_grades(scheme, grid, with_overrides=not has_withheld_marks),
        {quiz.pk for quiz, missed in zip(quizzes, is_missed[0], strict=True) if missed},
    )


def project_grade(released: ReleasedGrades) -> GradeProjection:
    """Compute the course percentage for each uniform score on the remaining work, without extra credit."""
    scheme, grid = released.grades.scheme, released.grades.grid
    maxima = {quiz.pk: to_hundredths(quiz.max_points) for quiz in grid.quizzes}
    steps = np.arange(PROJECTION_STEP_COUNT + 1)
    hundredths = grid.hundredths.repeat(len(steps), axis=0)
    is_unknown = np.isnan(grid.hundredths[0]) & ~grid.has_status(ScoreStatus.EXCUSED)[0]
    uncategorized, remaining_quizzes = scheme.list_uncategorized_quizzes(grid.quizzes), []
    for column in np.flatnonzero(is_unknown).tolist():
        quiz = grid.quizzes[column]
        if quiz.pk in released.missed_quiz_ids:
            hundredths[:, column] = 0
        elif maxima[quiz.pk] and not (scheme.is_optional(quiz) or quiz in uncategorized):
            hundredths[:, column] = steps * maxima[quiz.pk] // PROJECTION_STEP_COUNT
            remaining_quizzes.append(quiz)
    # The quiz id 0 stands for the unpublished work of a category.
    placeholder_scores = steps[:, None] * PLACEHOLDER_MAXIMUM / PROJECTION_STEP_COUNT
    category_scores, remaining_names = [], []
    for category in scheme.list_effective_categories(grid.quizzes):
        if (
            scheme.categories
            and category.weight
            and not category.extra_credit
            and maxima.keys().isdisjoint(category.quiz_ids)
        ):
            remaining_names.append(category.name)
            scores = compute_category_scores(
                category._replace(quiz_ids=[0]), scheme, {0: PLACEHOLDER_MAXIMUM}, placeholder_scores
            )
        else:
            scores = compute_category_scores(category, scheme, maxima, hundredths)
        category_scores.append(scores)
    return GradeProjection(
        remaining_quizzes, remaining_names, compute_course_percents(category_scores, scheme.rounding).tolist()
    )
