"""Apply a quiz's curve to its scores."""

from decimal import Decimal

import numpy as np

from quizzes.gradebook.queries.hundredths import Hundredths, divide_half_up, to_hundredths
from quizzes.models import Quiz


def apply_curve(quiz: Quiz, hundredths: Hundredths) -> Hundredths:
    """Return `hundredths` under the curve of `quiz`. No score falls, or rises above the maximum."""
    maximum = to_hundredths(quiz.max_points)
    amount, out_of = to_hundredths(quiz.curve_points or 0), to_hundredths(quiz.curve_out_of or 1)
    match quiz.curve:
        case Quiz.Curve.ADD:
            curved = hundredths + divide_half_up(amount * maximum, out_of)
        case Quiz.Curve.SCALE:
            curved = divide_half_up(hundredths * out_of, amount)
        case Quiz.Curve.ROOT:
            curved = np.rint(np.sqrt(hundredths * maximum))  # the root of an integer is never a tie
        case _:
            return hundredths
    return np.maximum(hundredths, np.minimum(curved, maximum))


def compute_curve_points(quiz: Quiz) -> Decimal | None:
    """Return `curve_points` as a share of the present maximum of `quiz`, or None if its curve has none."""
    if not (quiz.curve_points and quiz.curve_out_of):
        return None
    return round(quiz.curve_points * quiz.max_points / quiz.curve_out_of, 2)
