"""Grades answers that differ from the key: intermediate rounding, follow-through and known mistakes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from engine.grading.findings import TOO_FEW_DECIMALS, QuantityResult, is_possible_value, iter_accepted_limits
from engine.grading.intervals import RoundingIntervals, contains_answer, to_point_interval
from engine.grading.precision import HALF_UNIT, build_symmetric_interval, round_to_scale
from engine.quantities import Array, Mistake, Quantity, reduce_all, reduce_any


class _StepMatch(NamedTuple):
    distance: float
    step: str
    mistake: Mistake
    values: Array  # (cells,): what the mistake gives for the step


class FollowThroughGrader:
    """Grades quantities in dependency order, and tracks each variant's earlier errors."""

    def __init__(self, intervals: RoundingIntervals, tolerances: Mapping[str, float | None]) -> None:
        self.intervals = intervals
        self.graph = intervals.graph
        self.tolerances = tolerances
        self.submitted: dict[str, Array] = {}
        self.incorrect: dict[int, set[str]] = defaultdict(set)
        self.carriable_errors: dict[int, set[str]] = defaultdict(
            set
        )  # wrong, and eligible for follow-through
        self.uncarriable_errors: dict[int, set[str]] = defaultdict(set)  # wrong, and trivial or impossible
        self.blank: dict[int, set[str]] = defaultdict(set)
        # By variant and step: the errors in unmarked steps that it depends on, and are not yet penalized.
        self.unpenalized: dict[int, dict[str, set[str]]] = defaultdict(dict)
        self.step_mistakes: dict[str, dict[int, Mistake]] = {}
        self.inferred: dict[int, dict[str, str]] = defaultdict(dict)  # step -> revealing part
        self.swaps: dict[int, tuple[str, tuple[str, str]]] = {}  # (revealing part, inputs)
        self.swapped_intervals: dict[tuple[str, str], RoundingIntervals] = {}

    def grade_quantity(self, name: str, initial_result: QuantityResult, variants: Array) -> QuantityResult:
        """Regrade `name` for the batch indexes `variants`. Result arrays are (cells, len(variants))."""
        submitted = initial_result.submitted[:, variants]
        result = QuantityResult(
            submitted, initial_result.is_correct[:, variants], np.zeros(submitted.shape, bool)
        )
        if initial_result.is_false_bound is not None:
            result.is_false_bound = initial_result.is_false_bound[:, variants]
        if _list_wrong_variants(result):
            self._check_rounding(name, result)
        if _list_wrong_variants(result):
            carried = self._propagate_submitted(name, result)
            self._propagate_errors(name, result, self.carriable_errors)
            # A mistyped optional step must not cost the follow-through from the parts themselves.
            if asked_errors := self._list_asked_errors(result):
                self._propagate_errors(name, result, asked_errors)
            self._propagate_swaps(name, result)
            self._classify_mistakes(name, result, self.intervals, np.arange(self.intervals.count))
            for intervals, positions in carried:
                self._classify_mistakes(name, result, intervals, positions)
            self._detect_early_rounding(name, result)
            if name in self.tolerances:
                self._infer_step_mistakes(name, result)
            self._record_errors(self.graph.quantities[name], result)
        self.submitted[name] = submitted
        for position in reduce_all(np.isnan(submitted)).nonzero()[0].tolist():
            self.blank[position].add(name)
        return result

    def _check_rounding(self, name: str, result: QuantityResult) -> None:
        tolerance = self.tolerances.get(name)
        is_possible = tolerance is not None or is_possible_value(
            result.submitted, name, self.intervals.precision
        )
        if result.is_false_bound is not None:
            is_possible = is_possible & ~result.is_false_bound
        for limits in iter_accepted_limits(self.intervals, name, tolerance):
            result.is_correct |= contains_answer(limits, result.submitted) & is_possible
            if not _list_wrong_variants(result):
                break

    def _propagate_submitted(
        self, name: str, result: QuantityResult
    ) -> list[tuple[RoundingIntervals, Array]]:
        """Recompute `name` from all earlier answers, exactly as submitted."""
        earlier, from_errors, tolerance = frozenset(self.submitted), [], self.tolerances.get(name)
        answered = {position: earlier - self.blank[position] for position in _list_wrong_variants(result)}
        is_possible = is_possible_value(result.submitted, name, self.intervals.precision)
        for substituted_names, positions in self._group_by_substitutions(name, answered):
            substitutions = {
                input_name: to_point_interval(self._fill_blank_cells(input_name, positions))
                for input_name in substituted_names
            }
            intervals = self.intervals.substitute_values(substitutions, positions)
            limits = intervals.get_limits(name, intervals.get_unrounded_interval(name), tolerance)
            matches = contains_answer(limits, result.submitted[:, positions])
            is_valid_rounding = matches & is_possible[:, positions]
            if result.is_false_bound is not None:
                is_bound = result.is_false_bound[:, positions]
                is_below = np.fmax.reduce(limits[0], axis=1) < result.submitted[:, positions]
                matches = np.where(is_bound, is_below, matches)
                is_valid_rounding &= ~is_bound
            if self.intervals.is_software:
                is_valid_rounding &= self._match_without_rounding(name, result, substitutions, positions)
            if any(self.incorrect[position] & substituted_names for position in positions.tolist()):
                from_errors.append((intervals, positions))
            for column in reduce_any(matches & result.is_wrong[:, positions]).nonzero()[0].tolist():
                position = int(positions[column])
                if self.uncarriable_errors[position] & substituted_names:
                    result.denied_follow_through.add(position)
                elif sources := self.incorrect[position] & substituted_names:
                    self._grant_follow_through(name, result, position, matches[:, column], frozenset(sources))
                elif tolerance is None and result.submitted[:, position].any():
                    result.is_correct[:, position] |= is_valid_rounding[:, column]
        return from_errors

    def _match_without_rounding(
        self, name: str, result: QuantityResult, substitutions: Mapping[str, Array], positions: Array
    ) -> Array:
        """Return (cells, positions): answers that follow exactly from `substitutions` and are no mistake."""
        intervals, exact_values = (
            self.intervals.substitute_values(substitutions, positions, by_habit=True),
            self.intervals.exact_values,
        )
        submitted = result.submitted[:, positions]
        matches = contains_answer(
            intervals.get_limits(name, intervals.get_unrounded_interval(name)), submitted
        )
        for mistake in self.graph.quantities[name].mistakes if matches.any() else ():
            value = np.broadcast_to(exact_values.evaluate_formula(mistake.formula), exact_values[name].shape)[
                ..., positions
            ]
            matches &= ~reduce_all(
                contains_answer(intervals.get_limits(name, to_point_interval(value)), submitted)
            )
        return matches

    def _propagate_errors(
        self, name: str, result: QuantityResult, errors: Mapping[int, Collection[str]]
    ) -> None:
        """Recompute `name` from earlier errors alone, which may have had more digits than submitted."""
        available_inputs = {
            position: frozenset(errors.get(position, ())) for position in _list_unexplained(result)
        }
        for substituted_names, positions in self._group_by_substitutions(name, available_inputs):
            substitutions = {
                input_name: self._compute_unrounded_interval(
                    input_name, self._fill_blank_cells(input_name, positions), positions
                )
                for input_name in substituted_names
            }
            intervals = self.intervals.substitute_values(substitutions, positions)
            for interval in intervals.iter_method_intervals(name):
                wrong = result.is_wrong[:, positions]
                limits = intervals.get_limits(name, interval, self.tolerances.get(name))
                matches = contains_answer(limits, result.submitted[:, positions]) & wrong
                for column in reduce_any(matches).nonzero()[0].tolist():
                    self._grant_follow_through(
                        name, result, int(positions[column]), matches[:, column], substituted_names
                    )
                if (matches == wrong).all():
                    break

    def _propagate_swaps(self, name: str, result: QuantityResult) -> None:
        """Credit the answers that are right for the exchanged inputs that an earlier part showed."""
        positions = [position for position in _list_unexplained(result) if position in self.swaps]
        for inputs in {self.swaps[position][1] for position in positions}:
            if inputs not in self.swapped_intervals:
                self.swapped_intervals[inputs] = RoundingIntervals(
                    self.intervals.exact_values.swap_inputs(*inputs)
                )
            method_limits = iter_accepted_limits(
                self.swapped_intervals[inputs], name, self.tolerances.get(name)
            )
            matches = (
                np.logical_or.reduce([contains_answer(limits, result.submitted) for limits in method_limits])
                & result.is_wrong
                & is_possible_value(result.submitted, name, self.swapped_intervals[inputs].precision)
            )
            for position in positions:
                source, swapped = self.swaps[position]
                if swapped == inputs and matches[:, position].any():
                    self._grant_follow_through(
                        name, result, position, matches[:, position], frozenset([source])
                    )

    def _list_asked_errors(self, result: QuantityResult) -> dict[int, set[str]]:
        """Return the errors in asked parts, for unexplained variants that also have one in a step."""
        return {
            position: self.carriable_errors[position].intersection(self.tolerances)
            for position in _list_unexplained(result)
            if self.carriable_errors[position].difference(self.tolerances)
        }

    def _group_by_substitutions(
        self, name: str, available_inputs: Mapping[int, frozenset[str]]
    ) -> list[tuple[frozenset[str], Array]]:
        """Group the variants by the earlier answers on which `name` depends, for batched evaluation."""
        groups = defaultdict(list)
        for position, names in available_inputs.items():
            if substituted_names := self.graph.get_plan(name, names, False).substituted_inputs:
                groups[substituted_names].append(position)
        return [(substituted_names, np.array(positions)) for substituted_names, positions in groups.items()]

    def _fill_blank_cells(self, name: str, positions: Array) -> Array:
        key = self.intervals.get_key(name)[..., positions]
        submitted = self.submitted[name][:, positions].reshape(key.shape)
        return np.where(np.isnan(submitted), key, submitted)

    def _compute_unrounded_interval(self, name: str, values: Array, positions: Array) -> Array:
        """Return the interval that rounds to `values`, which are (cells..., len(positions))."""
        scale = self.intervals.get_answer_scale(name, to_point_interval(values), positions)
        return to_point_interval(values) + build_symmetric_interval(HALF_UNIT / scale)

    def _grant_follow_through(
        self, name: str, result: QuantityResult, position: int, cells: Array, substitutions: frozenset[str]
    ) -> None:
        if position in result.wrong_steps:
            return
        lowest, highest = self.graph.quantities[name].bounds
        if not all(lowest <= value <= highest for value in result.submitted[cells, position].tolist()):
            result.denied_follow_through.add(position)
            return
        result.denied_follow_through.discard(position)
        unpenalized = self.unpenalized[position]
        origins = set[str]().union(*(unpenalized.get(input_name, ()) for input_name in substitutions))
        if name not in self.tolerances:
            unpenalized[name] = origins
        elif origins:
            self._apply_step_penalty(
                result, position, next(step for step in self.submitted if step in origins)
            )
            return
        result.is_follow_through[:, position] |= cells & ~result.is_correct[:, position]
        result.carried_from[position] = frozenset(
            self.inferred[position].get(input_name, input_name) for input_name in substitutions
        )

    def _apply_step_penalty(self, result: QuantityResult, position: int, step: str) -> None:
        """Penalize an error in the unmarked `step` once, in the first part that depends on it."""
        result.wrong_steps[position] = step
        if mistake := self.step_mistakes[step].get(position):
            result.mistakes[position] = mistake
        for origins in self.unpenalized[position].values():
            origins.discard(step)

    def _infer_step_mistakes(self, name: str, result: QuantityResult) -> None:
        """Explain the remaining wrong answers by one known mistake in a step that was not typed."""
        earlier = frozenset(self.submitted)
        answered = {
            position: earlier - self.blank[position]
            for position in _list_unexplained(result)
            if position not in result.mistakes and position not in result.denied_follow_through
        }
        nearest: dict[int, _StepMatch] = {}
        for step in self.graph.list_steps(name) if answered else ():
            if not step.mistakes:
                continue
            available_inputs = {
                position: names | {step.name}
                for position, names in answered.items()
                if step.name not in names
            }
            for substituted_names, positions in self._group_by_substitutions(name, available_inputs):
                if step.name in substituted_names:
                    for position, match in self._match_step_mistakes(
                        name, result, step, substituted_names, positions
                    ):
                        if position not in nearest or match.distance < nearest[position].distance:
                            nearest[position] = match
        for position, (_, step_name, mistake, values) in nearest.items():
            if step_name not in self.submitted:
                self.submitted[step_name] = np.full((len(values), self.intervals.count), np.nan)
                for other in range(self.intervals.count):
                    self.blank[other].add(step_name)
            self.submitted[step_name][:, position] = values
            self.blank[position].discard(step_name)
            self.carriable_errors[position].add(step_name)
            self.incorrect[position].add(step_name)
            self.inferred[position][step_name] = name
            result.mistakes[position], result.wrong_steps[position] = mistake, step_name

    def _match_step_mistakes(
        self,
        name: str,
        result: QuantityResult,
        step: Quantity,
        substituted_names: frozenset[str],
        positions: Array,
    ) -> Iterator[tuple[int, _StepMatch]]:
        """Yield each variant in `positions` whose answer follows from one of the mistakes of `step`."""
        exact_values, cases = self.intervals.exact_values, np.tile(positions, len(step.mistakes))
        values = np.concatenate(
            [
                np.broadcast_to(
                    exact_values.evaluate_formula(mistake.formula), exact_values[step.name].shape
                )[..., positions]
                for mistake in step.mistakes
            ],
            axis=-1,
        )
        substitutions = {
            input_name: self._compute_unrounded_interval(
                input_name,
                values if input_name == step.name else self._fill_blank_cells(input_name, cases),
                cases,
            )
            for input_name in substituted_names
        }
        intervals = self.intervals.substitute_values(substitutions, cases)
        lowest, highest = intervals.get_limits(name, intervals.get_unrounded_interval(name))
        submitted, cells = result.submitted[:, None, cases], values.reshape(-1, len(cases))
        # A wide range would fit unrelated errors too, and name the wrong mistake.
        fits = (
            (lowest <= submitted)
            & (submitted <= highest)
            & (highest - lowest <= 0.2 * np.fmax.reduce(np.abs(submitted)))
        )
        is_carried = reduce_all((step.bounds[0] <= cells) & (cells <= step.bounds[1])) & ~reduce_all(
            np.isin(cells, step.trivial)
        )
        fits = reduce_all(fits | np.isnan(submitted)) & is_carried
        distances = np.where(fits, np.fmax.reduce(np.abs(lowest + highest - 2 * submitted)), np.inf).min(
            axis=0
        )
        for case in np.isfinite(distances).nonzero()[0].tolist():
            if not self.uncarriable_errors[position := int(cases[case])] & substituted_names:
                mistake = step.mistakes[case // len(positions)]
                yield position, _StepMatch(distances[case], step.name, mistake, cells[:, case])

    def _classify_mistakes(
        self, name: str, result: QuantityResult, intervals: RoundingIntervals, positions: Array
    ) -> None:
        """Record the nearest of the known mistakes that match every submitted cell."""
        mistakes = self.graph.quantities[name].mistakes
        unnamed = set(_list_unexplained(result)).difference(result.mistakes)
        if not mistakes or unnamed.isdisjoint(positions.tolist()):
            return
        mistake_intervals = [
            intervals.compute_formula_interval(mistake.formula, name) for mistake in mistakes
        ]
        branch_mistakes = [
            mistake
            for mistake, interval in zip(mistakes, mistake_intervals, strict=True)
            for _ in range(interval.shape[-2])
        ]
        lowest, highest = intervals.get_limits(name, np.concatenate(mistake_intervals, axis=-2))
        submitted = result.submitted[:, None, positions]
        fits = reduce_all((lowest <= submitted) & (submitted <= highest) | np.isnan(submitted))
        distance = np.where(fits, np.fmax.reduce(np.abs(lowest + highest - 2 * submitted)), np.inf)
        nearest = distance.argmin(axis=0).tolist()
        for position, branch, fit in zip(positions.tolist(), nearest, reduce_any(fits).tolist(), strict=True):
            if fit and position in unnamed:
                result.mistakes[position] = branch_mistakes[branch]

    def _detect_early_rounding(self, name: str, result: QuantityResult) -> None:
        key, scale = self.intervals.get_key(name), self.intervals.precision[name]
        submitted, fits = result.submitted.reshape(key.shape), np.zeros(key.shape, bool)
        digits = self.intervals.precision.stated.get_significant_digits(name)
        for dropped in range(1, max(2, digits - 1)):
            coarser = scale / 10**dropped
            fits |= (np.abs(submitted - round_to_scale(key, coarser)) * coarser < 1e-6) & (
                (coarser > 1) | bool(digits)
            )
        fits = reduce_all(fits.reshape(result.submitted.shape)) & reduce_any(
            result.is_wrong & (result.submitted != 0)
        )
        for position in set(fits.nonzero()[0].tolist()).difference(result.wrong_steps):
            result.mistakes.setdefault(position, TOO_FEW_DECIMALS)

    def _record_errors(self, quantity: Quantity, result: QuantityResult) -> None:
        for position in result.carried_from:
            self.incorrect[position].add(quantity.name)
        lowest, highest = quantity.bounds
        for position in _list_wrong_variants(result):
            values = [value for value in result.submitted[:, position].tolist() if value == value]
            is_uncarriable = (
                position in result.denied_follow_through
                or not lowest <= min(values) <= max(values) <= highest
                or (min(values) == max(values) and values[0] in quantity.trivial)
            )
            self.incorrect[position].add(quantity.name)
            (self.uncarriable_errors if is_uncarriable else self.carriable_errors)[position].add(
                quantity.name
            )
            if quantity.name not in self.tolerances:
                self.unpenalized[position][quantity.name] = {quantity.name}
        self.step_mistakes[quantity.name] = result.mistakes
        for position, mistake in result.mistakes.items():
            if mistake.swapped_inputs and quantity.name in self.carriable_errors[position]:
                self.swaps[position] = quantity.name, mistake.swapped_inputs


def _list_unexplained(result: QuantityResult) -> list[int]:
    return [position for position in _list_wrong_variants(result) if position not in result.wrong_steps]


def _list_wrong_variants(result: QuantityResult) -> list[int]:
    return reduce_any(result.is_wrong).nonzero()[0].tolist()
