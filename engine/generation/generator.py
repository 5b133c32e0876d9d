"""Generates variants by rejection sampling against the conditions and fairness checks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.evaluation.batches import count_numbers, iter_batches
from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.families.base import Family
from engine.generation.fairness import INVARIANTS, FairnessCheck, FairnessCheckType, check_fairness
from engine.grading.stated_precision import (
    MAX_DECIMALS,
    MAX_SIGNIFICANT_DIGITS,
    MIN_SIGNIFICANT_DIGITS,
    Method,
    StatedPrecision,
)
from engine.quantities import Array, Quantity, reduce_all
from engine.types import ProblemError, Variant

_CALIBRATION_VARIANTS = 300
_CALIBRATION_NUMBERS = 60_000
_MIN_YIELD = 0.03
# Below this share of variants that meet the invariants, redrawing would distort the data: precision rises.
_MIN_INVARIANT_YIELD = 0.2
_LAST_DIGIT_CHECK_TYPES = (FairnessCheckType.NEAR_MISS_PASSES, FairnessCheckType.WIDE_RANGE)
_MAX_NUMBERS_PER_ROUND = 600_000  # numbers
_RETRY_SAMPLE_NUMBERS = 400_000


class SamplingCalibration(NamedTuple):
    """The checks, precision and acceptance rate that a seeded calibration sample determined."""

    enforced: frozenset[FairnessCheck]
    unenforced: Mapping[FairnessCheck, float]  # failure rate among otherwise usable variants
    acceptance_rate: float  # the fraction of candidates that are accepted
    size: int  # numbers in a variant
    precision: StatedPrecision


class VariantGenerator:
    def __init__(
        self,
        family: Family[Any],
        graph: QuantityGraph,
        asked: Sequence[Quantity],
        tolerances: Mapping[str, float | None],
        method: Method,
    ) -> None:
        self.family = family
        self.graph = graph
        self.asked = asked
        self.tolerances = tolerances
        min_digits = MIN_SIGNIFICANT_DIGITS if method == "software" else family.min_decimals
        self.min_precision = StatedPrecision(method, min_digits)

    def generate_variants(
        self, count: int, rng: np.random.Generator
    ) -> list[tuple[Variant, ExactValues, int]]:
        """Return `count` tuples of (variant, its batch's exact values, its index in that batch)."""
        calibration = self.calibration
        generated: list[tuple[Variant, ExactValues, int]] = []
        empty_round_count = 0
        while len(generated) < count:
            sample_count = count - len(generated)
            if calibration.acceptance_rate < 1:
                sample_count = math.ceil(
                    (sample_count + 2 * math.sqrt(sample_count)) / calibration.acceptance_rate
                )
            candidates = self.sample_candidates(
                min(sample_count, _MAX_NUMBERS_PER_ROUND // calibration.size + 1), rng, calibration.precision
            )
            usable = self._filter_candidates(candidates, calibration.enforced)
            generated += usable
            empty_round_count = 0 if usable else empty_round_count + 1
            if empty_round_count > 50:
                raise ProblemError(("", "Too few variants meet this problem's conditions. Loosen them."))
        return generated[:count]

    def sample_candidates(
        self, count: int, rng: np.random.Generator, precision: StatedPrecision | None = None
    ) -> list[Variant]:
        candidates, fields = self.family.sample(count, rng), (precision or self.min_precision).to_json()
        for candidate in candidates:
            candidate["precision"] = fields
        return candidates

    def _filter_candidates(
        self, candidates: list[Variant], enforced: frozenset[FairnessCheck]
    ) -> list[tuple[Variant, ExactValues, int]]:
        usable = {}
        for positions, exact_values in iter_batches(self.family, self.graph, candidates):
            preferred = [
                passed
                for check, passed in self._evaluate_preferences(exact_values).items()
                if check in enforced
            ]
            indexes = _combine_masks(
                [*self._evaluate_conditions(exact_values).values(), *preferred], exact_values.count
            ).nonzero()[0]
            if len(indexes) and any(check.check_type for check in enforced):
                checks = check_fairness(exact_values.select_variants(indexes), self.tolerances)
                indexes = indexes[
                    _combine_masks(
                        [passed for check, passed in checks.items() if check in enforced], len(indexes)
                    )
                ]
            usable.update({positions[index]: (exact_values, index) for index in indexes.tolist()})
        return [(candidates[position], *usable[position]) for position in sorted(usable)]

    def _evaluate_conditions(self, exact_values: ExactValues) -> dict[str, Array]:
        defined = {
            f"“{quantity.label}” has a value": reduce_all(
                np.isfinite(exact_values[quantity.name]).reshape(-1, exact_values.count)
            )
            for quantity in self.asked
        }
        with np.errstate(all="ignore"):
            return {**self.family.evaluate_conditions(exact_values), **defined}

    def _evaluate_preferences(self, exact_values: ExactValues) -> dict[FairnessCheck, Array]:
        with np.errstate(all="ignore"):
            preferences = self.family.evaluate_preferences(exact_values)
        return {
            FairnessCheck(FairnessCheckType.PREFERENCE, "", (phrase,)): passed
            for phrase, passed in preferences.items()
        }

    def require_conditions(self, candidates: Sequence[Variant]) -> list[ExactValues]:
        """Return the batches of `candidates` that meet the conditions, or raise ProblemError if none do."""
        usable, passes = [], defaultdict[str, int](int)
        for _, exact_values in iter_batches(self.family, self.graph, candidates):
            conditions = self._evaluate_conditions(exact_values)
            for phrase, passed in conditions.items():
                passes[phrase] += int(np.sum(passed))
            if len(indexes := _combine_masks(list(conditions.values()), exact_values.count).nonzero()[0]):
                usable.append(exact_values.select_variants(indexes))
        if usable:
            return usable
        if not passes:
            cause = "every draw had values that are impossible in the scenario"
            raise ProblemError(
                ("", f"No variant could be drawn: {cause}. Change the scenario or the ranges.")
            )
        hardest = min(passes, key=passes.__getitem__)
        if self.family.is_fixed:
            raise ProblemError(("", f"These numbers cannot be used. The parts asked need that {hardest}."))
        raise ProblemError(
            ("", f"No variant could be drawn. The hardest condition to meet is that {hardest}.")
        )

    @cached_property
    def calibration(self) -> SamplingCalibration:
        """Choose the lowest precision that meets the invariants, and keep the other checks where possible."""
        usable, candidate_count, size = self._sample_usable()
        preferences = _join_checks(usable, map(self._evaluate_preferences, usable))
        kept = np.ones(sum(exact_values.count for exact_values in usable), bool)
        enforced = self._enforce_feasible(preferences, kept)
        precision, checks = self._calibrate_precision(usable, kept)
        if precision != self.min_precision:  # these count last digits, so they would tighten with each one
            checks = {
                check: passed
                for check, passed in checks.items()
                if check.check_type not in _LAST_DIGIT_CHECK_TYPES
            }
        for check in checks:
            if check.check_type in INVARIANTS and not self.family.is_fixed:
                enforced.add(check)
                kept &= checks[check]
        enforced |= self._enforce_feasible(checks, kept)
        failures = {check: float(1 - passed[kept].mean()) for check, passed in (preferences | checks).items()}
        unenforced = {check: share for check, share in failures.items() if share}
        return SamplingCalibration(
            frozenset(enforced), unenforced, float(kept.sum() / candidate_count), size, precision
        )

    def find_violation(self, precision: StatedPrecision) -> str | None:
        """Return the invariant that `precision` breaks in too many variants to redraw them, if any."""
        usable, _, _ = self._sample_usable()
        kept = np.ones(sum(exact_values.count for exact_values in usable), bool)
        self._enforce_feasible(_join_checks(usable, map(self._evaluate_preferences, usable)), kept)
        violations = _list_violations(self._check_at_precision(usable, precision), kept)
        return self._describe_violation(violations[0]) if violations else None

    def _sample_usable(self) -> tuple[list[ExactValues], int, int]:
        """Return a seeded sample that meets the conditions, the number of candidates, and their size."""
        rng = np.random.default_rng(0)
        candidates = self.sample_candidates(1 if self.family.is_fixed else 4, rng)
        size = max((count_numbers(self.family.get_inputs(candidate)) for candidate in candidates), default=1)
        if not self.family.is_fixed:
            candidates += self.sample_candidates(
                min(_CALIBRATION_VARIANTS, _CALIBRATION_NUMBERS // size + 30), rng
            )
        try:
            usable = self.require_conditions(candidates)
        except ProblemError:
            if self.family.is_fixed:
                raise
            candidates = self.sample_candidates(min(5000, _RETRY_SAMPLE_NUMBERS // size + 30), rng)
            usable = self.require_conditions(candidates)
        return usable, len(candidates), size

    def _enforce_feasible(self, checks: Mapping[FairnessCheck, Array], kept: Array) -> set[FairnessCheck]:
        """Return those `checks` that leave enough variants, by priority, and narrow `kept` in place."""
        enforced = set()
        for check in sorted(checks, key=lambda check: (check.check_type, -checks[check].sum())):
            if not self.family.is_fixed and (kept & checks[check]).sum() >= max(5, _MIN_YIELD * len(kept)):
                enforced.add(check)
                kept &= checks[check]
        return enforced

    def _calibrate_precision(
        self, usable: list[ExactValues], kept: Array
    ) -> tuple[StatedPrecision, dict[FairnessCheck, Array]]:
        """Raise the precision until enough of the `kept` variants meet the invariants."""
        precision = self.min_precision
        digits = dict.fromkeys(self.tolerances, precision.digits)
        while violations := _list_violations(checks := self._check_at_precision(usable, precision), kept):
            worst = violations[0]
            if not precision.is_software and precision.digits < _compute_max_decimals(usable):
                precision = precision._replace(digits=precision.digits + 1)
            elif precision.is_software and digits[worst.quantity] < MAX_SIGNIFICANT_DIGITS:
                # The columns of one table share its instruction.
                columns = next(
                    (
                        part.column_quantities
                        for part in self.asked
                        if worst.quantity in part.column_quantities
                    ),
                    (worst.quantity,),
                )
                digits |= dict.fromkeys(columns, digits[worst.quantity] + 1)
                precision = StatedPrecision.build_from_part_digits(digits)
            else:
                cause = f"{self._describe_violation(worst)}, even with {precision.describe()}"
                raise ProblemError(
                    ("", f"{cause}. Change the data or the formula, or give the part a tolerance.")
                )
        return precision, checks

    def _check_at_precision(
        self, usable: list[ExactValues], precision: StatedPrecision
    ) -> dict[FairnessCheck, Array]:
        for exact_values in usable:
            exact_values.precision = precision
        return _join_checks(
            usable, (check_fairness(exact_values, self.tolerances) for exact_values in usable)
        )

    def _describe_violation(self, check: FairnessCheck) -> str:
        part = next(part for part in self.asked if check.quantity in (part.name, *part.column_quantities))
        mistakes = self.graph.quantities[check.quantity].mistakes
        labels = [f" (“{mistake.label}”)" for mistake in mistakes if mistake.name in check.subjects]
        return f"{part.label}: {INVARIANTS[check.check_type]}{''.join(labels[:1])}"


def _compute_max_decimals(usable: Sequence[ExactValues]) -> int:
    """Return the decimals at which even the smallest step has all the digits that a calculator shows."""
    sizes = np.concatenate(
        [
            exact_values.get_magnitude(name).ravel()
            for exact_values in usable
            for name in list(exact_values)
            if name in exact_values.graph.quantities
        ]
    )
    smallest = sizes[sizes > 0].min(initial=1)
    return min(MAX_DECIMALS, MAX_SIGNIFICANT_DIGITS - math.floor(math.log10(smallest)))


def _list_violations(checks: Mapping[FairnessCheck, Array], kept: Array) -> list[FairnessCheck]:
    """Return the invariants that fail, the commonest first, or none if redrawing can meet them all."""
    invariants = {check: passed[kept] for check, passed in checks.items() if check.check_type in INVARIANTS}
    if _combine_masks(list(invariants.values()), int(kept.sum())).mean() >= _MIN_INVARIANT_YIELD:
        return []
    failed = (check for check, passed in invariants.items() if not passed.all())
    return sorted(failed, key=lambda check: invariants[check].sum())


def _join_checks(
    usable: Sequence[ExactValues], results: Iterable[Mapping[FairnessCheck, Array]]
) -> dict[FairnessCheck, Array]:
    """Concatenate the `results` of the batches in `usable`."""
    batch_results = list(zip(usable, results, strict=True))
    return {
        check: np.concatenate(
            [result.get(check, np.ones(exact_values.count, bool)) for exact_values, result in batch_results]
        )
        for check in dict.fromkeys(check for _, result in batch_results for check in result)
    }


def _combine_masks(masks: list[Array], count: int) -> Array:
    return np.logical_and.reduce(np.broadcast_arrays(np.ones(count, bool), *masks))
