"""A variant in a form that depends on no file format, and the inputs and outputs of an export."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from engine.parts.file import UploadLimits
from engine.problem import CompiledProblem
from engine.types import Question


class ExportError(ValueError):
    """An export that cannot be made. The message is shown to the instructor."""


class ExportSource(NamedTuple):
    problem: CompiledProblem
    points: float | None = None  # of the whole problem; None for the sum of its parts
    pool: str = ""  # names the problems of which a student gets only some


class NumberRange(NamedTuple):
    """Inclusive limits, with the feedback HTML of a mistake if the range is not accepted."""

    lowest: float
    highest: float
    feedback_html: str = ""


class NumberKey(NamedTuple):
    value: float
    accepted: list[NumberRange]  # disjoint; the first contains `value`
    mistakes: list[NumberRange]  # disjoint from `accepted`; the first match applies


class ScoredOption(NamedTuple):
    html: str
    text: str
    is_correct: bool
    feedback_html: str = ""


class ResponseType(Enum):
    NUMBERS = auto()
    SINGLE_CHOICE = auto()
    MULTIPLE_CHOICE = auto()
    DROP_DOWNS = auto()
    PHRASE = auto()
    ESSAY = auto()


class ExportedPart(NamedTuple):
    question: Question
    response_type: ResponseType
    figures_html: str = ""  # what the options refer to
    solution_html: str = ""
    numbers: tuple[NumberKey, ...] = ()  # one for each cell, row by row
    options: tuple[ScoredOption, ...] = ()
    rows: tuple[tuple[str, int], ...] = ()  # of drop-downs: (label HTML, index of the correct option)
    upload_limits: UploadLimits | None = None


class ExportedVariant(NamedTuple):
    statement_html: str
    data_csv: bytes  # empty if there is no download
    parts: list[ExportedPart]
    solution_figures_html: str


class ExportedProblem(NamedTuple):
    title: str  # unique within the export
    pool: str
    points: Mapping[str, float]  # by part name
    variants: Iterator[ExportedVariant]


class ExportNotes:
    """What an export changed or left out: each message once, with the titles that it applies to."""

    def __init__(self) -> None:
        self._titles_by_message: dict[str, dict[str, None]] = {}

    def add_note(self, message: str, title: str) -> None:
        self._titles_by_message.setdefault(message, {})[title] = None

    def list_notes(self) -> list[str]:
        return [
            f"{message} This applies to {', '.join(f'“{title}”' for title in titles)}."
            for message, titles in self._titles_by_message.items()
        ]
