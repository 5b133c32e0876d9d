"""Keys of the concept families, recomputed independently from the displayed values."""

import re
from collections import defaultdict

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from engine.catalog.scenarios import SCENARIOS
from engine.families import FAMILIES
from engine.problem import CompiledProblem


def build_problem(family, parts, **fields):
    return CompiledProblem({"title": "Concepts", "family": family, "parts": parts, **fields})


def iter_solved_variants(family, parts, count=150, **fields):
    """Yield (data, given, keys) for `count` variants, with the correct options' text as choice keys."""
    problem = build_problem(family, parts, **fields)
    for variant in problem.generate_variants(count, np.random.default_rng(13)):
        keys = dict(variant["key"])
        for question in problem.render_statement(variant).questions:
            name, option_texts = (
                question.part.name,
                {option.value: option.text for option in question.options},
            )
            if question.part.kind == "choice":
                keys[name] = option_texts[keys[name]]
            elif option_texts:
                keys[name] = [option_texts[value] for value in keys[name]]
            if question.part.kind == "matching":
                rows = [re.sub("<.*?>", "", row) for row in question.rows]
                keys[name] = dict(zip(rows, keys[name], strict=True))
        yield variant["data"], variant["given"], keys


def generate_correlated_data(matrix):
    noise = np.random.default_rng(0).normal(size=(30, len(matrix)))
    return np.linalg.qr(noise - noise.mean(axis=0))[0] @ np.linalg.cholesky(matrix).T


def test_collinear_pair_and_vif_match_statsmodels():
    for _, given, keys in iter_solved_variants("collinearity", ["collinear_pair", "pair_vif"], decimals=3):
        data = generate_correlated_data(given["matrix"])
        inflation = {
            f"x{'₁₂₃'[a]} and x{'₁₂₃'[b]}": variance_inflation_factor(sm.add_constant(data[:, [a, b]]), 1)
            for a, b in [(0, 1), (0, 2), (1, 2)]
        }
        second, first = sorted(inflation, key=inflation.get)[-2:]
        assert keys["collinear_pair"] == first and inflation[first] > 1.4 * inflation[second]
        assert keys["pair_vif"] == pytest.approx(inflation[first])


def test_vif_equals_slope_variance_ratio():
    for _, given, keys in iter_solved_variants("collinearity", ["vif", "error_inflation"], 40):
        r = given["auxiliary_r_squared"] ** 0.5
        data = generate_correlated_data([[1, r], [r, 1]])
        growth = np.linalg.inv(data.T @ data)[0, 0] * (data[:, 0] @ data[:, 0])
        assert [keys["vif"], keys["error_inflation"]] == pytest.approx([growth, growth**0.5])


def test_added_predictor_key_matches_implied_correlations():
    for _, given, keys in iter_solved_variants("collinearity", ["added_predictor"]):
        (error, new_error), (fit, new_fit), n = given["errors"], given["fits"], given["n"]
        tolerance = (error / new_error) ** 2 * (1 - new_fit) / (1 - fit) * (n - 2) / (n - 3)
        f = (new_fit - fit) / (1 - new_fit) * (n - 3)
        assert tolerance < 0.07 if "strongly" in keys["added_predictor"] else tolerance > 0.9
        assert f > 15 if "plenty" in keys["added_predictor"] else f < 2.5


def test_strongest_predictor_follows_correlation_not_slope():
    steepest_wins = []
    for _, given, keys in iter_solved_variants("collinearity", ["correlations", "strongest"]):
        r = np.multiply(given["lone_slopes"], given["spreads"]) / given["y_spread"]
        assert keys["correlations"] == pytest.approx(r) and np.abs(r).max() < 1
        assert keys["strongest"] == "uvw"[np.abs(r).argmax()]
        steepest_wins.append(np.abs(given["lone_slopes"]).argmax() == np.abs(r).argmax())
    assert np.mean(steepest_wins) < 0.45


def test_unit_effects_match_refitted_model():
    def compute_statistics(x, y):
        fit = sm.OLS(y, sm.add_constant(x)).fit()
        return {
            "The slope": fit.params[1],
            "The slope's standard error": fit.bse[1],
            "The intercept": fit.params[0],
            "RMSE": np.sqrt(fit.ssr / len(x)),
            "The covariance": np.cov(x, y)[0, 1],
            "The correlation": np.corrcoef(x, y)[0, 1],
            "R2": fit.rsquared,
            "The slope's t statistic": fit.tvalues[1],
        }

    x, y = np.array([1, 2, 3, 4, 5]), np.array([2, 4, 5, 4, 5])
    before = compute_statistics(x, y)
    for _, given, keys in iter_solved_variants("collinearity", ["rescaled_slope", "unit_effects"], 40):
        factor = given["factor"]
        after = (
            compute_statistics(x * factor, y)
            if given["rescaled"] == "x"
            else compute_statistics(x, y * factor)
        )
        ratios = {f"Multiplied by {factor}": factor, f"Divided by {factor}": 1 / factor, "Unchanged": 1}
        for row, effect in keys["unit_effects"].items():
            assert after[row] / before[row] == pytest.approx(ratios[effect])
        assert keys["rescaled_slope"] == pytest.approx(given["slope"] * after["The slope"] / 0.6)


def test_selection_step_changes_one_predictor_or_stops():
    seen = set()
    for _, given, keys in iter_solved_variants("collinearity", ["selection_step"]):
        ranked = sorted(zip(given["p_values"], "ABCD", strict=True))
        if given["search"] == "forward":
            steps = [f"Add {name}" for p, name in ranked if p < 0.05]
        else:
            steps = [f"Remove {name}" for p, name in reversed(ranked) if p > 0.05]
        assert keys["selection_step"] == [*steps, "Stop here"][0]
        seen.add(keys["selection_step"])
    assert len(seen) == 9


def test_interpretation_keys_use_base_units():
    parts = ["slope_meaning", "change", "residual", "last_residual", "r"]
    for _, given, keys in iter_solved_variants("interpretation", parts):
        scenario, line = SCENARIOS[given["scenario"]], np.poly1d([given["slope"], given["intercept"]])
        amounts = re.findall(r"\d+(?:\.\d+)?", keys["slope_meaning"].replace("\u202f", ""))
        assert [*map(float, amounts)] == pytest.approx([scenario.x.scale, abs(line[1]) * scenario.y.scale])
        assert keys["slope_meaning"].endswith("higher." if line(1) > line(0) else "lower.")
        assert re.search("on average|predicted", keys["slope_meaning"])
        assert "per cent" not in keys["slope_meaning"]
        assert keys["change"] == pytest.approx((line(7 + given["x_gap"]) - line(7)) * scenario.y.scale)
        assert keys["residual"] == pytest.approx(given["y_case"] - line(given["x_case"]))
        assert sum(given["known_residuals"]) + keys["last_residual"] == pytest.approx(0)
        assert keys["r"] ** 2 == pytest.approx(given["r_squared"]) and keys["r"] * given["slope"] > 0


def test_interpretation_keys_follow_sampled_values():
    parts = ["intercept_meaning", "r_squared_meaning", "residual_meaning", "extrapolation"]
    for _, given, keys in iter_solved_variants("interpretation", parts):
        assert ("practical meaning" in keys["intercept_meaning"]) == (given["x_low"] <= 0)
        assert keys["r_squared_meaning"].startswith(f"About {given['r_squared']:.0%} of ")
        assert not re.search("accurate|correctly|lie on", keys["r_squared_meaning"])
        expected = "below.*overpredicts" if given["other_residual"] < 0 else "above.*underpredicts"
        assert re.search(expected, keys["residual_meaning"])
        assert keys["extrapolation"].startswith("Yes") == (given["x_new"] < given["x_high"])


def test_causation_key_is_yes_only_for_random_assignment():
    problem = build_problem("interpretation", ["causation"])
    for variant in problem.generate_variants(40, np.random.default_rng(0)):
        [question] = problem.render_statement(variant).questions
        key = problem.build_explanation(variant, {}).solutions["causation"].key_text
        assert key.startswith("Yes") == ("assigned" in question.prompt_html)


@pytest.mark.parametrize(
    ("family", "claim"),
    [
        ("interpretation", "A negative residual is an underprediction"),
        ("interpretation", "Sxy is the sample covariance"),
        ("interpretation", "RMSE can rank fits to data sets"),
        ("interpretation", "0.6 or more has a slope that is significant"),
        ("model-comparison", "is a sign of overfitting"),
        ("model-comparison", "lies between 0 and 1"),
    ],
)
def test_false_statement_is_offered_but_never_correct(family, claim):
    problem = build_problem(family, ["facts"])
    offered = [
        option.value in variant["key"]["facts"]
        for variant in problem.generate_variants(60, np.random.default_rng(0))
        for option in problem.render_statement(variant).questions[0].options
        if claim in option.text
    ]
    assert offered and not any(offered)


def test_assumption_keys_match_check_consequence_and_remedy():
    expected = {
        "Linearity": ("bend|squared term", "too high in some|biased", "polynomial|square"),
        "Independent errors": ("order|Durbin", "information|repeat", "dependence|autoregressive"),
        "Constant variance": ("funnel|Breusch", "too wide|Noisy", "weight|robust"),
        "Normal errors": ("Q-Q|histogram", "inexact|one side", "log"),
        "No strong collinearity": ("inflation|correlations", "swing|told apart", "ridge|Penalise"),
    }
    parts = ["broken", "consequence", "remedy", "checks", "consequences", "remedies"]
    for _, _, keys in iter_solved_variants("assumptions", parts, 60):
        for assumption, patterns in expected.items():
            for part, pattern in zip(parts[3:], patterns, strict=True):
                assert re.search(pattern, keys[part][assumption])
        _, consequence, remedy = expected[keys["broken"]]
        assert re.search(consequence, keys["consequence"]) and re.search(remedy, keys["remedy"])


def test_remedy_consistent_with_wrong_diagnosis_follows_through():
    problem = build_problem("assumptions", ["broken", "remedy"])
    variants = problem.generate_variants(40, np.random.default_rng(0))
    variant = next(variant for variant in variants if variant["given"]["finding"] == "independence")
    broken, remedy = (
        {o.text: o.value for o in q.options} for q in problem.render_statement(variant).questions
    )
    [weights] = [value for text, value in remedy.items() if re.search("weight|robust", text)]
    answer_sets = [{"broken": broken[name], "remedy": weights} for name in ("Constant variance", "Linearity")]
    marks = problem.mark_answers([variant] * 2, answer_sets)
    assert [mark["remedy"].verdict for mark in marks] == ["follow_through", "incorrect"]


def test_expected_error_equals_mean_over_fits_and_noise():
    for data, given, keys in iter_solved_variants(
        "bias-variance", ["bias", "variance", "noise", "expected_error"]
    ):
        predictions, truth, sigma = np.array(data[given["model"]]), given["truth"], given["noise_sd"]
        errors = np.subtract.outer([truth - sigma, truth + sigma], predictions)
        expected = [-errors.mean(), predictions.var(), sigma**2, np.mean(errors**2)]
        assert [*keys.values()] == pytest.approx(expected)


def test_balanced_model_has_lowest_error_by_wide_margin():
    for data, given, keys in iter_solved_variants("bias-variance", ["roles", "diagnosis"], 400):
        errors = {role: np.subtract(data[row[-1]], given["truth"]) for row, role in keys["roles"].items()}
        underfitted, balanced, overfitted = errors["Underfits"], errors["Is about right"], errors["Overfits"]
        assert abs(underfitted.mean()) > 2 * max(abs(balanced.mean()), abs(overfitted.mean()))
        assert overfitted.var() > 2 * max(underfitted.var(), balanced.var())
        assert 2 * np.mean(balanced**2) < min(np.mean(underfitted**2), np.mean(overfitted**2))
        assert min(map(min, data.values())) > 0
        assert ("overfits" in keys["diagnosis"]) == (given["test_error"] > 5 * given["training_error"])
        assert ("underfits" in keys["diagnosis"]) == (given["training_error"] > 3 * given["noise_sd"] ** 2)


def test_derivatives_match_finite_differences():
    for data, given, keys in iter_solved_variants(
        "derivation", ["intercept_derivative", "slope_derivative"], 60
    ):
        guess, design = [given["trial_intercept"], given["trial_slope"]], sm.add_constant(data["x"])
        below, above = (((data["y"] - (guess + s * np.eye(2)) @ design.T) ** 2).sum(axis=1) for s in (-1, 1))
        assert [*keys.values()] == pytest.approx((above - below) / 2)


def test_missing_step_belongs_to_ordered_derivation():
    steps = defaultdict(set)
    for name in ("line", "origin", "matrix", "bias-variance"):
        for _, _, keys in iter_solved_variants(
            "derivation", ["order", "missing_step"], 30, derivations=[name]
        ):
            assert keys["missing_step"] in keys["order"][1:]
            steps[name].add(keys["missing_step"])
    assert {"b₀ = y\u0304 − b₁x̄", "b₁ = Sxy/Sxx", "∑y = nb₀ + b₁∑x and ∑xy = b₀∑x + b₁∑x²"} < steps["line"]
    assert "b₁ = ∑xy/∑x²" in steps["origin"]
    assert "bias² + variance + σ²" in steps["bias-variance"]


@pytest.mark.parametrize(
    "family", ["model-comparison", "collinearity", "interpretation", "assumptions", "bias-variance"]
)
def test_each_part_works_alone_with_minimal_custom_scenario(family):
    rng = np.random.default_rng(0)
    for available_part in FAMILIES[family].list_available_parts():
        problem = build_problem(
            family, [available_part.name], scenario={"x": {"name": "dose"}, "y": {"name": "growth"}}
        )
        variants = problem.generate_variants(5, rng)
        for variant, answer_set in zip(variants, problem.simulate_answers(variants, rng), strict=True):
            assert "growth" in problem.render_statement(variant).text_html
            assert problem.build_explanation(variant, answer_set).solutions[available_part.name].working_html
            assert problem.mark_answers([variant], [answer_set])[0][available_part.name].verdict in (
                "correct",
                "for_staff",
            )
