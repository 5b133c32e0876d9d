"""Benchmark the engine on one core against its targets: `python -m benchmarks.engine`.

Times are CPU time, the best of three runs, over the built-in bank. A row that covers several problems gives
the rate for an equal number of each, and names the slowest.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import harmonic_mean
from typing import Any, NamedTuple

import numpy as np
from statsmodels.api import OLS, add_constant

from engine.catalog.builtin import load_builtin_specs
from engine.problem import CompiledProblem
from engine.stats.least_squares import LeastSquaresFit
from engine.types import AnswerKind

MANAGE = Path(__file__).parents[1] / "manage.py"
MODEL_SPEC = {
    "title": "Penguins",
    "family": "linear-model",
    "dataset": "penguins",
    "sample": 200,
    "model": "log(body_mass) ~ flipper_length * species + I(bill_depth^2)",
    "reduced_model": "log(body_mass) ~ flipper_length",
    "parts": ["coefficients", "partial_f", "prediction_interval"],
}
CALCULATION_FAMILIES = {"simple-regression", "error-metrics", "fit-summary", "multiple-regression"}
REFERENCE_SLUG = "fit-and-judge"
ERROR_RATE = 0.2


class EngineMeasurement(NamedTuple):
    description: str
    measured: float
    target: float | None
    unit: str = "/s"
    detail: str = ""

    @property
    def is_met(self) -> bool:
        return self.target is None or self.measured >= self.target


def measure_seconds(function: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    times = []
    for _ in range(3):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def measure_across_problems(
    description: str,
    problems: Mapping[str, CompiledProblem],
    rate: Callable[[CompiledProblem], float],
    target: float,
) -> EngineMeasurement:
    rates = {slug: rate(problem) for slug, problem in problems.items()}
    slowest = min(rates, key=rates.__getitem__)
    detail = f"{len(rates)} problems; slowest {slowest}, {rates[slowest]:,.0f}/s"
    return EngineMeasurement(description, harmonic_mean(rates.values()), target, detail=detail)


def measure_generation_rate(problem: CompiledProblem, count: int = 3000) -> float:
    rng = np.random.default_rng(1)
    return count / measure_seconds(lambda: problem.generate_variants(count, rng))


def measure_rendering_rate(problem: CompiledProblem, count: int = 40) -> float:
    rng = np.random.default_rng(1)
    return count / measure_seconds(
        lambda: [
            (problem.render_statement(v), problem.build_explanation(v, {}))
            for v in problem.generate_variants(count, rng)
        ]
    )


def simulate_attempts(problem: CompiledProblem, count: int) -> tuple[list[Any], list[Any], int]:
    """Return `count` variants, simulated answers with rounding and errors, and the numeric field count."""
    rng = np.random.default_rng(1)
    variants = problem.generate_variants(count, rng)
    sheets = problem.simulate_answers(variants, rng, ERROR_RATE)
    numeric_answers = [sheet[name] for sheet in sheets for name in problem.numeric]
    return variants, sheets, sum(len(answer) if isinstance(answer, list) else 1 for answer in numeric_answers)


def measure_marking_rate(problem: CompiledProblem) -> float:
    variants, sheets, answers = simulate_attempts(problem, 2000)
    return answers / measure_seconds(lambda: problem.mark_answers(variants, sheets))


def measure_single_marking(problem: CompiledProblem) -> EngineMeasurement:
    variants, sheets, _ = simulate_attempts(problem, 300)
    elapsed_seconds = measure_seconds(
        lambda: [problem.mark_answers([v], [sheet]) for v, sheet in zip(variants, sheets, strict=True)]
    )
    return EngineMeasurement(
        f"Marking one attempt at {REFERENCE_SLUG}", 1e6 * elapsed_seconds / len(variants), None, " µs"
    )


def measure_fitting() -> EngineMeasurement:
    x, y = np.random.default_rng(1).normal(size=(2, 8, 4000))

    def fit_with_engine() -> None:
        for _ in range(20):
            fit = LeastSquaresFit(x[None], y)
            _ = fit.coefficients, fit.standard_errors, fit.t, fit.r_squared

    def fit_with_statsmodels() -> None:
        for index in range(300):
            fit = OLS(y[:, index], add_constant(x[:, index])).fit()
            _ = fit.params, fit.bse, fit.tvalues, fit.rsquared

    rate, peer = 20 * 4000 / measure_seconds(fit_with_engine), 300 / measure_seconds(fit_with_statsmodels)
    detail = f"{rate:,.0f}/s against {peer:,.0f}/s"
    return EngineMeasurement("Fits of 8 points, against statsmodels", rate / peer, 200, "×", detail)


def measure_command(*arguments: object) -> float:
    def get_child_cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command_line = [sys.executable, str(MANAGE), *map(str, arguments)]
    return measure_seconds(
        lambda: subprocess.run(command_line, check=True, stdout=subprocess.DEVNULL), get_child_cpu_seconds
    )


def measure_commands(problem: CompiledProblem, count: int = 60_000) -> Iterator[EngineMeasurement]:
    """Measure the engine's commands, including start-up and JSON serialization."""
    yield EngineMeasurement("`problems`", 1000 * measure_command("problems"), None, " ms")
    yield EngineMeasurement(
        "`variants`, one", 1000 * measure_command("variants", REFERENCE_SLUG), None, " ms"
    )
    yield EngineMeasurement(
        f"`variants`, {count:,}",
        count / measure_command("variants", REFERENCE_SLUG, "--count", count),
        10_000,
    )
    variants, sheets, answers = simulate_attempts(problem, count)
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "answers.jsonl")
        lines = (json.dumps({**v, "answers": sheet}) for v, sheet in zip(variants, sheets, strict=True))
        file.write_text("\n".join(lines))
        yield EngineMeasurement(
            f"`mark`, {answers:,} answers", answers / measure_command("mark", REFERENCE_SLUG, file), 100_000
        )


def iter_measurements() -> Iterator[EngineMeasurement]:
    bank = {slug: CompiledProblem(spec) for slug, spec in load_builtin_specs().items()}
    calculation_problems = {
        slug: problem
        for slug, problem in bank.items()
        if problem.family.name in CALCULATION_FAMILIES and problem.generator.calibration.size <= 40
    }
    plots = {slug: problem for slug, problem in bank.items() if problem.family.name == "residual-pattern"}
    numeric_problems = {
        slug: problem
        for slug, problem in calculation_problems.items()
        if all(part.kind in (AnswerKind.NUMBER, AnswerKind.TABLE) for part in problem.parts)
    }
    yield measure_across_problems(
        "Checked variants, hand calculation", calculation_problems, measure_generation_rate, 10_000
    )
    yield measure_across_problems(
        "Checked variants, plots", plots, lambda problem: measure_generation_rate(problem, 500), 1000
    )
    yield EngineMeasurement(
        "Checked variants, a model of 200 rows and 6 terms",
        measure_generation_rate(CompiledProblem(MODEL_SPEC), 500),
        1000,
    )
    yield measure_across_problems("Variants with statement and solution", bank, measure_rendering_rate, 300)
    yield measure_across_problems(
        f"Typed answers marked, {ERROR_RATE:.0%} slips", numeric_problems, measure_marking_rate, 100_000
    )
    yield measure_fitting()
    yield measure_single_marking(bank[REFERENCE_SLUG])
    yield from measure_commands(bank[REFERENCE_SLUG])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    missed = 0
    for row in iter_measurements():
        missed += not row.is_met
        target = (
            f"target {row.target:,.0f}{row.unit}, {'met' if row.is_met else 'MISSED'}" if row.target else ""
        )
        print(
            f"{row.description:40} {row.measured:>9,.0f}{row.unit:4} {target:26} {row.detail}".rstrip(),
            flush=True,
        )
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
