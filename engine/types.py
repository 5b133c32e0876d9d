"""The values that pass between the engine and its callers."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple, TypedDict

# Plain JSON with `data`, `given`, `key` and `precision`. It can be marked years later.
Variant = dict[str, Any]

# The submitted text or selection. Tables, several choices, matchings and orderings are lists.
Answer = str | list[str]
Answers = Mapping[str, Answer]

NumberFormat = Literal["auto", "point", "comma"]
Software = Literal["r", "python"]


class Conventions(NamedTuple):
    """Per-course settings for notation, number format and software, where textbooks and countries differ."""

    notation: Literal["sse", "rss"] = "sse"
    mse_divisor: Literal["n", "df"] = "n"
    number_format: NumberFormat = "auto"
    software: Software = "r"  # the layout of regression output


class AnswerKind(StrEnum):
    """The kinds of the built-in answer types."""

    NUMBER = "number"
    TABLE = "table"
    CHOICE = "choice"
    CHOICES = "choices"
    MATCHING = "matching"
    ORDERING = "ordering"
    EXPRESSION = "expression"
    WORD = "word"
    POINT = "point"
    TEXT = "text"
    FILE = "file"


class Verdict(StrEnum):
    CORRECT = "correct"
    FOLLOW_THROUGH = "follow_through"
    INCORRECT = "incorrect"
    UNREADABLE = "unreadable"
    BLANK = "blank"
    FOR_STAFF = "for_staff"  # a text answer, which a person marks


@dataclass(frozen=True, slots=True)
class Part:
    """One part of a problem. It is the same in every variant."""

    name: str
    kind: str  # a key of `engine.parts.ANSWER_TYPES`
    label: str  # short plain text for tables and exports: "Slope"
    points: float  # its weight within the problem
    skill: str


class Mark(NamedTuple):
    verdict: Verdict
    credit: float
    read_as: float | list[float | None] | None = None
    mistake: str | None = None


class Remark(TypedDict, total=False):
    """JSON details from grading one numeric part, from which its feedback is rendered."""

    step: str  # the step, not asked, that contains the error
    cell: int  # the index of a table's first wrong cell
    mistake: tuple[str, str]  # the quantity and its mistake
    refused: bool  # it follows from an earlier answer, but earns no credit for that
    sources: list[str]  # the earlier answers from which it follows


# By part, for those that have one.
Remarks = dict[str, Remark]


class ParsedNumber(NamedTuple):
    """The result of parsing a number: a value or an error message. Blank text has neither."""

    value: float | None
    error_message: str = ""

    @property
    def is_upper_bound(self) -> bool:
        """Whether the text was a bound such as `<0.001`, with `value` as its limit."""
        return isinstance(self, ParsedUpperBound)


class ParsedUpperBound(ParsedNumber):
    """A `ParsedNumber` of text that says the answer is less than `value`."""

    __slots__ = ()


class InputNote(NamedTuple):
    """How marking reads the text of one field. It never depends on the key."""

    text: str
    is_unreadable: bool = False
    html: str = ""  # the same with typeset maths, if it has any


class Option(NamedTuple):
    value: str
    html: str
    text: str  # the same without markup, for a <select> or a sheet
    is_figure: bool = False  # `html` is block content with a <figure>, and `text` only names it


class PlotTarget(NamedTuple):
    """A point that can be picked. `left` and `top` are percentages of the plot's area."""

    value: str
    left: str
    top: str
    text: str  # its coordinates


class PickablePlot(NamedTuple):
    """A figure, split where the SVG elements of its `targets` go."""

    start_html: str
    end_html: str
    targets: tuple[PlotTarget, ...]
    lettered_html: str  # the whole figure for paper, with a letter on each of the question's options


class Question(NamedTuple):
    """A part as rendered for one variant. No field reveals the key.

    | Kind     | Uses                   | Answer                                        |
    | number   | precision, unit        | the text                                      |
    | table    | rows, columns          | the text of each cell, row by row             |
    | choice   | options                | one value                                     |
    | choices  | options                | the values ticked                             |
    | matching | rows, options          | a value, or "", for each row                  |
    | ordering | options                | a value, or "", for each index, first to last |
    | point    | plot, options          | the value of one target                       |
    | word     | precision              | the text, also for an expression              |
    | text     |                        | the text                                      |
    """

    part: Part
    prompt_html: str
    precision: str = ""  # "Keep 2 decimals or more."
    unit: str = ""
    options: tuple[Option, ...] = ()
    rows: tuple[str, ...] = ()  # HTML
    columns: tuple[str, ...] = ()  # HTML
    hints_html: tuple[str, ...] = ()  # for the caller to reveal one at a time
    significant_digits: int = 0  # asked under the software method
    plot: PickablePlot | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    """A variant as shown. All HTML is safe to insert and has no inline style or script."""

    text_html: str
    exhibits_html: str  # data tables and plots, which stay in view beside the questions
    questions: tuple[Question, ...]
    has_download: bool = False  # `data` is offered as CSV
    steps: tuple[Question, ...] = ()  # optional, unmarked fields for working


class Solution(NamedTuple):
    """One part explained, with this variant's numbers."""

    key_text: str
    working_html: str
    feedback_html: str = ""  # about this student's answer: the mistake, the carried value, the wrong cell


@dataclass(frozen=True, slots=True)
class Explanation:
    solutions: Mapping[str, Solution]
    figures_html: str = ""  # such as the student's line against the least-squares line


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    label: str
    prerequisites: tuple[str, ...] = ()


class ProblemError(ValueError):
    """An invalid problem. Each entry is (dotted field path or "", message for the author)."""

    def __init__(self, *errors: tuple[str, str]) -> None:
        super().__init__(*errors)
        self.errors = errors

    def __str__(self) -> str:
        return "\n".join(f"{field}: {message}" if field else message for field, message in self.errors)
