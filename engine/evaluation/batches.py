"""Groups variants of equal shape into arrays, so that each formula is evaluated once per batch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.families.base import Family
from engine.grading.stated_precision import StatedPrecision
from engine.types import Variant

# Keeps a batch's working arrays in the CPU cache.
_MAX_NUMBERS_PER_BATCH = 32_000
# Marking has a fixed cost per batch, which outweighs cache misses in a batch of fewer variants than this.
_PREFERRED_BATCH_SIZE = 160
_MAX_NUMBERS_PER_ENLARGED_BATCH = 128_000
# Bounds the inputs that are held while variants are grouped: 8 bytes each for rows of a data set.
_MAX_PENDING_NUMBERS = 1_000_000


class _ShapeGroup(NamedTuple):
    numbers_per_variant: int
    precision: StatedPrecision
    positions: list[int]
    inputs: list[Mapping[str, Any]]


def iter_batches(
    family: Family[Any], graph: QuantityGraph, variants: Sequence[Variant]
) -> Iterator[tuple[list[int], ExactValues]]:
    """Yield (indexes into `variants`, exact values) for each batch."""
    for size, precision, positions, inputs in _group_by_shape(family, variants):
        enlarged_size = min(_PREFERRED_BATCH_SIZE, _MAX_NUMBERS_PER_ENLARGED_BATCH // size)
        batch_size = max(1, _MAX_NUMBERS_PER_BATCH // size, enlarged_size)
        for start in range(0, len(positions), batch_size):
            batch = positions[start : start + batch_size]
            yield (
                batch,
                ExactValues(graph, _stack_inputs(inputs[start : start + batch_size]), len(batch), precision),
            )


def _group_by_shape(family: Family[Any], variants: Sequence[Variant]) -> Iterator[_ShapeGroup]:
    groups: dict[tuple[Any, ...], _ShapeGroup] = {}
    pending_numbers = 0
    fields, precision = None, None
    for position, variant in enumerate(variants):
        values = family.get_inputs(variant)
        if precision is None or variant.get("precision") != fields:  # neighbours nearly always share it
            fields, precision = variant.get("precision"), family.get_precision(variant)
        shape = (precision, *values, *[_get_shape(value) for value in values.values() if type(value) is list])
        if (group := groups.get(shape)) is None:
            group = groups[shape] = _ShapeGroup(count_numbers(values), precision, [], [])
        group.positions.append(position)
        group.inputs.append(values)
        pending_numbers += group.numbers_per_variant
        if pending_numbers >= _MAX_PENDING_NUMBERS:
            yield from groups.values()
            groups, pending_numbers = {}, 0
    yield from groups.values()


def build_single_batch(family: Family[Any], graph: QuantityGraph, variant: Variant) -> ExactValues:
    """Return the exact values of `variant` as a batch of size 1, without grouping."""
    inputs = {name: np.array(value, float)[..., None] for name, value in family.get_inputs(variant).items()}
    return ExactValues(graph, inputs, 1, family.get_precision(variant))


def count_numbers(inputs: Mapping[str, Any]) -> int:
    return sum([rows * columns for rows, columns in map(_get_shape, inputs.values())]) or 1


def _get_shape(value: Any) -> tuple[int, int]:
    if type(value) is not list or not value:
        return 1, 1
    return len(value), len(value[0]) if type(value[0]) is list else 1


def _stack_inputs(inputs: list[Mapping[str, Any]]) -> dict[str, Any]:
    arrays = {name: np.array([values[name] for values in inputs], dtype=float) for name in inputs[0]}
    return {name: array.transpose(*range(1, array.ndim), 0).copy() for name, array in arrays.items()}
