import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.stattools import durbin_watson

from engine.catalog.datasets import BUNDLED_DATASETS, load_dataset_columns
from engine.types import ProblemError
from tests.engine.support import build_problem, generate_variants, strip_html

LINE = {"n": 100, "predictors": {"x": [0, 50]}, "coefficients": {"(Intercept)": 20, "x": 0.5}, "error_sd": 2}


def simulate_frames(model="y ~ x", count=20, **simulation):
    problem = build_problem("rse", family="linear-model", model=model, simulation=LINE | simulation)
    variants = generate_variants(problem, count)
    return [pd.DataFrame(variant["data"]) for variant in variants], variants


@pytest.mark.parametrize("name", BUNDLED_DATASETS)
def test_bundled_dataset_is_described_credited_and_sampled(name):
    dataset, columns = BUNDLED_DATASETS[name], load_dataset_columns(name)
    assert list(dataset.columns) == list(columns) and dataset.licence in ("CC0", "public domain")
    x, y = [column for column, values in columns.items() if type(values[0]) is not str][:2]
    problem = build_problem("coefficients", family="linear-model", dataset=name, model=f"{y} ~ {x}")
    variants = generate_variants(problem, 10)
    assert len({tuple(variant["data"][y]) for variant in variants}) == 10
    statement = problem.render_statement(variants[0])
    assert dataset.description in strip_html(statement.text_html)
    assert dataset.credit in strip_html(statement.exhibits_html)


@pytest.mark.parametrize(
    ("name", "column", "source", "source_column"),
    [
        ("engel", "food", "engel", "foodexp"),
        ("grunfeld", "investment", "grunfeld", "invest"),
        ("state-crime", "single_parent", "statecrime", "single"),
        ("election-1996", "ideology", "anes96", "selfLR"),
        ("strikes", "production", "strikes", "iprod"),
        ("stack-loss", "acid", "stackloss", "ACIDCONC"),
    ],
)
def test_bundled_column_equals_its_public_domain_source(name, column, source, source_column):
    module = getattr(sm.datasets, source)
    assert "public domain" in module.COPYRIGHT.lower()
    assert load_dataset_columns(name)[column] == pytest.approx(
        list(module.load_pandas().data[source_column]), 3e-5
    )


def test_simulation_recovers_true_coefficients_and_correlation():
    predictors = {
        "x": [0, 50],
        "z": {"range": [1.0, 4.5], "correlated_with": "x", "correlation": -0.6},
        "g": {"levels": ["west", "east"]},
    }
    coefficients = {"intercept": 2, "x": 0.03, "gwest": -0.4, "gwest : x": 0.01}
    frames, _ = simulate_frames(
        "log(y) ~ x * g + z", predictors=predictors, coefficients=coefficients, error_sd=0.1
    )
    data = pd.concat(frames)
    fit = smf.ols("np.log(y) ~ x * g + z", data).fit()
    expected = pd.Series({"Intercept": 2, "x": 0.03, "g[T.west]": -0.4, "x:g[T.west]": 0.01, "z": 0})
    assert (abs(fit.params - expected) < 4 * fit.bse).all()
    assert fit.scale**0.5 == pytest.approx(0.1, 0.05)
    assert data["x"].corr(data["z"]) == pytest.approx(-0.6, abs=0.05)
    assert (data["z"].min(), data["z"].max()) == (1, 4.5)


@pytest.mark.parametrize(
    ("slope", "lowest", "highest"),
    [({}, 0.02, 0.09), ({"x": {"value": 0.5, "null_probability": 0.5}}, 0.43, 0.62)],
)
def test_true_nulls_are_rejected_at_the_nominal_rate(slope, lowest, highest):
    frames, _ = simulate_frames(count=400, coefficients={"(Intercept)": 20, **slope})
    assert (
        lowest
        < np.mean([stats.linregress(frame["x"], frame["y"]).pvalue < 0.05 for frame in frames])
        < highest
    )


VIOLATION_TESTS = {
    "curve": lambda fit, row: linear_reset(fit, 2, use_f=True).pvalue < 0.01,
    "funnel": lambda fit, row: het_breuschpagan(fit.resid, fit.model.exog)[1] < 0.01,
    "autocorrelation": lambda fit, row: durbin_watson(fit.resid) < 1,
    "skew": lambda fit, row: stats.skew(fit.resid) > 0.8,
    "heavy_tails": lambda fit, row: stats.kurtosis(fit.resid) > 0.8,
    "outlier": lambda fit, row: abs(fit.get_influence().resid_studentized_internal[row]) > 3,
    "leverage": lambda fit, row: fit.get_influence().hat_matrix_diag[row] > 0.1,
    "influential": lambda fit, row: fit.get_influence().cooks_distance[0][row] > 1,
}


@pytest.mark.parametrize("violation", VIOLATION_TESTS)
def test_violation_is_present_only_when_chosen(violation):
    def measure_share(**fields):
        frames, variants = simulate_frames(**fields)
        fits = [sm.OLS(frame["y"], sm.add_constant(frame["x"])).fit() for frame in frames]
        rows = [variant["given"].get("unusual_row", 1) - 1 for variant in variants]
        return np.mean(list(map(VIOLATION_TESTS[violation], fits, rows, strict=True)))

    assert measure_share(violation=violation) >= 0.8 and measure_share() <= 0.15


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({}, "data", "unless you choose a dataset"),
        ({"dataset": "iris"}, "dataset", "choose from penguins"),
        ({"dataset": "engel", "simulation": LINE}, "simulation", "not both"),
        ({"simulation": LINE, "sample": 20}, "sample", "set its n"),
        (
            {"simulation": LINE | {"coefficients": {"z": 1}}},
            "simulation.coefficients.0.term",
            "It has (Intercept), x",
        ),
        ({"simulation": LINE | {"predictors": {"x": {}}}}, "simulation.predictors.0", "give a range"),
        ({"simulation": LINE | {"true_model": "exp(y) ~ x"}}, "simulation.true_model", "cannot be simulated"),
        ({"simulation": LINE, "model": "x ~ y"}, "model", "not among the predictors"),
    ],
)
def test_invalid_source_names_its_field(fields, field, message):
    with pytest.raises(ProblemError) as raised:
        build_problem(family="linear-model", **{"model": "y ~ x", **fields})
    assert raised.value.errors[0][0] == field and message in raised.value.errors[0][1]
