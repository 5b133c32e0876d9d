import statistics
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.parsing.formulas import FUNCTIONS, FormulaError, parse_formula

VALUES = {"a": np.array([2.0, -3.0]), "x": np.array([[1.0, 2.0], [2.0, 4.0], [6.0, 9.0]])}


def evaluate_formula(text):
    return parse_formula(text, ["a"], ["x"]).evaluate(VALUES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4 / 2", 6),
        ("2^3^2", 512),
        ("-a^2", [-4, -9]),
        ("2 ** -1", 0.5),
        ("3(a + 1)^2", [27, 12]),
        ("sum((x - mean(x))^2)", [14, 26]),
        ("sd(x)", [statistics.stdev([1, 2, 6]), statistics.stdev([2, 4, 9])]),
        ("x[3] - median(x) + count(x)", [7, 8]),
        ("sum(x > a)", [1, 3]),
        ("0 < a <= 2", [1, 0]),
        ("not (a > 0) and (a < 0) or a = 7", [0, 1]),
        ("0.1 + 0.2 == 0.3 and not 0.1 + 0.2 > 0.3", 1),
        ("if(a > 0, sqrt(a * 2), larger(a, -1))", [2, -1]),
        ("round(2.675, 2) + round(-0.5, 0)", 1.68),
        # From printed tables.
        ("round(t_quantile(0.975, 10), 3)", 2.228),
        ("round(t_cdf(2.228, 10), 3)", 0.975),
        ("round(f_quantile(0.95, 2, 10), 2)", 4.10),
        ("round(f_cdf(4.10, 2, 10), 2)", 0.95),
        ("round(normal_quantile(0.975), 2) + normal_cdf(0)", 2.46),
    ],
)
def test_formula_evaluates_to_expected_value(text, expected):
    assert evaluate_formula(text).tolist() == pytest.approx(expected)


def test_parsed_formula_reports_names_and_shape():
    formula = parse_formula("x - a", ["a", "unused"], ["x"])
    assert (formula.names, formula.is_column) == ({"a", "x"}, True)


@pytest.mark.parametrize("text", ["a / 0", "x[4]", "sqrt(-1)", "9^9^9"])
def test_undefined_results_are_not_finite(text):
    assert not np.isfinite(evaluate_formula(text)).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A + 1", "Did you mean “a”"),
        ("maen(x)", "Did you mean “mean”"),
        ("2 a", r"\* is missing before “a”"),
        ("a(2)", r"\* is missing after “a”"),
        ("sum(a)", "needs a column"),
        ("round(a)", "takes 2 values, not 1"),
        ("a[1]", "is one number"),
        ("x[0]", "from 1"),
        ("a.real", "cannot be used"),
        ("", "missing at the end"),
        ("-" * 100 + "a", "steps"),
        ("a+" * 300 + "a", "longer than"),
    ],
)
def test_invalid_formula_error_names_cause(text, message):
    with pytest.raises(FormulaError, match=message):
        evaluate_formula(text)


def _build_call_strategy(inner):
    return st.sampled_from(sorted(FUNCTIONS)).flatmap(
        lambda name: st.tuples(*[inner] * FUNCTIONS[name].arguments).map(
            lambda arguments: f"{name}({', '.join(arguments)})"
        )
    )


formulas = st.recursive(
    st.sampled_from(["a", "x", "0", "2.5", "1e308", "x[2]", "-a"]),
    lambda inner: (
        _build_call_strategy(inner)
        | st.tuples(inner, st.sampled_from([*"+-*/^<=", " and ", " or "]), inner).map("".join)
    ),
    max_leaves=6,
)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text() | formulas)
def test_arbitrary_text_evaluates_or_raises_formula_error(text):
    with suppress(FormulaError):
        formula = parse_formula(text, ["a"], ["x"])
        assert formula.evaluate(VALUES).shape in ([(3, 2)] if formula.is_column else [(), (2,)])
