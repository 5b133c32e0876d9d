import secrets
import shutil
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.core.management.base import CommandError

from engine.exports.types import ExportError, ExportSource
from engine.exports.writer import EXPORT_FORMATS, MAX_EXPORT_VARIANTS, write_questions
from engine.management.base import ProblemCommand, build_integer_parser


class Command(ProblemCommand):
    help = (
        "Write variants of a problem, or of each problem in a bank file, as questions for Moodle or Canvas."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "problem", help="A YAML file of a problem or a bank, or a built-in problem's slug."
        )
        parser.add_argument(
            "--format",
            choices=list(EXPORT_FORMATS),
            required=True,
            help="; ".join(f"{name} is {entry.label}" for name, entry in EXPORT_FORMATS.items()),
        )
        parser.add_argument(
            "--count",
            type=build_integer_parser(1, MAX_EXPORT_VARIANTS),
            default=20,
            help="How many variants of each problem (20).",
        )
        parser.add_argument(
            "--seed", type=build_integer_parser(0), help="The same seed gives the same variants."
        )
        parser.add_argument("--output", type=Path, required=True, help="The file to write.")
        super().add_arguments(parser)

    def handle(self, *args: Any, count: int, seed: int | None, output: Path, **options: Any) -> None:
        sources = [ExportSource(problem) for problem in self.resolve_bank(options["problem"])]
        if output.resolve() == Path(options["problem"]).resolve():
            raise CommandError(f"--output {output} would overwrite the problem file.")
        title = sources[0].problem.spec.title if len(sources) == 1 else Path(options["problem"]).stem
        seed = secrets.randbelow(10**9) if seed is None else seed
        # A failed export must not destroy an earlier file.
        with TemporaryFile() as file:
            try:
                report = write_questions(
                    file, sources, title=title, format_name=options["format"], count=count, seed=seed
                )
            except ExportError as error:
                raise CommandError(str(error)) from error
            file.seek(0)
            with output.open("wb") as output_file:
                shutil.copyfileobj(file, output_file)
        noun = "variant" if report.variant_count == 1 else "variants"
        self.stderr.write(f"Wrote {report.variant_count:,} {noun} to {output}, with seed {seed}.", str)
        for note in (*EXPORT_FORMATS[options["format"]].limitations, *report.notes):
            self.stderr.write(f"- {note}", str)
