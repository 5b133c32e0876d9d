import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from engine.problem import CompiledProblem
from engine.types import ProblemError

# Adjusted R² is 0.5846, 0.6568 and 0.6233.
THREE_MODELS = [
    {"name": "A", "k": 1, "r_squared": 0.6},
    {"name": "B", "k": 3, "r_squared": 0.695},
    {"name": "C", "k": 7, "r_squared": 0.721},
]


def build_problem(**fields):
    return CompiledProblem({"title": "Models", "family": "model-comparison", **fields})


def generate_variants(problem, count=1):
    return problem.generate_variants(count, np.random.default_rng(11))


def compute_adjusted_r_squared(given):
    """Return adjusted R² by model name, as exact fractions computed from the mean squares."""
    n = given["n"]
    return {
        m["name"]: 1 - ((1 - Fraction(str(m["r_squared"]))) / (n - m["k"] - 1)) / Fraction(1, n - 1)
        for m in given["models"]
    }


def find_option_value(problem, variant, part, pattern):
    [question] = [
        question for question in problem.render_statement(variant).questions if question.part.name == part
    ]
    [value] = [option.value for option in question.options if re.search(pattern, option.text)]
    return value


@pytest.fixture(scope="module")
def variants():
    return generate_variants(build_problem(), 2000)


def test_keys_follow_displayed_values_with_clear_margin(variants):
    for variant in variants:
        assert all(set(model) == {"name", "k", "r_squared"} for model in variant["given"]["models"])
        scores = compute_adjusted_r_squared(variant["given"])
        assert variant["key"]["adj_r_squared"] == pytest.approx([float(score) for score in scores.values()])
        runner_up, winner = sorted(scores, key=scores.get)[-2:]
        assert variant["key"]["best_model"] == winner
        assert scores[winner] - scores[runner_up] > 0.0049


def test_sampled_models_are_consistent_with_nested_fits(variants):
    for variant in variants:
        models = sorted(variant["given"]["models"], key=lambda model: model["k"])
        assert models[-1]["k"] < variant["given"]["n"] - 1
        assert np.all(np.diff([[model["k"], model["r_squared"]] for model in models], axis=0) > 0)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_best_model_is_uniform_over_position_and_size(variants, count):
    chosen = [variant for variant in variants if len(variant["given"]["models"]) == count]
    wins = Counter()
    for variant in chosen:
        models = variant["given"]["models"]
        for order, ranked in {"place": models, "size": sorted(models, key=lambda m: m["k"])}.items():
            wins[order, [model["name"] for model in ranked].index(variant["key"]["best_model"])] += 1
    assert len(wins) == 2 * count
    assert all(abs(won / len(chosen) - 1 / count) < 0.06 for won in wins.values())


def test_fixed_models_match_textbook_values():
    models = [{"name": "Full", "k": 5, "r_squared": 0.92}, {"name": "Reduced", "k": 3, "r_squared": 0.91}]
    [variant] = generate_variants(build_problem(n=50, models=models))
    assert np.round(variant["key"]["adj_r_squared"], 3).tolist() == [0.911, 0.904]
    assert variant["key"]["best_model"] == "Full"


@pytest.mark.parametrize(
    ("table", "pick", "verdict", "mistake"),
    [
        (["0.585", "0.657", "0.623"], "b", "correct", None),
        (["0.585", "0.657", "0.623"], "C", "incorrect", "highest_r_squared"),
        (["0.585", "0.657", "0.623"], "A", "incorrect", "fewest_predictors"),
        (["0.585", "0.557", "0.623"], "C", "follow_through", None),
        (["0.6", "0.695", "0.721"], "C", "incorrect", "highest_r_squared"),
        (["0", "0", "0.1"], "C", "incorrect", "highest_r_squared"),
        (["0.585", "0.657", "1.623"], "C", "incorrect", "highest_r_squared"),
    ],
)
def test_best_model_follows_through_only_from_plausible_table(table, pick, verdict, mistake):
    problem = build_problem(n=28, models=THREE_MODELS)
    [marks] = problem.mark_answers(generate_variants(problem), [{"adj_r_squared": table, "best_model": pick}])
    assert (marks["best_model"].verdict, marks["best_model"].mistake) == (verdict, mistake)


def test_follow_through_limits_table_error_to_table():
    problem = build_problem(n=28, models=THREE_MODELS)
    [variant] = generate_variants(problem)
    reason = find_option_value(problem, variant, "reason", "highest R².*(is ahead|fits best)")
    answer_set = {"adj_r_squared": ["0.585", "0.557", "0.623"], "best_model": "C", "reason": reason}
    [marks] = problem.mark_answers([variant], [answer_set])
    assert [mark.credit == 1 for mark in marks.values()] == [False, True, True]
    assert variant["key"]["reason"] == find_option_value(
        problem, variant, "reason", "between.*(is ahead|fits best)"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"n": [20, 30], "models": THREE_MODELS}, "one number of observations"),
        ({"n": 8, "models": THREE_MODELS}, "at least 9 observations"),
        ({"n": 28, "models": [THREE_MODELS[0], THREE_MODELS[1] | {"name": "a"}]}, "a name of its own"),
        ({"n": 28, "models": [THREE_MODELS[0], THREE_MODELS[0] | {"name": "B"}]}, "clearly the best"),
        ({"n": 6}, "10 to 500"),
    ],
)
def test_invalid_comparison_spec_is_rejected(fields, message):
    with pytest.raises(ProblemError, match=message):
        build_problem(**fields)
