"""Compiles authors' formulas to quantities: one per operation, since a student may round after any."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from engine import quantities
from engine.parsing.formulas import FormulaError, FormulaNode, build_operation, parse_formula
from engine.quantities import Quantity, Route, bind_inputs, get_input_names
from engine.specs import FormulaPart, StepSpec
from engine.text import TextError
from engine.types import ProblemError

MAX_OPERATIONS = 500
MAX_CHAIN = 80

_MAX_REORDERED_FORMULAS = 6  # each can triple the cost of follow-through
_MIN_REORDERED_VALUE = 0.5
_BOOLEAN_OPERATIONS = ("comparison", "and", "or", "not")


@contextmanager
def wrap_field_errors(field: str) -> Iterator[None]:
    try:
        yield
    except (FormulaError, TextError) as error:
        raise ProblemError((field, str(error))) from None


class StepCompiler:
    def __init__(self, dimensions: Mapping[str, int], quantity_names: Collection[str]) -> None:
        self.quantity_names = set(quantity_names)  # the others are inputs, which have no rounding interval
        self._numbers = {name for name, count in dimensions.items() if count == 1}
        self._columns = {name for name, count in dimensions.items() if count == 2}
        self._names: dict[FormulaNode, str] = {}
        self._reordered_count = 0
        self.formulas: dict[str, FormulaNode] = {}  # by name, in dependency order
        self.conditions: dict[str, FormulaNode] = {}  # by description
        self.hidden: list[Quantity] = []

    def parse_expression(self, text: str, field: str, symbols: Collection[str] = ()) -> FormulaNode:
        """Parse `text`. `symbols` are further numbers, which hide any value of the same name."""
        with wrap_field_errors(field):
            return parse_formula(text, self._numbers.union(symbols), self._columns.difference(symbols))

    def list_names(self) -> tuple[frozenset[str], frozenset[str]]:
        """Return the names of the numbers and of the columns that formulas can use."""
        return frozenset(self._numbers), frozenset(self._columns)

    def parse_condition(self, text: str, field: str) -> FormulaNode:
        formula = self.parse_expression(text, field)
        if formula.operation not in _BOOLEAN_OPERATIONS:
            raise ProblemError((field, "a condition compares values, as in slope > 0"))
        return formula

    def add_formulas(self, items: Mapping[str, StepSpec | FormulaPart]) -> None:
        """Register the named formulas in `items`, keyed by field path. They may be in any order."""
        fields = {item.name: field for field, item in items.items()}
        self.quantity_names.update(fields)
        uses = {}
        for field, item in items.items():
            with wrap_field_errors(f"{field}.formula"):
                # Which of them are columns is not known yet, and a column is allowed wherever a number is.
                uses[item.name] = parse_formula(item.formula, self._numbers, {*self._columns, *fields}).names
        try:
            order = [name for name in TopologicalSorter(uses).static_order() if name in fields]
        except CycleError as error:
            cycle = error.args[1]
            message = f"these formulas go round in a circle: {' → '.join(cycle)}"
            raise ProblemError((f"{fields[cycle[0]]}.formula", message)) from None
        depths: dict[str, int] = {}
        for name in order:
            field = f"{fields[name]}.formula"
            self.formulas[name] = formula = self.parse_expression(items[fields[name]].formula, field)
            (self._columns if formula.is_column else self._numbers).add(name)
            depths[name] = _compute_depth(formula, depths) + 1
            if depths[name] > MAX_CHAIN:
                raise ProblemError((field, f"this comes after more than {MAX_CHAIN} operations in a row"))

    def build_quantity(self, name: str, formula: FormulaNode | None = None, **details: Any) -> Quantity:
        formula = _expand_function(formula or self.formulas[name])
        others = _list_reorderings(formula) if self._reordered_count < _MAX_REORDERED_FORMULAS else []
        self._reordered_count += bool(others)
        routes = tuple(map(self._build_reordered_route, others))
        return Quantity(name, self.compile_last_operation(formula), routes=routes, **details)

    def _build_reordered_route(self, formula: FormulaNode) -> Route:
        """Return a route that is open only where the value that it computes first is not small.

        Nobody reorders r × sy / sx in order to round a tiny r / sx, and allowing it would widen the range.
        """
        compute = self.compile_last_operation(formula)
        first_step = formula.operands[formula.operation == "multiply"]
        names = get_input_names(compute)
        index = names.index(self.register_hidden_step(first_step))
        return Route(
            bind_inputs(
                names,
                lambda *values: np.where(
                    np.abs(values[index]) >= _MIN_REORDERED_VALUE, compute(*values), np.nan
                ),
            )
        )

    def compile_last_operation(self, formula: FormulaNode) -> quantities.Formula:
        """Compile the outermost operation of `formula`. Its operands become hidden steps."""
        formula = _expand_function(formula)
        shallow = replace(formula, operands=tuple(map(self._replace_with_reference, formula.operands)))
        names = sorted(shallow.names)
        return bind_inputs(names, lambda *values: shallow.evaluate(dict(zip(names, values, strict=True))))

    def register_hidden_step(self, formula: FormulaNode) -> str:
        """Return the name of the hidden step that computes `formula`, creating it if necessary."""
        if formula not in self._names:
            if len(self._names) >= MAX_OPERATIONS:
                raise ProblemError(
                    ("parts", f"the formulas have more than {MAX_OPERATIONS} operations in all")
                )
            self._names[formula] = name = f"_step{len(self._names)}"
            self.hidden.append(
                self.build_quantity(name, formula, exact=formula.operation in (*_BOOLEAN_OPERATIONS, "count"))
            )
        return self._names[formula]

    def _replace_with_reference(self, formula: FormulaNode) -> FormulaNode:
        if formula.operation in ("name", "number"):
            return formula
        return FormulaNode("name", text=self.register_hidden_step(formula), is_column=formula.is_column)


def _compute_depth(formula: FormulaNode, depths: Mapping[str, int]) -> int:
    if formula.operation == "name":
        return depths.get(formula.text, 0)
    return 1 + max((_compute_depth(operand, depths) for operand in formula.operands), default=0)


def _expand_function(formula: FormulaNode) -> FormulaNode:
    """Expand `sd` or `var` in `formula` to the operations of a hand calculation."""
    if formula.operation == "sd":
        return build_operation("sqrt", build_operation("var", *formula.operands))
    if formula.operation == "var":
        [column] = formula.operands
        deviations = build_operation("subtract", column, build_operation("mean", column))
        squares = build_operation("sum", build_operation("multiply", deviations, deviations))
        return build_operation(
            "divide",
            squares,
            build_operation("subtract", build_operation("count", column), parse_formula("1")),
        )
    return formula


def _list_reorderings(formula: FormulaNode) -> list[FormulaNode]:
    """Return the other evaluation orders of `formula`, if it has the form a × b / c."""
    match formula.operation, formula.operands:
        case "divide", [FormulaNode("multiply", [a, b]), c]:
            return [
                build_operation("multiply", a, build_operation("divide", b, c)),
                build_operation("multiply", b, build_operation("divide", a, c)),
            ]
        case ("multiply", [FormulaNode("divide", [a, c]), b]) | (
            "multiply",
            [b, FormulaNode("divide", [a, c])],
        ):
            return [build_operation("divide", build_operation("multiply", a, b), c)]
    return []
