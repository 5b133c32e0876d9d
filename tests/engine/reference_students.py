"""Reference solvers that follow the textbook in plain Python, and import nothing from the engine."""

import math
from fractions import Fraction

T_975 = {
    3: 3.182,
    4: 2.776,
    5: 2.571,
    6: 2.447,
    7: 2.365,
    8: 2.306,
    9: 2.262,
    10: 2.228,
    11: 2.201,
    12: 2.179,
}
RATIOS = ("r", "r_squared", "adj_r_squared")


class ReferenceStudent:
    """Rounds each step to at least `decimals`. `injected_errors` maps a step to a function that alters it."""

    def __init__(self, rng, decimals, injected_errors=None, display_mode=None):
        self.display_mode = display_mode  # "sums" or "output" if the data is not displayed
        self.rng = rng
        self.decimals = decimals
        self.injected_errors = injected_errors or {}
        self.extra_decimals = rng.choice([[0], [0], [1], [2], [0, 1, 2], [0, 9]])
        self.tie_factor = rng.choice([1, 1 + 1e-13])  # ties round by binary representation, or away from 0
        self.values_by_name = {}

    def round_value(self, value, size=None):
        """Round `value`. `size` is the maximum absolute value in its column."""
        size, decimals = abs(value if size is None else size), self.decimals
        if 1e-11 * min(1, 10 ** (6 - decimals)) < size < 0.5 * 10**-decimals:
            decimals = 1 - math.floor(math.log10(size))
        return round(
            value * self.tie_factor,
            decimals + self.extra_decimals[int(self.rng.random() * len(self.extra_decimals))],
        )

    def round_ratio(self, value):
        return self.round_value(value) if self.decimals else round(value, 2)

    def round_column(self, values):
        values = list(values)
        size = max(map(abs, values))
        return [self.round_value(value, size) for value in values]

    def record_value(self, name, value):
        value = self.injected_errors[name](value) if name in self.injected_errors else value
        self.values_by_name[name] = value = (
            self.round_ratio(value) if name in RATIOS else self.round_value(value)
        )
        return value

    def apply_random_method(self, *methods):
        return self.rng.choice(methods)()

    def is_possible(self):
        """Return whether the recorded values contain no impossible or trivial value."""
        sums = [self.values_by_name.get(name, 2) for name in ("sxx", "syy", "sse", "mse")]
        ratios = [self.values_by_name.get(name, 0.5) for name in RATIOS]
        return min(sums) > 0 and sums[-1] != 1 and max(ratios) < 1 and 0 not in ratios and ratios[0] > -1

    def format_answers(self, parts):
        return {
            name: format_answer(self.values_by_name[name]) for name in parts if name in self.values_by_name
        }

    def fit_line(self, x, y, given):
        n, r, write = len(x), self.round_value, self.record_value
        mean_x, mean_y = write("mean_x", math.fsum(x) / n), write("mean_y", math.fsum(y) / n)
        dx, dy = self.round_column(v - mean_x for v in x), self.round_column(v - mean_y for v in y)
        squares, products = self.round_column(a * a for a in dx), self.round_column(compute_products(dx, dy))
        self.values_by_name["deviations"] = [
            cell for row in zip(dx, dy, squares, products, strict=True) for cell in row
        ]
        sxx, sxy, syy = self.apply_random_method(
            lambda: (sum(squares), sum(products), sum(self.round_column(b * b for b in dy))),
            lambda: (
                compute_centred_sum(x, x, r(n * mean_x * mean_x)),
                compute_centred_sum(x, y, r(n * mean_x * mean_y)),
                compute_centred_sum(y, y, r(n * mean_y * mean_y)),
            ),
            lambda: [
                compute_centred_sum(u, v, r(math.fsum(u) * math.fsum(v) / n))
                for u, v in [(x, x), (x, y), (y, y)]
            ],
        )
        sxx, sxy, syy = write("sxx", sxx), write("sxy", sxy), write("syy", syy)
        slope = write("slope", sxy / sxx)
        intercept = write("intercept", mean_y - r(slope * mean_x))
        if "x_new" in given:
            write("prediction", intercept + r(slope * given["x_new"]))
        self.values_by_name["predictions"] = [r(intercept + slope * at) for at in given.get("predict_at", ())]
        self.measure_errors(y, self.round_column(intercept + r(slope * v) for v in x))
        write("residual", self.values_by_name["residuals"][given.get("row", 1) - 1])
        sst, ssr = write("sst", syy), write("ssr", slope * sxy)
        sse = (
            sst - ssr
            if self.display_mode
            else self.apply_random_method(lambda: sum(self.values_by_name["squares"]), lambda: sst - ssr)
        )
        self.evaluate_fit(write("sse", sse), sst, n, 1)
        write("r", sxy / r(math.sqrt(sxx * sst)))
        if slope_se := write("slope_se", self.values_by_name["rse"] / r(math.sqrt(sxx))):
            write("slope_t", slope / slope_se)
        margin = r(T_975.get(n - 2, math.nan) * slope_se)
        self.values_by_name["slope_interval"] = [r(slope - margin), r(slope + margin)]

    def fit_plane(self, columns, y, given):
        design = [[1] * len(y), *columns]
        self.values_by_name["xtx"] = [
            sum(compute_products(left, right)) for left in design for right in design
        ]
        self.values_by_name["xty"] = [sum(compute_products(column, y)) for column in design]
        exact = solve_least_squares(columns, y)
        if self.display_mode:
            exact = [float(f"{value:.4g}") for value in exact]
        self.values_by_name["coefficients"] = b = [self.round_value(value) for value in exact]
        b = self.rng.choice([b, exact])  # software continues at full precision

        def predict_row(row):
            return b[0] + sum(self.round_column(compute_products(b[1:], row)))

        if "x_new" in given:
            self.record_value("prediction", predict_row(given["x_new"]))
        self.measure_errors(y, self.round_column(map(predict_row, zip(*columns, strict=True))))
        mean_y = self.round_value(math.fsum(y) / len(y))
        sst = self.record_value("sst", sum(self.round_column((v - mean_y) ** 2 for v in y)))
        self.evaluate_fit(
            self.record_value("sse", sum(self.values_by_name["squares"])), sst, len(y), len(columns)
        )

    def compare_predictions(self, y, predicted):
        self.measure_errors(y, predicted)
        self.compute_mean_squares(self.record_value("sse", sum(self.values_by_name["squares"])), len(y))

    def measure_errors(self, y, fitted):
        errors = self.round_column(a - b for a, b in zip(y, fitted, strict=True))
        squares = self.round_column(e * e for e in errors)
        table = [cell for row in zip(fitted, errors, squares, strict=True) for cell in row]
        self.values_by_name.update(fitted=fitted, residuals=errors, squares=squares, residual_table=table)
        self.record_value("mae", sum(map(abs, errors)) / len(y))

    def compute_mean_squares(self, sse, n):
        self.record_value("rmse", math.sqrt(max(self.record_value("mse", sse / n), 0)))

    def evaluate_fit(self, sse, sst, n, k):
        self.compute_mean_squares(sse, n)
        self.record_value("rse", math.sqrt(max(self.round_value(sse / (n - k - 1)), 0)))
        self.adjust_r_squared(self.record_value("r_squared", 1 - self.round_ratio(sse / sst)), n, k)

    def adjust_r_squared(self, r_squared, n, k):
        unexplained = self.apply_random_method(
            lambda: (1 - r_squared) * self.round_ratio((n - 1) / (n - k - 1)),
            lambda: self.round_ratio((1 - r_squared) * (n - 1)) / (n - k - 1),
        )
        self.record_value("adj_r_squared", 1 - self.round_ratio(unexplained))

    def solve_fit_summary(self, given):
        if "sse" in given:
            self.record_value("ssr", given["sst"] - given["sse"])
            self.evaluate_fit(given["sse"], given["sst"], given["n"], given["k"])
        else:
            self.values_by_name["r_squared"] = given["r_squared"]
            self.adjust_r_squared(given["r_squared"], given["n"], given["k"])
        self.record_value(
            "r", math.copysign(math.sqrt(self.values_by_name["r_squared"]), given.get("slope", 1))
        )

    def solve_variant(self, family, variant):
        data, given = variant["data"], variant["given"]
        if family == "simple-regression":
            self.fit_line(data["x"], data["y"], given)
        elif family == "multiple-regression":
            self.fit_plane([column for name, column in data.items() if name != "y"], data["y"], given)
        elif family == "error-metrics":
            self.compare_predictions(data["y"], data["predicted"])
        else:
            self.solve_fit_summary(given)
        return self.format_answers(variant["key"])


def format_answer(value):
    return [format_answer(cell) for cell in value] if isinstance(value, list) else repr(value)


def compute_products(left, right):
    return [a * b for a, b in zip(left, right, strict=True)]


def compute_centred_sum(u, v, correction):
    return math.fsum(compute_products(u, v)) - correction


def solve_least_squares(columns, y):
    """Solve the normal equations of `y` on `columns` in exact fractions."""
    design = [
        [value if isinstance(value, int) else Fraction(str(value)) for value in column]
        for column in ([1] * len(y), *columns, y)
    ]
    rows = [[sum(compute_products(left, right)) for right in design] for left in design[:-1]]
    for index in range(len(rows)):
        pivot = [Fraction(cell) / rows[index][index] for cell in rows[index]]
        rows = [[a - row[index] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[index] = pivot
    return [float(row[-1]) for row in rows]


def iter_mistaken_values(x, y):
    """Yield (part, mistake id, value) for the simple regression of `y` on `x`."""
    n, mean_x, mean_y = len(x), math.fsum(x) / len(x), math.fsum(y) / len(y)
    dx, dy = [v - mean_x for v in x], [v - mean_y for v in y]
    sxx, sxy, sst = (
        sum(compute_products(dx, dx)),
        sum(compute_products(dx, dy)),
        sum(compute_products(dy, dy)),
    )
    slope = sxy / sxx
    errors = [b - slope * a for a, b in zip(dx, dy, strict=True)]
    sse, absolute = sum(compute_products(errors, errors)), sum(map(abs, errors))
    r, share = sxy / math.sqrt(sxx * sst), sse / sst
    rse = math.sqrt(sse / (n - 2))
    for part, summed, raw in [("sxx", sxx, compute_products(x, x)), ("sxy", sxy, compute_products(x, y))]:
        yield part, "divided_by_n", summed / n
        yield part, "divided_by_n_minus_1", summed / (n - 1)
        yield part, "means_not_subtracted", sum(raw)
    yield "slope", "x_and_y_swapped", sxy / sst
    yield "slope", "slope_inverted", sxx / sxy
    yield "slope", "means_not_subtracted", sum(compute_products(x, y)) / sum(compute_products(x, x))
    yield "slope", "r_for_slope", r
    yield "slope", "first_to_last_point", (y[-1] - y[0]) / (x[-1] - x[0])
    yield "slope", "wrong_sign", -slope
    yield "slope", "coefficients_exchanged", mean_y - slope * mean_x
    yield "intercept", "intercept_added", mean_y + slope * mean_x
    yield "intercept", "means_swapped", mean_x - slope * mean_y
    yield "intercept", "coefficients_exchanged", slope
    yield "sse", "absolute_for_squared", absolute
    yield "sse", "sums_exchanged", sst
    yield "sst", "sums_exchanged", sse
    for part in ("sse", "sst"):
        yield part, "explained_sum", sst - sse
        yield part, "means_not_subtracted", sum(compute_products(y, y))
    yield "mse", "other_mse_convention", sse / (n - 2)
    yield "mse", "divided_by_n_minus_1", sse / (n - 1)
    yield "rmse", "other_mse_convention", rse
    yield "rmse", "root_left_out", sse / n
    yield "rmse", "root_before_dividing", math.sqrt(sse) / n
    yield "rmse", "mae_for_rmse", absolute / n
    yield "mae", "rmse_for_mae", math.sqrt(sse / n)
    yield "mae", "signed_mean", 0.0
    yield "rse", "divided_by_n", math.sqrt(sse / n)
    yield "rse", "divided_by_n_minus_1", math.sqrt(sse / (n - 1))
    yield "r", "r_squared_for_r", r * r
    yield "r", "wrong_sign", -r
    yield "r_squared", "unexplained_share", share
    yield "r_squared", "r_for_r_squared", r
    yield "r_squared", "percentage_for_proportion", 100 * r * r
    yield "adj_r_squared", "plain_for_adjusted", r * r
    if n > 3:
        yield "adj_r_squared", "df_n_minus_k_minus_2", 1 - share * (n - 1) / (n - 3)
    yield "adj_r_squared", "ratio_inverted", 1 - share * (n - 2) / (n - 1)
    yield "adj_r_squared", "last_subtraction_left_out", share * (n - 1) / (n - 2)
    yield "slope_se", "se_of_a_mean", rse / math.sqrt(n)
    yield "slope_se", "root_left_out", rse / sxx
