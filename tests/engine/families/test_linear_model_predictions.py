"""A prediction that is the small difference of a large intercept and the other terms."""

import numpy as np
import pytest

from tests.engine.support import build_problem, generate_variants, list_verdicts

YEARS = list(range(2001, 2021))
VALUES = [
    3.1,
    3.0,
    4.2,
    4.1,
    4.9,
    5.6,
    5.2,
    6.4,
    6.3,
    7.2,
    7.1,
    8.3,
    8.2,
    8.7,
    9.6,
    9.4,
    10.4,
    10.3,
    11.2,
    11.5,
]


@pytest.mark.parametrize("fields", [{}, {"show": "output"}, {"method": "hand"}], ids=str)
def test_accepted_range_stays_near_the_key(fields):
    problem = build_problem(
        "prediction",
        family="linear-model",
        model="y ~ year",
        data={"year": YEARS, "y": VALUES},
        predict_at={"year": 2012},
        **fields,
    )
    key = np.polyval(np.polyfit(YEARS, VALUES, 1), 2012)
    assert generate_variants(problem)[0]["key"]["prediction"] == pytest.approx(key)
    assert list_verdicts(problem, prediction=f"{key:.8g}") == ["correct"]
    variants = generate_variants(problem) * 400
    factors = np.concatenate([np.linspace(0.7, 0.94, 200), np.linspace(1.06, 1.3, 200)])
    marks = problem.mark_answers(variants, [{"prediction": f"{key * factor:.3g}"} for factor in factors])
    assert not any(mark["prediction"].credit for mark in marks)


@pytest.mark.parametrize("fields", [{}, {"show": "output"}, {"method": "hand"}], ids=str)
def test_multiple_regression_rejects_a_prediction_that_is_a_tenth_off(fields):
    data = {"year": YEARS, "z": [int(digit) for digit in "31415926535897932384"], "y": VALUES}
    problem = build_problem("prediction", family="multiple-regression", data=data, **fields)
    variant = generate_variants(problem)[0]
    factors = np.concatenate([np.linspace(0.5, 0.9, 200), np.linspace(1.1, 1.5, 200)])
    answers = [{"prediction": f"{variant['key']['prediction'] * factor:.4g}"} for factor in factors]
    assert not any(mark["prediction"].credit for mark in problem.mark_answers([variant] * 400, answers))
