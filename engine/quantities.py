"""How a quantity is declared. Keys, ranges, follow-through, diagnosis and solutions all derive from it.

A formula is a function whose parameters name its inputs: other quantities, columns of `data`, numbers in
`given`, or `n`. It runs on a whole batch at once. The rows of a column lie along the *first* axis and the
batch along the last ones, so `x - mean_x` needs no reshaping and `total(...)` is the textbook's Σ.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.types import AnswerKind

Array = NDArray[Any]
Values = Mapping[str, Array]
Formula = Callable[..., Any]
# Callbacks take the variant's `VariantContext`, which is built on this module and so cannot be named here.
Working = str | Callable[[Any], str]  # a template, or a function that gives HTML

# An input that is 0 in the key, and up to half a unit either way for a student who rounds there.
ROUNDING = "rounding"


def total(column: Array) -> Array:
    """Sum `column`, (rows, batch...), over its rows. The result is (batch...)."""
    return np.add.reduce(column)


def mean(column: Array) -> Array:
    """Average `column`, (rows, batch...), over its rows. The result is (batch...)."""
    return total(column) / len(column)


def reduce_all(cells: Array) -> Array:
    """Reduce `cells`, (cells, batch...), to (batch...): whether all are true."""
    return cells[0] if len(cells) == 1 else np.logical_and.reduce(cells)


def reduce_any(cells: Array) -> Array:
    """Reduce `cells`, (cells, batch...), to (batch...): whether any is true."""
    return cells[0] if len(cells) == 1 else np.logical_or.reduce(cells)


def compute_clamped_sqrt(value: Array) -> Array:
    """Return the square root of `value`, clamped at 0: rounding can make a sum of squares negative."""
    return np.sqrt(np.maximum(value, 0))


def stack_cells(*cells: Array) -> Array:
    """Broadcast `cells`, each (batch...), and stack them to (len(cells), batch...)."""
    return np.stack(np.broadcast_arrays(*cells))


def subtract_without_noise(left: Array, right: Array) -> Array:
    """Return `left` - `right`, or exactly 0 where only floating-point noise remains."""
    difference = left - right
    return difference * (np.abs(difference) > 2e-14 * np.abs(left))


def bind_inputs(inputs: Sequence[str], function: Formula) -> Formula:
    """Return a formula that passes the quantities named in `inputs` to `function` by position."""

    def formula(*values: Array) -> Any:
        return function(*values)

    formula.inputs = tuple(inputs)  # type: ignore[attr-defined]
    return formula


@lru_cache(maxsize=4096)
def get_input_names(formula: Formula) -> tuple[str, ...]:
    return formula.inputs if hasattr(formula, "inputs") else tuple(inspect.signature(formula).parameters)


@dataclass(frozen=True)
class Route:
    """An alternative correct formula for a quantity."""

    formula: Formula
    # A route that magnifies rounding would make the range loose. It counts only from a definite value of
    # one of these: the student's own answer, or a `Habit`.
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Habit:
    """Quantities that students copy from a calculator, rounded, and use as inputs to later steps."""

    rounds: tuple[str, ...]
    keeps: tuple[str, ...] = ()  # copied too, but their own rounding is too slight to follow case by case
    extra_decimals: tuple[int, ...] = (0, 1, 2, 3)
    mixed: bool = True  # each may be kept to a different number of decimals


@dataclass(frozen=True)
class Mistake:
    name: str  # its id in marks and reports
    label: str  # short plain text: "Divided by n − 1"
    formula: Formula
    feedback: str  # Markdown that says what went wrong, without any of the variant's numbers
    # Two inputs that the student exchanged throughout, so that later parts follow from the exchanged data.
    swapped_inputs: tuple[str, str] | None = None


class ErrorMargin(NamedTuple):
    """An error of `relative` × |key| + `absolute` must be marked wrong."""

    relative: float = 0.0
    absolute: float | Formula = 0.0


SLOPE_MARGIN = ErrorMargin(relative=0.05)
STATISTIC_MARGIN = ErrorMargin(relative=0.1)  # sums of squares, standard errors and t
CORRELATION_MARGIN = ErrorMargin(absolute=0.03)
# For a sum of `coefficients`. The default, 3% of the intercept, can exceed it. The absolute part is for 0.
PREDICTION_MARGIN = ErrorMargin(relative=0.05, absolute=lambda coefficients: 1e-4 * np.abs(coefficients[0]))


@dataclass(frozen=True, eq=False)
class Quantity:
    """One number, or one table of numbers. Without a label it is a step that cannot be asked.

    `formula` returns (batch...) for a number, and (rows, batch...) or (rows, columns, batch...) for a table.
    """

    name: str
    formula: Formula
    _: KW_ONLY
    label: str = ""
    skill: str = ""  # required with a label
    prompt: str = ""  # Markdown with {{placeholders}}, like `unit` and `working`
    unit: str = ""
    working: Working | tuple[Working, ...] = ""
    working_inputs: tuple[str, ...] | None = (
        None  # the steps that its working follows, if not the formula's inputs
    )
    routes: tuple[Route, ...] = ()
    # Values that are right too, where programs define the quantity differently. The key is `formula`'s.
    alternatives: tuple[Formula, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    bounds: tuple[float, float] = (
        -math.inf,
        math.inf,
    )  # a value outside is never right, and earns no follow-through
    key_bounds: tuple[float, float] | None = None  # narrower bounds for a right answer, where they differ
    trivial: tuple[float, ...] = (0,)  # wrong answers that would make later steps trivial
    proportion: bool = False  # 60% reads as 0.6
    ratio: bool = False  # lies near 0 or 1, so it keeps decimals even if the problem states 0
    # The size of the terms, for a difference. Where they cancel to nearly 0, it has no more digits than they.
    terms: Formula | None = None
    exact: bool = False  # never rounded: a count, or a value read from the page
    tight: float | None = None  # variants are drawn so that an error of this many last digits is wrong
    margin: ErrorMargin | None = (
        None  # without one: 5% of the key, but at least 2 last digits and 3% of `terms`
    )
    is_printed: bool = False  # software prints it, so under that method students copy it and go on from it
    is_rounded_step: bool = False  # with software, students still write it down, rounded, and go on from it
    is_reading: bool = False  # choosing the right cells of output is the task, so none is blanked for it
    is_working: bool = False  # a table of hand work: asking for it makes `hand` the default method
    is_p_value: bool = False  # a true bound such as <0.001 is right

    # A table has a heading for each column. Its formula gives (rows, ...), or (rows, columns, ...).
    columns: tuple[str, ...] = ()
    rows: Callable[[Any], Sequence[str]] | None = None  # HTML; without it the rows are numbered
    has_shared_unit: bool = True  # its cells share a unit, so one precision suits them all
    column_quantities: tuple[
        str, ...
    ] = ()  # the quantity in each column, where one column is computed from another

    @property
    def formulas(self) -> tuple[Formula, ...]:
        """Every formula of the declaration: its own, its routes', its mistakes' and the others."""
        others: tuple[Route | Mistake, ...] = (*self.routes, *self.mistakes)
        extra = (*self.alternatives, *filter(None, [self.terms]))
        return (self.formula, *(other.formula for other in others), *extra)

    @property
    def kind(self) -> AnswerKind:
        return AnswerKind.TABLE if self.columns else AnswerKind.NUMBER

    @property
    def steps(self) -> tuple[Working, ...]:
        return self.working if isinstance(self.working, tuple) else (self.working,)

    def get_required_decimals(self, stated: int) -> int:
        """Return the decimals required for this quantity in a problem that states `stated` decimals."""
        return stated or 2 * (self.ratio or self.proportion)

    def exclude_mistakes(self, *mistakes: str) -> Quantity:
        """Return a copy without the named `mistakes`, for a family in which they cannot arise."""
        return replace(self, mistakes=tuple(kept for kept in self.mistakes if kept.name not in mistakes))


def declare_constant(name: str, value: float) -> Quantity:
    """Declare an exact constant `value`. A variant input called `name` overrides it."""
    return Quantity(name, lambda: value, exact=True)


def side_by_side(name: str, columns: Mapping[str, str], **settings: Any) -> Quantity:
    """Declare a (rows, columns, batch...) table. `columns` maps each heading to a quantity name."""
    names = tuple(columns.values())
    formula = bind_inputs(names, lambda *cells: np.stack(np.broadcast_arrays(*cells), axis=1))
    return Quantity(name, formula, columns=tuple(columns), column_quantities=names, **settings)
