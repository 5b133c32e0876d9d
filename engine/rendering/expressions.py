"""Formats a parsed expression as MathML, and as text that parses back to it.

The MathML is written directly, since students' input must not reach the TeX parser or its cache.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from engine.parsing.expressions import EULER_SYMBOL, GREEK_LETTERS
from engine.parsing.formulas import FormulaNode
from engine.text import Html

_SYMBOL = re.compile(r"(?P<base>.+?)_?(?P<accent>bar|hat)?_?(?P<index>\d+|(?<=^S)[xy]{2}|(?<=^S_)[xy]{2})?")
_ACCENTS = {"bar": "¯", "hat": "^"}
_ATOM_PRECEDENCE = 5
_PRECEDENCES = {"add": 1, "subtract": 1, "negate": 2, "multiply": 3, "divide": 3, "power": 4}


class _OutputStyle(NamedTuple):
    # By operation: the pattern, then the minimum precedence of each operand that needs no brackets.
    patterns: Mapping[str, tuple[str, *tuple[int, ...]]]
    brackets: str
    call: str
    format_leaf: Callable[[FormulaNode], str]


def _format_mathml_leaf(leaf: FormulaNode) -> str:
    if leaf.operation == "number":
        return f"<mn>{leaf.text}</mn>"
    symbol = _SYMBOL.fullmatch(leaf.text.replace(EULER_SYMBOL, "e"))
    assert symbol, f"symbol {leaf.text!r} is empty"
    markup = f"<mi>{GREEK_LETTERS.get(symbol['base'], symbol['base'])}</mi>"
    if accent := symbol["accent"]:
        markup = f'<mover accent="true">{markup}<mo stretchy="false">{_ACCENTS[accent]}</mo></mover>'
    if index := symbol["index"]:
        markup = f"<msub>{markup}{f'<mn>{index}</mn>' if index.isdigit() else f'<mi>{index}</mi>'}</msub>"
    return markup


_TEXT = _OutputStyle(
    {
        "add": ("%s + %s", 1, 3),
        "subtract": ("%s − %s", 1, 3),
        "negate": ("−%s", 3),
        "multiply": ("%s × %s", 2, 3),
        "coefficient": ("%s%s", 2, 3),
        "divide": ("%s / %s", 2, 4),
        "power": ("%s^%s", 5, 5),
    },
    "(%s)",
    "%s(%s)",
    lambda leaf: leaf.text.replace(EULER_SYMBOL, "e"),
)
_MATHML = _OutputStyle(
    {
        "add": ("<mrow>%s<mo>+</mo>%s</mrow>", 1, 3),
        "subtract": ("<mrow>%s<mo>−</mo>%s</mrow>", 1, 3),
        "negate": ("<mrow><mo>−</mo>%s</mrow>", 3),
        "multiply": ("<mrow>%s<mo>⋅</mo>%s</mrow>", 2, 3),
        "coefficient": ("<mrow>%s%s</mrow>", 2, 3),
        "divide": ("<mfrac>%s%s</mfrac>", 0, 0),
        "power": ("<msup>%s%s</msup>", 5, 0),
        "sqrt": ("<msqrt>%s</msqrt>", 0),
        "abs": ("<mrow><mo>|</mo>%s<mo>|</mo></mrow>", 0),
    },
    "<mrow><mo>(</mo>%s<mo>)</mo></mrow>",
    "<mrow><mi>%s</mi><mrow><mo>(</mo>%s<mo>)</mo></mrow></mrow>",
    _format_mathml_leaf,
)


def format_expression(expression: FormulaNode) -> str:
    return _format_node(expression, _TEXT)


def render_expression(expression: FormulaNode) -> Html:
    """Return `expression` as MathML. Its names are identifiers, so they need no escaping."""
    return Html(f'<math displaystyle="true">{_format_node(expression, _MATHML)}</math>')


def _is_coefficient_product(node: FormulaNode) -> bool:
    """Return whether `node` is like 0.6x or 3x², which need no sign. 2e1 would be one number."""
    if node.operation != "multiply":
        return False
    left, right = node.operands
    number = left.operands[0] if left.operation == "negate" else left
    symbol = right.operands[0] if right.operation == "power" else right
    return number.operation == "number" and symbol.operation == "name" and symbol.text[0] not in "eE"


def _format_node(node: FormulaNode, style: _OutputStyle, min_precedence: int = 0) -> str:
    if not node.operands:
        return style.format_leaf(node)
    if node.operation not in style.patterns:
        return style.call % (node.operation, _format_node(node.operands[0], style))
    pattern, *minimums = style.patterns["coefficient" if _is_coefficient_product(node) else node.operation]
    text = pattern % tuple(
        _format_node(operand, style, minimum)
        for operand, minimum in zip(node.operands, minimums, strict=True)
    )
    needs_brackets = _PRECEDENCES.get(node.operation, _ATOM_PRECEDENCE) < min_precedence
    return style.brackets % text if needs_brackets else text
