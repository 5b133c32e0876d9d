"""One student's course grade, itemized by category and quiz."""

from decimal import Decimal
from typing import NamedTuple

from quizzes.gradebook.queries.course_grades import CourseGrades, CourseTotal
from quizzes.gradebook.queries.hundredths import convert_to_points, from_hundredths
from quizzes.gradebook.queries.schemes import WeightedCategory
from quizzes.gradebook.queries.scores import MISSING, EffectiveScore, is_counted_in_total
from quizzes.models import Quiz


class BreakdownLine(NamedTuple):
    quiz: Quiz
    score: EffectiveScore
    is_dropped: bool = False


class CategoryBreakdown(NamedTuple):
    category: WeightedCategory
    lines: list[BreakdownLine]
    points: Decimal
    out_of: Decimal
    percent: Decimal | None  # None if nothing counts
    final_share: Decimal  # per cent of the grade once every category counts
    current_share: Decimal  # per cent of the grade now


class GradeBreakdown(NamedTuple):
    total: CourseTotal
    calculated_percent: Decimal | None
    categories: list[CategoryBreakdown]
    uncounted_lines: list[BreakdownLine]


def build_grade_breakdown(grades: CourseGrades) -> GradeBreakdown:
    """Itemize `grades`, which must have exactly one row."""
    grid, [student_id], [total] = grades.grid, grades.grid.student_ids, grades.list_totals()
    scores = grid.build_scores()
    lines = [BreakdownLine(quiz, scores.get((student_id, quiz.pk), MISSING)) for quiz in grid.quizzes]
    weighted = [row for row in grades.categories if not row.category.extra_credit]
    final_weight = sum(row.category.weight for row in weighted)
    current_weight = sum(row.category.weight for row in weighted if row.possible[0])
    categories = [
        CategoryBreakdown(
            row.category,
            [
                line._replace(is_dropped=bool(is_dropped))
                for line, is_dropped in zip(lines, row.dropped[0], strict=True)
                if line.quiz.pk in row.category.quiz_ids and is_counted_in_total(line.quiz)
            ],
            from_hundredths(int(row.earned[0])),
            from_hundredths(int(row.possible[0])),
            convert_to_points(row.compute_percents())[0],
            100 * row.category.weight / (final_weight or 1),
            100 * row.category.weight / (current_weight or 1),
        )
        for row in grades.categories
    ]
    counted_ids = {line.quiz.pk for category in categories for line in category.lines}
    uncounted_lines = [line for line in lines if line.quiz.pk not in counted_ids]
    return GradeBreakdown(
        total, convert_to_points(grades.calculated_percents)[0], categories, uncounted_lines
    )
