"""Solvers for tests, validation, penalties and gradient descent, which import nothing from the engine.

Each yields (part, value, mistaken values by mistake name), and gets back the value that the student wrote.
`rounded` is that student's rounding of an intermediate value.
"""

import math

from scipy import stats


def solve_test(given, data, rounded):
    slope, error, null, df, tail = (
        given["slope"], given["slope_se"], given["null_slope"], given["n"] - 2, given["test_tail"]
    )  # fmt: skip
    wrong = {"ratio_inverted": error / (slope - null), "wrong_sign": (null - slope) / error}
    t = yield (
        "slope_t",
        (slope - null) / error,
        wrong | ({"tested_against_zero": slope / error} if null else {}),
    )
    yield from _solve_p_value(t, df, tail)


def _solve_p_value(t, df, tail):
    outer = float(stats.t.sf(abs(t), df))
    p = 2 * outer if tail == 0 else outer if t * tail > 0 else 1 - outer
    wrong = {"two_tails_for_one": 2 * outer} if tail else {"one_tail_for_two": outer}
    yield "slope_p_value", p, wrong | {"wrong_tail": 1 - p}


def solve_test_from_points(given, data, rounded):
    x, y, n = data["x"], data["y"], len(data["x"])
    dx, dy = ([rounded(value - sum(column) / n) for value in column] for column in (x, y))
    sxx, sxy = sum(rounded(a * a) for a in dx), sum(rounded(a * b) for a, b in zip(dx, dy, strict=True))
    slope = yield "slope", sxy / sxx, {}
    intercept = rounded(sum(y) / n - rounded(slope * sum(x) / n))
    sse = sum(rounded(rounded(b - intercept - slope * a) ** 2) for a, b in zip(x, y, strict=True))
    rse = yield "rse", math.sqrt(rounded(sse / (n - 2))), {}
    error = yield "slope_se", rse / rounded(math.sqrt(sxx)), {}
    t = yield "slope_t", slope / error, {}
    yield from _solve_p_value(t, n - 2, given["test_tail"])


def solve_validation(given, data, rounded):
    if "test_x" in given:
        squares = {
            name: [
                rounded((y - given["intercept"] - given["slope"] * x) ** 2)
                for x, y in zip(given[f"{name}_x"], given[f"{name}_y"], strict=True)
            ]
            for name in ("training", "test")
        }
        training, test = (sum(values) / len(values) for values in squares.values())
        pooled = (sum(squares["training"]) + sum(squares["test"])) / 7
        yield "training_mse", training, {"test_error_used": test, "sets_pooled": pooled}
        yield "test_mse", test, {"training_error_used": training, "sum_for_mean": sum(squares["test"])}
    if "fold_count" in given:
        k, n, held_out = given["fold_count"], given["case_count"], given["held_out_errors"]
        yield "training_size", n * (k - 1) / k, {"fitted_to_one_fold": n / k, "nothing_held_out": n}
        wrong = {"training_error_used": sum(given["fitted_errors"]) / k, "best_fold_used": min(held_out)}
        yield "cv_error", sum(held_out) / k, wrong
    if "leverages" in given:
        pairs = list(zip(given["residuals"], given["leverages"], strict=True))
        wrong = {"leverage_multiplied": [e * (1 - h) for e, h in pairs]}
        errors = yield "loo_errors", [e / (1 - h) for e, h in pairs], wrong
        wrong = {"training_error_used": sum(e * e for e, _ in pairs) / 5}
        yield "loocv_mse", sum(rounded(error**2) for error in errors) / 5, wrong


def _soften(value, threshold):
    return math.copysign(max(abs(value) - threshold, 0), value)


def solve_penalties(given, data, rounded):
    sxx, sxy, ridge, lasso = (given[name] for name in ("sxx", "sxy", "ridge_penalty", "lasso_penalty"))
    yield "slope", sxy / sxx, {}
    slope = yield "ridge_slope", sxy / (sxx + ridge), {"penalty_ignored": sxy / sxx, "ridge_gives_zeros": 0}
    intercept = given["mean_y"] - rounded(slope * given["mean_x"])
    yield "ridge_intercept", intercept, {"intercept_penalised": intercept * given["n"] / (given["n"] + ridge)}
    yield "lasso_slope", _soften(sxy, lasso / 2) / sxx, {"threshold_not_halved": _soften(sxy, lasso) / sxx}
    yield "zero_penalty", 2 * abs(sxy), {"threshold_not_halved": abs(sxy)}
    if "estimates" in given:
        (first, *slopes), penalty = given["estimates"], given["penalty"]
        softened, shrunk = [_soften(b, penalty / 2) for b in slopes], [b / (1 + penalty) for b in slopes]
        wrong = {"intercept_penalised": [_soften(first, penalty / 2), *softened]}
        yield "lasso_coefficients", [first, *softened], wrong
        yield "ridge_coefficients", [first, *shrunk], {"ridge_gives_zeros": [first, *softened]}


def solve_gradient_descent(given, data, rounded):
    x, n, rate = data["x"], len(data["x"]), given["rate"]
    divisor = {"mean": n, "half_mean": 2 * n, "sum": 1}[given["loss_name"]]
    predictions = [given["start_intercept"] + given["start_slope"] * value for value in x]
    errors = yield "residuals", [y - fitted for y, fitted in zip(data["y"], predictions, strict=True)], {}
    yield "loss", sum(error**2 for error in errors) / divisor, {}
    for name, weights in [("intercept", [1] * n), ("slope", x)]:
        exact = -2 * sum(weight * error for weight, error in zip(weights, errors, strict=True)) / divisor
        wrong = {
            "derivative_sign": -exact,
            "derivative_factor": exact * (2 if divisor == 2 * n else 0.5),
            "loss_factor": exact / n if divisor == 1 else exact * n,
        }
        gradient = yield f"{name}_gradient", exact, wrong
        start, step = given[f"start_{name}"], rounded(rate * gradient)
        yield f"new_{name}", start - step, {"stepped_uphill": start + step, "rate_left_out": start - gradient}
    limit = divisor / sum(value**2 for value in x)
    yield "max_rate", limit, {"derivative_factor": limit / 2}


SOLVERS = {
    "hypothesis-test": solve_test,
    "simple-regression": solve_test_from_points,
    "validation": solve_validation,
    "ridge-lasso": solve_penalties,
    "gradient-descent": solve_gradient_descent,
}


def solve_variant(family, variant, rng, slipped_part=None):
    """Return the answers by part, and the mistaken answers by (part, mistake), rounded as stated."""
    decimals, extras = variant["precision"]["decimals"], rng.choice([[0], [0], [1], [0, 1, 2]])

    def rounded(value):
        if isinstance(value, list):
            return [round(cell, decimals + rng.choice(extras)) for cell in value]
        if 1e-12 < abs(value) < 0.5 * 10**-decimals:
            return float(f"{value:.2g}")
        return round(value, decimals + rng.choice(extras))

    solver, answers, mistaken, written = (
        SOLVERS[family](variant["given"], variant["data"], rounded),
        {},
        {},
        None,
    )
    try:
        while True:
            part, value, wrong = solver.send(written)
            answers[part] = written = rounded(value * 0.7 if part == slipped_part else value)
            mistaken |= {(part, name): rounded(wrong_value) for name, wrong_value in wrong.items()}
    except StopIteration:
        return answers, mistaken
