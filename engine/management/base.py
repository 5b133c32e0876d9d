"""Shared base of the problem commands. None of them needs a database."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import orjson
from django.core.management.base import BaseCommand, CommandError

from engine.catalog.builtin import load_builtin_specs
from engine.parsing.problem_files import MAX_BYTES, load_bank, load_problem
from engine.problem import CompiledProblem
from engine.text import TextError
from engine.types import Conventions, NumberFormat, ProblemError, Software


def build_integer_parser(lowest: int, highest: int = sys.maxsize) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not text.removeprefix("-").isdecimal() or not lowest <= int(text) <= highest:
            limits = f"{lowest} or more" if highest == sys.maxsize else f"from {lowest} to {highest}"
            raise ArgumentTypeError(f"{text!r} is not a whole number {limits}")
        return int(text)

    return parse_integer


class ProblemCommand(BaseCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {
        "--settings",
        "--pythonpath",
        "--version",
        "--verbosity",
        "--no-color",
        "--force-color",
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--notation", choices=["sse", "rss"], default="sse", help="The course's notation."
        )
        parser.add_argument(
            "--mse-divisor", choices=["n", "df"], default="n", help="Divide SSE by n, or by n - k - 1."
        )
        parser.add_argument(
            "--number-format", choices=get_args(NumberFormat), default="auto", help="The decimal mark typed."
        )
        parser.add_argument(
            "--software", choices=get_args(Software), default="r", help="The layout of regression output."
        )

    def execute(self, *args: Any, **options: Any) -> None:
        self.conventions = Conventions(
            options["notation"], options["mse_divisor"], options["number_format"], options["software"]
        )
        try:
            super().execute(*args, **options)
        except (ProblemError, TextError, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise CommandError(str(error)) from error

    def compile_spec(self, spec: Any) -> CompiledProblem:
        return CompiledProblem(spec, self.conventions)

    def resolve_problem(self, source: str) -> CompiledProblem:
        """Compile the problem in `source`, a YAML file path or a built-in slug."""
        if _is_slug(source):
            return self.compile_spec(load_builtin_specs()[source])
        return self.compile_spec(load_problem(_read_file(source), check=self.compile_spec))

    def resolve_bank(self, source: str) -> list[CompiledProblem]:
        if _is_slug(source):
            return [self.resolve_problem(source)]
        return [
            self.compile_spec(spec) for spec in load_bank(_read_file(source), check=self.compile_spec).specs
        ]

    def write_lines(self, values: Iterable[Any]) -> None:
        self.stdout.write(b"".join(orjson.dumps(value) + b"\n" for value in values).decode(), ending="")


def _is_slug(source: str) -> bool:
    return not Path(source).is_file() and source in load_builtin_specs()


def _read_file(source: str) -> bytes:
    try:
        with Path(source).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        close = "".join(
            f" Did you mean {slug}?" for slug in get_close_matches(source, load_builtin_specs(), n=1)
        )
        raise CommandError(
            f"There is no file or built-in problem called {source}.{close} `leastwise problems` lists them."
        ) from None
