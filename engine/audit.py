"""Audits a problem on many variants with simulated students, for the editor and `leastwise audit`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.evaluation.batches import iter_batches
from engine.evaluation.graph import ExactValues
from engine.generation.fairness import FairnessCheckType, compute_all_limits
from engine.grading.findings import QuantityResult
from engine.grading.intervals import RoundingIntervals
from engine.grading.numeric_answers import grade_numeric_answers
from engine.grading.simulator import StudentSimulator
from engine.parts import get_answer_type
from engine.problem import CompiledProblem
from engine.quantities import Array, Quantity, reduce_all, reduce_any
from engine.text import TextError
from engine.types import ProblemError, Variant, Verdict

_RENDERED_VARIANT_COUNT = 5
_MAX_MODAL_ANSWER_SHARE = 0.7


@dataclass
class AuditReport:
    variants: int = 0
    precision: str = ""  # a sentence on what students are told
    faults: list[str] = field(default_factory=list)  # any of these blocks publishing
    notes: list[str] = field(default_factory=list)
    # By part. Numbers: lowest, median, highest, distinct, and the median extent of the accepted answers.
    spread: dict[str, dict[str, float]] = field(default_factory=dict)
    # Each has part, mistake, share, and `taken_for`: another mistake, or None for the right answer.
    indistinguishable: list[dict[str, Any]] = field(default_factory=list)


def audit_problem(problem: CompiledProblem, count: int, rng: np.random.Generator) -> AuditReport:
    try:
        variants = problem.generate_variants(count, rng)
        sheets = problem.simulate_answers(variants, rng)
        for variant, sheet in zip(variants[:_RENDERED_VARIANT_COUNT], sheets, strict=False):
            problem.render_statement(variant)
            problem.build_explanation(variant, sheet)
    except (ProblemError, TextError) as error:
        return AuditReport(faults=str(error).splitlines())
    simulation = _AuditSimulation(problem, rng)
    for marks in problem.mark_answers(variants, sheets):
        for name, mark in marks.items():
            simulation.record_outcomes(
                ("typed", name), np.array([mark.verdict not in (Verdict.CORRECT, Verdict.FOR_STAFF)])
            )
    for _, exact_values in iter_batches(problem.family, problem.graph, variants):
        simulation.run_batch(exact_values)
    report = AuditReport(
        count,
        notes=[*problem.family.list_notes()],
        spread=_summarize_keys(problem, variants, simulation.widths),
    )
    _ReportWriter(problem, report).write_report(simulation)
    return report


class _AuditSimulation:
    """Counts trials and failures by event: (event type, quantity, details...)."""

    def __init__(self, problem: CompiledProblem, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rng = rng
        self.quantities = [problem.graph.quantities[name] for name in problem.tolerances]
        self.widths: dict[str, list[Array]] = defaultdict(list)
        self._trial_counts: Counter[tuple[str, ...]] = Counter()
        self._failure_counts: Counter[tuple[str, ...]] = Counter()

    def record_outcomes(self, event: tuple[str, ...], failed: Array) -> None:
        self._trial_counts[event] += len(failed)
        self._failure_counts[event] += int(failed.sum())

    def iter_failure_rates(self) -> Iterator[tuple[tuple[str, ...], float]]:
        return (
            (event, failed / self._trial_counts[event])
            for event, failed in self._failure_counts.items()
            if failed
        )

    def run_batch(self, exact_values: ExactValues) -> None:
        if not self.quantities:
            return
        for habit in (None,) if exact_values.precision.is_software else (None, *exact_values.graph.habits):
            for name, result in self._grade_answers(
                exact_values, self._simulate_answers(exact_values, habit=habit)
            ).items():
                self.record_outcomes(("honest", name), ~reduce_all(result.is_correct))
        zeros = self._grade_answers(
            exact_values, {name: np.zeros_like(exact_values[name]) for name in self.problem.tolerances}
        )
        intervals = RoundingIntervals(exact_values)
        for quantity in self.quantities:
            name = quantity.name
            self.record_outcomes(("zero", name), ~reduce_any(zeros[name].is_wrong))
            self._simulate_mistakes(exact_values, quantity)
            self._simulate_carried_error(exact_values, quantity)
            with np.errstate(all="ignore"):
                lowest, highest = compute_all_limits(intervals, name, self.problem.tolerances[name])
            self.widths[name].append(
                (np.fmax.reduce(highest, axis=1) - np.fmin.reduce(lowest, axis=1)).max(axis=0)
            )

    def _simulate_answers(self, exact_values: ExactValues, **simulator_options: Any) -> dict[str, Array]:
        simulator = StudentSimulator(exact_values, self.rng, **simulator_options)
        return {name: simulator.get_answer(name) for name in self.problem.tolerances}

    def _grade_answers(
        self, exact_values: ExactValues, answers: Mapping[str, Array], last: str = ""
    ) -> dict[str, QuantityResult]:
        submitted = {}
        for name in self.problem.tolerances:
            submitted[name] = np.where(np.isfinite(answers[name]), answers[name], np.nan).reshape(
                -1, exact_values.count
            )
            if name == last:
                break
        return grade_numeric_answers(exact_values, submitted, self.problem.tolerances)

    def _simulate_mistakes(self, exact_values: ExactValues, quantity: Quantity) -> None:
        name, simulator = quantity.name, StudentSimulator(exact_values, self.rng)
        honest = {other: simulator.get_answer(other) for other in self.problem.tolerances}
        for mistake in quantity.mistakes:
            wrong = np.broadcast_to(
                simulator.round_value(quantity, simulator.apply_formula(mistake.formula)),
                exact_values[name].shape,
            )
            applies = (
                np.isfinite(exact_values.evaluate_formula(mistake.formula) + wrong)
                .reshape(-1, exact_values.count)
                .all(axis=0)
            )
            result = self._grade_answers(exact_values, {**honest, name: wrong}, last=name)[name]
            passes = ~reduce_any(result.is_wrong)
            self.record_outcomes(("mistake", name, mistake.name), passes[applies])
            named = np.array(
                [getattr(result.mistakes.get(index), "name", "") for index in range(exact_values.count)]
            )
            for other in ("", *(other.name for other in quantity.mistakes if other.name != mistake.name)):
                self.record_outcomes(
                    ("misnamed", name, mistake.name, other), ((named == other) & ~passes)[applies]
                )

    def _simulate_carried_error(self, exact_values: ExactValues, erroneous: Quantity) -> None:
        results = self._grade_answers(
            exact_values,
            self._simulate_answers(exact_values, slip_rate=1.0, error_quantities={erroneous.name}),
        )
        may_be_carried = ~np.isin(results[erroneous.name].submitted, erroneous.trivial).all(axis=0)
        for quantity in self.quantities:
            submitted, (lowest, highest) = results[quantity.name].submitted, quantity.bounds
            may_be_carried &= ((lowest <= submitted) & (submitted <= highest)).all(axis=0)
        for name, result in results.items():
            if name != erroneous.name:
                self.record_outcomes(
                    ("slip", name, erroneous.name), reduce_any(result.is_wrong)[may_be_carried]
                )


class _ReportWriter:
    """Converts simulation results to faults and notes for the author."""

    def __init__(self, problem: CompiledProblem, report: AuditReport) -> None:
        self.problem = problem
        self.report = report
        self.part_by_quantity = {name: part.name for part in problem.numeric.values() for name in part.fields}
        self.labels = {part.name: part.label for part in problem.parts}

    def write_report(self, simulation: _AuditSimulation) -> None:
        rejection_rates: dict[str, float] = defaultdict(float)
        for (event_type, name, *details), share in simulation.iter_failure_rates():
            if event_type in ("honest", "typed"):
                part = self.part_by_quantity.get(name, name)
                rejection_rates[part] = max(rejection_rates[part], share)
            elif event_type == "zero":
                self._add_note(name, f"an answer of 0 earns the mark {self._format_frequency(share)}.")
            elif event_type == "slip":
                source_label = self.labels[self.part_by_quantity[details[0]]]
                self._add_note(
                    name,
                    f"a slip carried from “{source_label}” loses this mark too "
                    f"{self._format_frequency(share)}.",
                )
            else:
                self._report_misclassification(name, share, *details)
        for part, share in rejection_rates.items():
            self._report_false_rejections(part, share)
        self._report_unenforced_checks()
        self._report_precision()
        self._report_low_variation()

    def _format_frequency(self, share: float) -> str:
        if self.problem.family.is_fixed:
            return "with these numbers"
        return "in every variant" if share == 1 else f"in {_format_percent(share)} of variants"

    def _add_note(self, name: str, text: str) -> None:
        self.report.notes.append(f"{self.labels[self.part_by_quantity.get(name, name)]}: {text}")

    def _report_false_rejections(self, part: str, share: float) -> None:
        losing = f"{_format_percent(share)} of students who round as they are told to would lose the mark."
        if part in self.problem.numeric and self.problem.numeric[part].tolerance is not None:
            self._add_note(
                part, f"with your tolerance, {losing} Leave the tolerance empty to allow for rounding."
            )
        else:
            self.report.faults.append(
                f"{self.labels[part]}: {losing} Ask for more decimals, or set a tolerance."
            )

    def _report_misclassification(
        self, name: str, share: float, mistake: str, taken_for: str | None = None
    ) -> None:
        labels = self.problem.mistakes
        if taken_for is None:
            outcome = "cannot be told from the right answer"
        else:
            outcome = f"is taken for “{labels[taken_for]}”" if taken_for else "is marked wrong but not named"
        self._add_note(name, f"the mistake “{labels[mistake]}” {outcome} {self._format_frequency(share)}.")
        if taken_for != "":
            entry = {
                "part": self.part_by_quantity[name],
                "mistake": mistake,
                "taken_for": taken_for,
                "share": share,
            }
            self.report.indistinguishable.append(entry)

    def _report_unenforced_checks(self) -> None:
        for check, share in self.problem.generator.calibration.unenforced.items():
            if check.check_type == FairnessCheckType.PREFERENCE:
                failing = f"it fails {self._format_frequency(share)}"
                self.report.notes.append(f"These settings cannot ensure that {check.subjects[0]}: {failing}.")

    def _report_precision(self) -> None:
        if all(tolerance is not None for tolerance in self.problem.tolerances.values()):
            return
        generator = self.problem.generator
        precision = generator.calibration.precision
        if precision.is_software:
            self.report.precision = f"Students copy results from software, to {precision.describe()} or more."
        else:
            self.report.precision = f"Students work by hand, and keep {precision.describe()} or more."
        if not precision.is_software and precision.digits > self.problem.spec.decimals:
            self.report.notes.append(
                f"Rounding would swamp these numbers, so students are told to keep {precision.describe()}."
            )

    def _report_low_variation(self) -> None:
        if self.problem.family.is_fixed or self.report.variants < 50:
            return
        for part in self.problem.parts:
            modal_share = self.report.spread.get(part.name, {}).get("commonest_share", 0)
            if modal_share > _MAX_MODAL_ANSWER_SHARE:
                self._add_note(part.name, f"the answer is the same {self._format_frequency(modal_share)}.")


def _summarize_keys(
    problem: CompiledProblem, variants: Sequence[Variant], widths: Mapping[str, list[Array]]
) -> dict[str, dict[str, float]]:
    spread = {}
    for part in problem.parts:
        key_values = [variant["key"][part.name] for variant in variants]
        if get_answer_type(part.kind).is_marked_by_staff or not key_values:
            continue
        counts = Counter(map(str, key_values))
        spread[part.name] = {
            "distinct": len(counts),
            "commonest_share": max(counts.values()) / len(key_values),
        }
        if part.name in problem.numeric:
            values = np.hstack(key_values)
            width = np.concatenate(
                [width for name in problem.numeric[part.name].fields for width in widths[name]]
            )
            spread[part.name] |= {
                "lowest": float(values.min()),
                "median": float(np.median(values)),
                "highest": float(values.max()),
                "range_width": float(np.nan_to_num(np.median(width))),
            }
    return spread


def _format_percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
