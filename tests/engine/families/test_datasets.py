import pytest

from engine.types import ProblemError
from tests.engine.support import FIVE_POINTS, build_problem, generate_variants, get_key, list_verdicts

MULTIPLE = {"family": "multiple-regression"}
Y = [3, 1, 4, 1, 5]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"data": {"x": [2] * 5, "y": Y}}, "x is constant"),
        ({"data": {"x": Y, "y": [2] * 5}}, "y is not constant"),
        ({"data": {"x": [1, 2], "y": [1, 3]}}, "too few rows"),
        ({"data": {"x": [1, 2, None], "y": [1, 3, 4]}}, "missing values"),
        ({"data": {"x": [1, 2, 3], "y": Y}}, "x has 3, y has 5"),
        ({"data": {"x": [1, 2, "three"], "y": [1, 3, 4]}}, "'three' is not a number"),
        ({"data": {"a": Y, "b": Y}}, "no column 'y'"),
        ({"data": FIVE_POINTS, "sample": 6}, "only 5 complete rows"),
        ({"data": {"x": Y, "y": Y}, "parts": ["slope_t"]}, "not perfect"),
        ({**MULTIPLE, "data": {"a": Y, "b": [2 * v + 0.1 for v in Y], "y": [1, 2, 3, 4, 6]}}, "collinear: b"),
        ({**MULTIPLE, "data": {"a": Y, "b": [0.1] * 5, "y": [1, 2, 3, 4, 6]}}, "b is constant"),
        ({**MULTIPLE, "data": {"a": [1, 2], "b": [5, 3], "y": [1, 2]}}, "too few rows"),
    ],
)
def test_invalid_data_raises_error_with_cause(fields, cause):
    with pytest.raises(ProblemError, match=cause):
        build_problem(**fields)


def test_rows_with_missing_value_are_dropped():
    compiled = build_problem(data={"x": [1, 2, "NA", 3, 4, 5, 9], "y": [2, 4, 7, 5, 4, 5, None]})
    assert generate_variants(compiled)[0]["data"] == FIVE_POINTS
    assert compiled.family.list_notes() == ["Rows left out because a value is missing: 2."]


def test_perfect_multiple_regression_is_marked_correct():
    a, b = [1, 2, 3, 4, 5], Y
    compiled = build_problem(
        **MULTIPLE, data={"y": [2 * u - v for u, v in zip(a, b, strict=True)], "b": b, "a": a}
    )
    assert get_key(compiled) == {
        "coefficients": pytest.approx([0, -1, 2]),
        "r_squared": 1,
        "adj_r_squared": 1,
    }
    assert list_verdicts(compiled, coefficients=["0", "-1", "2"], r_squared="1") == ["correct", "correct"]


def test_row_samples_are_valid_and_vary():
    hours = [1] * 12 + list(range(2, 14))
    score = [50 + 2 * x + (7 * row) % 11 for row, x in enumerate(hours)]
    variants = generate_variants(
        build_problem("slope", data={"hours": hours, "score": score}, response="score", sample=4), 200
    )
    samples = [tuple(zip(*variant["data"].values(), strict=True)) for variant in variants]
    assert {row for sample in samples for row in sample} <= set(zip(hours, score, strict=True))
    assert all(len(sample) == 4 and len(dict(sample)) > 1 for sample in samples)
    assert len(set(samples)) > 150


def test_title_with_control_character_is_rejected():
    with pytest.raises(ProblemError, match="control character"):
        build_problem(title="a\0")


def test_unprintable_value_is_rejected_as_placeholder():
    with pytest.raises(ProblemError, match="no value called"):
        build_problem(family="model-comparison", text="{{models}}")


def test_precision_for_close_fit_increases_unless_specified():
    x, y = [85.5, 120, 64, 98, 143.5, 77, 110, 131, 56], [212, 305.5, 171, 240, 388, 181, 290, 322, 150]
    grown = build_problem(data={"x": x, "y": y})
    assert (
        grown.render_statement(generate_variants(grown)[0])
        .questions[0]
        .precision.startswith("Keep 3 decimals")
    )
    assert [list_verdicts(grown, sse=submitted_text)[0] for submitted_text in ("1165", "1280")] == [
        "correct",
        "incorrect",
    ]
    assert build_problem(data={"x": x, "y": y}, decimals=2).spec.decimals == 2
    assert build_problem(data=FIVE_POINTS).spec.decimals == 2
