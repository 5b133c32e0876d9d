"""Checks the marking invariants on fixed data of any scale, against statsmodels and independent students.

The tests run a small sample. For the full size: `python -m tests.engine.real_data 100`.
"""

import random
import sys
from collections import Counter

import numpy as np
import statsmodels.api as sm

from engine.problem import CompiledProblem
from tests.engine.reference_students import ReferenceStudent

PARTS = "slope intercept prediction sse sst rse r r_squared adj_r_squared slope_se slope_t".split()  # noqa: SIM905
RELATIVE_MARGINS = {"slope": 0.05, "sse": 0.1, "sst": 0.1, "rse": 0.1, "slope_se": 0.1, "slope_t": 0.1}
IMPOSSIBLE_VALUES = {"sse": [-1e-9], "r_squared": [-1e-3, 1.001, 1.4], "r": [-1.001, 1.001], "rse": [-1e-9]}


def generate_data(rng, *, row_count, magnitude, r_squared, has_years):
    """Return columns recorded to seven significant digits, whose sample R² is close to `r_squared`."""
    x = rng.integers(1950, 2026, row_count) if has_years else rng.uniform(1, 60, row_count).round(1)
    x[:2] = (1960, 2020) if has_years else (2, 55)
    design = sm.add_constant(x)
    noise = sm.OLS(rng.standard_normal(row_count), design).fit().resid
    signal = (x - x.mean()) / x.std() * rng.choice([-1, 1])
    y = magnitude * (
        rng.uniform(2, 9) + signal * r_squared**0.5 + noise / noise.std() * (1 - r_squared) ** 0.5
    )
    return {"x": x.tolist(), "y": [float(f"{value:.7g}") for value in y]}


def compute_expected_values(data, x_new):
    """Return the expected values and the results of known mistakes, computed with statsmodels."""
    x, y = np.array(data["x"], float), np.array(data["y"])
    fit, n = sm.OLS(y, sm.add_constant(x)).fit(), len(y)
    (intercept, slope), r = fit.params, np.corrcoef(x, y)[0, 1]
    expected = {
        "slope": slope,
        "intercept": intercept,
        "prediction": intercept + slope * x_new,
        "sse": fit.ssr,
        "sst": fit.centered_tss,
        "rse": fit.mse_resid**0.5,
        "r": r,
        "r_squared": fit.rsquared,
        "adj_r_squared": fit.rsquared_adj,
        "slope_se": fit.bse[1],
        "slope_t": fit.tvalues[1],
    }
    mistaken = [
        ("adj_r_squared", fit.rsquared),
        ("r_squared", fit.rsquared_adj),
        ("r_squared", abs(r)),
        ("r", fit.rsquared),
        ("rse", (fit.ssr / n) ** 0.5),
        ("rse", (fit.ssr / (n - 1)) ** 0.5),
        ("slope", sm.OLS(x, sm.add_constant(y)).fit().params[1]),
        ("slope", x @ y / (x @ x)),
        ("sse", fit.ess),
        ("sst", fit.centered_tss / (n - 1)),
    ]
    return expected, mistaken


def round_to_digits(value, digits):
    return float(f"{value:.{digits}g}")


def iter_outcomes(data, method, parts=PARTS):
    """Yield (kind of answer, part, whether the mark was as expected)."""
    problem = CompiledProblem(
        {"title": "Data", "family": "simple-regression", "parts": parts, "method": method, "data": data}
    )
    [variant] = problem.generate_variants(1, np.random.default_rng(0))
    precision, x_new = variant["precision"], variant["given"].get("x_new", 0)
    expected, mistaken = compute_expected_values(data, x_new)
    student = ReferenceStudent(random.Random(1), precision.get("decimals"))
    student.extra_decimals = [0]

    def get_digits(part):
        return precision.get("parts", {}).get(part, precision["significant_digits"])

    def round_to_stated_precision(part, value):
        return student.round_value(value) if method == "hand" else round_to_digits(value, get_digits(part))

    honest = [{part: expected[part]} for part in parts] + [
        {part: round_to_stated_precision(part, expected[part])} for part in parts
    ]
    if method == "hand":
        for seed in range(4):
            solver = ReferenceStudent(random.Random(seed), precision["decimals"])
            solver.tie_factor = 1  # at 12 decimals it would be an error, not a way of rounding halves
            solver.fit_line(data["x"], data["y"], variant["given"])
            answer_set = {part: solver.values_by_name[part] for part in parts}
            honest += [answer_set, *({part: value} for part, value in answer_set.items())]
    elif "prediction" in parts:
        for digits in range(get_digits("prediction"), get_digits("prediction") + 4):
            intercept, slope = (round_to_digits(expected[name], digits) for name in ("intercept", "slope"))
            honest.append({"prediction": round_to_stated_precision("prediction", intercept + slope * x_new)})

    wrong = [("impossible", part, value) for part, values in IMPOSSIBLE_VALUES.items() for value in values]
    for part, key in expected.items():
        if (
            method == "software"
            or abs(key) > 0.5 * 10.0 ** -precision["decimals"]
            or part in RELATIVE_MARGINS
        ):
            wrong += [("zero", part, 0), ("sign", part, -key)]
        margin = 0.03 if part in ("r", "r_squared") else RELATIVE_MARGINS.get(part, 0) * key
        wrong += [("margin", part, key + times * margin) for times in (-5, -2, -1, 1, 2, 5) if margin]
    for part, value in mistaken:
        if part in parts and abs(value - expected[part]) > 2e-9 * max(
            abs(expected[part]), part.endswith("squared")
        ):
            wrong += [("mistake", part, value), ("mistake", part, round_to_stated_precision(part, value))]
    wrong = [case for case in wrong if case[1] in parts]

    answer_sets = [*honest, *({part: value} for _, part, value in wrong)]
    answers = [{part: f"{value:.16e}" for part, value in answer_set.items()} for answer_set in answer_sets]
    marks = problem.mark_answers([variant] * len(answer_sets), answers)
    for answer_set, marked in zip(honest, marks, strict=False):
        yield from (("honest", part, marked[part].verdict == "correct") for part in answer_set)
    for (kind, part, _), marked in zip(wrong, marks[len(honest) :], strict=True):
        yield kind, part, marked[part].credit == 0


def sample_settings(rng, max_rows=5000):
    return {
        "row_count": round(3 * (max_rows / 3) ** rng.random()),
        "magnitude": 10 ** rng.uniform(-6, 9),
        "r_squared": rng.choice([0.01, 0.9999, rng.uniform(0.01, 0.99), 1 - 10 ** rng.uniform(-4, -1)]),
        "has_years": rng.random() < 0.4,
    }


def count_outcomes(seed, method, **overrides):
    """Return the counts of answers tried, by kind, and of those marked wrongly, by kind and part."""
    rng = np.random.default_rng(seed)
    data = generate_data(rng, **sample_settings(rng) | overrides)
    # One part alone gets the lowest precision, which is the harder case.
    parts = PARTS if seed % 3 == 0 else [str(part) for part in rng.choice(PARTS, seed % 3, replace=False)]
    outcomes = list(iter_outcomes(data, method, parts))
    errors = Counter((kind, part) for kind, part, is_fair in outcomes if not is_fair)
    return Counter(kind for kind, _, _ in outcomes), errors


if __name__ == "__main__":
    totals = Counter()
    for seed in range(int(sys.argv[1])):
        for method in ("hand", "software"):
            tried, errors = count_outcomes(seed, method)
            totals.update(tried, errors=errors.total())
            if errors:
                print(seed, method, sample_settings(np.random.default_rng(seed)), dict(errors), flush=True)
    print(dict(totals))
