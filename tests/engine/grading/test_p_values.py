"""P-values that are too small to compute, and p-values typed as upper bounds."""

import numpy as np
import pytest

from tests.engine.support import build_problem, generate_variants, get_key, list_verdicts, mark_answers

X = np.arange(3000.0)
STRONG_DATA = {"x": X.tolist(), "y": (X + np.random.default_rng(0).normal(0, 30, len(X))).round(1).tolist()}
TWO_TAILS = "2 * (1 - t_cdf(abs(t), 40))"


def build_authored_problem(formula, t, **fields):
    parts = [
        {"name": "t", "prompt": "?", "formula": "estimate / 2"},
        {"name": "p", "prompt": "?", "formula": formula, "p_value": True, **fields.pop("part", {})},
    ]
    variables = [{"name": "estimate", "values": [2 * t]}]
    return build_problem(parts, family="custom", variables=variables, **fields)


@pytest.mark.parametrize("method", ["hand", "software"])
@pytest.mark.parametrize(
    ("part", "fields"),
    [
        ("slope_p_value", {"family": "simple-regression"}),
        ("f_p_value", {"family": "linear-model", "model": "y ~ x"}),
        ("deviance_p_value", {"family": "logistic-regression", "model": "I(y > 1500) ~ x"}),
    ],
)
def test_underflowed_p_value_rejects_ordinary_values(part, fields, method):
    problem = build_problem(part, data=STRONG_DATA, method=method, **fields)
    assert get_key(problem)[part] <= 1e-300
    for text in ("<0.001", "< 2.2e-16", "2e-16", "0"):
        assert list_verdicts(problem, **{part: text}) == ["correct"], text
    for text in ("0.004", "0.001", "1e-6"):
        assert list_verdicts(problem, **{part: text}) == ["incorrect"], text


@pytest.mark.parametrize("method", ["hand", "software"])
@pytest.mark.parametrize("formula", [TWO_TAILS, "1 - f_cdf(t^2, 1, 40)"])
def test_authored_p_value_that_cancels_to_zero(formula, method):
    problem = build_authored_problem(formula, 12, method=method)
    for text in ("7.82e-15", "<0.001"):  # R: 2 * pt(-12, 40)
        assert list_verdicts(problem, p=text) == ["correct"], text
    for text in ("0.004", "1e-6"):
        assert list_verdicts(problem, p=text) == ["incorrect"], text
    [variant] = generate_variants(problem)
    assert problem.build_explanation(variant, {}).solutions["p"].key_text == "< 1e-12"


def test_zero_is_wrong_for_a_p_value_that_software_can_compute():
    problem = build_authored_problem("2 * normal_cdf(-t)", 33, method="software")
    assert 1e-290 < get_key(problem)["p"] < 1e-200
    assert list_verdicts(problem, p="0") == ["incorrect"]
    assert list_verdicts(problem, p="8.12e-239") == ["correct"]  # R: 2 * pnorm(-33)


@pytest.mark.parametrize("fields", [{"decimals": 3}, {"part": {"tolerance": 0.01}}], ids=str)
def test_false_bound_is_wrong_where_its_limit_would_pass(fields):
    problem = build_authored_problem("0.0012 + 0 * t", 3, **fields)
    assert list_verdicts(problem, p="0.0012") == ["correct"]
    assert list_verdicts(problem, p="<0.001") == ["incorrect"]
    assert list_verdicts(problem, t="3", p="<0.001") == ["correct", "incorrect"]


@pytest.mark.parametrize("method", ["hand", "software"])
def test_bound_follows_through_from_a_wrong_statistic(method):
    problem = build_authored_problem(TWO_TAILS, 2, method=method)
    assert list_verdicts(problem, t="8", p="<0.001") == ["incorrect", "follow_through"]
    assert list_verdicts(problem, t="2.5", p="<0.001") == ["incorrect", "incorrect"]


def test_bound_is_read_as_its_limit_and_earns_nothing_in_every_cell():
    data = {"x": list(range(-6, 7)), "y": [-12, -9, -8, -7, -3, -2, 1, 1, 4, 7, 7, 10, 13]}
    problem = build_problem("p_values", family="linear-model", model="y ~ x", data=data)
    intercept_p, slope_p = get_key(problem)["p_values"]
    assert slope_p < 0.001 < intercept_p
    assert mark_answers(problem, p_values=["<0.001", "<0.001"])["p_values"].credit == 0
    mark = mark_answers(problem, p_values=["0.9", "<0.001"])["p_values"]
    assert (mark.credit, mark.read_as) == (0.5, [0.9, 0.001])


def test_authored_choice_follows_through_from_a_bound():
    options = [{"text": "Reject", "correct_if": "p < 0.05"}, {"text": "Retain", "correct_if": "p >= 0.05"}]
    parts = [
        {"name": "p", "prompt": "?", "formula": TWO_TAILS, "p_value": True},
        {"name": "decision", "prompt": "?", "options": options},
    ]
    problem = build_problem(parts, family="custom", variables=[{"name": "t", "values": [1]}])
    [variant] = generate_variants(problem)
    reject = next(
        o.value for o in problem.render_statement(variant).questions[1].options if o.text == "Reject"
    )
    assert list_verdicts(problem, p="<0.001", decision=reject) == ["incorrect", "follow_through"]
