"""Checks `linear-model` on random models against statsmodels, with students independent of the engine.

The tests run a small sample. For the full size: `python -m tests.engine.linear_models 300`.
"""

import math
import re
import sys
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from patsy import build_design_matrices
from scipy import stats

from engine.problem import CompiledProblem

COMMON_PARTS = """
    coefficients standard_errors t_statistics p_values coefficient standard_error t_statistic p_value
    coefficient_interval df sse sst ssr msr mse_error rse r_squared adj_r_squared f_statistic f_p_value
    prediction mean_se prediction_se confidence_interval prediction_interval aic bic reduced_sse reduced_aic
    reduced_bic extra_df extra_sum partial_f partial_f_p_value residual leverage standardized_residual
    studentized_residual cooks_distance refit_coefficients refit_coefficient most_influential loocv_mse
"""
GROUP_PARTS = "group_means group_difference group_intercepts group_slopes"
BACK_PARTS = "back_transformed_prediction back_transformed_interval"
# Each model, with a reduced one and the parts that its terms allow. x is the predictor and g the group.
MODELS = [
    ("y ~ x + z", "y ~ x", ""),
    ("y ~ x + g + z", "y ~ x + z", f"{GROUP_PARTS} releveled_coefficients indicator_count"),
    ("y ~ x * g + z", "y ~ x + g", f"{GROUP_PARTS} crossing_point conditional_slope"),
    ("y ~ x * z + h", "y ~ z", "conditional_slope"),
    ("log(y) ~ x * g + I(z^2)", "log(y) ~ x", f"{GROUP_PARTS} crossing_point {BACK_PARTS}"),
    ("log(y) ~ log(z) + x + g", "log(y) ~ log(z)", f"percent_change group_means {BACK_PARTS}"),
    ("y ~ log(z) + g * h", "y ~ g + h", "response_change group_means group_difference"),
    ("sqrt(y) ~ x + I(x^2) + z", "sqrt(y) ~ x", f"turning_point curve_slope {BACK_PARTS}"),
    ("y ~ x + x:g", "y ~ x", "group_slopes conditional_slope"),
]
RELATIVE_MARGINS = dict.fromkeys(["coefficients", "coefficient", "group_slopes", "conditional_slope"], 0.05)
STATISTICS = """
    standard_errors standard_error t_statistics t_statistic sse sst ssr rse reduced_sse extra_sum f_statistic
    partial_f cooks_distance loocv_mse standardized_residual studentized_residual mean_se
"""
RELATIVE_MARGINS |= dict.fromkeys(STATISTICS.split(), 0.1)
ABSOLUTE_MARGINS = {"r_squared": 0.03, "adj_r_squared": 0.05, "aic": 0.6, "bic": 0.6}
IMPOSSIBLE_VALUES = {"sse": -1e-9, "r_squared": 1.001, "leverage": 1.001, "p_value": -1e-9, "rse": -1e-9}
# What a student works out from the coefficients, where software does not print it.
DERIVED_PARTS = {
    *GROUP_PARTS.split(),
    *("prediction", "releveled_coefficients", "crossing_point", "conditional_slope", "turning_point"),
    *("curve_slope", "percent_change", "response_change", "back_transformed_prediction"),
}


def generate_data(rng, row_count):
    x = rng.integers(1950, 2026, row_count) if rng.random() < 0.2 else rng.uniform(1, 60, row_count).round(1)
    z = rng.lognormal(1, 0.6, row_count).round(2) + 0.01
    cells = list(product(["north", "east", "south", "west"][: rng.integers(2, 5)], ["no", "yes"]))
    g, h = rng.permutation(np.resize(cells, (row_count, 2))).T
    standard_x = (x - x.mean()) / x.std()
    effects = [standard_x, standard_x**2, z / z.std(), g == "north", (g == "east") * standard_x, h == "yes"]
    signal = sum(effect * rng.normal() * (rng.random() < 0.8) for effect in effects)
    noisy = signal + rng.normal(0, 10 ** rng.uniform(-1.3, 0.5), row_count)
    y = 10 ** rng.uniform(-3, 7) * (noisy - noisy.min() + np.ptp(noisy) * rng.uniform(0.5, 3))
    columns = {"x": x, "z": z, "g": g, "h": h}
    return {name: values.tolist() for name, values in columns.items()} | {"y": [float(f"{v:.6g}") for v in y]}


def normalize_term(name):
    """Return the parts of a coefficient's name in R or in patsy, which orders and spells them differently."""
    name = re.sub(r"np\.|\[T\.|[][() ]", "", name).replace("**", "^").replace("log10", "log")
    return frozenset(name.split(":"))


def fit_formula(formula, frame):
    return smf.ols(re.sub(r"\b(log|log10|sqrt)\(", r"np.\1(", formula).replace("^", "**"), frame).fit(
        method="qr"
    )


class Solution:
    """Every answer to one variant, from statsmodels. Derived ones come from predictions at chosen points."""

    def __init__(self, model, reduced_model, variant):
        self.model, self.given = model, variant["given"]
        self.frame = pd.DataFrame(dict(variant["data"]))
        self.fit, self.reduced = fit_formula(model, self.frame), fit_formula(reduced_model, self.frame)
        names = list(map(normalize_term, self.fit.params.index))
        self.order = [names.index(normalize_term(term)) for term in self.given["terms"]]
        self.term = self.given["terms"].index(self.given.get("term", self.given["terms"][1]))
        self.case = self.frame.iloc[0].to_dict() | self.given.get("predict_at", {})
        self.levels = sorted(set(self.frame.get("g", ["east", "north"])))
        self.level, self.other_level = self.given.get("levels", self.levels[1::-1])

    def invert(self, values):
        """Undo the response's transformation. A negative root is impossible."""
        with np.errstate(over="ignore"):
            is_root = self.model.startswith("sqrt")
            return np.where(np.less(values, 0), np.nan, np.square(values)) if is_root else np.exp(values)

    def list_printed_answers(self):
        fit, reduced, n, row = self.fit, self.reduced, len(self.frame), self.given.get("observation", 1) - 1
        table = {
            "coefficient": fit.params,
            "standard_error": fit.bse,
            "t_statistic": fit.tvalues,
            "p_value": fit.pvalues,
            "refit_coefficient": fit_formula(self.model, self.frame.drop(index=row)).params,
        }
        answers = {f"{name}s": values.to_numpy()[self.order] for name, values in table.items()}
        answers |= {name: answers[f"{name}s"][self.term] for name in table}
        new = fit.get_prediction(pd.DataFrame([self.case]))
        influence, (partial_f, partial_p, extra_df) = fit.get_influence(), fit.compare_f_test(reduced)
        matrix, y = fit.model.exog / np.abs(fit.model.exog).max(axis=0), fit.model.endog
        left_out = [
            y[i] - matrix[i] @ np.linalg.lstsq(np.delete(matrix, i, 0), np.delete(y, i), rcond=1e-15)[0]
            for i in range(n)
        ]
        # R's definition, from the residual without the row, which statsmodels would refit every row for.
        deleted_variance = (fit.ssr - fit.resid.iloc[row] * left_out[row]) / (fit.df_resid - 1)
        leverage = influence.hat_matrix_diag[row]
        return answers | {
            "coefficient_interval": fit.conf_int().to_numpy()[self.order[self.term]],
            "df": fit.df_resid,
            "sse": fit.ssr,
            "sst": fit.centered_tss,
            "ssr": fit.ess,
            "msr": fit.mse_model,
            "mse_error": fit.mse_resid,
            "rse": fit.mse_resid**0.5,
            "r_squared": fit.rsquared,
            "adj_r_squared": fit.rsquared_adj,
            "f_statistic": fit.fvalue,
            "f_p_value": fit.f_pvalue,
            "mean_se": new.se_mean[0],
            "prediction_se": new.se_obs[0],
            "confidence_interval": new.conf_int()[0],
            "prediction_interval": new.conf_int(obs=True)[0],
            "back_transformed_interval": self.invert(new.conf_int(obs=True)[0]),
            "aic": fit.aic + 2,
            "bic": fit.bic + math.log(n),
            "reduced_sse": reduced.ssr,
            "reduced_aic": reduced.aic + 2,
            "reduced_bic": reduced.bic + math.log(n),
            "extra_df": extra_df,
            "extra_sum": reduced.ssr - fit.ssr,
            "partial_f": partial_f,
            "partial_f_p_value": partial_p,
            "residual": fit.resid.iloc[row],
            "leverage": leverage,
            "standardized_residual": influence.resid_studentized_internal[row],
            "studentized_residual": fit.resid.iloc[row] / (deleted_variance * (1 - leverage)) ** 0.5,
            "cooks_distance": influence.cooks_distance[0][row],
            "most_influential": influence.cooks_distance[0].argmax() + 1,
            "loocv_mse": np.mean(np.square(left_out)),
            "indicator_count": len(self.levels) - 1,
        }

    def derive_answer(self, part, coefficients, step_digits=17):
        """Return `part` as worked out from `coefficients`, which are in the order of `given.terms`.

        A prediction's logarithms, products and sum are rounded to `step_digits`.
        """
        params = np.empty(len(coefficients))
        params[self.order] = coefficients

        def predict(**changes):
            [row] = build_design_matrices(
                [self.fit.model.data.model_spec], pd.DataFrame([self.case | changes])
            )
            values = np.asarray(row)[0]
            if part not in ("prediction", "back_transformed_prediction"):
                return float(values @ params)
            is_logged = ["log" in name for name in self.fit.params.index]
            values = np.where(is_logged, round_to_digits(values, step_digits), values)
            return float(round_to_digits(round_to_digits(values * params, step_digits).sum(), step_digits))

        def compute_slope(**changes):
            return predict(**changes, x=1.0) - predict(**changes, x=0.0)

        def compute_gap(**changes):
            return predict(**changes, g=self.level) - predict(**changes, g=self.other_level)

        b, name = coefficients[self.term], self.given["terms"][self.term]
        change = b * math.log(1.1) if name.startswith("log") else b
        match part:
            case "prediction":
                return predict()
            case "back_transformed_prediction":
                return self.invert(predict())
            case "group_means":
                return [predict(g=level) for level in self.levels]
            case "group_difference":
                return compute_gap()
            case "group_intercepts":
                return [predict(g=level, x=0.0) for level in self.levels]
            case "group_slopes":
                return [compute_slope(g=level) for level in self.levels]
            case "conditional_slope":
                return compute_slope()
            case "crossing_point":
                return -compute_gap(x=0.0) / (compute_gap(x=1.0) - compute_gap(x=0.0))
            case "releveled_coefficients":
                others = [level for level in self.levels if level != self.level]
                baseline = predict(g=self.level, x=0.0, z=0.0)
                return [baseline, *(predict(g=level, x=0.0, z=0.0) - baseline for level in others)]
            case "turning_point":
                return -coefficients[1] / coefficients[2] / 2
            case "curve_slope":
                return coefficients[1] + 2 * coefficients[2] * self.case["x"]
            case "percent_change":
                return 100 * (math.exp(change) - 1)
        return change

    def list_answers(self, parts):
        printed = self.list_printed_answers()
        return {
            part: self.derive_answer(part, printed["coefficients"])
            if part in DERIVED_PARTS
            else printed[part]
            for part in {*parts, *printed}
        }

    def list_mistakes(self, keys):
        """Return (part, the value of a known mistake)."""
        fit, reduced, n = self.fit, self.reduced, len(self.frame)
        extra_df, df, b, se = keys["extra_df"], fit.df_resid, keys["coefficient"], keys["standard_error"]
        mistakes = [
            ("confidence_interval", keys["prediction_interval"]),
            ("prediction_interval", keys["confidence_interval"]),
            ("coefficient_interval", b + se * np.array([-1, 1])),
            ("back_transformed_prediction", fit.predict(pd.DataFrame([self.case])).iloc[0]),
            ("partial_f", keys["extra_sum"] / extra_df / reduced.mse_resid),
            ("partial_f", keys["extra_sum"] / df / (fit.ssr / extra_df)),
            ("f_statistic", fit.ess / df / (fit.ssr / fit.df_model)),
            ("adj_r_squared", fit.rsquared),
            ("rse", (fit.ssr / n) ** 0.5),
            ("aic", n * math.log(fit.ssr / n) + 2 * len(fit.params)),
            ("aic", -2 * fit.llf),
            ("standardized_residual", keys["residual"] / keys["rse"]),
            ("standardized_residual", keys["studentized_residual"]),
            ("cooks_distance", keys["cooks_distance"] * len(fit.params) / fit.df_model),
            ("loocv_mse", fit.ssr / n),
            ("refit_coefficient", b),
        ]
        if keys["p_value"] > 1e-100:
            mistakes.append(("p_value", keys["p_value"] / 2))
        if df < 400:
            mistakes.append(("coefficient_interval", b + se * stats.norm.ppf([0.025, 0.975])))
        if "percent_change" in keys:
            mistakes.append(("percent_change", b * (10 if "log" in self.given["term"] else 100)))
        if "turning_point" in keys:
            mistakes.append(("turning_point", 2 * keys["turning_point"]))
        return mistakes


class Case(NamedTuple):
    kind: str
    answers: dict
    expected: dict  # the verdicts that each part may get


def round_to_digits(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


def format_answer(values):
    return [f"{value:.16e}" for value in values] if np.ndim(values) else f"{float(values):.16e}"


def iter_cases(solution, keys, parts, precision):
    """Yield what honest, careless and mistaken students answer."""
    right, wrong, carried = {"correct"}, {"incorrect"}, {"correct", "follow_through"}

    def get_digits(part):
        return precision.get("parts", {}).get(part, precision["significant_digits"])

    def copy_value(part, value):
        is_count = part in ("df", "extra_df", "most_influential", "indicator_count")
        return value if is_count else round_to_digits(value, get_digits(part))

    copied = {part: copy_value(part, keys[part]) for part in parts}
    yield Case("honest", copied, dict.fromkeys(parts, right))
    yield Case("honest", {part: keys[part] for part in parts}, dict.fromkeys(parts, right))
    criteria = {"aic": solution.fit.aic, "bic": solution.fit.bic, "reduced_aic": solution.reduced.aic}
    for part in criteria.keys() & parts:
        yield Case("honest", {part: copy_value(part, criteria[part])}, {part: right})
    for part in DERIVED_PARTS.intersection(parts):
        for digits in range(get_digits(part), get_digits(part) + 4):
            for step_digits in (get_digits(part), 17):
                value = solution.derive_answer(
                    part, round_to_digits(keys["coefficients"], digits), step_digits
                )
                yield Case("honest", {part: copy_value(part, value)}, {part: right})
    if "coefficient_interval" in parts:
        digits, t = get_digits("coefficient_interval"), stats.t.ppf([0.025, 0.975], keys["df"])
        for extra in range(4):
            b, se = (
                round_to_digits(keys[name], digits + extra) for name in ("coefficient", "standard_error")
            )
            limits = round_to_digits(b + t * se, digits)
            yield Case("honest", {"coefficient_interval": limits}, {"coefficient_interval": right})

    for part in parts:
        key = np.asarray(keys[part], float)
        wrong_values = [("zero", 0 * key), ("sign", -key)] * bool(np.all(np.abs(key) > 1e-190))
        if part in IMPOSSIBLE_VALUES:
            wrong_values.append(("impossible", IMPOSSIBLE_VALUES[part]))
        if np.any(margin := ABSOLUTE_MARGINS.get(part) or RELATIVE_MARGINS.get(part, 0) * key):
            # statsmodels' criteria lie below the key, so only errors upwards are tried for those.
            factors = (1, 2, 5) if part in criteria else (-5, -2, -1, 1, 2, 5)
            wrong_values += [("margin", key + factor * margin) for factor in factors]
        yield from (Case(kind, {part: value}, {part: wrong}) for kind, value in wrong_values)
    for part, value in solution.list_mistakes(keys):
        if part in parts and not np.allclose(value, keys[part], rtol=1e-8, atol=0):
            yield Case("mistake", {part: copy_value(part, value)}, {part: wrong})

    if "coefficients" in parts and (derived := DERIVED_PARTS.intersection(parts)):
        slipped = keys["coefficients"].copy()
        slipped[solution.term] *= 1.2
        slipped = round_to_digits(slipped, max(map(get_digits, ["coefficients", *derived])))
        answers = {part: solution.derive_answer(part, slipped) for part in derived}
        if all(np.isfinite(value).all() for value in answers.values()):
            answers = {part: copy_value(part, value) for part, value in answers.items()}
            yield Case("slip", answers | {"coefficients": slipped}, dict.fromkeys(derived, carried))


def count_outcomes(seed):
    """Return the counts of answers tried, by kind, and of those marked wrongly, by kind and part."""
    rng = np.random.default_rng(seed)
    model, reduced_model, special_parts = MODELS[seed % len(MODELS)]
    parts = [*COMMON_PARTS.split(), *special_parts.split()]
    # One part alone gets the lowest precision, which is the harder case.
    chosen = {*rng.choice(parts, rng.choice([1, 4, 25]), replace=False), *rng.choice(parts[-4:], 2)}
    parts = [part for part in parts if part in chosen or (part == "coefficients" and seed % 2)]
    row_count = round(24 * 20 ** rng.random())
    spec = {"title": "Model", "family": "linear-model", "model": model, "reduced_model": reduced_model}
    spec |= {"data": generate_data(rng, row_count), "parts": parts}
    if rng.random() < 0.5:
        spec["sample"] = max(20, row_count // 2)
    problem = CompiledProblem(spec)
    [variant] = problem.generate_variants(1, rng)
    solution = Solution(model, reduced_model, variant)
    keys = solution.list_answers(parts)
    tried = Counter(key=len(parts))
    errors = Counter(
        ("key", part)
        for part in parts
        if not np.allclose(variant["key"][part], keys[part], rtol=1e-5, atol=1e-299)
    )
    cases = list(iter_cases(solution, keys, parts, variant["precision"]))
    answers = [{part: format_answer(value) for part, value in case.answers.items()} for case in cases]
    for case, marks in zip(cases, problem.mark_answers([variant] * len(cases), answers), strict=True):
        tried[case.kind] += len(case.expected)
        errors.update(
            (case.kind, part) for part in case.expected if marks[part].verdict not in case.expected[part]
        )
    return tried, errors


if __name__ == "__main__":
    totals = Counter()
    for seed in range(int(sys.argv[1])):
        tried, errors = count_outcomes(seed)
        totals.update(tried, errors=errors.total())
        if errors:
            print(seed, MODELS[seed % len(MODELS)][0], dict(errors), flush=True)
    print(dict(totals))
