"""The one grammar for students' arithmetic and authors' formulas, evaluated in float64 over arrays."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy  # `scipy.special` loads on first use, which keeps the commands quick to start
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

MAX_LENGTH = 500
MAX_DEPTH = 60

_GRAMMAR = r"""
?either: both | either "or" both -> or
?both: denial | both "and" denial -> and
?denial: comparison | "not" denial -> not
?comparison: sum (COMPARE sum)*
?sum: product | sum "+" product -> add | sum _MINUS product -> subtract
?product: signed | product _TIMES signed -> multiply | product _OVER signed -> divide
        | product factor -> beside
?factor: enclosed | enclosed _POWER signed -> power
?signed: raised | _MINUS signed -> negate | "+" signed
?raised: atom | atom _POWER signed -> power
?atom: NUMBER -> number | NAME -> name | NAME "[" NUMBER "]" -> item | enclosed
?enclosed: "(" either ")" -> group | FUNCTION "(" either ("," either)* ")" -> call | "√" atom -> sqrt

COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">" | "=" | "≤" | "≥" | "≠"
_MINUS: "-" | "−" | "–"
_TIMES: "*" | "×"
_OVER: "/" | "÷"
_POWER.2: "^" | "**"
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
FUNCTION.2: /(?!(and|or|not)\b)[^\W\d]\w*(?=\s*\()/
NAME: /[^\W\d]\w*/
%ignore /\s+/
"""


class FormulaError(ValueError):
    """A formula syntax or name error. The message is shown to the user."""


class FormulaFunction(NamedTuple):
    compute: Callable[..., Any]
    arguments: int = 1
    summarises: bool = False  # turns columns into one number


def _build_aggregate(compute: Callable[..., Any], **options: Any) -> FormulaFunction:
    return FormulaFunction(partial(compute, axis=0, **options), summarises=True)


def _clamp_cancellation_noise(result: Any, size: Any) -> Any:
    """Return 0 where `result` is cancellation noise relative to `size`, so 10⁻¹⁶ is not a tiny key."""
    return np.where(np.abs(result) < 1e-13 * size, 0.0, result)


def _add_values(left: Any, right: Any) -> Any:
    return _clamp_cancellation_noise(left + right, np.abs(left))


def _sum_column(column: Any) -> Any:
    return _clamp_cancellation_noise(column.sum(axis=0), np.abs(column).sum(axis=0))


def _count_rows(column: Any) -> Any:
    return np.full_like(column[0], len(column))


def round_half_up(value: Any, decimals: Any) -> Any:
    scale = 10.0 ** np.round(decimals)
    return np.sign(value) * np.floor(np.abs(value) * scale + 0.5 + 1e-9) / scale + 0.0


def _choose_value(condition: Any, then: Any, otherwise: Any) -> Any:
    return np.where(condition != 0, then, otherwise)


CALCULATOR_FUNCTIONS = {
    "sqrt": FormulaFunction(np.sqrt),
    "abs": FormulaFunction(np.abs),
    "exp": FormulaFunction(np.exp),
    "ln": FormulaFunction(np.log),
    "log10": FormulaFunction(np.log10),
}
FUNCTIONS = CALCULATOR_FUNCTIONS | {
    "round": FormulaFunction(round_half_up, 2),
    "floor": FormulaFunction(np.floor),
    "ceil": FormulaFunction(np.ceil),
    "sign": FormulaFunction(np.sign),
    "if": FormulaFunction(_choose_value, 3),
    "smaller": FormulaFunction(np.minimum, 2),
    "larger": FormulaFunction(np.maximum, 2),
    "sum": FormulaFunction(_sum_column, summarises=True),
    "mean": FormulaFunction(lambda column: _sum_column(column) / len(column), summarises=True),
    "median": _build_aggregate(np.median),
    "min": _build_aggregate(np.min),
    "max": _build_aggregate(np.max),
    "var": _build_aggregate(np.var, ddof=1),
    "sd": _build_aggregate(np.std, ddof=1),
    "count": FormulaFunction(_count_rows, summarises=True),
    "normal_cdf": FormulaFunction(lambda z: scipy.special.ndtr(z)),
    "normal_quantile": FormulaFunction(lambda p: scipy.special.ndtri(p)),
    "t_cdf": FormulaFunction(lambda t, df: scipy.special.stdtr(df, t), 2),
    "t_quantile": FormulaFunction(lambda p, df: scipy.special.stdtrit(df, p), 2),
    "f_cdf": FormulaFunction(lambda f, df1, df2: scipy.special.fdtr(df1, df2, f), 3),
    "f_quantile": FormulaFunction(lambda p, df1, df2: scipy.special.fdtri(df1, df2, p), 3),
}


def _is_equal(left: Any, right: Any) -> Any:
    """Compare with a tolerance, so that 0.1 + 0.2 equals 0.3."""
    return np.isclose(left, right, rtol=1e-12, atol=1e-14)


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": _is_equal,
    "≠": lambda left, right: ~_is_equal(left, right),
    "<": lambda left, right: (left < right) & ~_is_equal(left, right),
    ">": lambda left, right: (left > right) & ~_is_equal(left, right),
    "≤": lambda left, right: (left < right) | _is_equal(left, right),
    "≥": lambda left, right: (left > right) | _is_equal(left, right),
}
_OPERATOR_ALIASES = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": _add_values,
    "subtract": lambda left, right: _add_values(left, -right),
    "multiply": np.multiply,
    "divide": np.divide,
    "power": np.power,
    "negate": np.negative,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}


@dataclass(frozen=True, slots=True)
class FormulaNode:
    """An expression tree node. The leaves are numbers and names."""

    operation: str  # "number", "name", "item", "comparison", an operator or a function
    operands: tuple[FormulaNode, ...] = ()
    compute: Callable[..., Any] = field(default=np.positive, compare=False)
    text: str = ""  # the number, the name, the item's position or the comparison's signs
    is_column: bool = False

    @property
    def names(self) -> frozenset[str]:
        if self.operation == "name":
            return frozenset([self.text])
        return frozenset().union(*(operand.names for operand in self.operands))

    def evaluate(self, values: Mapping[str, Any]) -> np.ndarray:
        """Evaluate on `values`, each (variants,) or (rows, variants). Numeric errors give NaN or inf."""
        if self.operation == "name":
            return np.asarray(values[self.text], dtype=float)
        operands = [operand.evaluate(values) for operand in self.operands]
        with np.errstate(all="ignore"):
            return np.asarray(self.compute(*operands), dtype=float)


def build_operation(operation: str, *operands: FormulaNode) -> FormulaNode:
    """Return the node that applies `operation`, an operator or function name, to `operands`."""
    compute, _, summarises = FUNCTIONS.get(operation) or FormulaFunction(_OPERATORS[operation])
    is_column = any(operand.is_column for operand in operands) and not summarises
    return FormulaNode(operation, operands, compute, is_column=is_column)


def parse_formula(
    text: str,
    numbers: Collection[str] = (),
    columns: Collection[str] = (),
    functions: Mapping[str, FormulaFunction] = FUNCTIONS,
) -> FormulaNode:
    """Parse `text`, which may use the names in `numbers` and `columns`. Raise FormulaError if invalid."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"This is longer than {MAX_LENGTH} characters.")
    if text.count("(") != text.count(")"):
        raise FormulaError("The brackets do not match.")
    try:
        tree = _get_parser().parse(text)
    except UnexpectedCharacters as error:
        raise FormulaError(f"“{error.char}” cannot be used here.") from None
    except UnexpectedToken as error:
        raise FormulaError(_describe_unexpected_token(error.token)) from None
    return _FormulaBuilder(numbers, columns, functions).build_node(tree, 0)


@cache
def _get_parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr", lexer="basic")


def _describe_unexpected_token(token: Token) -> str:
    if token.type == "$END":
        return "Something is missing at the end."
    if token.type in ("NUMBER", "NAME"):
        return f"An operator such as * is missing before “{token}”."
    return f"“{token}” is out of place."


@dataclass(frozen=True)
class _FormulaBuilder:
    numbers: Collection[str]
    columns: Collection[str]
    functions: Mapping[str, FormulaFunction]

    def build_node(self, tree: Tree[Token], depth: int) -> FormulaNode:
        if depth > MAX_DEPTH:
            raise FormulaError(f"This has more than {MAX_DEPTH} steps, one inside another.")
        operation = str(tree.data)
        words = [str(child) for child in tree.children if isinstance(child, Token)]
        branches = [child for child in tree.children if isinstance(child, Tree)]
        operands = tuple(self.build_node(branch, depth + 1) for branch in branches)
        is_column = any(operand.is_column for operand in operands)
        match operation:
            case "group":
                return operands[0]
            case "number":
                return FormulaNode("number", compute=partial(np.float64, words[0]), text=words[0])
            case "name":
                return self._build_name(words[0])
            case "item":
                return self._build_item(*words)
            case "call":
                return self._build_call(words[0], operands, is_column)
            case "comparison":
                signs = "".join(_OPERATOR_ALIASES.get(word, word) for word in words)
                return FormulaNode(operation, operands, partial(_compare_chain, signs), signs, is_column)
            case "beside" if branches[0].data == "divide":
                raise FormulaError(
                    "A bracket straight after a division can be read two ways. Add * or brackets."
                )
        return build_operation("multiply" if operation == "beside" else operation, *operands)

    def _build_name(self, name: str) -> FormulaNode:
        if name not in self.numbers and name not in self.columns:
            raise FormulaError(
                f"“{name}” is not known.{_format_suggestion(name, [*self.numbers, *self.columns])}"
            )
        return FormulaNode("name", text=name, is_column=name in self.columns)

    def _build_item(self, name: str, position: str) -> FormulaNode:
        column = self._build_name(name)
        if not column.is_column:
            raise FormulaError(f"“{name}” is one number, so it has no [{position}].")
        if not position.isdigit() or int(position) < 1:
            raise FormulaError(f"Rows are counted in whole numbers from 1, as in {name}[1].")
        return FormulaNode("item", (column,), partial(_get_row, int(position)), position)

    def _build_call(self, name: str, operands: tuple[FormulaNode, ...], is_column: bool) -> FormulaNode:
        if name == "log":
            raise FormulaError("“log” can be read two ways. Write ln or log10.")
        if name not in self.functions:
            if name in self.numbers or name in self.columns:
                raise FormulaError(f"An operator such as * is missing after “{name}”.")
            raise FormulaError(f"There is no function “{name}”.{_format_suggestion(name, self.functions)}")
        _, arguments, summarises = self.functions[name]
        if len(operands) != arguments:
            raise FormulaError(
                f"{name}() takes {arguments} value{'s' * (arguments > 1)}, not {len(operands)}."
            )
        if summarises and not is_column:
            raise FormulaError(f"{name}() needs a column of values, not one number.")
        return build_operation(name, *operands)


def _compare_chain(signs: str, *sides: Any) -> Any:
    links = (_COMPARISONS[sign](sides[index], sides[index + 1]) for index, sign in enumerate(signs))
    return reduce(np.logical_and, links)


def _get_row(position: int, column: Any) -> Any:
    return column[position - 1] if position <= len(column) else np.full_like(column[0], np.nan)


def _format_suggestion(word: str, valid_names: Collection[str]) -> str:
    if close := get_close_matches(word.lower(), valid_names, n=1):
        return f" Did you mean “{close[0]}”?"
    return f" You can use: {', '.join(sorted(valid_names))}." if valid_names else ""
