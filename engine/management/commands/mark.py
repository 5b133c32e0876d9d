import codecs
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from django.core.management.base import CommandError

from engine.management.base import ProblemCommand
from engine.problem import INVALID_VARIANT_ERRORS, CompiledProblem
from engine.types import Mark, Variant

_CHUNK_BYTES = 2_000_000


class _InputRecord(NamedTuple):
    number: int
    variant: Variant
    answers: dict[str, Any]


class Command(ProblemCommand):
    help = 'Mark typed answers. Each line of the file is a line from `variants` plus "answers": {part: text}.'

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("problem", help="A YAML file, or the slug of a built-in problem.")
        parser.add_argument("file", help="JSON lines, or - for standard input.")
        super().add_arguments(parser)

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        problem = self.resolve_problem(options["problem"])
        # Where every student has the same numbers, a line needs only its answers.
        shared = problem.generate_variants(1, np.random.default_rng(0))[0] if problem.family.is_fixed else {}
        unasked: set[str] = set()
        first = 1
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as source:
            while texts := source.readlines(_CHUNK_BYTES):
                lines = list(_parse_lines(enumerate(texts, first), shared))
                first += len(texts)
                unasked.update(*(line.answers for line in lines))
                self.write_lines(map(_serialize_marks, _mark_records(problem, lines)))
        if unasked := unasked.difference(part.name for part in (*problem.parts, *problem.steps)):
            self.stderr.write(f"Not asked by this problem, so not marked: {', '.join(sorted(unasked)[:20])}")


def _parse_lines(texts: Iterable[tuple[int, bytes]], shared: Variant) -> Iterator[_InputRecord]:
    for number, text in texts:
        if not (text := text.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        try:
            line = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            raise CommandError(f"Line {number} is not one JSON object in UTF-8: {error.msg}.") from None
        if not isinstance(line, dict) or not isinstance(line.get("answers"), dict):
            raise CommandError(f'Line {number} needs "answers": an object that maps each part to its text.')
        # A whole variant stands alone: one without `precision` was not shown the problem's current one.
        variant = line if "key" in line and "data" in line else {**shared, **line}
        data = line.get("data", {})
        if (
            not isinstance(data, dict)
            or len({len(c) if isinstance(c, list) else -1 for c in data.values()}) > 1
        ):
            raise CommandError(f'Line {number}: "data" must map each column to a list, all of one length.')
        answers = line["answers"]
        if set(map(type, answers.values())) != {str}:
            answers = {name: _convert_to_text(answer) for name, answer in answers.items()}
        yield _InputRecord(number, variant, answers)


def _convert_to_text(answer: Any) -> Any:
    """Convert JSON numbers in `answer` to scientific notation, which every number format parses alike."""
    if isinstance(answer, list):
        cells = [cell for row in answer for cell in (row if isinstance(row, list) else [row])]
        return [cell if isinstance(cell, list) else _convert_to_text(cell) for cell in cells]
    return f"{answer:.16e}" if type(answer) in (int, float) else answer


def _serialize_marks(marks: dict[str, Mark]) -> dict[str, Any]:
    return {
        name: {"verdict": verdict, "credit": credit, "read_as": read_as, "mistake": mistake}
        for name, (verdict, credit, read_as, mistake) in marks.items()
    }


def _mark_records(problem: CompiledProblem, lines: list[_InputRecord]) -> list[dict[str, Mark]]:
    try:
        return problem.mark_answers([line.variant for line in lines], [line.answers for line in lines])
    except INVALID_VARIANT_ERRORS as error:
        if len(lines) > 1:  # bisect the batch to find the invalid line
            return _mark_records(problem, lines[: len(lines) // 2]) + _mark_records(
                problem, lines[len(lines) // 2 :]
            )
        cause = f"it has no {error} in its data or given values" if isinstance(error, KeyError) else error
        raise CommandError(f"Line {lines[0].number} is not a variant of this problem: {cause}") from error
