"""One error costs one mark, including an error in a step that is not asked."""

import numpy as np
import pytest

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from tests.engine.support import build_problem, generate_variants, mark_answers, strip_html

DATA = {"x": [1, 2, 5, 6, 9], "y": [37, 38, 39, 53, 53]}
X, Y = (np.array(column, float) for column in DATA.values())
SXY, SYY = ((X - X.mean()) * (Y - Y.mean())).sum(), ((Y - Y.mean()) ** 2).sum()


def format_answers(**values):
    return {name: f"{value:.3f}" for name, value in values.items()}


def get_verdicts(compiled, answers):
    return [mark.verdict for mark in mark_answers(compiled, **answers).values()]


def solve_with_mean_x(mean_x):
    slope = SXY / ((X - mean_x) ** 2).sum()
    return format_answers(slope=slope, intercept=Y.mean() - slope * mean_x)


def test_known_mistake_in_mean_is_named_and_costs_one_mark():
    compiled, answers = build_problem("slope intercept", data=DATA), {"slope": "1.9", "intercept": "33.08"}
    result = mark_answers(compiled, **answers)
    assert (result["slope"].credit, result["slope"].mistake) == (0, "divided_by_n_minus_1")
    assert result["intercept"].verdict == "follow_through"
    feedback = compiled.render_feedback(generate_variants(compiled)[0], answers)
    assert "Mean of x" in feedback["slope"] and "A mean divides by" in strip_html(feedback["slope"])
    assert "“Slope”" in feedback["intercept"]


def test_known_mistake_in_sxx_costs_one_mark():
    sxx = (X**2).sum()
    answers = format_answers(slope=SXY / sxx, r=SXY / (sxx * SYY) ** 0.5)
    result = mark_answers(build_problem("slope r", data=DATA), **answers)
    assert (result["slope"].mistake, result["r"].verdict) == ("means_not_subtracted", "follow_through")


def test_known_mistake_in_mean_prediction_costs_one_mark():
    compiled = CompiledProblem(load_builtin_specs()["bias-and-variance"])
    [variant] = generate_variants(compiled)
    values = compiled.get_placeholder_values(variant)
    predictions = np.array(values["predictions"])
    mean = predictions.sum() / (len(predictions) - 1)
    answers = format_answers(bias=mean - values["truth"], variance=((predictions - mean) ** 2).mean())
    [result] = compiled.mark_answers([variant], [answers])
    assert (result["bias"].mistake, result["variance"].verdict) == ("divided_by_n_minus_1", "follow_through")


def test_unknown_error_with_submitted_step_costs_one_mark():
    compiled, answers = build_problem("slope intercept", data=DATA), solve_with_mean_x(3.4)
    assert [step.name for step in compiled.steps] == ["mean_x", "mean_y"]
    assert get_verdicts(compiled, answers) == ["incorrect", "incorrect"]
    assert get_verdicts(compiled, answers | {"mean_x": "3.4"}) == ["incorrect", "follow_through"]


def test_residual_error_with_submitted_residuals_costs_one_mark():
    residuals = Y - np.polyval(np.polyfit(X, Y, 1), X)
    residuals[2] += 3
    answers = format_answers(sse=(residuals**2).sum(), mae=np.abs(residuals).mean())
    answers["residuals"] = [f"{value:.3f}" for value in residuals]
    assert sorted(get_verdicts(build_problem("sse mae", data=DATA), answers)) == [
        "follow_through",
        "incorrect",
    ]


def test_two_step_errors_in_different_parts_cost_two_marks():
    answers = solve_with_mean_x(3.4) | {"mean_x": "3.4", "mean_y": "40"}
    answers["intercept"] = f"{40 - float(answers['slope']) * 3.4:.3f}"
    assert get_verdicts(build_problem("slope intercept", data=DATA), answers) == ["incorrect", "incorrect"]


@pytest.mark.parametrize("step_text", ["9.9", "0", "about 5"])
def test_mistyped_step_costs_nothing(step_text):
    compiled = build_problem("slope intercept", data=DATA)
    assert get_verdicts(compiled, solve_with_mean_x(X.mean()) | {"mean_x": step_text}) == ["correct"] * 2
    carried = format_answers(slope=3, intercept=Y.mean() - 3 * X.mean()) | {"mean_x": step_text}
    assert get_verdicts(compiled, carried) == ["incorrect", "follow_through"]


def test_single_marking_with_steps_equals_batch_marking():
    compiled = build_problem("slope intercept", data=DATA)
    answer_sets = [
        solve_with_mean_x(3.4) | {"mean_x": "3.4"},
        solve_with_mean_x(5.75),
        solve_with_mean_x(3.4),
        {},
    ]
    variants = generate_variants(compiled, len(answer_sets))
    assert compiled.mark_answers(variants, answer_sets) == [
        compiled.mark_answers(variants[:1], [answer_set])[0] for answer_set in answer_sets
    ]


def test_absolute_r_for_r_squared_with_negative_slope_gets_mistake_id():
    compiled = build_problem("r_squared", data={"x": DATA["x"], "y": DATA["y"][::-1]})
    size = abs(np.corrcoef(X, Y[::-1])[0, 1])
    assert mark_answers(compiled, r_squared=f"{size:.3f}")["r_squared"].mistake == "r_for_r_squared"


@pytest.mark.parametrize("method", ["hand", "software"])
def test_regressing_x_on_y_costs_only_the_slope(method):
    slope, intercept = np.polyfit(Y, X, 1)
    answers = format_answers(slope=slope, intercept=intercept, sse=((X - intercept - slope * Y) ** 2).sum())
    compiled = build_problem("slope intercept sse", data=DATA, method=method)
    assert get_verdicts(compiled, answers) == ["incorrect", "follow_through", "follow_through"]
    assert get_verdicts(compiled, answers | {"sse": "20"})[2] == "incorrect"
