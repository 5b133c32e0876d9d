"""Item analysis: the difficulty and discrimination of each part."""

import math
from typing import NamedTuple

import numpy as np

from engine.quantities import Array

MIN_STUDENTS = 10  # with fewer, a correlation is mostly noise


class PartStatistics(NamedTuple):
    students: int
    mean_credit: float | None
    discrimination: float | None


def compute_part_statistics(points: Array, maxima: Array) -> list[PartStatistics]:
    """Return the statistics of each part. `maxima` is (parts,).

    `points` is (students, parts), with NaN where a part was not assigned or is not yet marked.
    """
    asked = ~np.isnan(points)
    earned, possible = np.nansum(points, axis=1), asked @ maxima
    statistics = []
    for column, maximum in enumerate(maxima):
        rows = asked[:, column]
        part_points = points[rows, column]
        # Item-rest correlation: a total that included the part would correlate with it.
        rest_possible = possible[rows] - maximum
        has_rest = rest_possible > 1e-9
        rest = (earned[rows] - part_points)[has_rest] / rest_possible[has_rest]
        mean = float(part_points.mean() / maximum) if part_points.size else None
        statistics.append(
            PartStatistics(part_points.size, mean, _compute_correlation(part_points[has_rest], rest))
        )
    return statistics


def _compute_correlation(first: Array, second: Array) -> float | None:
    if first.size < MIN_STUDENTS or math.isclose(min(np.ptp(first), np.ptp(second)), 0, abs_tol=1e-9):
        return None
    return float(np.corrcoef(first, second)[0, 1])
