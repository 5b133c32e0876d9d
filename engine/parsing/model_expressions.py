"""The expression trees of model formulas: R's syntax, R's way of printing them, and their values."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from engine.parsing.formulas import FormulaError

MAX_MODEL_LENGTH = 2000
MAX_MODEL_DEPTH = 100

# The precedence is R's.
_GRAMMAR = r"""
formula: comparison "~" comparison
?comparison: sum | sum COMPARE sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: interaction | product (TIMES | OVER) interaction -> binary
?interaction: signed | interaction COLON signed -> binary
?signed: raised | (PLUS | MINUS) signed -> unary
?raised: atom | atom POWER signed -> binary
?atom: NUMBER -> number | STRING -> string | (NAME | QUOTED_NAME) -> name | "(" comparison ")" -> group
     | NAME "(" argument ("," argument)* ")" -> call
?argument: comparison | NAME "=" comparison -> keyword

COMPARE.2: "<=" | ">=" | "==" | "!=" | "<" | ">"
PLUS: "+"
MINUS: "-" | "−" | "–"
TIMES: "*" | "×"
OVER: "/"
COLON: ":"
POWER.2: "^" | "**"
NUMBER.2: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /([^\W\d]|\.)[\w.]*/
QUOTED_NAME: /`[^`]+`/
STRING: /"[^"]*"|'[^']*'|[“‘][^”’]*[”’]/
%ignore /\s+/
"""
_OPERATOR_ALIASES = {"−": "-", "–": "-", "×": "*", "**": "^"}
_RESERVED_WORDS = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
}
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power} | COMPARISONS
# Each name with its function and its number of arguments.
MODEL_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "I": (np.positive, 1),
    "log": (np.log, 1),
    "log10": (np.log10, 1),
    "log2": (np.log2, 1),
    "log1p": (np.log1p, 1),
    "exp": (np.exp, 1),
    "sqrt": (np.sqrt, 1),
    "abs": (np.abs, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "pmax": (np.maximum, 2),
    "pmin": (np.minimum, 2),
}


class ModelExpression(NamedTuple):
    """A tree node. `text` is the operator, the function, the keyword, or the leaf's name or literal."""

    kind: str  # "binary", "unary", "group", "call", "keyword", "name", "number" or "string"
    text: str = ""
    operands: tuple[ModelExpression, ...] = ()

    def iter_nodes(self) -> Iterator[ModelExpression]:
        yield self
        for operand in self.operands:
            yield from operand.iter_nodes()

    def format_source(self) -> str:
        """Return the expression as R's `deparse` prints it, which is how R names a term."""
        operands = [operand.format_source() for operand in self.operands]
        match self.kind:
            case "binary":
                return (self.text if self.text in "/^:" else f" {self.text} ").join(operands)
            case "unary":
                return self.text + operands[0]
            case "group" | "call":
                return f"{self.text}({', '.join(operands)})"
            case "keyword":
                return f"{self.text} = {operands[0]}"
            case "name":
                return quote_name(self.text)
            case "number":
                return format_r_number(float(self.text))
        return f'"{self.text}"'

    def evaluate(self, columns: Mapping[str, Any]) -> Any:
        """Evaluate on `columns`, float arrays of one shape. Numeric errors give NaN or inf."""
        if self.kind in ("name", "number"):
            return columns[self.text] if self.kind == "name" else np.float64(self.text)
        operands = [operand.evaluate(columns) for operand in self.operands]
        with np.errstate(all="ignore"):
            if self.kind == "binary":
                return np.asarray(_OPERATORS[self.text](*operands), dtype=float)
            if self.kind == "call":
                return MODEL_FUNCTIONS[self.text][0](*operands)
        return -operands[0] if self.text == "-" else operands[0]


def quote_name(column: str) -> str:
    """Return `column` as a formula writes it: in backticks, unless it is a syntactic name in R."""
    is_syntactic = re.fullmatch(r"([^\W\d_]|\.(?!\d))[\w.]*", column) and column not in _RESERVED_WORDS
    return column if is_syntactic else f"`{column}`"


def format_r_number(value: float) -> str:
    """Format `value` as R does: to 15 significant digits, in scientific notation where that is shorter."""
    fixed = np.format_float_positional(value + 0.0, 15, fractional=False, trim="-")
    scientific = np.format_float_scientific(value, 14, trim="-")
    return scientific if len(scientific) < len(fixed) else fixed


def parse_sides(text: str) -> tuple[ModelExpression, ModelExpression]:
    """Return the expressions left and right of the `~` in `text`. Raise FormulaError on a syntax error."""
    if len(text) > MAX_MODEL_LENGTH:
        raise FormulaError(f"This is longer than {MAX_MODEL_LENGTH:,} characters.")
    if "~" not in text or text.lstrip().startswith("~"):
        raise FormulaError("Write the response, then ~, then the terms, as in price ~ area + district.")
    try:
        left, right = _get_parser().parse(text).children
    except UnexpectedCharacters as error:
        raise FormulaError(
            f"“{error.char}” cannot be used here. Put a column's name in backticks if it has such a sign."
        ) from None
    except UnexpectedToken as error:
        raise FormulaError(_describe_unexpected_token(error.token)) from None
    return _build_expression(left, 0), _build_expression(right, 0)


@cache
def _get_parser() -> Lark:
    return Lark(_GRAMMAR, start="formula", parser="lalr", lexer="basic")


def _describe_unexpected_token(token: Token) -> str:
    if token.type == "$END":
        return "A term or a closing bracket is missing at the end."
    if token.type in ("NUMBER", "NAME", "QUOTED_NAME"):
        return (
            f"An operator such as + is missing before “{token}”. "
            "A name with spaces goes in backticks, as in `floor area`."
        )
    return f"“{token}” is out of place."


def _build_expression(tree: Any, depth: int) -> ModelExpression:
    if depth > MAX_MODEL_DEPTH:
        raise FormulaError(f"This has more than {MAX_MODEL_DEPTH} operations, one inside another.")
    token = next((child for child in tree.children if isinstance(child, Token)), None)
    text = "" if token is None else str(token)
    is_quoted = token is not None and token.type in ("STRING", "QUOTED_NAME")
    return ModelExpression(
        str(tree.data),
        text[1:-1] if is_quoted else _OPERATOR_ALIASES.get(text, text),
        tuple(_build_expression(child, depth + 1) for child in tree.children if isinstance(child, Tree)),
    )
