"""Worked solutions. Each part's covers the steps on the way to it that no other part has shown."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.evaluation.graph import QuantityGraph
from engine.grading.stated_precision import MAX_HAND_ROWS
from engine.quantities import Array, Quantity, get_input_names, total
from engine.rendering.number_formatting import count_decimals
from engine.text import data_table, find_placeholders

MAX_WORKED_ROWS = 30


def group_steps_by_part(
    graph: QuantityGraph, parts: Mapping[str, Sequence[str]]
) -> dict[str, list[Quantity]]:
    """Return the steps explained with each part. `parts` maps a part to the quantities in its cells."""
    shown = {name for part, fields in parts.items() for name in (part, *fields)}

    def iter_preceding_steps(name: str) -> Iterator[Quantity]:
        for parent in _list_working_inputs(graph.quantities[name]):
            if parent in graph.quantities and parent not in shown:
                shown.add(parent)
                yield from iter_preceding_steps(parent)
                if graph.quantities[parent].working:
                    yield graph.quantities[parent]

    return {
        part: [step for name in fields for step in iter_preceding_steps(name)] + [graph.quantities[part]]
        for part, fields in parts.items()
    }


def list_optional_steps(graph: QuantityGraph, asked: Sequence[str], row_count: int) -> list[Quantity]:
    """Return the labelled steps, not in `asked`, in which one error would affect several of `asked`."""

    def iter_unasked_inputs(name: str) -> Iterator[str]:
        for parent in get_input_names(graph.quantities[name].formula):
            if parent in graph.quantities and parent not in asked:
                yield parent
                yield from list_unasked_inputs(parent)

    @cache
    def list_unasked_inputs(name: str) -> frozenset[str]:
        return frozenset(iter_unasked_inputs(name))

    uses = Counter(step for name in asked for step in list_unasked_inputs(name))
    return [
        step
        for step in graph.quantities.values()
        if step.label and uses[step.name] > 1 and not (step.columns and row_count > MAX_HAND_ROWS)
    ]


def _list_working_inputs(quantity: Quantity) -> list[str]:
    quoted = {name for piece in quantity.steps if isinstance(piece, str) for name in find_placeholders(piece)}
    return [
        *(
            get_input_names(quantity.formula) + tuple(sorted(quoted))
            if quantity.working_inputs is None
            else quantity.working_inputs
        )
    ]


def write_working(context: VariantContext, steps: Sequence[Quantity]) -> str:
    pieces = (piece for step in steps for piece in step.steps if piece)
    return "".join(
        _write_step(context, piece) if isinstance(piece, str) else piece(context) for piece in pieces
    )


def _write_step(context: VariantContext, template: str) -> str:
    """Render `template`, with non-terminating values to 4 decimals, or one more than is asked."""
    precision = context.batch.precision
    if precision.digits < 4:
        return context.render(template)
    values = {name: context[name] for name in find_placeholders(template)}
    finer = {
        name: round(value, max(precision.get_display_decimals(value), count_decimals(value)))
        for name, value in values.items()
        if isinstance(value, float)
    }
    return context.render(template, **finer)


def build_table_renderer(columns: Mapping[str, str], totals: bool = True) -> Callable[[VariantContext], str]:
    """Return a renderer for `columns`, quantity names by heading. It omits tables too long for hand work."""

    def render_table(context: VariantContext) -> str:
        if context["n"] > MAX_WORKED_ROWS:
            return ""
        rows = [*map(str, range(1, int(context["n"]) + 1)), *["Sum"] * totals]
        cells = [
            (
                context.render_inline(heading),
                _round_cells(context[name], totals, context.batch.precision.digits),
            )
            for heading, name in columns.items()
        ]
        return data_table([("", rows), *cells], row_headers=True, total_row=totals)

    return render_table


def _round_cells(column: Array, totals: bool, decimals: int) -> list[Any]:
    """Round `column` to about five digits, so that the table stays narrow."""
    cells = column.tolist()
    decimals = max(4, decimals, count_decimals(max(map(abs, cells)) * np.pi / 3))
    return np.array([*cells, total(column)] if totals else cells).round(decimals).tolist()
