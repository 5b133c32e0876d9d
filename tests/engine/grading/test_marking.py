import re

import numpy as np
import pytest

from engine.types import Conventions, ProblemError
from tests.engine.support import (
    FIVE_POINTS,
    NUMERIC_PART_NAMES,
    build_problem,
    generate_variants,
    list_verdicts,
    mark_answers,
    strip_html,
)

LINE = build_problem(NUMERIC_PART_NAMES, data=FIVE_POINTS)


def build_exact_line_fields(slope, **fields):
    return {"data": {"x": [0, 1, 2], "y": [0, slope, 2 * slope]}, **fields}


@pytest.mark.parametrize(
    ("part", "y"), [("slope", [3, 5, 3]), ("intercept", [0.1, 0.2, 0.3]), ("sse", [1.3, 2.4, 3.5])]
)
def test_zero_key_accepts_only_zero(part, y):
    compiled = build_problem(part, data={"x": [1, 2, 3], "y": y})
    assert generate_variants(compiled)[0]["key"] == {part: 0}
    actual = [
        list_verdicts(compiled, **{part: submitted_text})[0] for submitted_text in ("0", "-0.00", "0.3")
    ]
    assert actual == ["correct", "correct", "incorrect"]


def test_tolerance_bounds_are_inclusive():
    compiled = build_problem([{"name": "slope", "tolerance": 0.02}], **build_exact_line_fields(-11.7))
    actual = [
        list_verdicts(compiled, slope=submitted_text)[0]
        for submitted_text in ("-11.72", "-11.68", "-11.721", "-11.679")
    ]
    assert actual == ["correct", "correct", "incorrect", "incorrect"]


@pytest.mark.parametrize(
    ("slope", "right", "wrong"),
    [
        (0.1234, ["0.12", "0.123", "0.1234"], ["0.17", "0"]),
        (2.675, ["2.67", "2.68"], ["2.63", "-2.68"]),
        (0.003, ["0.003", "3e-3", "0.0030"], ["0", "0.00", "-0.003", "0.03"]),
        (123456.789, ["123456.79"], ["123400"]),
    ],
)
def test_correct_rounding_passes_at_any_magnitude(slope, right, wrong):
    compiled = build_problem("slope", data={"x": [0, 1000, 2000], "y": [0, 1000 * slope, 2000 * slope]})
    actual = [list_verdicts(compiled, slope=submitted_text)[0] for submitted_text in right + wrong]
    assert actual == ["correct"] * len(right) + ["incorrect"] * len(wrong)


def test_data_table_shows_full_precision():
    fixed = build_problem(data={"x": [1.00001, 2, 3.123456789012, 4], "y": [2, 4.5, 1 / 3, 7]})
    for compiled in (fixed, build_problem(), build_problem(x_range=[0, 1])):
        for variant in generate_variants(compiled, 10):
            cells = re.findall("<td>([^<]+)</td>", compiled.render_statement(variant).exhibits_html)
            displayed_values = [float(cell.replace("−", "-").replace("\u202f", "")) for cell in cells]
            assert displayed_values == pytest.approx(
                np.transpose([*variant["data"].values()]).ravel(), rel=1e-13
            )


def test_follow_through_limits_error_to_one_part():
    actual = mark_answers(
        LINE, slope="0.8", intercept="1.6", sse="2.8", r_squared="0.53", adj_r_squared="0.37"
    )
    carried = [actual[part] for part in ("intercept", "sse", "r_squared", "adj_r_squared")]
    assert actual["slope"].credit == 0
    assert {(mark.verdict, mark.credit) for mark in carried} == {("follow_through", 1)}


def test_follow_through_is_independent_of_part_order():
    compiled = build_problem("mae intercept slope", data=FIVE_POINTS)
    assert list_verdicts(compiled, mae="1.8", intercept="4", slope="0.6") == [
        "follow_through",
        "incorrect",
        "correct",
    ]


def test_second_mistake_is_identified_from_submitted_values():
    assert mark_answers(LINE, slope="0.8", intercept="6.4")["intercept"].mistake == "intercept_added"


def test_exact_answer_after_error_is_correct():
    assert list_verdicts(LINE, slope="0.8", intercept="2.2") == ["incorrect", "correct"]


def test_follow_through_setting_lowers_credit():
    compiled = build_problem(["slope", {"name": "intercept", "follow_through": 0.5}], data=FIVE_POINTS)
    assert mark_answers(compiled, slope="0.8", intercept="1.6")["intercept"].credit == 0.5


@pytest.mark.parametrize(
    "answers",
    [
        dict.fromkeys(NUMERIC_PART_NAMES.split(), "0"),
        {"slope": "0", "intercept": "4", "sse": "6"},
        {"sse": "0", "mse": "0", "rmse": "0", "r_squared": "1", "adj_r_squared": "1"},
        {"sse": "-3", "r_squared": "1.5"},
        {"r_squared": "1.3", "adj_r_squared": "1.4"},
    ],
)
def test_trivial_and_impossible_values_earn_no_follow_through(answers):
    assert set(list_verdicts(LINE, **answers)) == {"incorrect"}


def test_unreadable_and_blank_answers_get_distinct_verdicts():
    actual = list_verdicts(
        LINE, slope="about half", intercept="  ", sse=["2.4"], r_squared="60 %", mse="12/25"
    )
    assert actual == ["unreadable", "blank", "unreadable", "correct", "correct"]


def test_answer_with_too_few_decimals_gets_mistake_id():
    assert mark_answers(LINE, rmse="0.7", r="0.8")["r"].mistake == "too_few_decimals"


@pytest.mark.parametrize(
    ("divisor", "course_mse", "other_mse"), [("n", "0.48", "0.8"), ("df", "0.8", "0.48")]
)
def test_mse_with_other_divisor_gets_mistake_id(divisor, course_mse, other_mse):
    compiled = build_problem("mse", Conventions(mse_divisor=divisor), data=FIVE_POINTS)
    assert list_verdicts(compiled, mse=course_mse) == ["correct"]
    assert mark_answers(compiled, mse=other_mse)["mse"].mistake == "other_mse_convention"
    assert (
        "as some books do"
        in compiled.render_feedback(generate_variants(compiled)[0], {"mse": other_mse})["mse"]
    )


def test_table_earns_credit_per_cell_and_reports_first_wrong_cell():
    compiled = build_problem("deviations", data=FIVE_POINTS)
    cells = "-2 -2 4 4  -1 0 1 0  0 1 0 0  1 3 1 3  2 1 4 2".split()  # noqa: SIM905
    assert mark_answers(compiled, deviations=cells)["deviations"][:2] == ("incorrect", 0.95)
    feedback = strip_html(
        compiled.render_feedback(generate_variants(compiled)[0], {"deviations": cells})["deviations"]
    )
    assert feedback.startswith("The first wrong cell is in row 4, under y−y")


def test_reversed_residuals_get_mistake_id():
    compiled = build_problem("residuals", data=FIVE_POINTS)
    mark = mark_answers(compiled, residuals="0.8, -0.6, -1, 0.6, 0.2")["residuals"]
    assert (mark.credit, mark.mistake) == (0, "residual_reversed")


def test_submitted_line_is_plotted_only_if_different():
    [variant] = generate_variants(LINE)
    assert "Your line" in LINE.build_explanation(variant, {"slope": "1", "intercept": "1"}).figures_html
    assert (
        "Your line" not in LINE.build_explanation(variant, {"slope": "0.6", "intercept": "2.2"}).figures_html
    )


def test_solution_uses_variant_values_and_course_notation():
    compiled = build_problem("slope r_squared", Conventions(notation="rss"), data=FIVE_POINTS)
    solutions = compiled.build_explanation(generate_variants(compiled)[0], {}).solutions
    assert "β" in solutions["slope"].working_html
    assert "R2=1−RSSTSS=1−2.46=0.6" in strip_html(solutions["r_squared"].working_html)


def test_key_text_has_more_decimals_than_required():
    compiled = build_problem("rmse", data=FIVE_POINTS, decimals=6)
    solution = compiled.build_explanation(generate_variants(compiled)[0], {}).solutions["rmse"]
    assert solution.key_text == "0.6928203"
    assert "0.6928203" in solution.working_html


def test_single_marking_equals_batch_marking():
    compiled, rng = build_problem(n=[5, 7]), np.random.default_rng(2)
    variants = compiled.generate_variants(60, rng)
    answer_sets = compiled.simulate_answers(variants, rng, 0.3)
    singly = [
        compiled.mark_answers([variant], [answer_set])[0]
        for variant, answer_set in zip(variants, answer_sets, strict=True)
    ]
    assert singly == compiled.mark_answers(variants, answer_sets)
    assert {mark.verdict for row in singly for mark in row.values()} == {
        "correct",
        "incorrect",
        "follow_through",
    }


def test_marking_variant_with_undefined_key_raises_error():
    with pytest.raises(ProblemError, match="has no value"):
        build_problem().mark_answers([{"data": {"x": [2, 2, 2], "y": [1, 2, 3]}}], [{"slope": "1"}])


def test_difference_with_cancellation_uses_precision_of_its_terms():
    summary = build_problem(family="fit-summary", given={"r_squared": 0.252}, n=5, k=1)
    assert list_verdicts(summary, adj_r_squared="0.00") == ["correct"]
    line = build_problem("intercept", data={"x": [1, 2, 3], "y": [2.003, 4.003, 6.003]})
    assert list_verdicts(line, intercept="0.00") == ["correct"]
    tiny = build_problem("intercept", data={"x": [1, 2, 3], "y": [0.0031, 0.0032, 0.0033]})
    assert list_verdicts(tiny, intercept="0.00") == ["incorrect"]


def test_narrow_x_range_increases_decimals():
    compiled = build_problem("slope", x_range=[0.001, 0.01])
    [variant] = generate_variants(compiled)
    assert compiled.render_statement(variant).questions[0].precision.startswith("Keep 6 decimals")
    assert mark_answers(compiled, slope=str(-variant["key"]["slope"]))["slope"].mistake == "wrong_sign"
