import random

import numpy as np
import pytest

from engine.audit import audit_problem
from engine.parsing.expressions import parse_expression
from engine.parsing.formulas import FormulaError
from engine.rendering.expressions import format_expression
from engine.types import Conventions, ProblemError
from tests.engine.support import FIVE_POINTS, build_problem, generate_variants, mark_answers, strip_html

LINE = {
    "name": "line",
    "prompt": "Write the line.",
    "expression": "intercept + slope * x",
    "symbols": ["x"],
    "mistakes": [{"formula": "slope + intercept * x", "feedback": "Exchanged them.", "label": "Exchanged"}],
}


def build_expression_problem(expression, symbols, variables=(), **settings):
    part = {"name": "f", "prompt": "?", "expression": expression, "symbols": symbols.split(), **settings}
    return build_problem([part], family="custom", variables=list(variables))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.2+0.6*x", "2.2 + 0.6x"),
        ("ŷ = 2,2 + 0,6 X", "2.2 + 0.6x"),
        ("ȳ − b₁x̄", "ybar − b1 × xbar"),
        ("b0 = y_bar - b_{1}·x-bar", "ybar − b1 × xbar"),
        ("2x(x+1)²", "2x × (x + 1)^2"),
        ("-x^2", "−x^2"),
        ("(1/2)x", "1 / 2 × x"),
        ("x^2b1", "x^2 × b1"),
        ("3e^(2x)", "3e^(2x)"),
        ("2e-3x", "0.002x"),
        ("xln(x)/√x", "x × ln(x) / sqrt(x)"),
        ("1 - (x - -2)", "1 − (x − (−2))"),
    ],
)
def test_parser_reads_student_notation(text, expected):
    symbols = ("x", "ybar", "xbar", "b1")
    parsed = parse_expression(text, symbols, "auto")
    assert format_expression(parsed) == expected
    assert parse_expression(expected, symbols, "auto") == parsed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2x", "two ways"),
        ("e^2x", "two ways"),
        ("1,234x", "two ways"),
        ("log(x)", "ln or log10"),
        ("ln x", "brackets"),
        ("2 + 3z", "Use only x"),
        ("x2", "Use only x"),
        ("2 + 3x + e", "Use only x"),
        ("y - 4 = 0.6(x - 3)", "right-hand side"),
        ("x = 2 + 3x", "right-hand side"),
        ("2 3x", "operator"),
        ("(x", "brackets"),
        (")x(", "out of place"),
        ("y =", "missing"),
        ("x < 3", "cannot be used"),
        ("<b>x</b>", "cannot be used"),
        ("-" * 100 + "x", "steps"),
        ("x" * 201, "longer"),
    ],
)
def test_parser_rejects_ambiguous_text(text, message):
    with pytest.raises(FormulaError, match=message):
        parse_expression(text, ("x",), "auto")


def test_random_text_is_always_marked():
    problem, rng = build_problem([LINE], data=FIVE_POINTS), random.Random(0)
    pieces = [*"x0129.,+-*/^()= eE√²̄_%\0", "ln", "exp", "1e308", "sqrt(", "ℯ", "x", "x"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(3000)]
    marked = problem.mark_answers(generate_variants(problem) * len(texts), [{"line": text} for text in texts])
    assert {marks["line"].verdict for marks in marked} == {"incorrect", "unreadable", "blank"}
    assert all("<script" not in problem.describe_expression("line", text).html for text in texts)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("2.2 + 0.6x", "correct"),
        ("(3x + 11)/5", "correct"),
        ("4 + 0.6(x - 3)", "correct"),
        ("2.2 + 0.62x", "incorrect"),
        ("2.25 + 0.6x", "incorrect"),
        ("2.2 - 0.6x", "incorrect"),
        ("2.2 + 0.6abs(x)", "incorrect"),
        ("2.2 + 0.6x + 0.000001x^2", "incorrect"),
        ("2.2 + 0.6x + 0.001/(1 + x^2)", "incorrect"),
        ("4", "incorrect"),
        ("1/0", "incorrect"),
        ("sqrt(-1)", "incorrect"),
        ("intercept + slope*x", "unreadable"),
        (["2.2 + 0.6x"], "unreadable"),
        (" ", "blank"),
    ],
)
def test_line_is_marked_by_value(text, verdict):
    assert mark_answers(build_problem([LINE], data=FIVE_POINTS), line=text)["line"].verdict == verdict


@pytest.mark.parametrize(
    ("expression", "symbols", "right", "wrong"),
    [
        ("ybar - b1*xbar", "ybar b1 xbar", "-(xbar b1 - ybar)", "xbar - b1*ybar"),
        ("s/sqrt(Sxx)", "s Sxx", "sqrt(s^2/sxx)", "s/Sxx"),
        ("Sxy/sqrt(Sxx*Syy)", "Sxy Sxx Syy", "Sxy/(√Sxx √Syy)", "sqrt(Sxy^2/(Sxx Syy))"),
        ("1/(1+exp(-z))", "z", "1 - 1/(1 + e^z)", "1/(1 + e^z)"),
        ("ln(p/(1-p))", "p", "ln(p) - ln(1-p)", "log10(p/(1-p))"),
        ("1-(1-R2)*(n-1)/(n-k-1)", "R2 n k", "R² - k(1-R²)/(n-k-1)", "1-(1-R2)(n-1)/(n-k)"),
    ],
)
def test_symbolic_answer_accepts_equal_forms_only(expression, symbols, right, wrong):
    problem = build_expression_problem(expression, symbols)
    assert [mark_answers(problem, f=text)["f"].credit for text in (right, wrong)] == [1, 0]


def test_mistake_is_named_and_wrong_slope_is_carried():
    problem = build_problem(["slope", LINE], data=FIVE_POINTS)
    assert problem.mistakes[mark_answers(problem, line="0.6 + 2.2x")["line"].mistake] == "Exchanged"
    assert (
        "Exchanged them"
        in problem.render_feedback(generate_variants(problem)[0], {"line": "0.6+2.2x"})["line"]
    )
    cases = [
        ("0.8", "1.6 + 0.8x"),
        ("0.8", "2.2 + 0.6x"),
        ("0.8", "1.9 + 0.8x"),
        ("0", "4"),
        ("", "1.6 + 0.8x"),
    ]
    assert [mark_answers(problem, slope=slope, line=line)["line"].verdict for slope, line in cases] == [
        "follow_through",
        "correct",
        *["incorrect"] * 3,
    ]


@pytest.mark.parametrize("settings", [{}, {"slope": [0.001, 0.004]}, {"n": 40}], ids=str)
def test_honest_rounding_passes_and_wrong_coefficients_fail(settings):
    problem = build_problem([LINE], **settings)
    variants = generate_variants(problem, 150)
    honest, wrong = [], []
    for variant in variants:
        x, y, precision = variant["data"]["x"], variant["data"]["y"], variant["precision"]
        slope, intercept = map(float, np.polyfit(x, y, 1))
        if decimals := precision.get("decimals"):
            rounded = round(slope, decimals) or float(f"{slope:.2g}")
            honest.append(f"{np.mean(y) - rounded * np.mean(x):.{decimals}f} + {rounded}x")
        else:
            digits = precision["significant_digits"]
            honest.append(f"{intercept:.{digits}g} + {slope:.{digits}g}x")
        wrong += [[f"{intercept} + {slope * 1.05}x", f"{slope} + {intercept}x", f"{slope}x"]]
    for texts, verdict in [
        (honest, "correct"),
        *((texts, "incorrect") for texts in zip(*wrong, strict=True)),
    ]:
        marked = problem.mark_answers(variants, [{"line": text} for text in texts])
        assert {marks["line"].verdict for marks in marked} == {verdict}


@pytest.mark.parametrize(
    "expression", ["a + b*x + c*x^2", "a*exp(b*x) + c", "c*(x - a)^2 + b", "1/(1 + exp(a - b*x + c*z))"]
)
def test_each_coefficient_is_rounded_and_checked(expression):
    variables = [{"name": name, "range": [0.5, 4], "step": 0.0001} for name in "abc"]
    problem = build_expression_problem(expression, "x z", variables)
    variants = generate_variants(problem, 100)
    for altered_name, credit in [(None, 1), ("a", 0), ("b", 0), ("c", 0)]:
        answers = []
        for variant in variants:
            numbers = {
                ord(name): f"{variant['given'][name] + 0.025 * (name == altered_name):.2f}" for name in "abc"
            }
            answers.append({"f": expression.translate(numbers)})
        assert {marks["f"].credit for marks in problem.mark_answers(variants, answers)} == {credit}, (
            altered_name
        )


def test_divisor_can_be_written_as_a_rounded_factor():
    problem = build_expression_problem("x / m", "x", [{"name": "m", "values": [7]}])
    assert [mark_answers(problem, f=text)["f"].credit for text in ("x/7", "0.143x", "x/8")] == [1, 1, 0]


@pytest.mark.parametrize("number_format", ["auto", "comma"])
def test_audit_passes_and_key_reads_as_an_equation(number_format):
    problem = build_problem(["slope", LINE], Conventions(number_format=number_format), scenario="used-cars")
    assert audit_problem(problem, 60, np.random.default_rng(0)).faults == []
    variant = generate_variants(problem)[0]
    assert " − " in variant["key"]["line"] and "(" not in variant["key"]["line"]
    assert variant["key"]["line"].replace(" ", "") in strip_html(
        problem.build_explanation(variant, {}).solutions["line"].working_html
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"symbols": ["z"]}, "add its name to the symbols"),
        ({"symbols": ["x", "X"]}, "reads the same"),
        ({"expression": "floor(x)"}, "students can apply only"),
        ({"expression": "slop * x"}, "Did you mean “slope”"),
        ({"expression": "ln(-1 - x^2)"}, "no value"),
        ({"positive": ["n"]}, "not one of the symbols"),
    ],
)
def test_invalid_part_names_the_cause(settings, message):
    with pytest.raises(ProblemError, match=message):
        build_problem([LINE | settings])


@pytest.mark.parametrize("intercept", [{}, {"intercept": "2.2"}], ids=str)
def test_wrong_slope_follows_through_beside_the_true_intercept(intercept):
    problem = build_problem(["slope", *intercept, LINE], data=FIVE_POINTS)
    verdicts = [
        mark_answers(problem, slope="0.8", **intercept, line=text)["line"].verdict
        for text in ("2.2 + 0.8x", "1.6 + 0.8x", "1.9 + 0.8x")
    ]
    assert verdicts == ["follow_through", "follow_through", "incorrect"]


@pytest.mark.parametrize("method", ["hand", "software"])
@pytest.mark.parametrize(
    ("coefficients", "text", "verdict"),
    [
        (["2.2", "0.8"], "2.2 + 0.8x", "follow_through"),
        (["", "0.8"], "2.2 + 0.8x", "follow_through"),
        (["2.2", "0.8"], "2.2 + 0.6x", "correct"),
        (["2.2", "0.8"], "2.2 + 0.9x", "incorrect"),
        (["0", "0"], "0", "incorrect"),
    ],
)
def test_cells_of_a_table_follow_through(coefficients, text, verdict, method):
    line = {**LINE, "expression": "coefficients[1] + coefficients[2] * x", "mistakes": []}
    problem = build_problem(
        ["coefficients", line], family="linear-model", model="y ~ x", data=FIVE_POINTS, method=method
    )
    assert mark_answers(problem, coefficients=coefficients, line=text)["line"].verdict == verdict
