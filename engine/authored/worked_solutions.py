"""Worked solutions for authors' formulas: symbolic form, substituted values and result."""

from collections.abc import Callable

from engine.authored.steps import StepCompiler
from engine.evaluation.context import VariantContext
from engine.parsing.formulas import FormulaNode
from engine.rendering.worked_solutions import MAX_WORKED_ROWS
from engine.text import data_table, render_inline

_GREEK = {"alpha", "beta", "gamma", "delta", "epsilon", "lambda", "mu", "rho", "sigma", "tau", "theta"}
_PATTERNS = {
    "add": "%s + %s",
    "subtract": "%s - %s",
    "multiply": r"%s \times %s",
    "divide": r"\frac{ %s }{ %s }",
    "power": "{ %s }^{ %s }",
    "negate": "-%s",
    "sqrt": r"\sqrt{ %s }",
    "abs": r"\left| %s \right|",
    "sum": r"\sum %s",
    "and": r"%s \text{ and } %s",
    "or": r"%s \text{ or } %s",
    "not": r"\text{not } %s",
}
# Each operation's precedence, then the minimum precedence of each unparenthesized operand.
_PRECEDENCE = {
    "or": (1, 1, 1),
    "and": (2, 2, 2),
    "not": (3, 3),
    "comparison": (4,),
    "add": (5, 5, 6),
    "subtract": (5, 5, 6),
    "negate": (5, 6),
    "sum": (5.5, 7),
    "multiply": (6, 6, 6),
    "divide": (7,),
    "power": (8, 9, 0),
}
_ATOM_PRECEDENCE = (9,)


def build_equation_template(name: str, steps: StepCompiler) -> str:
    """Return the worked-solution template of the formula `name`, with placeholders for its values."""
    formula = steps.formulas[name]
    symbolic = _format_tex(formula, _format_name_node)
    if formula.is_column:
        return f"${_format_symbol(name)} = {symbolic}$, row by row."

    def format_placeholder(term: FormulaNode) -> str | None:
        is_summary = not term.is_column and any(operand.is_column for operand in term.operands)
        if is_summary or term.operation == "name":
            return f"{{{{{steps.register_hidden_step(term) if is_summary else term.text}:()}}}}"
        return None

    sides = [symbolic] if formula.operands or formula.names else []
    if formula.names and formula.operands and not format_placeholder(formula):
        sides.append(_format_tex(formula, format_placeholder))
    lines = r" \\ &= ".join([*sides, f"{{{{{name}}}}}"])
    return rf"$$\begin{{aligned}} {_format_symbol(name)} &= {lines} \end{{aligned}}$$"


def render_column_table(name: str, context: VariantContext) -> str:
    values = context[name][:MAX_WORKED_ROWS]
    columns = {
        "Row": list(range(1, len(values) + 1)),
        render_inline(f"${_format_symbol(name).strip()}$"): values,
    }
    return data_table(columns, row_headers=True)


def _format_name_node(term: FormulaNode) -> str | None:
    return _format_symbol(term.text) if term.operation == "name" else None


def _format_symbol(name: str) -> str:
    if name in _GREEK:
        return "\\" + name + " "
    if len(name) == 1:
        return name
    if name[1:].isdigit():
        return f"{name[0]}_{{{name[1:]}}}"
    return rf"\text{{{name.replace('_', ' ')}}}"


def _format_tex(formula: FormulaNode, substitute: Callable[[FormulaNode], str | None]) -> str:
    if (replacement := substitute(formula)) is not None:
        return replacement
    min_precedences = _PRECEDENCE.get(formula.operation, _ATOM_PRECEDENCE)[1:]
    operands = []
    for index, operand in enumerate(formula.operands):
        tex = _format_tex(operand, substitute)
        precedence = (
            _ATOM_PRECEDENCE[0]
            if substitute(operand)
            else _PRECEDENCE.get(operand.operation, _ATOM_PRECEDENCE)[0]
        )
        operands.append(
            rf"\left( {tex} \right)"
            if index < len(min_precedences) and precedence < min_precedences[index]
            else tex
        )
    match formula.operation:
        case "number":
            return rf"\text{{{formula.text}}}" if "e" in formula.text.lower() else formula.text
        case "item":
            return f"{{ {operands[0]} }}_{{{formula.text}}}"
        case "comparison":
            return operands[0] + "".join(
                f" {sign} {side}" for sign, side in zip(formula.text, operands[1:], strict=True)
            )
        case operation if operation in _PATTERNS:
            return _PATTERNS[operation] % tuple(operands)
    return rf"\text{{{formula.operation.replace('_', ' ')}}}\left( {', '.join(operands)} \right)"
