"""The fixed ranges that stand in for the engine's marking: accepted values, and those of known mistakes."""

import math
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from engine.evaluation.graph import ExactValues
from engine.exports.types import NumberKey, NumberRange
from engine.grading.findings import MAX_P_VALUE_BOUND, iter_accepted_limits
from engine.grading.intervals import Limits, RoundingIntervals, to_point_interval
from engine.problem import CompiledProblem
from engine.quantities import Array, Mistake
from engine.rendering.notation import apply_notation
from engine.text import TextError, render_inline

# A wider range would fit unrelated errors too, and name the wrong mistake.
_MAX_STEP_MISTAKE_WIDTH = 0.2
_DECIMAL_CONTEXT = Context(prec=60)


def compute_number_keys(problem: CompiledProblem, batch: ExactValues) -> dict[str, list[list[NumberKey]]]:
    """Return the keys of each numeric part, by variant of `batch` and then by cell, row by row."""
    with np.errstate(all="ignore"):
        intervals = RoundingIntervals(batch)
        keys = {}
        for name, part in problem.numeric.items():
            columns = [_compute_field_keys(problem, intervals, field) for field in part.fields]
            keys[name] = [
                [key for row in zip(*variant_columns, strict=True) for key in row]
                for variant_columns in zip(*columns, strict=True)
            ]
    return keys


def _compute_field_keys(
    problem: CompiledProblem, intervals: RoundingIntervals, name: str
) -> list[list[NumberKey]]:
    quantity, tolerance = problem.graph.quantities[name], problem.tolerances[name]
    values = intervals.get_key(name).reshape(-1, intervals.count)
    limits = [*iter_accepted_limits(intervals, name, tolerance)]
    limits += _list_carried_limits(problem, intervals, name) if tolerance is None else []
    lowest, highest = _concatenate_branches(limits, values)
    if tolerance is None:
        minimum, maximum = quantity.key_bounds or quantity.bounds
        sign = (np.sign(values) * intervals.precision.requires_sign(name).reshape(values.shape))[:, None]
        near_zero = np.abs(values)[:, None] * 1e-3
        lowest = np.maximum(lowest, np.where(sign > 0, np.maximum(near_zero, minimum), minimum))
        highest = np.minimum(highest, np.where(sign < 0, np.minimum(-near_zero, maximum), maximum))
    mistakes = list(_iter_mistake_limits(problem, intervals, name))
    feedback = [html for html, _ in mistakes]
    # A mistake's branches are routes to one value, so one range covers them.
    hulls = [
        (np.fmin.reduce(lows, axis=1, keepdims=True), np.fmax.reduce(highs, axis=1, keepdims=True))
        for _, (lows, highs) in mistakes
    ]
    mistake_limits = _concatenate_branches(hulls or [(lowest[:, :0], highest[:, :0])], values)
    by_variant = (np.moveaxis(array, -1, 0).tolist() for array in (values, lowest, highest, *mistake_limits))
    return [
        [
            _build_key(
                value,
                zip(lows, highs, strict=True),
                map(NumberRange, mistake_lows, mistake_highs, feedback, strict=True),
                quantity.is_p_value,
            )
            for value, lows, highs, mistake_lows, mistake_highs in zip(*cells, strict=True)
        ]
        for cells in zip(*by_variant, strict=True)
    ]


def _concatenate_branches(limits: list[Limits], values: Array) -> Limits:
    """Join `limits` to (cells, branches, variants). `values` is (cells, variants)."""
    lowest, highest = (
        np.concatenate(
            [np.broadcast_to(end, (len(values), end.shape[1], values.shape[1])) for end in ends], 1
        )
        for ends in zip(*limits, strict=True)
    )
    return lowest, highest


def _list_carried_limits(problem: CompiledProblem, intervals: RoundingIntervals, name: str) -> list[Limits]:
    """Return what follows from the earlier answers, correctly rounded, which the engine also accepts."""
    asked = list(problem.tolerances)
    sources = problem.graph.get_plan(name, frozenset(asked[: asked.index(name)]), False).substituted_inputs
    if not sources:
        return []
    substitutions = {}
    for source in sources:
        key = to_point_interval(intervals.get_key(source))
        scale = intervals.get_answer_scale(source, key)
        substitutions[source] = (
            key if problem.graph.quantities[source].exact else np.round(key * scale) / scale
        )
    carried = intervals.substitute_values(substitutions, np.arange(intervals.count), intervals.is_software)
    lowest, highest = carried.get_limits(name, carried.get_unrounded_interval(name))
    # The engine accepts these only from a student who typed those answers, so the margin must hold.
    values = intervals.get_key(name)
    margin: Array = np.broadcast_to(intervals.precision.get_margin(name), values.shape)
    values, margin = (array.reshape(-1, 1, intervals.count) for array in (values, margin))
    is_safe = (values - margin < lowest) & (highest < values + margin)
    for mistake in problem.graph.quantities[name].mistakes:
        mistaken = _evaluate_mistake(intervals, name, mistake).reshape(values.shape)
        is_safe &= ~((lowest <= mistaken) & (mistaken <= highest))
    return [(np.where(is_safe, lowest, np.nan), highest)]


def _evaluate_mistake(intervals: RoundingIntervals, name: str, mistake: Mistake) -> Array:
    batch = intervals.exact_values
    return np.broadcast_to(batch.evaluate_formula(mistake.formula), batch[name].shape)


def _iter_mistake_limits(
    problem: CompiledProblem, intervals: RoundingIntervals, name: str
) -> Iterator[tuple[str, Limits]]:
    """Yield (feedback HTML, limits) for the mistakes of `name`, then for those of its unasked steps."""
    for mistake in problem.graph.quantities[name].mistakes:
        interval = intervals.compute_formula_interval(mistake.formula, name)
        yield _render_feedback(problem, mistake), intervals.get_limits(name, interval)
    for step in problem.graph.list_steps(name):
        names = frozenset([step.name, *problem.tolerances]) - {name}
        if step.name in problem.tolerances or not step.mistakes:
            continue
        if step.name not in problem.graph.get_plan(name, names, False).substituted_inputs:
            continue
        for mistake in step.mistakes:
            substitutions = {step.name: to_point_interval(_evaluate_mistake(intervals, step.name, mistake))}
            carried = intervals.substitute_values(substitutions, np.arange(intervals.count))
            lowest, highest = carried.get_limits(name, carried.get_unrounded_interval(name))
            is_narrow = highest - lowest <= _MAX_STEP_MISTAKE_WIDTH * np.abs(highest)
            html = f"The slip is in an earlier step. {_render_feedback(problem, mistake)}"
            yield html, (np.where(is_narrow, lowest, np.nan), np.where(is_narrow, highest, np.nan))


def _render_feedback(problem: CompiledProblem, mistake: Mistake) -> str:
    """Render the feedback of `mistake`, or its label if the feedback has a variant's placeholders."""
    try:
        return render_inline(apply_notation(mistake.feedback, problem.conventions))
    except TextError:
        return render_inline("{{label}}.", {"label": apply_notation(mistake.label, problem.conventions)})


def _build_key(
    value: float, accepted: Iterable[tuple[float, float]], mistakes: Iterable[NumberRange], is_p_value: bool
) -> NumberKey:
    ranges = [*accepted, (value, value)]
    if is_p_value and value < MAX_P_VALUE_BOUND:  # stands for "<0.001", which no LMS parses
        ranges.append((MAX_P_VALUE_BOUND * (1 - 1e-9), MAX_P_VALUE_BOUND * (1 + 1e-9)))
    merged = _merge_ranges(ranges)
    merged.sort(key=lambda limits: not limits.lowest <= value <= limits.highest)
    rules = [trimmed for mistake in mistakes if (trimmed := _trim_mistake(mistake, merged))]
    # Where two mistakes overlap, the narrower is the likelier.
    return NumberKey(value, merged, sorted(rules, key=lambda limits: limits.highest - limits.lowest))


def _merge_ranges(ranges: list[tuple[float, float]]) -> list[NumberRange]:
    merged: list[list[float]] = []
    for lowest, highest in sorted(pair for pair in ranges if -math.inf < pair[0] <= pair[1] < math.inf):
        if not merged or lowest > merged[-1][1]:
            merged.append([lowest, highest])
        elif highest > merged[-1][1]:
            merged[-1][1] = highest
    return [NumberRange(lowest, highest) for lowest, highest in merged]


def _trim_mistake(mistake: NumberRange, accepted: list[NumberRange]) -> NumberRange | None:
    """Return the part of `mistake` around its centre that is not accepted, or None if the centre is."""
    lowest, highest, feedback_html = mistake
    if not -math.inf < lowest <= highest < math.inf:
        return None
    centre, gap = (lowest + highest) / 2, (highest - lowest) * 1e-3
    for limits in accepted:
        if centre > limits.highest:
            lowest = max(lowest, limits.highest + gap)
        elif centre < limits.lowest:
            highest = min(highest, limits.lowest - gap)
        else:
            return None
    return NumberRange(lowest, highest, feedback_html)


def round_range(limits: NumberRange, value: float | None = None) -> tuple[Decimal, Decimal, Decimal]:
    """Return (lowest, `value`, highest) as decimals, rounded inwards. `value` defaults to the centre."""
    lowest, highest, _ = limits
    resolution = max((highest - lowest) * 1e-4, max(-lowest, highest) * 1e-12) or 1e-12
    quantum = Decimal(1).scaleb(math.floor(math.log10(max(resolution, 1e-300))))
    low = Decimal(lowest).quantize(quantum, ROUND_CEILING, _DECIMAL_CONTEXT)
    high = Decimal(highest).quantize(quantum, ROUND_FLOOR, _DECIMAL_CONTEXT)
    low, high = sorted((low, high))
    if value is None:
        return low, (low + high) / 2, high
    digits = 8 if highest - lowest > abs(value) * 1e-6 else 12
    return low, min(max(Decimal(f"{value:.{digits}g}"), low), high), high


def format_decimal(number: Decimal) -> str:
    """Format `number` without trailing zeros, and with an exponent only if it is tiny."""
    number = number.normalize() + 0
    return f"{number:f}" if number.adjusted() > -16 or not number else f"{number:e}"
