import re
from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox, het_breuschpagan, linear_reset
from statsmodels.stats.stattools import durbin_watson

from engine.catalog.scenarios import SCENARIOS
from engine.problem import CompiledProblem
from engine.types import ProblemError

PATTERNS = ["none", "curve", "funnel", "autocorrelation", "outlier"]


def build_problem(**fields):
    return CompiledProblem({"title": "Plots", "family": "residual-pattern", **fields})


def generate_variants(problem, count):
    return problem.generate_variants(count, np.random.default_rng(7))


def fit_line(variant):
    return sm.OLS(variant["data"]["y"], sm.add_constant(variant["data"]["x"])).fit()


def compute_p_values(variant):
    """Return the statsmodels p-value of each pattern in `variant`, against the null of no pattern."""
    model = fit_line(variant)
    studentised = model.get_influence().resid_studentized_internal
    largest, df = np.abs(studentised).max(), model.df_resid
    external = largest * np.sqrt((df - 1) / (df - largest**2))
    return {
        "curve": float(linear_reset(model, power=3, use_f=True).pvalue),
        "funnel": het_breuschpagan(model.resid, model.model.exog)[1],
        "autocorrelation": acorr_ljungbox(model.resid, lags=[1])["lb_pvalue"].item(),
        "outlier": 2 * stats.t.sf(external, df - 1) * model.nobs,
    }


@pytest.fixture(scope="module")
def problem():
    return build_problem()


@pytest.fixture(scope="module")
def variants(problem):
    return generate_variants(problem, 1000)


def test_sample_is_significant_only_for_its_pattern(variants):
    for variant in variants[:150]:
        for pattern, p in compute_p_values(variant).items():
            assert p < 1e-4 if pattern == variant["key"]["pattern"] else p > 0.19


def test_patterns_are_strong_and_occur_in_both_directions(variants):
    directions = Counter()
    for variant in variants[:300]:
        x, pattern = np.array(variant["data"]["x"]), variant["key"]["pattern"]
        residuals, along = fit_line(variant).resid, 2 * (x - x.min()) / np.ptp(x) - 1
        if pattern == "curve":
            bend = np.polyfit(along, residuals, 2)
            assert abs(bend[0]) > 4 * np.std(residuals - np.polyval(bend, along), ddof=3)
            directions[pattern, bend[0] > 0] += 1
        elif pattern == "funnel":
            ratio = np.sqrt(np.mean(residuals[along > 0.5] ** 2) / np.mean(residuals[along < -0.5] ** 2))
            # An eightfold funnel has this ratio between its outer quarters.
            assert max(ratio, 1 / ratio) > 3.6
            directions[pattern, ratio > 1] += 1
        elif pattern == "autocorrelation":
            assert durbin_watson(residuals) < 0.4
    assert len(directions) == 4 and min(directions.values()) > 15


def test_plot_ranges_and_given_are_independent_of_pattern(problem, variants):
    groups = [[v for v in variants if v["key"]["pattern"] == pattern] for pattern in PATTERNS]
    assert stats.chisquare([len(group) for group in groups]).pvalue > 0.01

    def measure_plot_ranges(variant):
        x, y = variant["data"].values()
        fitted = np.polyval(np.polyfit(x, y, 1), x)
        return len(x), np.ptp(fitted), np.abs(y - fitted).max() / np.ptp(fitted), np.ptp(x)

    assert stats.kruskal(*[[measure_plot_ranges(v) for v in group] for group in groups]).pvalue.min() > 0.01
    assert {name for variant in variants for name in variant["given"]} == {"scenario"}


def test_markup_and_wording_are_independent_of_pattern():
    def collect_words(pattern):
        problem = build_problem(patterns=[pattern], scenario="salaries", n=80)
        statement = problem.render_statement(generate_variants(problem, 1)[0])
        return frozenset(re.findall("[A-Za-z]+", statement.text_html + statement.exhibits_html))

    assert len(set(map(collect_words, PATTERNS))) == 1


def test_sampled_values_are_within_scenario_limits(variants):
    for variant in variants:
        lower, upper = SCENARIOS[variant["given"]["scenario"]].y.limits or (-np.inf, np.inf)
        assert lower <= min(variant["data"]["y"]) and max(variant["data"]["y"]) <= upper


def test_screen_reader_table_shows_funnel():
    problem = build_problem(patterns=["funnel"])
    table = problem.render_statement(generate_variants(problem, 1)[0]).exhibits_html.split("<tbody>")[1]
    cells = np.array([float(cell.replace("−", "-")) for cell in re.findall("<td>(.*?)</td>", table)])
    widths = cells[2::3] - cells[::3]
    assert max(widths[0] / widths[-1], widths[-1] / widths[0]) > 3


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        (["funnel", "constant_variance", "weights"], ["correct", "correct", "correct"]),
        (["curve", "linearity", "polynomial"], ["incorrect", "follow_through", "follow_through"]),
        (["none", "no_doubt", "keep"], ["incorrect", "incorrect", "incorrect"]),
        (["Funnel", "independence", ""], ["correct", "incorrect", "blank"]),
    ],
)
def test_marks_derive_from_data_not_stored_key(problem, answers, verdicts):
    [variant] = generate_variants(build_problem(patterns=["funnel"]), 1)
    answer_set = dict(zip(["pattern", "assumption", "remedy"], answers, strict=True))
    [marks] = problem.mark_answers([variant | {"key": {"pattern": "curve"}}], [answer_set])
    assert [mark.verdict for mark in marks.values()] == verdicts
    assert "funnel" in problem.build_explanation(variant, answer_set).solutions["pattern"].working_html


def test_shape_keys_match_scipy():
    seen = set()
    for variant in generate_variants(build_problem(parts=["shape", "shape_remedy"]), 150):
        residuals, shape = fit_line(variant).resid, variant["key"]["shape"]
        skew, tails = stats.skewtest(residuals).statistic, stats.kurtosistest(residuals).statistic
        assert {
            "normal": stats.shapiro(residuals).pvalue > 0.5,
            "right_skew": skew > 3.5,
            "left_skew": skew < -3.5,
            "heavy_tails": abs(skew) < 2 and tails > 2.5,
            "light_tails": abs(skew) < 2 and tails < -3,
        }[shape]
        seen.add(shape)
    assert len(seen) == 5


@pytest.mark.parametrize(("plot_type", "plots"), [("both", 2), ("qq", 1), ("histogram", 1)])
def test_normality_plot_setting_controls_figure_count(plot_type, plots):
    problem = build_problem(
        parts=["shape"], normality_plot=plot_type, scenario={"x": {"name": "a"}, "y": {"name": "b"}}
    )
    html = problem.render_statement(generate_variants(problem, 1)[0]).exhibits_html
    assert (html.count("<figure"), html.count("<table")) == (plots, plots)


@pytest.mark.parametrize(
    ("fields", "message"), [({"parts": ["pattern", "shape"]}, "of their own"), ({"n": 30}, "60")]
)
def test_spec_for_ambiguous_plot_is_rejected(fields, message):
    with pytest.raises(ProblemError, match=message):
        build_problem(**fields)


def test_realistic_sample_is_weaker_but_significant_only_for_its_pattern():
    for pattern in PATTERNS:
        p_values = {}
        for strength in ("clear", "realistic"):
            variants = generate_variants(build_problem(patterns=[pattern], strength=strength, n=60), 25)
            assert {variant["key"]["pattern"] for variant in variants} == {pattern}
            p_values[strength] = [compute_p_values(variant) for variant in variants]
        for tested in p_values["realistic"]:
            assert all(p < 0.002 if name == pattern else p > 0.19 for name, p in tested.items())
        if pattern != "none":
            clear, realistic = (np.median([p[pattern] for p in values]) for values in p_values.values())
            assert realistic > clear


def test_sample_without_pattern_is_even_in_observation_order():
    for variant in generate_variants(build_problem(patterns=["none"]), 100):
        quarters = np.array_split(fit_line(variant).resid, 4)
        assert stats.f_oneway(*quarters).pvalue > 0.03 and stats.bartlett(*quarters).pvalue > 0.1
