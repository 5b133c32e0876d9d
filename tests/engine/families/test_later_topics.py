"""Tests, validation, ridge and lasso, and gradient descent, against independent solvers.

For the full size: `python -m tests.engine.families.test_later_topics 2000`.
"""

import random
import sys
from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

from engine.catalog.builtin import load_builtin_specs
from engine.families.validation.samples import TUNING_VALUES, _build_tuning_operators
from engine.problem import CompiledProblem
from engine.types import ProblemError
from tests.engine.later_topic_students import SOLVERS, solve_variant
from tests.engine.support import FIVE_POINTS, build_problem, generate_variants, get_key

SLUGS = [
    slug
    for slug, spec in load_builtin_specs().items()
    if slug == "slope-test"
    or (spec["family"] in SOLVERS.keys() - {"simple-regression"} and CompiledProblem(spec).numeric)
]


def format_answers(answers):
    return {
        part: list(map(str, value)) if isinstance(value, list) else str(value)
        for part, value in answers.items()
    }


def check_invariants(slug, count):
    """Return the number of marks checked, and the wrong marks by check and part."""
    problem, rng = CompiledProblem(load_builtin_specs()[slug]), random.Random(0)
    cases = []  # (check, variant, answers, part, expected credit or None for less than 1, expected mistake)
    for variant in generate_variants(problem, count):
        answers, mistaken = solve_variant(problem.family.name, variant, rng)
        answers = {part: answers[part] for part in problem.numeric}
        for part in answers:
            key = variant["key"][part]
            cases += [
                ("honest", variant, answers, part, 1, None),
                ("alone", variant, {part: answers[part]}, part, 1, None),
            ]
            if isinstance(key, list):
                continue
            unit = 10.0 ** -variant["precision"]["decimals"]
            errors = {
                "zero": 0,
                "sign": -key,
                "10% off": key + max(0.1 * abs(key), 3 * unit) * rng.choice([-1, 1]),
            }
            cases += [
                (name, variant, {part: value}, part, None, None)
                for name, value in errors.items()
                if abs(key) > unit
            ]
            slipped, _ = solve_variant(problem.family.name, variant, rng, part)
            slipped = {name: slipped[name] for name in answers}
            if abs(key) > 20 * unit and 0 not in slipped.values() and 1 not in slipped.values():
                cases += [("slip", variant, slipped, other, 1, None) for other in answers if other != part]
        for (part, name), value in mistaken.items():
            if part in answers and not np.allclose(value, variant["key"][part], rtol=1e-9):
                cases.append(("mistake", variant, answers | {part: value}, part, None, name))
    marked = problem.mark_answers([case[1] for case in cases], [format_answers(case[2]) for case in cases])
    faults = Counter(
        (check, part, mistake)
        for (check, _, _, part, credit, mistake), marks in zip(cases, marked, strict=True)
        if (marks[part].credit == 1) != bool(credit) or (mistake and marks[part].mistake != mistake)
    )
    return len(cases), dict(faults)


@pytest.mark.parametrize("slug", SLUGS)
def test_marking_invariants_hold_for_independent_students(slug):
    case_count, faults = check_invariants(slug, 40)
    assert case_count > 150 and faults == {}


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_p_value_of_fixed_data_matches_scipy(alternative):
    expected = stats.linregress(*FIVE_POINTS.values(), alternative=alternative).pvalue
    problem = build_problem("slope_p_value slope_decision", data=FIVE_POINTS, alternative=alternative)
    assert get_key(problem) == {"slope_p_value": pytest.approx(expected), "slope_decision": "b"}


def test_true_null_is_rejected_at_about_the_stated_level():
    problem = build_problem(
        "slope_decision", family="hypothesis-test", null_probability=1, significance_levels=[0.1]
    )
    assert (
        0.07 < np.mean([v["key"]["slope_decision"] == "a" for v in generate_variants(problem, 2000)]) < 0.11
    )


def test_decision_follows_a_wrong_p_value_and_conclusion_names_the_misconception():
    problem = build_problem("slope_p_value slope_decision slope_conclusion", data=FIVE_POINTS)
    [variant] = generate_variants(problem)
    options = {option.text: option.value for option in problem.render_statement(variant).questions[2].options}

    def mark_conclusion(words, **answers):
        [value] = [value for text, value in options.items() if words in text]
        return problem.mark_answers([variant], [answers | {"slope_conclusion": value}])[0]

    marks = mark_conclusion("give evidence", slope_p_value="0.012", slope_decision="a")
    assert [mark.verdict for mark in marks.values()] == ["incorrect", "follow_through", "follow_through"]
    assert [
        mark_conclusion(words)["slope_conclusion"].mistake for words in ("too little", "show", "probab")
    ] == [
        None,
        "null_accepted",
        "p_as_chance_of_null",
    ]


def test_stored_problem_keeps_its_own_part_with_the_name_of_a_test_part():
    part = {"name": "slope_p_value", "prompt": "?", "formula": "1 - t_cdf(slope_t, n - 2)"}
    assert get_key(build_problem([part], data=FIVE_POINTS))["slope_p_value"] == pytest.approx(0.062, abs=1e-3)


@pytest.mark.parametrize("tuned", TUNING_VALUES)
def test_cross_validation_errors_match_refits(tuned):
    design, _, held_out = _build_tuning_operators(tuned)
    y, is_held_out = np.random.default_rng(0).normal(size=60), np.arange(60) % 5 == 2
    for operator, value in zip(held_out, TUNING_VALUES[tuned], strict=True):
        columns = design[:, : value + 1] if tuned == "degree" else design
        weights = np.r_[0, np.full(columns.shape[1] - 1, value / 48 if tuned == "penalty" else 0)]
        fit = sm.OLS(y[~is_held_out], columns[~is_held_out]).fit_regularized(alpha=weights, L1_wt=0)
        assert (operator @ y)[is_held_out] == pytest.approx((y - fit.predict(columns))[is_held_out])


@pytest.mark.parametrize("tuned", TUNING_VALUES)
def test_tuning_keys_follow_the_table_and_training_error_is_named(tuned):
    problem = build_problem("best_setting one_se_setting", family="validation", tuned=tuned)
    for variant in generate_variants(problem, 60):
        errors, given = variant["given"]["cv_errors"], variant["given"]
        best = errors.index(min(errors))
        within = [
            index
            for index, error in enumerate(errors)
            if error <= min(errors) + given["cv_standard_errors"][best]
        ]
        simplest, most_flexible = (max(within), "a") if tuned == "penalty" else (min(within), "h")
        assert list(variant["key"].values()) == ["abcdefgh"[best], "abcdefgh"[simplest]]
        assert given["training_errors"]["abcdefgh".index(most_flexible)] == min(given["training_errors"])
        [marks] = problem.mark_answers([variant], [{"best_setting": most_flexible}])
        assert marks["best_setting"].mistake == "chosen_by_training_error"


def test_penalised_slopes_minimise_their_objectives():
    for variant in generate_variants(build_problem("ridge_slope lasso_slope", family="ridge-lasso"), 10):
        given = variant["given"]
        for name, power in [("ridge", 2), ("lasso", 1)]:
            result = optimize.minimize_scalar(
                lambda b, penalty, power, sxx, sxy: sxx * b * b - 2 * sxy * b + penalty * abs(b) ** power,
                args=(given[f"{name}_penalty"], power, given["sxx"], given["sxy"]),
            )
            assert variant["key"][f"{name}_slope"] == pytest.approx(result.x, abs=1e-5)


def test_only_lasso_paths_reach_zero():
    problem = build_problem("path_method", family="ridge-lasso")
    for variant in generate_variants(problem, 200):
        key_text = problem.build_explanation(variant, {}).solutions["path_method"].key_text
        zero_count = sum(path[-1] == 0 for path in variant["given"]["paths"])
        assert zero_count == (4 if "lasso" in key_text else 0)


def test_behaviour_matches_iterated_steps():
    problem, seen = build_problem("behaviour", family="gradient-descent"), set()
    for variant in generate_variants(problem, 60):
        given, (x, y) = variant["given"], map(np.array, variant["data"].values())
        slopes = [given["start_slope"]]
        for _ in range(5):
            slopes.append(slopes[-1] + given["rate"] * 2 * given["loss_factor"] * x @ (y - slopes[-1] * x))
        distances = np.array(slopes) - x @ y / (x @ x)
        key_text = problem.build_explanation(variant, {}).solutions["behaviour"].key_text
        assert ("jumps" in key_text) == (distances[0] * distances[1] < 0)
        assert ("closes in" in key_text) == (abs(distances[-1]) < abs(distances[0]))
        seen.add(key_text)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("family", "parts"),
    [("ridge-lasso", "path_method last_predictor"), ("gradient-descent", "max_rate new_loss")],
)
def test_conflicting_parts_are_refused(family, parts):
    with pytest.raises(ProblemError, match=parts.split()[0]):
        build_problem(parts, family=family)


if __name__ == "__main__":
    for slug in sys.argv[2:] or SLUGS:
        print(slug, *check_invariants(slug, int(sys.argv[1])), flush=True)
