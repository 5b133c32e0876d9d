"""Number formats of R's printed tables."""

import math
import sys
from collections.abc import Sequence

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


def get_exponent(value: float) -> int:
    """Return the power of ten of the first digit of `value`, or 0 if it has none."""
    return math.floor(math.log10(abs(value))) if 0 < abs(value) < math.inf else 0


def format_vector(values: Sequence[float], digits: int) -> list[str]:
    """Format `values` as R's `format` does: with shared decimals, or in scientific notation if shorter."""
    decimals, whole_width, max_digits, max_exponent = 0, 1, 1, 0
    for value in filter(math.isfinite, values):
        mantissa, _, exponent_text = f"{abs(value):.{digits - 1}e}".partition("e")
        digit_count, exponent = max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent_text)
        decimals = max(decimals, digit_count - exponent - 1)
        whole_width = max(whole_width, max(1, exponent + 1) + (value < 0))
        max_digits, max_exponent = max(max_digits, digit_count), max(max_exponent, abs(exponent))
    scientific_width = (
        any(value < 0 for value in values) + max_digits + (max_digits > 1) + 4 + (max_exponent > 99)
    )
    is_fixed = whole_width + decimals + (decimals > 0) <= scientific_width
    pattern = f"%.{decimals}f" if is_fixed else f"%.{max_digits - 1}e"
    return [pattern % (value + 0.0) for value in values]


def format_estimates(values: Sequence[float]) -> list[str]:
    """Format estimates and standard errors together, with four digits in the smallest."""
    decimals = max(1, 3 - min((get_exponent(value) for value in values if value), default=0))
    return format_vector([round(value, decimals) for value in values], 4)


def format_statistics(values: Sequence[float], digits: int) -> list[str]:
    return format_vector([round(value, digits - 1) for value in values], digits)


def format_zapped(values: Sequence[float], digits: int, min_digits: int = 0) -> list[str]:
    """Format `values` after R's `zapsmall`, but keep `min_digits` significant digits in each."""
    largest = max(map(abs, values))
    decimals = max(0, math.floor(5.5 - math.log10(largest))) if 0 < largest < math.inf else 0
    if min_digits:
        decimals = max(decimals, min_digits - 1 - min(map(get_exponent, values)))
    return format_vector([round(value, decimals) for value in values], digits)


def format_p_values(values: Sequence[float], digits: int) -> list[str]:
    """Format `values` as R's `format.pval` does."""
    epsilon, texts = sys.float_info.epsilon, dict[float, str]()
    for group in ([p for p in values if p >= 1e-4], [p for p in values if epsilon <= p < 1e-4]):
        texts.update(zip(group, format_vector(group, digits), strict=True))
    digits, width = digits - 2, max(map(len, texts.values()), default=0)
    if texts and digits > 1 and digits + 6 > width:
        digits = max(1, width - 7)
    separator = "" if digits == 1 and width <= 6 else " "
    return [texts.get(p) or f"<{separator}{epsilon:.{digits - 1}e}" for p in values]


def get_stars(p: float) -> str:
    return next((stars for limit, stars in _STARS if p <= limit), "")
