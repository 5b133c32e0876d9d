"""Decide what each block of an answer sheet says. A block that is not clear gets a doubt, and no value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quizzes.paper_exams.page_geometry import GRID_SYMBOLS, SIGN_SYMBOLS, SheetBlock
from quizzes.paper_exams.readings import WRITTEN, BlockReading, Doubt
from quizzes.paper_exams.scanning.measurement import BlockMeasurement, measure_block

# Darkness above that of an empty bubble. A bubble between the two limits is doubtful.
MAX_EMPTY_INK = 0.07
MIN_FILLED_INK = 0.25
MIN_FILLED_RATIO = 0.65  # of the page's median mark
MAX_SURROUNDING_INK = 0.035
MIN_OUTLINE_RATIO = 0.45  # of the block's median outline; glare or an object hides a fainter one
MAX_EMPTY_TOTAL, MAX_TOTAL_EXCESS = 0.14, 0.018  # an empty option with more ink has a stray stroke
MAX_EDGE_INK = 0.1  # inside and along a bubble together; with more, it is circled or has a stroke at its edge
MIN_WRITING_AREA = 0.35  # mm²
MIN_WRITTEN_ANSWER_AREA = 1.0  # mm²


class _BubbleStates(NamedTuple):
    is_filled: np.ndarray
    is_unclear: np.ndarray
    inks: np.ndarray


def read_blocks(page: np.ndarray, blocks: Sequence[SheetBlock]) -> dict[str, BlockReading]:
    """Return the reading of each of `blocks` on the straightened `page`, by block name."""
    measurements = {block: measure_block(page, block) for block in blocks}
    measured = {block: measurement for block, measurement in measurements.items() if measurement}
    inks = {
        block: values.fills - _estimate_empty_fills(block, values.fills) for block, values in measured.items()
    }
    marks = np.concatenate([ink[ink >= MIN_FILLED_INK] for ink in inks.values()] or [np.empty(0)])
    min_filled_ink = max(MIN_FILLED_INK, MIN_FILLED_RATIO * float(np.median(marks))) if marks.size else 1
    option_totals = [total for block in inks if block.kind != "number" for total in measured[block].totals]
    empty_total = min(float(np.quantile(option_totals or [1], 0.2)), MAX_EMPTY_TOTAL)
    readings = {}
    for block, measurement in measurements.items():
        if measurement is None or _is_obscured(measurement):
            readings[block.name] = BlockReading(doubt=Doubt.OBSCURED)
        elif block.kind == "written":
            has_writing = measurement.writing[0] >= MIN_WRITTEN_ANSWER_AREA
            readings[block.name] = BlockReading(WRITTEN if has_writing else "")
        else:
            is_filled = inks[block] >= min_filled_ink
            states = _BubbleStates(is_filled, ~is_filled & (inks[block] > MAX_EMPTY_INK), inks[block])
            if block.kind == "number":
                readings[block.name] = _read_number(block, states, measurement)
            else:
                readings[block.name] = _read_options(block, states, measurement, empty_total)
    return readings


def _estimate_empty_fills(block: SheetBlock, fills: np.ndarray) -> np.ndarray | float:
    """Return what `fills` would be with no marks: the printed symbols, and blur from the outlines."""
    if block.kind != "number":
        return min(float(fills.min(initial=1)), 0.04)
    grid = fills[len(SIGN_SYMBOLS) :].reshape(block.size, len(GRID_SYMBOLS))
    # A number can repeat a digit in every column, so the other rows bound each row's estimate.
    by_symbol = np.minimum(np.sort(grid, axis=0)[block.size // 4], np.median(grid) + 0.03)
    return np.concatenate([np.full(len(SIGN_SYMBOLS), by_symbol[0] + 0.01), np.tile(by_symbol, block.size)])


def _is_obscured(measurement: BlockMeasurement) -> bool:
    outlines = measurement.outlines
    if not outlines.size:
        return False
    typical_outline = min(float(np.median(outlines)), 0.25)
    return bool(outlines.min() < max(MIN_OUTLINE_RATIO * typical_outline, 0.06))


def _read_options(
    block: SheetBlock, states: _BubbleStates, measurement: BlockMeasurement, empty_total: float
) -> BlockReading:
    if states.is_unclear.any():
        return BlockReading(doubt=Doubt.FAINT)
    if block.kind == "choice" and states.is_filled.sum() > 1:
        return BlockReading(doubt=Doubt.DOUBLE)
    empty_surroundings = min(float(measurement.surroundings.min()), 0.05)
    has_stray_ink = measurement.surroundings > empty_surroundings + MAX_SURROUNDING_INK
    if (has_stray_ink | (~states.is_filled & (measurement.totals > empty_total + MAX_TOTAL_EXCESS))).any():
        return BlockReading(doubt=Doubt.STRAY)
    return BlockReading(" ".join(map(str, np.flatnonzero(states.is_filled))))


def _read_number(block: SheetBlock, states: _BubbleStates, measurement: BlockMeasurement) -> BlockReading:
    if states.is_unclear.any():
        return BlockReading(doubt=Doubt.FAINT)
    signs, grid = np.split(states.is_filled, [len(SIGN_SYMBOLS)])
    columns = [(SIGN_SYMBOLS, signs), *((GRID_SYMBOLS, column) for column in grid.reshape(block.size, -1))]
    if any(column.sum() > 1 for _, column in columns):
        return BlockReading(doubt=Doubt.DOUBLE)
    symbols = [alphabet[column.argmax()] if column.any() else " " for alphabet, column in columns]
    if any(
        symbol == " " and area >= MIN_WRITING_AREA
        for symbol, area in zip(symbols, measurement.writing, strict=True)
    ):
        return BlockReading(doubt=Doubt.UNBUBBLED)
    is_circled = states.inks + measurement.outlines - np.median(measurement.outlines) > MAX_EDGE_INK
    circled_columns = [
        is_circled[: len(signs)].any(),
        *is_circled[len(signs) :].reshape(block.size, -1).any(axis=1),
    ]
    if any(symbol == " " and is_marked for symbol, is_marked in zip(symbols, circled_columns, strict=True)):
        return BlockReading(doubt=Doubt.STRAY)
    sign, digits = symbols[0].strip(), "".join(symbols[1:]).strip()
    if not (sign or digits):
        return BlockReading()
    if not digits.replace(".", "", 1).isdigit() or digits.endswith("."):
        return BlockReading(doubt=Doubt.MALFORMED)
    return BlockReading(sign + digits)
