"""Samples data with round values and means, for hand calculation. Arrays are (rows, variants)."""

import math
from typing import NamedTuple

import numpy as np

from engine.quantities import Array, mean, reduce_all, total

_MAX_GRID_POINTS = 200


class SamplingGrid(NamedTuple):
    """The round values within a range: `first`, `first + 1`, ..., times ten to the power of `exponent`."""

    first: int
    points: int
    exponent: int

    @classmethod
    def fit_range(cls, low: float, high: float, n: int) -> SamplingGrid:
        """Return a grid from `low` to `high` for `n` rows: of integers, unless they are too few or many."""
        exponent = max(0, math.ceil(math.log10((high - low) / _MAX_GRID_POINTS)))
        while (high - low) / 10.0**exponent < min(n - 1, 8) - 1e-9 or (high - low) / 10.0**exponent < 3:
            exponent -= 1
        first, last = math.ceil(low / 10.0**exponent - 1e-9), math.floor(high / 10.0**exponent + 1e-9)
        return cls(first, last - first + 1, exponent)

    def get_value(self, index: int) -> float:
        return round((self.first + index) * 10.0**self.exponent, -self.exponent)

    def sample_steps(self, n: int, count: int, rng: np.random.Generator, modulus: int = 1) -> Array:
        """Return (n, count) sorted, mostly distinct steps. Each column's sum is a multiple of `modulus`."""
        if self.points >= n:
            steps = np.sort(rng.integers(0, self.points - n + 1, (n, count)), axis=0) + np.arange(n)[:, None]
        else:
            steps = rng.integers(0, self.points, (n, count))
        last = self.first + self.points - 1
        return np.sort(adjust_to_round_mean(steps + self.first, modulus, rng, self.first, last), axis=0)


def compute_mean_modulus(n: int, exponent: int, decimals: int) -> int:
    """Return the modulus of a sum of `n` steps that makes their mean a whole number of steps.

    The mean may have one more decimal where its square would still need no rounding.
    """
    return n // math.gcd(n, 10) if decimals >= 2 * (1 - exponent) else n


def adjust_to_round_mean(
    steps: Array, modulus: int, rng: np.random.Generator, lowest: float = -math.inf, highest: float = math.inf
) -> Array:
    """Adjust some `steps` by 1, within limits, so that each column's sum is a multiple of `modulus`."""
    excess = (total(steps) + modulus // 2) % modulus - modulus // 2
    moved = steps - np.sign(excess)
    can_move = (lowest <= moved) & (moved <= highest)
    rank = (rng.random(steps.shape) - can_move).argsort(axis=0).argsort(axis=0)
    return np.where((rank < np.abs(excess)) & can_move, moved, steps)


def scale_steps(steps: Array, exponent: int) -> Array:
    """Return `steps` × 10^`exponent`: integers if `exponent` >= 0, or else the nearest floats."""
    return steps.astype(np.int64) * 10**exponent if exponent >= 0 else steps / 10**-exponent + 0.0


def scale_noise(noise: Array, signal: Array, r_squared: Array) -> Array:
    """Scale `noise`, which is orthogonal to the predictors, so that the fit has `r_squared`, (variants,)."""
    target_sse = total((signal - mean(signal)) ** 2) * (1 - r_squared) / np.maximum(r_squared, 1e-3)
    size = total(noise**2)
    return noise * np.sqrt(target_sse / np.where(size > 1e-12, size, np.inf))


def choose_rounding_exponent(spread: float, decimals: int) -> int:
    """Return the power of ten to round a response to: -`decimals`, or finer if `spread` is small."""
    return min(-decimals, math.floor(math.log10(spread / 4))) if spread else -decimals


def is_within_limits(y: Array, limits: tuple[float, float] | None) -> Array:
    """Return (variants,): whether every value of `y`, (rows, variants), lies within `limits`."""
    lowest, highest = limits or (-math.inf, math.inf)
    return reduce_all((lowest <= y) & (y <= highest))


def sample_stratified_uniform(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Return stratified values in (0, 1), shuffled on axis 0. I.i.d. ones cluster into false patterns."""
    ranks = rng.random(shape).argsort(axis=0)
    return (ranks + rng.uniform(0.25, 0.75, shape)) / shape[0]
