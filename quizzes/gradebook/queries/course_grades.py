"""Course grades from a score grid: the single calculation behind every page, export and API route."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from quizzes.db.arrays import build_id_subquery
from quizzes.gradebook.queries.hundredths import Hundredths, convert_to_points, to_hundredths
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.queries.scores import ScoreGrid, is_counted_in_total
from quizzes.gradebook.queries.weighting import (
    CategoryScores,
    assign_letters,
    compute_category_scores,
    compute_course_percents,
)
from quizzes.models import FinalGradeOverride, Quiz


class CourseTotal(NamedTuple):
    """`points` and `out_of` are sums before weights and drops. Each field is None if nothing counts."""

    points: Decimal | None
    out_of: Decimal | None
    percent: Decimal | None
    letter: str | None
    overridden: bool


class CourseGrades(NamedTuple):
    """The course grades of a grid's rows. Percentages are in hundredths, with NaN if nothing counts."""

    grid: ScoreGrid
    scheme: GradingScheme
    categories: list[CategoryScores]
    calculated_percents: Hundredths
    percents: Hundredths  # after final grade overrides
    letters: list[str | None]
    overridden: list[bool]

    def compute_point_sums(self) -> tuple[Hundredths, Hundredths]:
        """Return each row's earned and possible hundredths, before weights and drops."""
        unweighted = GradingScheme(extra_credit_quiz_ids=self.scheme.extra_credit_quiz_ids)
        [sums] = compute_categories(unweighted, self.grid.quizzes, self.grid.hundredths)
        is_counted = (sums.earned + sums.possible) > 0
        return np.where(is_counted, sums.earned, np.nan), np.where(is_counted, sums.possible, np.nan)

    def list_totals(self) -> list[CourseTotal]:
        points, out_of = map(convert_to_points, self.compute_point_sums())
        percents = convert_to_points(self.percents)
        return list(map(CourseTotal, points, out_of, percents, self.letters, self.overridden, strict=True))


def compute_categories(
    scheme: GradingScheme, quizzes: Sequence[Quiz], hundredths: Hundredths
) -> list[CategoryScores]:
    """Return the scores of each effective category. `hundredths` has a column for each of `quizzes`."""
    maxima = {quiz.pk: to_hundredths(quiz.max_points) for quiz in quizzes}
    counted = np.where([is_counted_in_total(quiz) for quiz in quizzes], hundredths, np.nan)
    return [
        compute_category_scores(category, scheme, maxima, counted)
        for category in scheme.list_effective_categories(quizzes)
    ]


def compute_course_grades(
    scheme: GradingScheme, grid: ScoreGrid, *, with_overrides: bool = True
) -> CourseGrades:
    categories = compute_categories(scheme, grid.quizzes, grid.hundredths)
    calculated_percents = compute_course_percents(categories, scheme.rounding)
    overrides = _load_final_overrides(grid.student_ids) if with_overrides else {}
    rows = {row: overrides[pk] for row, pk in enumerate(grid.student_ids) if pk in overrides}
    percents = calculated_percents.copy()
    for row, (percent, _) in rows.items():
        if percent is not None:
            percents[row] = to_hundredths(percent)
    letters = assign_letters(scheme, percents)
    for row, (_, letter) in rows.items():
        letters[row] = letter or letters[row]
    overridden = [pk in overrides for pk in grid.student_ids]
    return CourseGrades(grid, scheme, categories, calculated_percents, percents, letters, overridden)


def _load_final_overrides(student_ids: Iterable[int]) -> dict[int, tuple[Decimal | None, str]]:
    overrides = FinalGradeOverride.objects.filter(enrollment__in=build_id_subquery(student_ids))
    return {
        pk: (percent, letter)
        for pk, percent, letter in overrides.values_list("enrollment", "percent", "letter")
    }
