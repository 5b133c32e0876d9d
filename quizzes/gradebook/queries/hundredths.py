"""Score arithmetic in integer hundredths of a point, which is exact and much faster than Decimal."""

from decimal import Decimal
from functools import lru_cache
from math import isnan

import numpy as np
from numpy.typing import NDArray

# Floats represent these integers exactly. NaN means no points.
Hundredths = NDArray[np.float64]


def to_hundredths(points: Decimal | float) -> int:
    return round(points * 100)


@lru_cache(maxsize=16_384)
def from_hundredths(hundredths: int) -> Decimal:
    return Decimal(hundredths).scaleb(-2)


def convert_to_points(hundredths: Hundredths) -> NDArray[np.object_]:
    """Convert `hundredths` to an array of Decimal points of the same shape, with None for NaN."""
    points = [None if isnan(value) else from_hundredths(int(value)) for value in hundredths.ravel().tolist()]
    return np.fromiter(points, object, len(points)).reshape(hundredths.shape)


def divide_half_up[Whole: (int, Hundredths)](numerator: Whole, denominator: Whole | int) -> Whole:
    """Return `numerator / denominator` rounded to the nearest integer, with ties rounded up."""
    return (2 * numerator + denominator) // (2 * denominator)
