"""Writes a question file in one of the formats, within the limits, and reports what it left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from engine.exports import moodle, qti
from engine.exports.markup import remove_invalid_characters
from engine.exports.types import ExportedProblem, ExportedVariant, ExportError, ExportNotes, ExportSource
from engine.exports.variants import iter_exported_variants
from engine.text import TextError
from engine.types import AnswerKind, ProblemError

MAX_EXPORT_VARIANTS = 20_000  # of all problems together
MAX_EXPORT_BYTES = 500 * 2**20  # before compression


class ExportFormat(NamedTuple):
    label: str
    extension: str
    limitations: tuple[str, ...]
    has_pools: bool = False  # the LMS can draw whole problems from a pool


EXPORT_FORMATS = {
    "moodle": ExportFormat("Moodle XML", "xml", moodle.LIMITATIONS, has_pools=True),
    "qti": ExportFormat(
        "Canvas QTI: one quiz with random questions", "zip", (qti.GROUPS_LIMITATION, *qti.LIMITATIONS)
    ),
    "qti-versions": ExportFormat(
        "Canvas QTI: one quiz for each variant", "zip", (qti.VERSIONS_LIMITATION, *qti.LIMITATIONS)
    ),
}
_NOTES_BY_KIND: dict[str, str] = {
    AnswerKind.EXPRESSION: "An algebraic answer becomes an essay question, which staff mark from the key.",
    AnswerKind.ORDERING: "An ordering is marked by the steps in exactly the right position.",
    AnswerKind.POINT: "Picking a point becomes a choice among lettered points.",
    AnswerKind.WORD: "A word is right only as the problem spells it, in either case.",
}


class ExportReport(NamedTuple):
    variant_count: int
    notes: list[str]  # what was changed or left out, beyond the format's `limitations`


def validate_export_size(problem_count: int, count: int) -> None:
    """Raise ExportError unless `count` variants of each of `problem_count` problems are within the limit."""
    if not problem_count:
        raise ExportError("There are no problems to export.")
    if problem_count * count > MAX_EXPORT_VARIANTS:
        raise ExportError(
            f"One export holds at most {MAX_EXPORT_VARIANTS:,} variants. "
            f"Ask for {MAX_EXPORT_VARIANTS // problem_count:,} or fewer of each problem."
        )


def write_questions(
    file: IO[bytes], sources: Sequence[ExportSource], *, title: str, format_name: str, count: int, seed: int
) -> ExportReport:
    """Write `count` variants of each of `sources` to `file`. Raise ExportError past the limits."""
    validate_export_size(len(sources), count)
    export = _ExportRun(count, seed)
    problems = export.iter_problems(sources)
    if format_name == "moodle":
        is_single = [source.problem.spec.title for source in sources] == [title]
        export.write_pieces(
            file.write, moodle.iter_moodle_xml("" if is_single else title, problems, export.notes)
        )
    else:
        with ZipFile(file, "w") as archive:

            def write_member(path: str, pieces: Iterable[str | bytes]) -> None:
                member = ZipInfo(path)  # with a fixed date, so that a seed always gives the same bytes
                member.compress_type, member.compress_level, member.external_attr = (
                    ZIP_DEFLATED,
                    3,
                    0o644 << 16,
                )
                with archive.open(member, "w") as stream:
                    export.write_pieces(stream.write, pieces)

            qti.write_qti_package(
                title,
                problems,
                export.notes,
                write_member,
                has_quiz_per_variant=format_name == "qti-versions",
            )
    if not export.variant_count:
        raise ExportError(" ".join(export.notes.list_notes()))
    return ExportReport(export.variant_count, export.notes.list_notes())


class _ExportRun:
    def __init__(self, count: int, seed: int) -> None:
        self.count, self.seed = count, seed
        self.notes = ExportNotes()
        self.variant_count = self.written_bytes = self.rendered_bytes = 0

    def iter_problems(self, sources: Sequence[ExportSource]) -> Iterator[ExportedProblem]:
        for number, source in enumerate(sources, 1):
            problem, title = source.problem, source.problem.spec.title
            if len(sources) > 1:  # an LMS sorts by name, and merges equal names
                title = f"{number:0{len(str(len(sources)))}}. {title}"
            for part in problem.parts:
                if part.kind in _NOTES_BY_KIND:
                    self.notes.add_note(_NOTES_BY_KIND[part.kind], title)
            total_points = sum(part.points for part in problem.parts)
            scale = source.points / total_points if source.points is not None and total_points else 1
            points = {part.name: part.points * scale for part in problem.parts}
            yield ExportedProblem(title, source.pool, points, self._iter_variants(source, title))

    def _iter_variants(self, source: ExportSource, title: str) -> Iterator[ExportedVariant]:
        try:
            for variant in iter_exported_variants(source.problem, self.count, self.seed):
                # A QTI package holds its questions in memory until all are rendered.
                self.rendered_bytes += len(variant.statement_html)
                self.rendered_bytes += sum(len(part.solution_html) for part in variant.parts)
                _validate_byte_count(self.rendered_bytes)
                self.variant_count += 1
                yield variant
        except (ProblemError, TextError) as error:
            self.notes.add_note(f"Variants that could not be made were left out: {error}", title)

    def write_pieces(self, write: Callable[[bytes], object], pieces: Iterable[str | bytes]) -> None:
        for piece in pieces:
            content = remove_invalid_characters(piece).encode() if isinstance(piece, str) else piece
            self.written_bytes += len(content)
            _validate_byte_count(self.written_bytes)
            write(content)


def _validate_byte_count(byte_count: int) -> None:
    if byte_count > MAX_EXPORT_BYTES:
        raise ExportError(
            f"The questions take more than {MAX_EXPORT_BYTES // 2**20} MB. Ask for fewer variants."
        )
