"""The arithmetic of course grades, against a brute-force oracle."""

from decimal import Decimal
from fractions import Fraction
from math import isnan
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quizzes.gradebook.queries.course_grades import compute_categories
from quizzes.gradebook.queries.schemes import GradingScheme, LetterMinimum, WeightedCategory
from quizzes.gradebook.queries.weighting import assign_letters, compute_course_percents
from quizzes.models import Course
from tests.quizzes.gradebook.course_grade_oracle import compute_course_grade

LETTERS = [
    LetterMinimum("A", Decimal(90)),
    LetterMinimum("B", Decimal("66.67")),
    LetterMinimum("C", Decimal(50)),
]


def compute_grades(scheme, maxima, rows):
    """Return (percent, letter) for each of `rows`, which hold hundredths, or None where nothing counts."""
    quizzes = [
        SimpleNamespace(pk=pk, kind="homework", max_points=Decimal(value) / 100)
        for pk, value in enumerate(maxima)
    ]
    hundredths = np.array(rows, float).reshape(len(rows), len(maxima))
    percents = compute_course_percents(compute_categories(scheme, quizzes, hundredths), scheme.rounding)
    return [
        (None if isnan(percent) else Fraction(int(percent), 100), letter)
        for percent, letter in zip(percents, assign_letters(scheme, percents), strict=True)
    ]


def generate_course(seed, student_count=12):
    """Return (scheme, maxima, rows). Few distinct values make ties and exact cut-offs common."""
    rng = np.random.default_rng(seed)
    quiz_count, category_count = rng.integers(0, 11), rng.integers(0, 5)
    maxima = rng.choice([0, 100, 300, 400, 1000, 1001, 5000, 100_000_000], quiz_count).tolist()
    owners = rng.integers(0, category_count + 1, quiz_count)
    categories = [
        WeightedCategory(
            f"Category {index}",
            Decimal(str(rng.choice(["0", "1", "12.5", "33.33", "40", "1000"]))),
            int(rng.integers(0, 5)),
            np.flatnonzero(owners == index).tolist(),
            bool(rng.random() < 0.15),
        )
        for index in range(category_count)
    ]
    extra_ids = np.flatnonzero(rng.random(quiz_count) < 0.15).tolist()
    rows = [
        [
            None if rng.random() < 0.2 else int(maximum * rng.choice([0, 0.5, 0.9, 1, rng.random()]))
            for maximum in maxima
        ]
        for _ in range(student_count)
    ]
    return (
        GradingScheme(categories, LETTERS, extra_ids, str(rng.choice(Course.Rounding.values))),
        maxima,
        rows,
    )


def compute_oracle_grades(scheme, maxima, rows):
    resource = scheme._asdict() | {
        name: [row._asdict() for row in getattr(scheme, name)] for name in ("categories", "letters")
    }
    return [
        compute_course_grade(
            resource,
            {pk: value for pk, value in enumerate(row) if value is not None},
            dict(enumerate(maxima)),
        )
        for row in rows
    ]


@settings(max_examples=500)
@given(st.integers(0, 2**32))
def test_grades_match_brute_force_oracle(seed):
    course = generate_course(seed)
    assert compute_grades(*course) == compute_oracle_grades(*course)


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_raising_one_score_never_lowers_grade(seed):
    scheme, maxima, [row] = generate_course(seed, student_count=1)
    raised_rows = [
        [*row[:index], maxima[index], *row[index + 1 :]]
        for index, value in enumerate(row)
        if value is not None
    ]
    (percent, _), *raised = compute_grades(scheme, maxima, [row, *raised_rows])
    assert all((higher or 0) >= (percent or 0) for higher, _ in raised)


@pytest.mark.parametrize(
    ("maxima", "row", "drop_count", "expected"),
    [
        # Kane and Kane's examples: the best drop is not the lowest percentage, and best drops are not nested.
        ([100, 100, 20], [80, 20, 1], 1, "67.5"),
        ([100, 91, 55, 38], [100, 42, 14, 3], 1, "63.41"),
        ([100, 91, 55, 38], [100, 42, 14, 3], 2, "74.64"),
        ([100, 100], [30, 50], 5, "50"),
        ([100, 100], [30, None], 1, "30"),
    ],
)
def test_drops_leave_highest_percentage_and_keep_one(maxima, row, drop_count, expected):
    scheme = GradingScheme([WeightedCategory("All", Decimal(1), drop_count, range(len(maxima)))])
    assert compute_grades(scheme, maxima, [row]) == [(Fraction(expected), None)]


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [("hundredth", "BBBAA"), ("tenth", "BBAAA"), ("whole", "BAAAA"), ("down", "BBBBA")],
)
def test_letter_follows_rounded_percentage(rounding, expected):
    rows = [[89_499], [89_500], [89_950], [89_995], [90_000]]
    grades = compute_grades(GradingScheme(letters=LETTERS, rounding=rounding), [100_000], rows)
    assert "".join(letter for _, letter in grades) == expected
