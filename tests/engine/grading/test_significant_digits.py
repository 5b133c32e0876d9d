import pytest

from engine.parsing.numbers import count_significant_digits, parse_number

EXPECTED_COUNTS = {
    "2.5": 2,
    "2.50": 3,
    "−0,0053": 2,
    ".78": 2,
    "1200": 4,
    "1,200.5": 5,
    "0.000": 0,
    "5.3e-3": 2,
    "5.30 × 10⁻³": 3,
    "78%": 2,
    "$4.2": 2,
    "2.5 kg per 100 km": 2,
    "R^2 = 0.78": 2,
    "6/8 = 0.75": 2,
    "۲٫۵": 2,
    "5/2": None,
    "1/10": None,
    "2 1/2": None,
    "1 - 2.4/6": None,
    "2*sqrt(3)": None,
    "sqrt(2)": None,
    "2x3": None,
    "0.66...": None,
    "<0.001": None,
}


@pytest.mark.parametrize(("text", "expected_count"), EXPECTED_COUNTS.items())
def test_count_significant_digits_counts_only_plain_numbers(text, expected_count):
    parsed = parse_number(text, proportion=True, unit="kg per 100 km", upper_bound=True)
    assert parsed.value is not None
    assert count_significant_digits(text, parsed) == expected_count


@pytest.mark.parametrize("text", ["", "about two", "2..5"])
def test_count_significant_digits_returns_none_for_unreadable_text(text):
    assert count_significant_digits(text, parse_number(text)) is None
