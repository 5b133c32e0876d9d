"""The precision that a student is told to keep, which is stored with the variant."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

type Method = Literal["hand", "software"]

MIN_SIGNIFICANT_DIGITS = 3
MAX_SIGNIFICANT_DIGITS = 12
MAX_DECIMALS = 30
MAX_HAND_ROWS = 10
MAX_HAND_ROWS_WITH_DECIMALS = 30


class StatedPrecision(NamedTuple):
    method: Method
    digits: int  # decimals for `hand`; for `software`, significant digits that suffice for every part
    part_digits: tuple[tuple[str, int], ...] = ()  # the quantities that need fewer significant digits

    @classmethod
    def build_from_part_digits(cls, digits_by_quantity: Mapping[str, int]) -> StatedPrecision:
        digits = max(digits_by_quantity.values(), default=MIN_SIGNIFICANT_DIGITS)
        return cls("software", digits, tuple(item for item in digits_by_quantity.items() if item[1] < digits))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> StatedPrecision:
        if fields["method"] == "hand":
            return cls("hand", _validate_digits(fields["decimals"], 0, MAX_DECIMALS))
        if fields["method"] != "software":
            raise ValueError(f"expected precision.method hand or software, got {fields['method']!r}")
        parts = fields.get("parts", {})
        digits, *part_digits = (
            _validate_digits(count, 1, MAX_SIGNIFICANT_DIGITS)
            for count in (fields["significant_digits"], *parts.values())
        )
        return cls("software", digits, tuple(zip(parts, part_digits, strict=True)))

    def to_json(self) -> dict[str, Any]:
        if not self.is_software:
            return {"method": self.method, "decimals": self.digits}
        parts = {"parts": dict(self.part_digits)} if self.part_digits else {}
        return {"method": self.method, "significant_digits": self.digits, **parts}

    @property
    def is_software(self) -> bool:
        return self.method == "software"

    def get_significant_digits(self, name: str) -> int:
        """Return the significant digits asked for the quantity `name`, or 0 under the hand method."""
        return dict(self.part_digits).get(name, self.digits) if self.is_software else 0

    def get_display_decimals(self, value: float) -> int:
        """Return the decimals that show `value` with one digit more than is asked."""
        if not self.is_software:
            return self.digits + 1
        return max(0, self.digits - math.floor(math.log10(abs(value)))) if 0 < abs(value) < math.inf else 0

    def round_value(self, value: float) -> float:
        """Return `value` at the coarsest precision that any part allows."""
        return float(f"{value:.{MIN_SIGNIFICANT_DIGITS}g}") if self.is_software else round(value, self.digits)

    def describe(self) -> str:
        """Return a noun phrase, such as "2 decimals" or "3 to 5 significant digits"."""
        if not self.is_software:
            return f"{self.digits} decimal{'s' * (self.digits > 1)}" if self.digits else "whole numbers"
        min_digits = min((digits for _, digits in self.part_digits), default=0)
        return f"{f'{min_digits} to ' if min_digits else ''}{self.digits} significant digits"


def choose_default_method(row_count: int, *, has_decimals: bool, asks_for_working: bool) -> Method:
    """`row_count` is 0 where students get only sums or summary figures."""
    max_rows = MAX_HAND_ROWS_WITH_DECIMALS if has_decimals else MAX_HAND_ROWS
    return "hand" if asks_for_working or row_count <= max_rows else "software"


def _validate_digits(digits: object, minimum: int, maximum: int) -> int:
    if type(digits) is not int or not minimum <= digits <= maximum:
        raise ValueError(f"expected a precision of {minimum} to {maximum} digits, got {digits!r}")
    return digits
