"""Keys against worked values, statsmodels and NIST's certified results."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from statsmodels.api import OLS, add_constant
from statsmodels.tools.eval_measures import meanabs, mse, rmse

from engine.types import Conventions
from tests.engine.support import FIVE_POINTS, NUMERIC_PART_NAMES, build_problem, generate_variants, get_key

NIST = os.environ.get("LEASTWISE_NIST")
NIST_SETS = ["norris", "pontius", "filip", "longley", *(f"wampler{number}" for number in range(1, 6))]


def test_keys_for_five_points_match_worked_values():
    actual = get_key(build_problem(f"{NUMERIC_PART_NAMES} residuals", data=FIVE_POINTS))
    assert actual.pop("residuals") == approx([-0.8, 0.6, 1, -0.6, -0.2])
    worked = [3, 4, 10, 6, 0.6, 2.2, 2.4, 6, 0.48, 0.693, 0.64, 0.894, 0.775, 0.6, 0.467]
    assert actual == approx(dict(zip(NUMERIC_PART_NAMES.split(), worked, strict=True)), abs=5e-4)


def test_keys_for_perfect_fits_are_exact():
    assert get_key(build_problem("intercept slope sse", data={"x": [1, 2, 3], "y": [3, 5, 7]})) == {
        "intercept": 1,
        "slope": 2,
        "sse": 0,
    }
    data = {"x": [2, 4, 6, 8], "y": [3, 7, 11, 15]}
    actual = get_key(build_problem("intercept slope predictions r_squared", data=data, predict_at=[5, 7, 9]))
    assert actual == {"intercept": -1, "slope": 2, "predictions": [9, 13, 17], "r_squared": 1}


def test_error_metrics_for_fixed_predictions_match_worked_values():
    data = {"predicted": [2.1, 3.9, 5.2, 4.1, 5], "actual": [2, 4, 5, 4, 5]}
    actual = get_key(build_problem(family="error-metrics", data=data))
    assert actual == approx({"mae": 0.1, "mse": 0.014, "rmse": 0.118}, abs=5e-4)


def test_r_squared_from_sse_and_sst_matches_worked_value():
    assert get_key(build_problem(family="fit-summary", given={"sse": 15, "sst": 50})) == approx(
        {"r_squared": 0.7}
    )


@pytest.mark.parametrize(
    ("n", "first", "second", "adjusted"),
    [(18, (2, 0.85), (5, 0.87), [0.83, 0.816]), (50, (5, 0.92), (3, 0.91), [0.911, 0.904])],
)
def test_best_model_has_highest_adjusted_r_squared(n, first, second, adjusted):
    models = [{"name": name, "k": k, "r_squared": r2} for name, (k, r2) in [("A", first), ("B", second)]]
    actual = get_key(build_problem("adj_r_squared best_model", family="model-comparison", n=n, models=models))
    assert actual == {"adj_r_squared": approx(adjusted, abs=5e-4), "best_model": "A"}


@pytest.mark.parametrize("fields", [{"n": [4, 9]}, {"x_range": [1990, 2020]}, {"n": 150, "decimals": 6}])
def test_simple_regression_keys_match_statsmodels(fields):
    parts = f"{NUMERIC_PART_NAMES} slope_se slope_t slope_interval residuals prediction"
    for variant in generate_variants(build_problem(parts, **fields), 20):
        x, y = map(np.array, variant["data"].values())
        fit, actual = OLS(y, add_constant(x)).fit(), variant["key"]
        expected = {
            "intercept": fit.params[0],
            "slope": fit.params[1],
            "sxx": np.var(x) * len(x),
            "sxy": np.cov(x, y, ddof=0)[0, 1] * len(x),
            "sse": fit.ssr,
            "sst": fit.centered_tss,
            "mse": mse(y, fit.fittedvalues),
            "rmse": rmse(y, fit.fittedvalues),
            "mae": meanabs(y, fit.fittedvalues),
            "rse": np.sqrt(fit.mse_resid),
            "r": np.corrcoef(x, y)[0, 1],
            "r_squared": fit.rsquared,
            "adj_r_squared": fit.rsquared_adj,
            "slope_se": fit.bse[1],
            "slope_t": fit.tvalues[1],
            "prediction": fit.predict([1, variant["given"]["x_new"]])[0],
        }
        assert {name: actual[name] for name in expected} == approx(expected, rel=1e-7, abs=1e-7)
        assert actual["residuals"] == approx(fit.resid, abs=1e-7)
        # The question prints t to three decimals.
        assert actual["slope_interval"] == approx(fit.conf_int()[1], abs=5e-4 * fit.bse[1])


@pytest.mark.parametrize("fields", [{}, {"k": 5, "n": [30, 32], "decimals": 4}])
def test_multiple_regression_keys_match_statsmodels(fields):
    parts = "coefficients r_squared adj_r_squared mse t_statistic"
    compiled = build_problem(parts, Conventions(mse_divisor="df"), family="multiple-regression", **fields)
    for variant in generate_variants(compiled, 20):
        *predictors, y = variant["data"].values()
        fit = OLS(y, add_constant(np.transpose(predictors))).fit()
        coefficients, *others = variant["key"].values()
        assert coefficients == approx(fit.params, abs=1e-8)
        t = fit.tvalues[variant["given"]["focus"]]
        assert others == approx([fit.rsquared, fit.rsquared_adj, fit.mse_resid, t])


@pytest.mark.skipif(not NIST, reason="LEASTWISE_NIST does not name the directory of NIST's regression sets")
@pytest.mark.parametrize("name", NIST_SETS)
def test_coefficients_match_nist_to_six_digits(name):
    certified = json.loads(Path(NIST, "certified.json").read_text())["sets"][f"{name}.csv"]
    table = np.genfromtxt(Path(NIST, f"{name}.csv"), delimiter=",", names=True)
    if certified["degree"]:
        data = {f"x{power}": table["x"] ** power for power in range(1, certified["degree"] + 1)}
    else:
        data = {column: table[column] for column in certified["predictors"]}
    data = {column: values.tolist() for column, values in {**data, "y": table["y"]}.items()}
    actual = get_key(build_problem("coefficients r_squared", family="multiple-regression", data=data))
    assert actual["coefficients"] == approx(list(map(float, certified["coefficients"])), rel=1e-6, abs=0)
    assert actual["r_squared"] == approx(float(certified["r_squared"]), rel=1e-6)
