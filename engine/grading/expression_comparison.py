"""Compares expressions by their values at fixed pseudo-random points, with an interval for each coefficient.

The points span eight orders of magnitude, so that each term dominates somewhere and none can hide an error
in another.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.parsing.expressions import EULER_SYMBOL
from engine.parsing.formulas import FormulaNode
from engine.quantities import Array

_MAX_EXPONENT = 4
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 1e-12

# The lowest and highest value of each coefficient, each (variants,).
type CoefficientLimits = Mapping[str, tuple[Array, Array]]


class ValueEnvelope(NamedTuple):
    """The values that an expression can take within its coefficients' limits, each (points, variants)."""

    lowest: Array
    highest: Array
    centre: Array
    effects: Array  # (coefficients, points, variants): the change from the centre to each upper limit
    tolerance: Array
    is_affine: Array  # (variants,): in the coefficients


class ComparisonPoints:
    """`values` maps each symbol to (points, 1). Those in `positive_symbols` take no negative value."""

    def __init__(self, symbols: Sequence[str], positive_symbols: Collection[str]) -> None:
        rng, count = np.random.default_rng(0), len(symbols)
        spread = rng.permuted(np.tile(np.linspace(-1, 1, 64), (count, 1)), axis=1) * _MAX_EXPONENT
        dominant = (2 * np.eye(count, count + 1) - 1) * _MAX_EXPONENT  # one large symbol each, then none
        exponents = np.hstack([spread, dominant, rng.uniform(-1.2, 1.2, (count, 32))])
        magnitudes = 10 ** (exponents + rng.uniform(-0.05, 0.05, exponents.shape))
        signs = rng.choice([-1, 1], magnitudes.shape)
        signs[[symbol in positive_symbols for symbol in symbols]] = 1
        self.positive_count = magnitudes.shape[1]  # the first points, at which every symbol is positive
        values = np.hstack([magnitudes, magnitudes * signs])[..., None]
        self.values = {
            EULER_SYMBOL: np.full_like(values[0], math.e),
            **dict(zip(symbols, values, strict=True)),
        }

    def evaluate_expression(self, expression: FormulaNode, coefficients: Mapping[str, Array]) -> Array:
        """Return (..., points, variants), for `coefficients` that broadcast to that shape."""
        return expression.evaluate(self.values | dict(coefficients)) * np.ones_like(self.values[EULER_SYMBOL])

    @np.errstate(all="ignore")
    def compute_envelope(self, expression: FormulaNode, limits: CoefficientLimits) -> ValueEnvelope:
        centres = {name: (lowest + highest) / 2 for name, (lowest, highest) in limits.items()}
        centre = self.evaluate_expression(expression, centres)
        tolerance = np.abs(centre) * _RELATIVE_TOLERANCE + _ABSOLUTE_TOLERANCE
        effects, corners, curvature = np.empty((len(limits), *centre.shape)), {}, np.zeros_like(centre)
        for index, (name, ends) in enumerate(limits.items()):
            interval = np.stack(ends)[:, None]
            low, high = self.evaluate_expression(expression, centres | {name: interval})
            effects[index] = (high - low) / 2
            corners[name] = np.where(high >= low, interval, interval[::-1])
            # An extreme may lie inside the limits, as in (x − c)², by no more than the second difference.
            curvature += np.abs((high + low) / 2 - centre)
        lowest, highest = self.evaluate_expression(expression, corners) if limits else (centre, centre)
        nonlinearity = curvature + np.abs(highest - centre - np.abs(effects).sum(axis=0))
        is_affine = ~(nonlinearity > tolerance * 1e-3).any(axis=0)
        slack = curvature + tolerance
        return ValueEnvelope(lowest - slack, highest + slack, centre, effects, tolerance, is_affine)

    def is_within_envelope(self, values: Array, envelope: ValueEnvelope) -> Array:
        """Return (variants,): whether `values`, (points, variants), lie within `envelope`.

        Equal expressions can differ in domain, as ln(ab) and ln(a) + ln(b) do, or overflow at different
        points. So only points at which both have a value count, and those must be most of the key's.
        """
        has_key = np.isfinite(envelope.lowest) & np.isfinite(envelope.highest)
        is_compared = has_key & np.isfinite(values)
        is_outside = is_compared & ((values < envelope.lowest) | (values > envelope.highest))
        compared_count, key_count = (
            mask[: self.positive_count].sum(axis=0) for mask in (is_compared, has_key)
        )
        return ~is_outside.any(axis=0) & is_compared.any(axis=0) & (2 * compared_count >= key_count)

    def is_match(self, values: Array, expression: FormulaNode, limits: CoefficientLimits) -> bool:
        """Return whether `values`, (points, 1), are those of `expression` for coefficients in `limits`."""
        envelope = self.compute_envelope(expression, limits)
        if not self.is_within_envelope(values, envelope)[0]:
            return False
        return not (limits and envelope.is_affine[0]) or _has_coefficients_within_limits(values, envelope)


@np.errstate(all="ignore")
def _has_coefficients_within_limits(values: Array, envelope: ValueEnvelope) -> bool:
    """Solve for the coefficients, since in a polynomial the others' intervals can cover one's error."""
    width = (envelope.highest - envelope.lowest)[:, 0]
    design = envelope.effects[..., 0].T / width[:, None]
    target = (values - envelope.centre)[:, 0] / width
    rows = np.isfinite(target) & np.isfinite(design).all(axis=1)
    offsets, _, rank, _ = np.linalg.lstsq(design[rows], target[rows], rcond=1e-6)
    is_exact = np.abs(design @ offsets - target) * width <= envelope.tolerance[:, 0] + width * 1e-4
    return bool(is_exact[rows].all() and (rank < len(offsets) or np.abs(offsets).max() <= 1.001))
