"""A course's grading scheme as an immutable value, which may be stored or a preview."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from quizzes.gradebook.queries.scores import is_counted_in_total
from quizzes.models import Course, Quiz


class WeightedCategory(NamedTuple):
    name: str
    weight: Decimal
    drop_lowest: int = 0
    quiz_ids: Sequence[int] = ()
    extra_credit: bool = False


class LetterMinimum(NamedTuple):
    letter: str
    minimum: Decimal  # per cent


class GradingScheme(NamedTuple):
    categories: Sequence[WeightedCategory] = ()
    letters: Sequence[LetterMinimum] = ()  # highest minimum first
    extra_credit_quiz_ids: Sequence[int] = ()
    rounding: str = Course.Rounding.HUNDREDTH
    late_days: int = 0
    late_days_per_quiz: int = 2
    send_zeros_to_lms: bool = True

    @property
    def is_points_only(self) -> bool:
        """Whether a total is shown as points, since there are no weights or letters."""
        return not (self.categories or self.letters)

    @property
    def rounding_label(self) -> str:
        return Course.Rounding(self.rounding).label

    def list_effective_categories(self, quizzes: Sequence[Quiz]) -> Sequence[WeightedCategory]:
        """Return `categories`, or one category of all `quizzes` if the course is graded on total points."""
        return self.categories or [
            WeightedCategory("All work", Decimal(100), 0, [quiz.pk for quiz in quizzes])
        ]

    def list_uncategorized_quizzes(self, quizzes: Sequence[Quiz]) -> list[Quiz]:
        """Return the graded `quizzes` that the course grade omits because they are in no category."""
        categorized_ids = {
            pk for category in self.list_effective_categories(quizzes) for pk in category.quiz_ids
        }
        return [quiz for quiz in quizzes if quiz.pk not in categorized_ids and is_counted_in_total(quiz)]

    def get_quiz_note(self, quiz: Quiz) -> str:
        """Return the text that precedes the maximum of `quiz` in a column heading."""
        if not is_counted_in_total(quiz):
            return "practice, "
        return "extra credit, " if quiz.pk in self.extra_credit_quiz_ids else ""

    def is_optional(self, quiz: Quiz) -> bool:
        """Return whether `quiz` is extra credit, by itself or through its category."""
        return quiz.pk in self.extra_credit_quiz_ids or any(
            category.extra_credit and quiz.pk in category.quiz_ids for category in self.categories
        )


def load_grading_scheme(course: Course) -> GradingScheme:
    # One query reads the categories with their quizzes, so a concurrent save cannot separate them.
    rows = course.grade_categories.order_by("position", "quizzes").values_list(
        "name", "weight", "drop_lowest", "extra_credit", "quizzes", "quizzes__kind"
    )
    categories = [
        WeightedCategory(
            name,
            weight,
            drop_lowest,
            [pk for *_, pk, kind in members if pk and kind != Quiz.Kind.PRACTICE],
            extra_credit,
        )
        for (name, weight, drop_lowest, extra_credit), members in groupby(rows, lambda row: row[:4])
    ]
    extra_credit_quizzes = course.quizzes.filter(extra_credit=True).exclude(kind=Quiz.Kind.PRACTICE)
    return GradingScheme(
        categories,
        list(map(LetterMinimum._make, course.letter_cutoffs.values_list("letter", "minimum"))),
        list(extra_credit_quizzes.order_by("pk").values_list("pk", flat=True)),
        course.grade_rounding,
        course.late_days,
        course.late_days_per_quiz,
        course.sends_missing_zeros,
    )
