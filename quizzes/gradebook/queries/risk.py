"""Find the students who are at risk of failing, with the reasons."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from django.db.models import Q
from django.utils import timezone
from numpy.typing import NDArray

from quizzes.gradebook.queries.class_policies import (
    AccommodatedDates,
    build_policy_cache,
    select_accommodated_dates,
)
from quizzes.gradebook.queries.course_grades import CourseGrades, CourseTotal
from quizzes.gradebook.queries.hundredths import to_hundredths
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.queries.scores import ScoreStatus, is_counted_in_total
from quizzes.models import Quiz

DEFAULT_THRESHOLD = Decimal(60)
MIN_SKIPPED_COUNT = 2
RECENT_SCORE_COUNT = 2
MIN_EARLIER_SCORE_COUNT = 2
MIN_DECLINE = 20  # percentage points


class StudentRisk(NamedTuple):
    student_id: int
    total: CourseTotal
    is_below_threshold: bool
    missing_quizzes: list[Quiz]
    overdue_quizzes: list[Quiz]  # past due and not started, but not closed
    decline: tuple[float, float] | None  # the mean percentages of earlier and of recent scores

    @property
    def sort_key(self) -> tuple[bool, Decimal]:
        return not self.is_below_threshold, self.total.percent or Decimal(0)


def get_default_threshold(scheme: GradingScheme) -> Decimal:
    """Return the lowest cut-off above 0, which is usually the pass mark."""
    return min((minimum for _, minimum in scheme.letters if minimum), default=DEFAULT_THRESHOLD)


def iter_students_at_risk(grades: CourseGrades, threshold: Decimal) -> Iterator[StudentRisk]:
    """Yield the rows of `grades` that are at risk. The grid's quizzes must be in order of date."""
    grid, scheme = grades.grid, grades.scheme
    uncategorized = scheme.list_uncategorized_quizzes(grid.quizzes)
    maxima = np.array([to_hundredths(quiz.max_points) for quiz in grid.quizzes])
    is_required = (maxima > 0) & np.array(
        [
            is_counted_in_total(quiz) and not scheme.is_optional(quiz) and quiz not in uncategorized
            for quiz in grid.quizzes
        ],
        bool,
    )
    is_unstarted = grid.has_status(ScoreStatus.MISSING) & is_required
    is_missing = is_unstarted & (grid.hundredths == 0)
    is_overdue = _find_past_due(grid.quizzes, grid.student_ids, is_unstarted & ~is_missing)
    is_marked = grid.has_status(ScoreStatus.GRADED) & is_required
    is_recent = is_marked & (is_marked[:, ::-1].cumsum(axis=1)[:, ::-1] <= RECENT_SCORE_COUNT)
    is_earlier = is_marked & ~is_recent
    percents = 100 * grid.hundredths / maxima.clip(1)
    earlier, recent = (
        percents.sum(axis=1, where=mask) / mask.sum(axis=1).clip(1) for mask in (is_earlier, is_recent)
    )
    has_declined = (is_earlier.sum(axis=1) >= MIN_EARLIER_SCORE_COUNT) & (
        (earlier - recent).round(6) >= MIN_DECLINE
    )
    is_below = grades.percents < to_hundredths(threshold)
    has_skipped = (is_missing | is_overdue).sum(axis=1) >= MIN_SKIPPED_COUNT
    totals = grades.list_totals()
    for row in np.flatnonzero(is_below | has_skipped | has_declined).tolist():
        yield StudentRisk(
            grid.student_ids[row],
            totals[row],
            bool(is_below[row]),
            [grid.quizzes[column] for column in is_missing[row].nonzero()[0].tolist()],
            [grid.quizzes[column] for column in is_overdue[row].nonzero()[0].tolist()],
            (float(earlier[row]), float(recent[row])) if has_declined[row] else None,
        )


def _find_past_due(
    quizzes: Sequence[Quiz], student_ids: Sequence[int], candidates: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Return the `candidates`, of shape (students, quizzes), that are online and past their own due time."""
    now, get_policy = timezone.now(), build_policy_cache(quizzes)

    def is_past_due(quiz: Quiz, dates: AccommodatedDates) -> bool:
        due_at = get_policy(quiz.pk, 1, dates).due_at
        return quiz.published and not quiz.paper_only and due_at is not None and due_at < now

    mask = candidates & np.array([is_past_due(quiz, ()) for quiz in quizzes], bool)
    rows = {pk: row for row, pk in enumerate(student_ids)}
    columns = {quizzes[column].pk: column for column in np.flatnonzero(mask.any(axis=0)).tolist()}
    for student_id, quiz_id, *dates in select_accommodated_dates(Q(quiz__in=list(columns))):
        if student_id in rows:
            mask[rows[student_id], columns[quiz_id]] &= is_past_due(quizzes[columns[quiz_id]], tuple(dates))
    return mask
