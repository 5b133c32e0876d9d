"""Samples a straight-line cloud with unusual points. Arrays are (rows, variants).

The cloud runs from 0 to 1 along x, with a slope of 1, until `scale_to_scenarios` gives it units.
"""

from collections.abc import Sequence

import numpy as np

from engine.catalog.scenarios import Scenario
from engine.families.shared.plot_sets import combine_with_correlation, sample_plain_clouds
from engine.quantities import Array
from engine.stats.sampling import sample_stratified_uniform

_CORRELATION = 0.85
# For each type of point, the ranges of its distance from the middle of x, and of its distance from the line.
_OFFSET_RANGES = {
    "ordinary": ((0.05, 0.25), (0, 0.1)),
    "outlier": ((0, 0.03), (1.2, 1.5)),
    "leverage": ((1.4, 1.8), (0, 0.03)),
    "influential": ((1.2, 1.6), (1.1, 1.4)),
}
# A distant point on the line, a central point off it, and one between. Their ranges overlap, so that one
# point sometimes leads on two measures.
_RIVAL_RANGES = (((1, 1.9), (0, 0.1)), ((0, 0.12), (0.8, 1.5)), ((0.85, 1.3), (0.8, 1.2)))


def sample_marked_point(point_types: Sequence[str], n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return x and y, whose last row is a point of each of `point_types`."""
    ranges = np.array([_OFFSET_RANGES[point_type] for point_type in point_types]).transpose(1, 2, 0)
    return _add_points(ranges[None], n, len(point_types), rng)


def sample_rival_points(count: int, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    return _add_points(np.array(_RIVAL_RANGES)[..., None], n, count, rng)


def _add_points(ranges: Array, n: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`ranges` is (points, 2 distances, 2 ends, variants or 1). Each distance gets a random sign."""
    x, errors = sample_plain_clouds(sample_stratified_uniform, n - len(ranges), count, rng)
    x, y = combine_with_correlation(x, errors, np.array(_CORRELATION))
    shape = (len(ranges), 2, count)
    offsets = rng.uniform(ranges[:, :, 0], ranges[:, :, 1], shape) * rng.choice([-1, 1], shape)
    # A distant point that steepens the line stays closer to it, so it needs a larger departure to be seen.
    offsets[:, 1] *= np.where(offsets[:, 0] * np.sign(offsets[:, 1]) > 0.8, 1.9, 1)
    spread = 12**-0.5  # of a uniform distribution from 0 to 1
    return np.vstack([spread * x, offsets[:, 0]]), np.vstack([spread * y / _CORRELATION, offsets.sum(axis=1)])


def scale_to_scenarios(x: Array, y: Array, scenarios: Sequence[Scenario]) -> tuple[Array, Array]:
    """Stretch each variant over its scenario's plausible values, and round to 1% of the range or finer."""
    ranges = np.array([(scenario.x.range, _compute_response_ends(scenario)) for scenario in scenarios])
    scaled = []
    for values, (start, end) in zip((x, y), ranges.transpose(1, 2, 0), strict=True):
        stretched = start + (end - start) * (values - values.min(axis=0)) / np.ptp(values, axis=0)
        scale = 10.0 ** np.maximum(np.ceil(2 - np.log10(np.abs(end - start))), 0)
        scaled.append(np.round(stretched * scale) / scale + 0.0)
    return scaled[0], scaled[1]


def _compute_response_ends(scenario: Scenario) -> tuple[float, float]:
    """Return y at the two ends of a typical line, widened by a tenth and kept within the limits."""
    slope = sum(scenario.x.slope) / 2 or 1
    start, end = (sum(scenario.intercept) / 2 + slope * x for x in scenario.x.range)
    ends = start - (end - start) / 10, end + (end - start) / 10
    if not scenario.y.limits:
        return ends
    lower, upper = scenario.y.limits
    start, end = (min(max(value, lower), upper) for value in ends)
    return (start, end) if start != end else (lower, upper) if slope > 0 else (upper, lower)
