from argparse import ArgumentParser
from typing import Any

from engine.evaluation.dataset_rows import inline_data
from engine.generation.chunks import iter_variant_chunks
from engine.management.base import ProblemCommand, build_integer_parser


class Command(ProblemCommand):
    help = "Draw variants of a problem, and print one JSON line for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("problem", help="A YAML file, or the slug of a built-in problem.")
        parser.add_argument(
            "--count", type=build_integer_parser(0, 10_000_000), default=1, help="How many (1)."
        )
        parser.add_argument(
            "--seed", type=build_integer_parser(0), help="The same seed gives the same variants."
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, count: int, seed: int | None, **options: Any) -> None:
        for variants in iter_variant_chunks(self.resolve_problem(options["problem"]), count, seed):
            self.write_lines(map(inline_data, variants))
