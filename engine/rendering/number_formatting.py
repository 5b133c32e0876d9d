"""Number formatting for display."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

MINUS = "−"
_GROUP_SEPARATOR = "\u202f"  # a narrow space, which no country takes for a decimal mark


@lru_cache(maxsize=8192)
def format_number(value: float, decimals: int | None = None) -> str:
    """Format `value` with `decimals` decimals. By default use all, or about 4 if it is non-terminating."""
    [text] = format_column([value], decimals)
    return text.rstrip("0").rstrip(".") if decimals is None and "." in text else text


@lru_cache(maxsize=8192)
def count_decimals(value: float) -> int:
    """Return the decimals needed to display the rounded `value`, ignoring floating-point noise."""
    if not 1e-12 < abs(value) < 1e15:
        return 0
    mantissa, _, exponent = f"{abs(value):.13e}".partition("e")
    significant = len(mantissa.rstrip("0")) - 1
    decimals = max(0, significant - 1 - int(exponent))
    # One non-terminating value in a thousand has three zeros there by chance.
    if significant > 11 or (significant > 8 and round(value, decimals) != value):
        return max(4, 3 - int(exponent))
    return decimals


def format_exactly(value: float) -> str:
    """Format `value` with every digit, for data that students compute from."""
    return np.format_float_positional(value + 0.0, 14, fractional=False, trim="-").replace("-", MINUS)


def format_column(values: Iterable[float], decimals: int | None = None) -> list[str]:
    """Format `values` with equal decimals, so that their decimal points align."""
    values = list(values)
    if decimals is None:
        decimals = max(map(count_decimals, values), default=0)
    # Halves round up, as by hand: in binary 2.675 lies just below its half.
    plain, max_epsilon, texts = f"%.{decimals}f", 10.0 ** -(decimals + 3), []
    for value in values:
        size = abs(value)
        epsilon = size * 1e-13
        adjusted = size + (epsilon if epsilon < max_epsilon else max_epsilon)
        if size < 10_000:
            digits = plain % adjusted
        elif math.isfinite(size):
            digits = f"{adjusted:,.{decimals}f}".replace(",", _GROUP_SEPARATOR)
        else:
            texts.append("undefined")
            continue
        texts.append(MINUS + digits if value < 0 and digits.strip("0.") else digits)
    return texts
