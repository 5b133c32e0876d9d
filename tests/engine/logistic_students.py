"""Students who fit logistic regressions in statsmodels. They share no code with the engine.

`python -m tests.engine.logistic_students COUNT` marks COUNT variants of each problem.
"""

import math
import sys
from collections import Counter

import numpy as np
import pandas as pd
import statsmodels.api as sm

from engine.problem import CompiledProblem

PARTS = [
    *("coefficients", "standard_errors", "odds_ratios", "odds_ratio", "odds_change", "odds_ratio_interval"),
    *("log_odds", "odds", "probability", "deviance", "deviance_drop", "aic", "pseudo_r_squared"),
    *("confusion_table", "accuracy", "sensitivity", "specificity", "positive_predictive_value"),
]
# Below these, an error of 10% may lie within the documented margin.
MIN_ERRORS = {"log_odds": 0.025, "pseudo_r_squared": 0.03, "confusion_table": 0.9}
SIMULATION = {
    "n": [60, 200],
    "predictors": {
        "year": {"range": [1990, 2024]},
        "dose": {"range": [0.001, 0.009]},
        "site": {"levels": ["a", "b"]},
    },
    "coefficients": {
        "(Intercept)": -121,
        "year": 0.06,
        "dose": 150,
        "siteb": {"value": 1, "null_probability": 0.5},
    },
}
PROBLEMS = [
    {"dataset": "election-1996", "model": "vote ~ age + education + ideology", "increase": 10, "term": "age"},
    {"dataset": "travel", "model": "by_car ~ income + party_size", "threshold": 0.3},
    {"dataset": "penguins", "model": "sex ~ body_mass + species"},
    {"simulation": SIMULATION, "model": "cured ~ year + dose + site", "term": "siteb"},
]


def build_row(terms, case):
    """Return the design row of `case`, for a model of main effects."""
    columns = [next(name for name in case if term.startswith(name)) for term in terms[1:]]
    values = (
        case[c] if term == c else term == c + case[c] for term, c in zip(terms[1:], columns, strict=True)
    )
    return np.array([1, *values], float)


def round_digits(value, digits):
    return np.vectorize(lambda cell: float(f"{cell:.{digits}g}"))(value)


class Student:
    def __init__(self, fields, variant, is_outcome_reversed=False):
        data, given = pd.DataFrame(dict(variant["data"])), variant["given"]
        response = data.pop(fields["model"].split()[0])
        self.y = ((response == max(response)) != is_outcome_reversed).to_numpy(float)
        self.design = np.array([build_row(given["terms"], row) for row in data.to_dict("records")])
        self.fit = sm.Logit(self.y, self.design).fit(disp=False, tol=1e-12)
        self.case = build_row(given["terms"], given["predict_at"])
        self.index = given["terms"].index(given["term"])
        self.increase = fields.get("increase", 1) if given["term"] in data else 1
        self.threshold = fields.get("threshold", 0.5)

    def compute_answers(self, coefficients=None, round_step=lambda value: value):
        fit = self.fit
        b = fit.params if coefficients is None else coefficients
        log_odds, change = round_step(self.case @ b), round_step(b[self.index] * self.increase)
        odds, margin = round_step(math.exp(log_odds)), 1.959964 * fit.bse[self.index] * self.increase
        (tn, fp), (fn, tp) = table = fit.pred_table(self.threshold)
        with np.errstate(all="ignore"):
            values = (
                *(b, fit.bse, np.exp(b), math.exp(change), 100 * (round_step(math.exp(change)) - 1)),
                np.exp([change - margin, change + margin]),
                *(log_odds, odds, odds / (1 + odds), -2 * fit.llf, fit.llr, fit.aic, fit.prsquared),
                *(table.ravel(), (tn + tp) / table.sum(), tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)),
            )
        return dict(zip(PARTS, values, strict=True))

    def list_mistakes(self):
        right, b = self.compute_answers(), self.fit.params
        return [
            ("coefficients", "other_outcome", -b),
            ("coefficients", "least_squares_fit", sm.OLS(self.y, self.design).fit().params),
            ("odds_ratios", "not_exponentiated", b),
            ("odds_ratio", "ratio_inverted", 1 / right["odds_ratio"]),
            ("odds_change", "ratio_as_percentage", 100 * right["odds_ratio"]),
            ("odds", "probability_for_odds", right["probability"]),
            ("probability", "odds_for_probability", right["odds"]),
            ("probability", "other_outcome", 1 - right["probability"]),
            ("deviance", "log_likelihood_for_deviance", self.fit.llf),
            ("deviance", "other_deviance", -2 * self.fit.llnull),
            ("aic", "penalty_left_out", right["deviance"]),
            ("sensitivity", "specificity_for_sensitivity", right["specificity"]),
        ]


def format_answer(value, digits):
    cells = [f"{cell:.{digits or 9}g}" for cell in np.ravel(value)]
    return cells if np.ndim(value) else cells[0]


def iter_cases(fields, variant, digits):
    """Yield (kind, answers, a test of the marks) for one variant, whose parts ask for `digits`."""

    def format_all(values):
        return {part: format_answer(value, digits[part]) for part, value in values.items()}

    def list_unpaid(marks):
        return [part for part, mark in marks.items() if mark.credit < 1]

    student = Student(fields, variant)
    right = student.compute_answers()
    yield "honest", format_all(right), lambda marks: not list_unpaid(marks)
    for part in ("odds_ratios", "odds_ratio", "odds_change", "log_odds", "odds", "probability"):
        for extra in (0, 1):
            copied = round_digits(student.fit.params, digits[part] + extra)
            for round_step in (float, lambda value, part=part: float(round_digits(value, digits[part]))):
                answer = format_all({part: student.compute_answers(copied, round_step)[part]})
                yield "honest", answer, lambda marks, part=part: marks[part].verdict == "correct"
    for part, value in right.items():
        for wrong in (0 * value, -value, 1.101 * value, 0.899 * value):
            if np.any(np.abs(wrong - value) > MIN_ERRORS.get(part, 0)):
                yield (
                    "wrong",
                    {part: format_answer(wrong, 9)},
                    lambda marks, part=part: marks[part].credit < 1,
                )
    for part, name, value in student.list_mistakes():
        if not np.allclose(value, right[part], rtol=1e-9):
            yield (
                "mistake",
                format_all({part: value}),
                lambda m, part=part, name=name: (m[part].verdict, m[part].mistake) == ("incorrect", name),
            )
    slipped = student.fit.params * np.where(np.arange(len(student.case)) == student.index, 1.2, 1)
    yield (
        "one slip",
        format_all(student.compute_answers(round_digits(slipped, digits["coefficients"]))),
        lambda marks: list_unpaid(marks) == ["coefficients"],
    )
    reverse = Student(fields, variant, is_outcome_reversed=True).compute_answers()
    yield "other outcome", format_all(reverse), lambda marks: list_unpaid(marks) == ["coefficients"]


def count_verdicts(fields, count):
    """Return the number of cases by (kind, whether it was marked as it should be)."""
    problem = CompiledProblem({"title": "T", "family": "logistic-regression", "parts": PARTS, **fields})
    cases = [
        (variant, *case)
        for variant in problem.generate_variants(count, np.random.default_rng(4))
        for case in iter_cases(
            fields, variant, {part: problem.get_significant_digits(variant, part) for part in PARTS}
        )
    ]
    marked = problem.mark_answers([case[0] for case in cases], [case[2] for case in cases])
    return Counter(
        (
            kind,
            is_expected(marks)
            or str(
                {
                    part: mark[::3]
                    for part, mark in marks.items()
                    if part in answers and (mark.credit < 1 or len(answers) == 1)
                }
            ),
        )
        for (_, kind, answers, is_expected), marks in zip(cases, marked, strict=True)
    )


if __name__ == "__main__":
    totals = sum((count_verdicts(fields, int(sys.argv[1])) for fields in PROBLEMS), Counter())
    for (kind, result), number in sorted(totals.items(), key=str):
        print(kind, "as expected" if result is True else f"MARKED WRONGLY {result}", number)
