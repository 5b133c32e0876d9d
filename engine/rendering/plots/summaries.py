"""Non-visual equivalents of plots: tables of what the marks show, with no statistic that a part could ask."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.quantities import Array
from engine.rendering.number_formatting import count_decimals, format_column
from engine.text import data_table

SEE_SUMMARY = "Its values follow, under “The plot as numbers”."
MAX_LISTED_POINTS = 30
_BAND_COUNT = 8


def render_summary(*tables: str) -> str:
    return f'<details class="plot-summary"><summary>The plot as numbers</summary>{"".join(tables)}</details>'


def choose_decimals(values: ArrayLike) -> int:
    """Return the decimals that resolve about 1% of the range of `values`, as the eye does on an axis."""
    array = np.asarray(values, dtype=float)
    finite = array[np.isfinite(array)]
    extent = float(finite.max() - finite.min()) if finite.size else 0
    if extent > 1e-12:
        return max(0, math.ceil(1.7 - math.log10(extent)))
    return count_decimals(float(finite[0])) if finite.size else 0


def format_readings(values: ArrayLike, decimals: int | None = None) -> list[str]:
    """Format `values` as they can be read from an axis, without decimals that are 0 in all of them."""
    rounded = np.asarray(values, dtype=float).round(choose_decimals(values) if decimals is None else decimals)
    return format_column(rounded.tolist())


def render_table(columns: Mapping[str, Any] | Sequence[tuple[str, Any]], caption: str = "") -> str:
    """Render `columns`, whose first labels the rows. Arrays are formatted by `format_readings`."""
    pairs = columns.items() if isinstance(columns, Mapping) else columns
    cells = [
        (heading, format_readings(values) if isinstance(values, np.ndarray) else values)
        for heading, values in pairs
    ]
    return data_table(cells, caption=caption, row_headers=True)


def tabulate_points(x: Array, y: Array, x_label: str, y_label: str, caption: str = "") -> str:
    """Return a table of the points from left to right, or of bands of equal count if there are many."""
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    if len(x) <= MAX_LISTED_POINTS:
        return render_table([(x_label, x), (y_label, y)], caption)
    edges = np.arange(_BAND_COUNT + 1) * len(x) // _BAND_COUNT
    starts, decimals = edges[:-1], choose_decimals(y)
    bounds = format_readings(np.concatenate([x[starts], x[edges[1:] - 1]]))
    columns = [
        (x_label, [f"{low} to {high}" for low, high in zip(bounds, bounds[_BAND_COUNT:], strict=False)]),
        ("Lowest", format_readings(np.minimum.reduceat(y, starts), decimals)),
        ("Mean", format_readings(np.add.reduceat(y, starts) / np.diff(edges), decimals)),
        ("Highest", format_readings(np.maximum.reduceat(y, starts), decimals)),
    ]
    bands = f"{y_label}, in {_BAND_COUNT} bands with equal shares of the {len(x)} points"
    return render_table(columns, f"{caption}: {bands}" if caption else bands)
