import json
import math
import re
import statistics

import numpy as np
import pytest

from engine.problem import CompiledProblem
from engine.types import ProblemError

LINE = {"family": "simple-regression", "data": {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}}


def build_problem(**fields):
    return CompiledProblem({"title": "Own", "family": "custom", **fields})


def build_numeric_part(name, formula, **fields):
    return {"name": name, "prompt": f"Find {name}.", "formula": formula, **fields}


def generate_variants(problem, count=1):
    return json.loads(json.dumps(problem.generate_variants(count, np.random.default_rng(3)), allow_nan=False))


def get_verdicts(problem, variant, **answers):
    [marks] = problem.mark_answers([variant], [{name: str(answer) for name, answer in answers.items()}])
    return [marks[name].verdict for name in answers]


@pytest.fixture(scope="module")
def extended():
    mistake = {"formula": "slope * 10", "feedback": "You left out the intercept.", "label": "No intercept"}
    return build_problem(
        **LINE,
        parts=[
            "slope",
            "intercept",
            build_numeric_part("at_ten", "intercept + slope * 10", mistakes=[mistake]),
        ],
    )


def test_custom_formula_over_family_quantities_accepts_rounding(extended):
    [variant] = generate_variants(extended)
    assert variant["key"]["at_ten"] == pytest.approx(8.2)
    assert get_verdicts(extended, variant, at_ten=8.2) == ["correct"]
    # By r·sy/sx at two decimals the slope is 0.59, and so the intercept 2.23.
    assert get_verdicts(extended, variant, at_ten=8.13) == ["correct"]
    assert get_verdicts(extended, variant, at_ten=8.4) == ["incorrect"]


def test_family_part_error_follows_through_to_custom_part(extended):
    [variant] = generate_variants(extended)
    carried = get_verdicts(extended, variant, slope=0.7, intercept=1.9, at_ten=8.9)
    assert carried == ["incorrect", "follow_through", "follow_through"]
    assert get_verdicts(extended, variant, slope=0, intercept=0, at_ten=0) == ["incorrect"] * 3


def test_custom_mistake_gets_label_and_feedback(extended):
    [variant] = generate_variants(extended)
    [marks] = extended.mark_answers([variant], [{"at_ten": "6"}])
    assert extended.mistakes[marks["at_ten"].mistake] == "No intercept"
    assert "left out the intercept" in extended.render_feedback(variant, {"at_ten": "6"})["at_ten"]


def test_custom_solution_shows_formula_with_values(extended):
    working = extended.build_explanation(generate_variants(extended)[0], {}).solutions["at_ten"].working_html
    assert re.sub(r"<.*?>|\s|&nbsp;", "", working).endswith("atten=intercept+slope×10=2.2+0.6×10=8.2")


def test_custom_formula_accepts_rounding_in_any_evaluation_order():
    problem = build_problem(
        variables=[
            {"name": "n", "range": [10, 30]},
            {"name": "k", "values": [2, 3, 4]},
            {"name": "sse", "range": [20, 60]},
            {"name": "x", "range": [1, 20], "column": True},
        ],
        parts=[
            build_numeric_part("adjusted", "1 - sse / 97 * (n - 1) / (n - k - 1)"),
            build_numeric_part("error", "100 * sqrt(sse / (n - k - 1))"),
            build_numeric_part("spread", "sd(x)"),
        ],
        rows=[6, 7],
    )
    for variant in generate_variants(problem, 150):
        n, k, sse = (variant["given"][name] for name in ("n", "k", "sse"))
        x, share, df = variant["data"]["x"], round(sse / 97, 2), n - k - 1
        squares = sum(round((value - round(sum(x) / len(x), 2)) ** 2, 2) for value in x)
        assert variant["key"]["spread"] == pytest.approx(statistics.stdev(x))
        for scaled in (round(share * (n - 1), 2) / df, share * round((n - 1) / df, 2)):
            answers = {
                "adjusted": round(1 - round(scaled, 2), 2),
                "error": 100 * round(math.sqrt(round(sse / df, 2)), 2),
                "spread": round(math.sqrt(round(squares / (len(x) - 1), 2)), 2),
            }
            assert get_verdicts(problem, variant, **answers) == ["correct"] * 3
        assert get_verdicts(problem, variant, spread=statistics.stdev(x) + 0.03) == ["incorrect"]


def test_generation_resamples_until_conditions_hold_and_mistakes_differ():
    problem = build_problem(
        variables=[{"name": "a", "range": [-3, 4]}, {"name": "root", "formula": "sqrt(a)"}],
        conditions=["a != 3"],
        parts=[
            build_numeric_part(
                "square", "a^2", mistakes=[{"formula": "2 * a", "feedback": "That doubles it."}]
            )
        ],
    )
    assert {variant["given"]["a"] for variant in generate_variants(problem, 60)} == {1, 4}


def test_variables_of_each_kind_are_sampled_and_rendered():
    problem = build_problem(
        text="In {{city}}.",
        rows=4,
        variables=[
            {"name": "city", "values": ["Oslo", "<Lima>"]},
            {"name": "b", "range": [0.5, 1.5], "step": 0.25},
            {"name": "x", "range": [1, 6], "distinct": True, "heading": "Hours, $x$"},
            {"name": "noise", "sd": 2, "column": True, "hidden": True},
            {"name": "y", "formula": "b * x + noise", "decimals": 3},
        ],
        parts=[build_numeric_part("total", "sum(y)")],
    )
    variants = generate_variants(problem, 200)
    assert {variant["given"]["b"] for variant in variants} == {0.5, 0.75, 1, 1.25, 1.5}
    assert np.std([variant["given"]["noise"] for variant in variants]) == pytest.approx(2, rel=0.1)
    for variant in variants:
        given, (x, y) = variant["given"], variant["data"].values()
        assert x == sorted(set(x)) and 1 <= x[0] < x[3] <= 6
        assert y == pytest.approx(given["b"] * np.array(x) + given["noise"])
    assert {problem.render_statement(v).text_html for v in variants} == {
        "<p>In Oslo.</p>",
        "<p>In &lt;Lima&gt;.</p>",
    }
    assert "Hours" in problem.render_statement(variants[0]).exhibits_html


def test_column_formula_is_table_with_follow_through():
    problem = build_problem(
        **LINE, parts=[build_numeric_part("total", "sum(twice)"), build_numeric_part("twice", "2 * x")]
    )
    [marks] = problem.mark_answers(
        generate_variants(problem), [{"twice": ["2", "4", "6", "8", "11"], "total": "31"}]
    )
    assert (marks["twice"].credit, marks["total"].verdict) == (0.8, "follow_through")


def test_custom_key_with_cancellation_is_zero():
    problem = build_problem(
        **LINE, parts=[build_numeric_part("total", "sum(y / 10 - mean(y / 10)) + 0.1 + 0.2 - 0.3")]
    )
    assert get_verdicts(problem, generate_variants(problem)[0], total=0) == ["correct"]


@pytest.mark.parametrize(
    ("submitted_text", "verdict"), [(-11.72, "correct"), (-11.68, "correct"), (-11.721, "incorrect")]
)
def test_explicit_tolerance_is_inclusive(submitted_text, verdict):
    problem = build_problem(parts=[build_numeric_part("value", "-11.7", tolerance=0.02)])
    assert get_verdicts(problem, generate_variants(problem)[0], value=submitted_text) == [verdict]


def test_custom_choice_depends_on_variant_and_follows_through():
    options = [
        {"text": "Rises", "correct_if": "gap > 0"},
        {"text": "Falls", "correct_if": "gap < 0", "feedback": "Look at the sign."},
    ]
    problem = build_problem(
        variables=[{"name": "a", "range": [1, 5]}],
        parts=[
            build_numeric_part("gap", "a - 3"),
            {"name": "way", "prompt": "Which?", "options": options, "shuffle": False},
        ],
    )
    variants = {variant["given"]["a"]: variant for variant in generate_variants(problem, 60)}
    assert {a: variant["key"]["way"] for a, variant in variants.items()} == {1: "b", 2: "b", 4: "a", 5: "a"}
    assert get_verdicts(problem, variants[5], gap=-2, way="b") == ["incorrect", "follow_through"]
    assert get_verdicts(problem, variants[5], gap=2, way="b") == ["correct", "incorrect"]
    assert "Look at the sign" in problem.render_feedback(variants[5], {"way": "b"})["way"]


def test_custom_multiple_choice_and_text_parts_are_marked():
    options = [{"text": "A", "correct": True}, {"text": "B", "correct": True}, "C"]
    problem = build_problem(
        parts=[
            {"name": "all", "prompt": "Which?", "options": options, "several": True},
            {"name": "why", "kind": "text", "prompt": "Why?", "solution": "Because."},
        ]
    )
    [variant] = generate_variants(problem)
    selected = [
        option.value
        for option in problem.render_statement(variant).questions[0].options
        if option.text != "C"
    ]
    [marks] = problem.mark_answers([variant], [{"all": selected, "why": "It is."}])
    assert [mark.verdict for mark in marks.values()] == ["correct", "for_staff"]


def test_random_variable_with_fixed_data_varies_key():
    problem = build_problem(
        **LINE,
        variables=[{"name": "at", "values": [6, 7]}],
        parts=[build_numeric_part("guess", "intercept + slope * at")],
    )
    assert {round(variant["key"]["guess"], 6) for variant in generate_variants(problem, 30)} == {5.8, 6.4}


def test_compatibility_allows_changed_formula_but_not_new_variable():
    a, b = {"name": "a", "range": [3, 9]}, {"name": "b", "range": [3, 9]}
    original = build_problem(variables=[a], parts=[build_numeric_part("v", "a + 1")])
    corrected = build_problem(variables=[a], parts=[build_numeric_part("v", "a - 1")])
    [variant] = generate_variants(original)
    assert corrected.find_incompatibility(original) is None
    assert get_verdicts(corrected, variant, v=variant["given"]["a"] - 1) == ["correct"]
    assert build_problem(variables=[a, b], parts=[build_numeric_part("v", "a + b")]).find_incompatibility(
        original
    )


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({**LINE, "parts": [build_numeric_part("v", "slop * 2")]}, "parts.0.formula", "Did you mean “slope”"),
        ({**LINE, "parts": [build_numeric_part("slope", "2")]}, "parts.0.name", "already in use"),
        ({**LINE, "variables": [{"name": "x", "range": [1, 2]}]}, "variables.0.name", "already in use"),
        ({**LINE, "variables": [{"name": "z", "sd": 1, "column": True}]}, "variables.0", "only the custom"),
        ({**LINE, "conditions": ["slope"]}, "conditions.0", "compares"),
        ({**LINE, "conditions": ["slope > 5"]}, "", "slope > 5"),
        (
            {"parts": [build_numeric_part("a", "b"), build_numeric_part("b", "a")]},
            "parts.0.formula",
            "circle",
        ),
        ({"parts": [build_numeric_part("a", "1/0")]}, "", "has a value"),
        ({"parts": [build_numeric_part("a", "1", solution="{{b}}")]}, "parts.0.solution", "no value called"),
        ({"parts": [{"name": "a", "formula": "1"}]}, "parts.0.prompt", "required"),
        ({"parts": [{"name": "a", "prompt": "?", "options": ["A", "B"]}]}, "parts.0.options", "at least one"),
        ({"variables": [{"name": "a", "formula": "b"}]}, "variables.0.formula", "not known"),
        ({"variables": [{"name": "a", "range": [1, 3], "distinct": True}]}, "variables.0.range", "too few"),
        ({"variables": [{"name": "a"}]}, "variables.0", "kind"),
        ({}, "parts", "at least one"),
        (
            {**LINE, "parts": [build_numeric_part("v", "2", mistakes=[{"formula": "x", "feedback": "No."}])]},
            "parts.0.mistakes.0.formula",
            "one number",
        ),
    ],
)
def test_invalid_custom_spec_error_names_field(fields, field, message):
    with pytest.raises(ProblemError) as caught:
        build_problem(**fields)
    [(error_field, text)] = caught.value.errors
    assert error_field == field and message in text


def test_long_formula_chain_is_rejected():
    steps = [{"name": f"s{n + 1}", "formula": f"s{n}" + " + 1" * 10} for n in range(20)]
    with pytest.raises(ProblemError, match="in a row"):
        build_problem(
            variables=[{"name": "s0", "range": [1, 9]}], steps=steps, parts=[build_numeric_part("v", "s20")]
        )
