"""Axes with round ticks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.rendering.number_formatting import format_column, format_number

_MAX_TICK_CHARACTERS = 34  # what fits side by side on a phone


class PlotAxis(NamedTuple):
    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def to_percent(self, values: Any) -> Any:
        """Convert `values`, a number or an array of any shape, to percentages of the axis."""
        return (values - self.low) * (100 / (self.high - self.low))


def choose_tick_step(extent: float, max_steps: int) -> float:
    """Return the smallest of 1, 2, 5, 10, ... that divides the extent into at most the given steps."""
    magnitude = 10.0 ** math.floor(math.log10(extent / max_steps))
    return next(
        magnitude * size for size in (1, 2, 5, 10) if magnitude * size * max_steps >= extent * (1 - 1e-9)
    )


def build_axis(label: str, low: float, high: float, *, integer_ticks: bool = False) -> PlotAxis:
    """Return an axis from `low` to `high`, optionally with integer ticks only, for counts."""
    if high - low <= max(abs(low) * 1e-12, 1e-12):
        low, high = low - max(1, abs(low) / 10), high + max(1, abs(low) / 10)
    for max_steps in (8, 5, 3):
        step = max(choose_tick_step(high - low, max_steps), 1 if integer_ticks else 0)
        values = [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        texts = format_column(values, max(0, -math.floor(math.log10(step) + 1e-9)))
        if sum(len(text) + 1 for text in texts) <= _MAX_TICK_CHARACTERS:
            break
    return PlotAxis(label, low, high, list(zip(values, texts, strict=True)))


def fit_log_axis(label: str, values: ArrayLike) -> PlotAxis:
    """Return an axis for the base-10 logarithms of the positive `values`, with ticks in their own units."""
    axis = fit_axis(label, np.log10(np.asarray(values, dtype=float)))
    first, last = math.floor(axis.low), math.ceil(axis.high)
    for multiples, stride in (((1, 2, 5), 1), *(((1,), stride) for stride in range(1, last - first + 1))):
        tick_values = [size * 10.0**power for power in range(first, last + 1, stride) for size in multiples]
        ticks = [(math.log10(value), format_number(value)) for value in tick_values]
        ticks = [tick for tick in ticks if axis.low <= tick[0] <= axis.high]
        if len(ticks) <= 7 and sum(len(text) + 2 for _, text in ticks) <= _MAX_TICK_CHARACTERS:
            break
    return axis._replace(ticks=ticks)


def fit_axis(label: str, values: ArrayLike) -> PlotAxis:
    """Return an axis that contains `values`, with a margin so that no point lies on the frame."""
    finite = list(filter(math.isfinite, np.asarray(values, dtype=float).ravel().tolist()))
    low, high = min(finite, default=0.0), max(finite, default=1.0)
    margin = (high - low) * 0.06
    return build_axis(label, low - margin, high + margin)
