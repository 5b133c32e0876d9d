import numpy as np
import pytest
from scipy import stats

from engine.catalog.scenarios import SCENARIOS
from engine.problem import CompiledProblem


def fit_variants(count=400, **fields):
    spec = {"title": "T", "family": "simple-regression", "n": 25, "parts": ["slope", "slope_t"], **fields}
    variants = CompiledProblem(spec).generate_variants(count, np.random.default_rng(1))
    return variants, [stats.linregress(variant["data"]["x"], variant["data"]["y"]) for variant in variants]


@pytest.mark.parametrize("fields", [{}, {"scenario": next(iter(SCENARIOS))}, {"n": 8}])
def test_zero_slope_gives_varying_sample_slopes_and_nominal_rejection_rate(fields):
    _, fits = fit_variants(slope=0, **fields)
    assert 0.4 < np.mean([fit.slope > 0 for fit in fits]) < 0.6
    assert 0.015 < np.mean([fit.pvalue < 0.05 for fit in fits]) < 0.12


def test_null_probability_mixes_null_and_true_slopes():
    variants, fits = fit_variants(null_probability=0.5)
    is_null = np.array([variant["given"]["is_null"] for variant in variants], bool)
    is_rejected = np.array([fit.pvalue < 0.05 for fit in fits])
    assert 0.35 < is_null.mean() < 0.65
    assert is_rejected[~is_null].all()
    assert is_rejected[is_null].mean() < 0.12


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_weak_fit_is_generated_in_every_scenario(scenario):
    _, fits = fit_variants(20, scenario=scenario, r_squared=[0.01, 0.1])
    assert all(fit.pvalue > 0.05 for fit in fits)
