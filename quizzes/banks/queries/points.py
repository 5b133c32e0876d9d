"""Allocate a problem's points among its parts."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

from engine.api import Part


def allocate_hundredths(points: Decimal, parts: Sequence[Part]) -> dict[str, int]:
    """Split `points` among `parts` by weight, in integer hundredths.

    Rounding the cumulative total makes the shares sum exactly.
    """
    cumulative_weights = list(accumulate((part.points for part in parts), initial=0.0))
    boundaries = [
        round(float(points) * 100 * weight / cumulative_weights[-1]) for weight in cumulative_weights
    ]
    return {part.name: end - start for part, (start, end) in zip(parts, pairwise(boundaries), strict=True)}
