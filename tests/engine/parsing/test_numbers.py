import json
import math
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.parsing.numbers import parse_number
from engine.rendering.number_formatting import format_number

CASES = json.loads((Path(__file__).parents[1] / "cases/typed-answers.json").read_text())["cases"]
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case["typed"]))
def test_parse_number_matches_recorded_cases(case):
    value, error_message = parse_number(case["typed"], proportion=case["part"] == "r_squared")
    assert value == pytest.approx(case["reads_as"]) or (value is None and case.get("or_unreadable"))
    assert bool(error_message) == (value is None)


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (-0.8, ["–0.8", "—0.8", "‐0,8", "﹣.8", "－０．８", "- 0.8", "(-0.8)", "-$0.80", "$-0.80", "4/-5"]),
        (-0.8, ["\u200e-0.8\u200f", "\ufeff-0.8\n", "\xa0-0.8", "-٠٫٨", "-0.8.", "=-0.8", "≈ −0.8", "-⅘"]),
        (
            2.2,
            ["b₀=2.2", "β̂₀ ≈ 2,2", "ŷ(5) = 2.2", "Intercept: 2.2", "b_0 = 4 - 0.6*3 = 2.2", "adj. R² = 2.2"],
        ),
        (2.2, ["2,20 €", "£2.2", "US$ 2.20", "2.2 USD", "4-0.6(3)", "4 − 0,6 × 3", "4 - 0.6 x 3", "11÷5"]),
        (1234567.5, ["1,234,567.5", "1.234.567,5", "1 234 567.5", "1\u202f234\u202f567,5", "1'234'567.5"]),
        (0.0012, ["1.2E-3", "1,2e−3", "1.2 x 10^-3", "1.2·10⁻³", "1.2*10**(-3)", "1.2 × 10^{-3}", "12/10^4"]),
        (1.5, ["1½", "1 ½", "3⁄2", "√2.25", "SQRT(9/4)", "[1+2]/2", "abs(-1.5)", "1.5000", "01.5"]),
        (-1.5, ["-1 1/2", "-1½"]),
        (1234.567, ["1234,567"]),
        (1 / 3, ["0.333...", "0.333…", "0,33..", ".33 ..."]),
        (1 / 7, ["0.142857142857..."]),
        (1234 + 1 / 6, ["1,234.166...", "1.234,166..."]),
        (1.414, ["1.414...", "1,414…"]),
        (12345678.5, ["1,23,45,678.5", "₹1,23,45,678.50"]),
        (0.67, ["۰٫۶۷", "۶۷÷۱۰۰"]),
        (4, ["0.6*10 - 2", "(-2)²", "(1+1)(1+1)", "2√4", "log10(10000)", "16^½", "2/½", "sqrt 16", "4."]),
    ],
)
def test_equivalent_spellings_parse_to_same_value(value, spellings):
    assert {text: parse_number(text).value for text in spellings} == pytest.approx(
        dict.fromkeys(spellings, value)
    )


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("two ways", ["12,500", "-1,234", "$12,500", "2*3,145", "log(100)", "1/2(3)", "1/2√4"]),
        ("more than one number", ["1 2", "1, 234", "0. 6", "1.5 000", "12 34", "0.6, 0.7", "1 3/2", "1\t2"]),
        ("separators", ["1.2.3", "1,2,3", "1,23.4", "0..6", "5,", "1'5", "1,234,56"]),
        (
            "without words",
            ["5k", "3 million", "2.2 + 0.6x", "2 or 3", "1O", "2e", "max(1,2)", "1_000", "2pi"],
        ),
        ("not a proportion", ["60%", "60 percent"]),
        ("one sign", ["±2", "2 ± 0.1", "2 +/- 0.1", "2 +- 0.1", "--2"]),
        ("comparison", ["<0.05", "p <= 0.05", "1 < 2", "x != 2"]),
        ("Brackets", ["(0.8)", "($12.50)", "[1,2]"]),
        ("To multiply", ["0.1(6)", "0.6 (0.12)", "0.6 (60%)", "0.6 (3/5)", "1-0.4 (0.6)", "0.6(3/5)"]),
        ("dots", ["0.6...", "0.6..", "0.16…", "5...", "0.774...", "1234.6..."]),
        ("slash", ["۰/۶۷", "۲/۵", "٢/٥", "0/67", "3/05"]),
        ("two numbers", ["2.2 -0.6"]),
        ("raised dot", ["0·6"]),
        ("power of ten", ["1.2×10-3"]),
        ("currency", ["12€50"]),
        ("differ", ["0.6 = 0.7"]),
        ("divides by zero", ["1/(1/0)", "0/0"]),
        ("no value", ["sqrt(-1)", "ln(0)", "(-8)^0.5"]),
        ("too", ["1e-999", "exp(1000)"]),
        ("brackets do not match", ["sqrt(4", "1)"]),
        ("missing", ["0.8-", "2^", "1e0 2", "(1+2)3"]),
        ("cannot be used", ["50¢", "3:5", "5!", "\u202e12", "1;2"]),
        ("no number", ["-", "b0 =", "∞", "$"]),
        ("longer than", ["1" * 201]),
        ("steps", ["√" * 100 + "2"]),
    ],
)
def test_ambiguous_text_returns_error_with_cause(cause, texts):
    parsed_by_text = {text: parse_number(text) for text in texts}
    assert {text: read for text, read in parsed_by_text.items() if cause not in read.error_message} == {}
    assert {parsed.value for parsed in parsed_by_text.values()} == {None}


@pytest.mark.parametrize("text", ["", "   ", "\u200b", "\n" * 300])
def test_blank_text_returns_no_value_or_error(text):
    assert parse_number(text) == (None, "")


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [("3,145", 3145, 3.145), ("3.145", 3.145, None), ("0,6", 0.6, 0.6), ("0.693", 0.693, 0.693)],
)
def test_number_format_resolves_ambiguous_separator(text, point, comma):
    assert parse_number(text, number_format="point").value == point
    assert parse_number(text, number_format="comma").value == comma


def test_percentages_and_units_parse_when_enabled():
    assert parse_number("R² = 46,7 %", proportion=True).value == 0.467
    assert parse_number("1 - 40%", proportion=True).value == 0.6
    assert parse_number("60%", unit="%").value == 60
    assert parse_number("12.5 Years", unit="years").value == 12.5
    assert parse_number("12 m²", unit="m²").value == 12
    assert parse_number("12.5 months", unit="years").value is None


@pytest.mark.parametrize(
    ("unit", "texts"),
    [
        ("kg", ["12.5 kg", "12.5kg", "12,5 KG.", "12.5 (kg)", "y = 25/2 kg = 12.5 kg", "12.500... kg"]),
        ("$", ["$12.5", "12.5 $", "12.5$"]),
        ("$1000s", ["12.5 $1000s", "12.5$1000s", "12.5 ($1000s)", "$12.5 1000s", "$12.5"]),
        ("$1,000", ["12.5 $1,000"]),
        ("$ per hour", ["$12.50 per hour", "12.5 $/hour", "$12.50/hour"]),
        ("°C", ["12.5 °C", "12.5°C", "12.5 ℃", "12.5 ºC", "12.5 C", "12.5 degrees C"]),
        ("points per hour", ["12.5 points per hour", "12.5 points/hour", "12.5 point / hour"]),
        ("m²", ["12.5 m²", "12.5m^2", "12.5 m2"]),
        ("L/100 km", ["12.5 L/100 km", "12.5 l per 100km"]),
        ("100 km", ["12.5 100 km"]),
        ("% per year", ["12.5% per year", "12.5 percent/year"]),
        ("sq. ft.", ["12.5 sq. ft.", "12.5 sq ft"]),
        ("µg/m³", ["12.5 μg/m3"]),
        ("万円", ["12.5万円"]),
    ],
)
def test_unit_after_number_is_ignored(unit, texts):
    assert {text: parse_number(text, unit=unit).value for text in texts} == dict.fromkeys(texts, 12.5)


@pytest.mark.parametrize(
    ("unit", "text"),
    [("g", "12 kg"), ("kg", "12 g"), ("m", "12 ms"), ("m²", "12 m"), ("°C", "12 °F"), ("100 km", "12100 km")],
)
def test_different_unit_is_unreadable(unit, text):
    assert parse_number(text, unit=unit).value is None


@seeded
@given(st.text(min_size=1, max_size=12), st.sampled_from(["1e5", "2 000", "3/4", "(1+1)^2", "10^3", "5."]))
def test_unit_setting_does_not_change_unitless_number(unit, text):
    assert parse_number(text, unit=unit) == parse_number(text)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("<0.001", 0.001),
        ("< 2.2e-16", 2.2e-16),
        ("<2e-16 ***", 2e-16),
        ("p < .05", 0.05),
        ("p-value: < 2.2e-16", 2.2e-16),
        ("p = <0,001", 0.001),
        ("≤ 0.01", 0.01),
        ("less than 0.001", 0.001),
    ],
)
def test_upper_bound_is_read_only_when_enabled(text, limit):
    parsed = parse_number(text, upper_bound=True)
    assert (parsed.value, parsed.is_upper_bound) == (limit, True)
    assert parse_number(text).value is None


def test_other_comparisons_are_not_upper_bounds():
    assert not parse_number("2e-16", upper_bound=True).is_upper_bound
    for text in (">0.05", "0.01 < p < 0.05", "<", "< ", "<<0.001", "<abc"):
        parsed = parse_number(text, upper_bound=True)
        assert parsed.value is None and parsed.error_message and not parsed.is_upper_bound


def test_disabled_arithmetic_rejects_expressions():
    for text in ("3/5", "6e-1", "6 × 10⁻¹", "b = 0,6"):
        assert parse_number(text, arithmetic=False).value == pytest.approx(0.6)
    for text in ("1-0.4", "sqrt(0.36)", "2.4/4"):
        assert "takes no arithmetic" in parse_number(text, arithmetic=False).error_message


PIECES = [*"0123456789.,+-*/^()%=e x'$²½√·−:_", "sqrt(", "ln", "10", "000", "\u200b", "not ", "log10"]


@seeded
@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(["auto", "point", "comma"]),
    st.booleans(),
)
def test_arbitrary_text_returns_value_or_error(text, number_format, proportion):
    value, error_message = parse_number(text, number_format=number_format, proportion=proportion)
    if value is None:
        assert error_message or not any(character.isalnum() for character in text)
    else:
        assert type(value) is float and math.isfinite(value) and not error_message


@seeded
@given(
    st.decimals(-(10**9), 10**9, places=4),
    st.integers(0, 4),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
)
def test_locale_formats_are_never_misparsed(number, decimals, separators):
    text = f"{number:,.{decimals}f}".translate(str.maketrans({",": separators[0], ".": separators[1]}))
    value, error_message = parse_number(text, number_format="point" if separators[1] == "." else "comma")
    assert value == float(f"{number:.{decimals}f}") or "two ways" in error_message


@seeded
@given(st.floats(-1e12, 1e12), st.integers(0, 6))
def test_formatted_number_round_trips(number, decimals):
    value = parse_number(format_number(number, decimals)).value
    assert value == pytest.approx(number, abs=0.51 * 10**-decimals, rel=1e-15)


def _combine_expressions(left, sign, right):
    operate = {"+": Fraction.__add__, "−": Fraction.__sub__, "×": Fraction.__mul__}[sign]
    return f"({left[0]} {sign} {right[0]})", operate(left[1], right[1])


@seeded
@given(
    st.recursive(
        st.integers(0, 99).map(lambda n: (f"{n // 10},{n % 10}", Fraction(n, 10))),
        lambda inner: st.builds(_combine_expressions, inner, st.sampled_from("+−×"), inner),
        max_leaves=6,
    )
)
def test_arithmetic_agrees_with_exact_fractions(calculation):
    text, exact = calculation
    assert parse_number(text).value == pytest.approx(float(exact), abs=1e-9)
