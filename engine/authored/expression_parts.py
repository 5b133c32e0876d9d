"""Compiles an author's expression. Its terms without symbols become coefficients, which students round."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from engine.authored.steps import StepCompiler
from engine.grading.expression_comparison import ComparisonPoints
from engine.parsing.expressions import normalize_symbol
from engine.parsing.formulas import CALCULATOR_FUNCTIONS, FormulaNode, build_operation, parse_formula
from engine.parts.handlers.choices import Misconception
from engine.parts.handlers.expression import ExpressionHandler
from engine.specs import ExpressionPart
from engine.types import ProblemError

# By convention these are never negative, so s/√n equals √(s²/n).
POSITIVE_SYMBOLS = frozenset(
    "n k df s se sd sx sy sigma lambda sxx syy sse sst ssr rss tss ess mse rmse r2 vif".split()  # noqa: SIM905
)
_STUDENT_OPERATIONS = {"add", "subtract", "multiply", "divide", "power", "negate", *CALCULATOR_FUNCTIONS}


def build_expression_handler(
    part: ExpressionPart, field: str, steps: StepCompiler, settings: Mapping[str, Any]
) -> ExpressionHandler:
    _validate_symbols(part, field)
    compiler = _ExpressionCompiler(part.symbols, steps)
    positive = part.positive or [name for name in part.symbols if normalize_symbol(name) in POSITIVE_SYMBOLS]
    mistakes = [
        (
            compiler.compile_expression(wrong.formula, f"{field}.mistakes.{index}.formula"),
            Misconception(
                f"{part.name}_mistake_{index + 1}",
                wrong.label or f"Wrote {wrong.formula}"[:80],
                wrong.feedback,
            ),
        )
        for index, wrong in enumerate(part.mistakes)
    ]
    handler = ExpressionHandler(
        part.name,
        expression=compiler.compile_expression(part.expression, f"{field}.expression"),
        symbols=part.symbols,
        points=ComparisonPoints(part.symbols, positive),
        mistakes=mistakes,
        tolerance=part.tolerance,
        working=part.solution,
        verbatim=True,
        **settings,
    )
    is_constant = not handler.list_coefficients()
    if is_constant and not np.isfinite(handler.points.evaluate_expression(handler.expression, {})).any():
        raise ProblemError((f"{field}.expression", "this has no value, whatever the symbols are"))
    return handler


def _validate_symbols(part: ExpressionPart, field: str) -> None:
    spellings = dict.fromkeys([*CALCULATOR_FUNCTIONS, "log"], "a function")
    for symbol in part.symbols:
        if other := spellings.get(normalize_symbol(symbol)):
            message = f"“{symbol}” reads the same as {other}, since case and _ are ignored; rename it"
            raise ProblemError((f"{field}.symbols", message))
        spellings[normalize_symbol(symbol)] = f"“{symbol}”"
    if unknown := set(part.positive) - set(part.symbols):
        raise ProblemError((f"{field}.positive", f"“{min(unknown)}” is not one of the symbols"))


class _ExpressionCompiler:
    def __init__(self, symbols: tuple[str, ...], steps: StepCompiler) -> None:
        self._symbols = symbols
        self._steps = steps

    def compile_expression(self, text: str, field: str) -> FormulaNode:
        expression = self._steps.parse_expression(text, field, self._symbols)
        if expression.is_column:
            raise ProblemError((field, "this uses a column of the data; add its name to the symbols"))
        return self._extract_coefficients(expression, field)

    def _extract_coefficients(self, node: FormulaNode, field: str) -> FormulaNode:
        """Replace each largest term of `node` that has values of the variant, and no symbol, with a name."""
        if node.names and node.names.isdisjoint(self._symbols):
            is_quantity = node.operation == "name" and node.text in self._steps.quantity_names
            return node if is_quantity else FormulaNode("name", text=self._steps.register_hidden_step(node))
        if node.operands and node.operation not in _STUDENT_OPERATIONS:
            functions = ", ".join(CALCULATOR_FUNCTIONS)
            raise ProblemError((field, f"students can apply only + - * / ^ and {functions} to symbols"))
        if node.operation in ("multiply", "divide"):
            node = self._gather_constant_factors(node)
        return replace(
            node, operands=tuple(self._extract_coefficients(term, field) for term in node.operands)
        )

    def _gather_constant_factors(self, product: FormulaNode) -> FormulaNode:
        """Rewrite `x * a / c` as `(a / c) * x`, whose first factor is the number that a student writes."""
        factors = list(_iter_factors(product))
        constants = [factor for factor in factors if factor[1].names.isdisjoint(self._symbols)]
        if not any(term.names for _, term in constants):
            return product
        constants.sort(key=lambda factor: factor[0] == "divide")
        if constants[0][0] == "divide":
            constants.insert(0, ("multiply", parse_formula("1")))
        others = [factor for factor in factors if not factor[1].names.isdisjoint(self._symbols)]
        coefficient = _join_factors(constants[0][1], constants[1:])
        return _join_factors(coefficient, others)


def _iter_factors(node: FormulaNode, operation: str = "multiply") -> Iterator[tuple[str, FormulaNode]]:
    """Yield each factor of `node`, with the operation that applies it. A divisor is not split."""
    if operation == "multiply" and node.operation in ("multiply", "divide"):
        yield from _iter_factors(node.operands[0])
        yield from _iter_factors(node.operands[1], node.operation)
    else:
        yield operation, node


def _join_factors(first: FormulaNode, factors: list[tuple[str, FormulaNode]]) -> FormulaNode:
    return reduce(lambda product, factor: build_operation(factor[0], product, factor[1]), factors, first)
