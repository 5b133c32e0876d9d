"""Rounding scales, and the effect of rounding to the stated precision or finer."""

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.quantities import Array

# Half a unit, plus an allowance for double rounding: 0.4449 becomes 0.445 and then 0.45.
HALF_UNIT = 0.556
SMALL_VALUE_DIGITS = 2
_NOISE_THRESHOLD = 1e-24
# A p-value underflows to 0, and 1 − CDF cancels to 0 from 2e-13. Any answer up to this is then right.
MAX_NEGLIGIBLE_P_VALUE = 1e-12
# Leaves room below the largest float for 12 significant digits, and for rounding 100 times finer.
_MIN_MAGNITUDE = 1e-290
_OUTWARDS = np.array([-1.0, 1.0]).reshape(2, 1, 1)


class PrecisionScales(dict[str, "float | Array"]):
    """The rounding scale by quantity: 100 for two decimals. A float, or an array that broadcasts to the key.

    Under the hand method, a value that would round to 0 is kept to significant digits instead.
    """

    def __init__(self, exact_values: ExactValues) -> None:
        self.exact = exact_values
        self.stated = exact_values.precision

    def get_default_scale(self, name: str) -> float:
        return 10.0 ** self.exact.graph.quantities[name].get_required_decimals(self.stated.digits)

    def __missing__(self, name: str) -> float | Array:
        size = self.exact.get_magnitude(name)
        scale: float | Array
        if self.stated.is_software:
            # Where terms cancel, the digits that remain are floating-point noise.
            magnitude = np.maximum(np.abs(self.exact[name]), np.where(size > 0, size * 1e-9, 1))
            scale = compute_significant_scale(magnitude, self.stated.get_significant_digits(name))
        else:
            scale = default_scale = self.get_default_scale(name)
            if not np.minimum.reduce(size, None) * default_scale >= 0.5:
                scale = compute_hand_scale(size, default_scale)
        if self.exact.graph.quantities[name].is_p_value:
            is_negligible = size <= (0 if self.stated.is_software else _NOISE_THRESHOLD)
            if is_negligible.any():
                scale = np.where(is_negligible, HALF_UNIT / MAX_NEGLIGIBLE_P_VALUE, scale)
        self[name] = scale
        return scale

    def requires_sign(self, name: str) -> Array:
        """Return, in the key's shape, whether 0 and the opposite sign must be wrong.

        They may be right for a key that rounds to 0, for one cell of a table whose cells share a unit, and
        where an alternative value, which may have the other sign, is right too.
        """
        key, quantity = self.exact[name], self.exact.graph.quantities[name]
        if quantity.alternatives or (key.ndim > 1 and quantity.has_shared_unit):
            return np.zeros(key.shape, bool)
        return np.abs(key) * self[name] > 0.5 + 1e-9

    def get_margin(self, name: str) -> Array:
        """Return the error that must be marked wrong, in a shape that broadcasts to the key's."""
        quantity, size = self.exact.graph.quantities[name], np.abs(self.exact[name])
        if size.ndim > 1 and quantity.has_shared_unit:
            size = np.maximum.reduce(size.reshape(-1, self.exact.count))
        if quantity.margin:
            relative, absolute = quantity.margin
            margin = relative * size + (
                self.exact.evaluate_formula(absolute) if callable(absolute) else absolute
            )
        else:
            margin = np.maximum(0.05 * size, 0.03 * self.exact.get_magnitude(name))
            margin = np.where(margin > 0, np.maximum(margin, 2 / self[name]), 0)
        return np.where(margin > _NOISE_THRESHOLD, margin, np.inf)  # a key of 0 has no scale to compare with


def compute_hand_scale(size: Array, default_scale: float) -> Array:
    """Return `default_scale`, or that of two significant digits where `size` would round to 0."""
    is_small = (size * default_scale < 0.5 - 1e-9) & (size > _NOISE_THRESHOLD)
    first_digit = np.ceil(-np.log10(np.where(is_small, size, 1)) - 1e-9)
    return np.where(is_small, 10.0 ** (first_digit + SMALL_VALUE_DIGITS - 1), default_scale)


def compute_significant_scale(values: Array, digits: int) -> Array:
    """Return the scale at which each of `values` keeps `digits` significant digits."""
    return 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(np.abs(values), _MIN_MAGNITUDE)) + 1e-12))


def round_to_scale(value: Array, scale: float | Array, bias: float | Array = 0.0) -> Array:
    """Round `value` half up to multiples of 1 / `scale`. The bias shifts the tie threshold."""
    return np.floor(value * scale + (0.5 + bias)) / scale


def build_symmetric_interval(radius: float | Array) -> Array:
    """Return the interval of the given radius around 0, of shape (..., 2, 1, 1) or broadcast from it."""
    return _OUTWARDS * radius


def expand_for_rounding(interval: Array, scale: float | Array) -> Array:
    """Widen an interval to contain every rounding of its values, to `scale` or finer.

    A value that needs no rounding is returned unchanged, which keeps accepted ranges narrow.
    """
    if interval.shape[-3] == 1:
        units = interval * scale
        if np.maximum.reduce(np.abs(units - np.rint(units)), None) < 1e-7:
            return interval
    outwards = _OUTWARDS * scale
    units = interval * outwards
    coarse = np.floor(units + HALF_UNIT)
    finer = np.subtract(units, coarse)  # in place from here, because this is the hottest code in marking
    np.minimum(finer, HALF_UNIT / 10, out=finer)
    finer += units
    np.maximum(coarse, finer, out=finer)
    finer /= outwards
    return finer
