"""The arithmetic of a course grade: drops, weights, rounding and letters. It is exact, and reads no table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quizzes.db.arrays import IntegerArray
from quizzes.gradebook.queries.hundredths import Hundredths, divide_half_up, to_hundredths
from quizzes.gradebook.queries.schemes import GradingScheme, WeightedCategory
from quizzes.models import Course

ONE_HUNDRED_PERCENT = 10_000  # in hundredths of a per cent
ROUNDING_STEPS: dict[str, int] = {
    Course.Rounding.HUNDREDTH: 1,
    Course.Rounding.TENTH: 10,
    Course.Rounding.WHOLE: 100,
}


class CategoryScores(NamedTuple):
    """A category's hundredths after drops, for each row. Nothing counts where `possible` is 0."""

    category: WeightedCategory
    earned: IntegerArray
    possible: IntegerArray
    dropped: NDArray[np.bool_]  # of shape (rows, quizzes)

    def compute_percents(self) -> Hundredths:
        return divide_half_up(
            ONE_HUNDRED_PERCENT * self.earned.astype(float), np.where(self.possible, self.possible, np.nan)
        )


def compute_category_scores(
    category: WeightedCategory, scheme: GradingScheme, maxima: Mapping[int, int], hundredths: Hundredths
) -> CategoryScores:
    """Add up `category`. `maxima` has hundredths by quiz id, in the column order of `hundredths`."""
    is_member = np.array([pk in category.quiz_ids for pk in maxima], bool)
    is_extra = np.array([pk in scheme.extra_credit_quiz_ids for pk in maxima], bool)[is_member]
    scores = hundredths[:, is_member]
    earned = np.nan_to_num(scores).astype(np.int64)
    possible = np.where(np.isnan(scores) | is_extra, 0, np.array(list(maxima.values()), np.int64)[is_member])
    is_kept = ~_select_drops(earned, possible, category.drop_lowest)
    dropped = np.zeros(hundredths.shape, bool)
    dropped[:, is_member] = ~is_kept
    return CategoryScores(
        category, earned.sum(axis=1, where=is_kept), possible.sum(axis=1, where=is_kept), dropped
    )


def _select_drops(earned: IntegerArray, possible: IntegerArray, drop_count: int) -> NDArray[np.bool_]:
    """Return the mask of the `drop_count` scores in each row whose removal leaves the highest ratio.

    A score with nothing `possible` is never dropped, and one other always stays. This is Dinkelbach's method
    (Kane and Kane, "Dropping Lowest Grades", 2006): at the ratio q, the best scores to drop are those with
    the lowest earned - q * possible. That raises q, until it is the maximum.
    """
    dropped = np.zeros(earned.shape, bool)
    is_droppable = possible > 0
    drop_counts = np.minimum(drop_count, is_droppable.sum(axis=1, keepdims=True) - 1)
    while drop_count:
        total_earned, total_possible = (
            values.sum(axis=1, where=~dropped, keepdims=True) for values in (earned, possible)
        )
        gains = np.where(
            is_droppable, earned * total_possible - total_earned * possible, np.iinfo(np.int64).max
        )
        candidate = gains.argsort(axis=1, kind="stable").argsort(axis=1) < drop_counts
        if (candidate == dropped).all():
            break
        dropped = candidate
    return dropped


def compute_course_percents(categories: Sequence[CategoryScores], rounding: str) -> Hundredths:
    """Return each row's weighted percentage in hundredths, rounded once. NaN if nothing counts."""
    weights = [np.where(scores.possible, to_hundredths(scores.category.weight), 0) for scores in categories]
    total_weight = sum(
        (
            weight
            for weight, scores in zip(weights, categories, strict=True)
            if not scores.category.extra_credit
        ),
        np.zeros_like(weights[0]),
    )
    # Fractions of Python integers: in floating point, a grade exactly on a cut-off can fall below it.
    numerator, denominator = np.zeros(len(total_weight), object), np.ones(len(total_weight), object)
    for weight, scores in zip(weights, categories, strict=True):
        # An extra-credit weight is in percentage points, so this cancels the division by `total_weight`.
        scale = total_weight.astype(object) if scores.category.extra_credit else ONE_HUNDRED_PERCENT
        possible = scores.possible.clip(1).astype(object)
        numerator = numerator * possible + (weight * scores.earned).astype(object) * scale * denominator
        denominator = denominator * possible
    denominator = denominator * total_weight.clip(1).astype(object)
    if step := ROUNDING_STEPS.get(rounding):
        percents = divide_half_up(numerator, denominator * step) * step
    else:
        percents = numerator // denominator
    return np.where(total_weight, percents.astype(float), np.nan)


def assign_letters(scheme: GradingScheme, percents: Hundredths) -> list[str | None]:
    """Return the letter of each of `percents`, or None if it is NaN or below every minimum."""
    minima = np.array([to_hundredths(minimum) for _, minimum in scheme.letters], float)
    letters = [*(letter for letter, _ in scheme.letters), None]
    return [letters[index] for index in (~(percents[:, None] >= minima)).sum(axis=1).tolist()]
