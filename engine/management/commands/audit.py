from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

import numpy as np
from django.core.management.base import CommandError

from engine.audit import AuditReport, audit_problem
from engine.catalog.builtin import load_builtin_specs
from engine.management.base import ProblemCommand, build_integer_parser


class Command(ProblemCommand):
    help = "Check that problems mark fairly, with simulated students on many variants."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "problems", nargs="*", help="Problem files, bank files or slugs. Without any, the built-in bank."
        )
        parser.add_argument(
            "--count", type=build_integer_parser(1, 100_000), default=1000, help="Variants (1000)."
        )
        parser.add_argument("--seed", type=build_integer_parser(0), default=0)
        parser.add_argument("--json", action="store_true", help="Print one JSON line for each problem.")
        super().add_arguments(parser)

    def handle(self, *args: Any, problems: list[str], count: int, seed: int, **options: Any) -> None:
        failed_count = 0
        for problem in [
            problem for source in problems or load_builtin_specs() for problem in self.resolve_bank(source)
        ]:
            report = audit_problem(problem, count, np.random.default_rng(seed))
            failed_count += bool(report.faults)
            if options["json"]:
                self.write_lines([{"title": problem.spec.title, **asdict(report)}])
            else:
                self._print_report(problem.spec.title, report)
        if failed_count:
            raise CommandError(f"Problems with faults: {failed_count}.")

    def _print_report(self, title: str, report: AuditReport) -> None:
        self.stdout.write(
            f"{title}: {'faulty' if report.faults else 'no faults'} in {report.variants} variants"
        )
        for part, spread in report.spread.items():
            if "lowest" in spread:
                self.stdout.write(
                    f"  {part}: keys from {spread['lowest']:.4g} to {spread['highest']:.4g}, "
                    f"accepted range usually {spread['range_width']:.2g} wide"
                )
        for kind, lines in (("Fault", report.faults), ("Note", report.notes)):
            for line in lines:
                self.stdout.write(f"  {kind}: {line}")
