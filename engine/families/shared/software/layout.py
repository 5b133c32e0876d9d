"""The interface of a program's output. Formatting the numbers is separate from placing them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from engine.stats.design import Design

BLANK = "?"

# One variant's exact values by quantity: a float, or a list of cells.
type FitValues = Callable[[str], Any]
# The text of each printed quantity, with one entry for each of its cells.
type Cells = Mapping[str, list[str]]


class CellGroup(NamedTuple):
    """Quantities whose cells are formatted together, because they share their decimals."""

    names: tuple[str, ...]
    format_values: Callable[[list[float]], Sequence[str]]  # takes the cells of all `names`, joined
    sources: tuple[str, ...] = ()  # the quantities printed for `names`, where the program's own values differ


class FittedModel(NamedTuple):
    design: Design
    reduced_design: Design | None = None
    outcomes: tuple[str, ...] = ()  # the two labels of a binary response, with the event last
    threshold: float = 0.5
    withheld_names: frozenset[str] = frozenset()  # the parts asked, and the quantities that are left blank

    @property
    def is_logistic(self) -> bool:
        return bool(self.outcomes)


class OutputTable(ABC):
    """The output of one command."""

    groups: Sequence[CellGroup]

    def __init__(self, model: FittedModel) -> None:
        self.model = model
        self.design = model.design

    @abstractmethod
    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        """Yield the command and its output. A number that an author can ask for must come from `cells`."""


def group_each(format_values: Callable[[list[float]], Sequence[str]], *names: str) -> list[CellGroup]:
    """Return a separate group for each of `names`."""
    return [CellGroup((name,), format_values) for name in names]


def bind_pattern(pattern: str) -> Callable[[list[float]], list[str]]:
    return lambda values: [pattern % value for value in values]


def align_columns(labels: Sequence[str], columns: Mapping[str, Sequence[str]], gap: int = 1) -> list[str]:
    """Return a header line and a line for each of `labels`. Cells are right-aligned, and may run out."""
    width = max(map(len, labels))
    lines = [label.ljust(width) for label in ("", *labels)]
    for heading, cells in columns.items():
        width = gap + max(map(len, (heading, *cells)))
        padded = (heading, *cells, *[""] * (len(labels) - len(cells)))
        lines = [line + cell.rjust(width) for line, cell in zip(lines, padded, strict=True)]
    return lines
