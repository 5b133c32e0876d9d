"""Expands a model formula, such as `log(price) ~ area * district`, to its terms, in R's order."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from engine.parsing.formulas import FormulaError
from engine.parsing.model_expressions import (
    COMPARISONS,
    MODEL_FUNCTIONS,
    ModelExpression,
    format_r_number,
    parse_sides,
    quote_name,
)

__all__ = ["MAX_COEFFICIENTS", "ModelFormula", "ModelVariable", "Term", "parse_model_formula", "quote_name"]

MAX_COEFFICIENTS = 60
# Before terms are removed, as in .^2 - a:b. It bounds the time of an expansion.
_MAX_EXPANDED_TERMS = 500
_FACTOR_FUNCTIONS = ("factor", "as.factor", "relevel")
_CENTRING_ADVICE = "Subtract a number instead, as in I(x - 50)."
_FUNCTION_ADVICE = {
    "poly": "Write each power, as in x + I(x^2).",
    "scale": _CENTRING_ADVICE,
    "mean": _CENTRING_ADVICE,
    "ln": "The natural logarithm is log.",
    "np.log": "The natural logarithm is log.",
    "C": "Write factor.",
}


@dataclass(frozen=True)
class ModelVariable:
    """One operand of a term: a column, or a function of columns."""

    name: str  # as R prints it
    expression: ModelExpression = field(compare=False)  # for `factor` and `relevel`, the column alone
    is_factor: bool = False  # by `factor` or `relevel`. A column of text is a factor without them.
    reference: str | None = None  # from `relevel`

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.text for node in self.expression.iter_nodes() if node.kind == "name"))

    @property
    def is_column(self) -> bool:
        return self.expression.kind == "name"

    @property
    def is_logical(self) -> bool:
        """Whether it is a comparison, which R codes as a factor with the levels FALSE and TRUE."""
        node = self.expression
        while node.kind == "group" or (node.kind, node.text) == ("call", "I"):
            [node] = node.operands
        return node.kind == "binary" and node.text in COMPARISONS

    @property
    def is_polynomial(self) -> bool:
        """Whether it has no division and no function but `I`, so that its values need no rounding."""
        nodes = self.expression.iter_nodes()
        return not any(
            node.text != "I" if node.kind == "call" else node[:2] == ("binary", "/") for node in nodes
        )

    @property
    def function(self) -> str:
        """The name of the function, if the variable is one function of one column, such as `log(price)`."""
        kind, text, operands = self.expression
        return text if kind == "call" and [operand.kind for operand in operands] == ["name"] else ""


type Term = tuple[ModelVariable, ...]


@dataclass(frozen=True)
class ModelFormula:
    text: str  # as R prints it, with `.` expanded
    response: ModelVariable
    terms: tuple[Term, ...]  # main effects, then interactions of two variables, and so on
    has_intercept: bool

    @cached_property
    def variables(self) -> tuple[ModelVariable, ...]:
        """The variables of `terms`, without the response."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @cached_property
    def predictor_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for variable in self.variables for column in variable.columns))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The data columns that the model reads: those of its terms, then those of its response."""
        return tuple(dict.fromkeys((*self.predictor_columns, *self.response.columns)))

    @property
    def factor_columns(self) -> tuple[str, ...]:
        """The columns inside `factor` or `relevel`."""
        return tuple(variable.columns[0] for variable in self.variables if variable.is_factor)


def format_term(term: Term) -> str:
    return ":".join(variable.name for variable in term)


def parse_model_formula(text: str, column_names: Collection[str]) -> ModelFormula:
    """Parse `text`, which may use `column_names` in any letter case. Raise FormulaError if it is invalid."""
    left, right = parse_sides(text)
    expander = _TermExpander(column_names, left)
    expanded = sorted(expander.expand_terms(right, is_added=True), key=len)
    if len(expanded) > MAX_COEFFICIENTS:
        raise FormulaError(f"This has {len(expanded)} terms. The limit is {MAX_COEFFICIENTS} coefficients.")
    response, variables = expander.response, list(expander.variables)
    terms = [tuple(sorted(term, key=variables.index)) for term in expanded]
    if any(response in term for term in terms):
        raise FormulaError(f"{response.name} is the response, so it cannot also be a term.")
    used = list(dict.fromkeys(variable for term in terms for variable in term))
    if expander.has_dot or len(used) < len(variables):
        # Students get only the columns in use, so the formula that they are shown must name no other.
        terms = [tuple(sorted(term, key=used.index)) for term in terms]
        source = " + ".join(["0"] * (not expander.has_intercept) + list(map(format_term, terms))) or "1"
    else:
        source = expander.resolve_names(right, "").format_source()
    return ModelFormula(f"{response.name} ~ {source}", response, tuple(terms), expander.has_intercept)


type _TermList = list[frozenset[ModelVariable]]


class _TermExpander:
    def __init__(self, column_names: Collection[str], left: ModelExpression) -> None:
        self._column_names = column_names
        self.response = self._build_variable(left)
        if self.response.is_factor:
            raise FormulaError(f"The response {self.response.name} cannot be wrapped in factor or relevel.")
        self.variables: dict[ModelVariable, None] = {}  # in order of first appearance
        self.has_intercept = True
        self.has_dot = False

    def expand_terms(self, node: ModelExpression, is_added: bool) -> _TermList:
        """Return the terms of `node`. `is_added` is false under an odd number of minus signs."""
        match node:
            case ModelExpression("group") | ModelExpression("unary", "+"):
                return self.expand_terms(node.operands[0], is_added)
            case ModelExpression("unary"):
                self.expand_terms(node.operands[0], not is_added)
                return []
            case ModelExpression("number", text) if float(text) in (0, 1):
                self.has_intercept = bool(float(text)) == is_added
                return []
            case ModelExpression("number", text):
                raise FormulaError(f"{text} cannot be a term. Put arithmetic inside I(), as in I(x/{text}).")
            case ModelExpression("name", "."):
                self.has_dot = True
                columns = (name for name in self._column_names if name not in self.response.columns)
                return [self._register_variable(ModelExpression("name", name)) for name in columns]
            case ModelExpression("binary", "^"):
                return self._expand_power(node, is_added)
            case ModelExpression("binary", operator, (left, right)) if operator not in COMPARISONS:
                first = self.expand_terms(left, is_added)
                second = self.expand_terms(right, is_added != (operator == "-"))
                if operator in "*:/" and not (first and second):
                    source = node.format_source()
                    raise FormulaError(f"{source} is not an interaction. For arithmetic, write I({source}).")
                return _combine_terms(operator, first, second)
        return [self._register_variable(node)]

    def _expand_power(self, node: ModelExpression, is_added: bool) -> _TermList:
        base, exponent = node.operands
        terms = expanded = self.expand_terms(base, is_added)
        degree = float(exponent.text) if exponent.kind == "number" else 0
        # R reads x^2 as x without a warning, which no author intends.
        if len(terms) < 2 or degree < 2 or not degree.is_integer():
            source = node.format_source()
            raise FormulaError(
                f"In {source}, ^ crosses terms, as in (a + b + c)^2. For a power, write I({source})."
            )
        for _ in range(min(int(degree), len(terms)) - 1):
            expanded = _combine_terms(":", terms, expanded)
        return expanded

    def _register_variable(self, node: ModelExpression) -> frozenset[ModelVariable]:
        variable = self._build_variable(node)
        self.variables.setdefault(variable)
        return frozenset([variable])

    def _build_variable(self, node: ModelExpression) -> ModelVariable:
        node = self.resolve_names(node, node.format_source())
        name = node.format_source()
        if node.kind == "call" and node.text in _FACTOR_FUNCTIONS:
            return _build_factor(node, name)
        for inner in node.iter_nodes():
            _validate_arithmetic(inner, name)
        if not (variable := ModelVariable(name, node)).columns:
            raise FormulaError(f"The term {name} uses no column.")
        return variable

    def resolve_names(self, node: ModelExpression, term: str) -> ModelExpression:
        """Return `node` with each name spelt as in the data. Errors mention `term`."""
        if node.kind != "name":
            return node._replace(operands=tuple(self.resolve_names(inner, term) for inner in node.operands))
        if node.text in self._column_names:
            return node
        by_folded_name = {name.casefold(): name for name in self._column_names}
        if column := by_folded_name.get(node.text.casefold()):
            return node._replace(text=column)
        close = get_close_matches(node.text.casefold(), by_folded_name, n=1)
        advice = (
            f"Did you mean {quote_name(by_folded_name[close[0]])}?"
            if close
            else f"Its columns are {', '.join(map(quote_name, self._column_names))}."
        )
        raise FormulaError(f"In the term {term}, the data has no column “{node.text}”. {advice}")


def _combine_terms(operator: str, left: _TermList, right: _TermList) -> _TermList:
    if operator == "-":
        return [term for term in left if term not in right]
    terms: Iterable[frozenset[ModelVariable]] = left + right
    if operator == "/":
        terms = left + [term.union(*left) for term in right]
    elif operator != "+":
        terms = (left + right) * (operator == "*") + [first | second for first in left for second in right]
    if len(distinct := list(dict.fromkeys(terms))) > _MAX_EXPANDED_TERMS:
        raise FormulaError(
            f"This expands to over {_MAX_EXPANDED_TERMS} terms. The limit is {MAX_COEFFICIENTS} coefficients."
        )
    return distinct


def _build_factor(node: ModelExpression, name: str) -> ModelVariable:
    column, *arguments = node.operands
    reference: str | None = None
    if node.text == "relevel":
        if column.kind == "call" and column.text in ("factor", "as.factor") and len(column.operands) == 1:
            [column] = column.operands
        if [argument[:2] for argument in arguments] == [("keyword", "ref")]:
            arguments = list(arguments[0].operands)
        # In R, a number here is the position of a level, which is easily taken for its value.
        if [argument.kind for argument in arguments] != ["string"]:
            advice = 'Give the reference level in quotes, as in relevel(district, ref = "south").'
            raise FormulaError(f"The term {name} cannot be read. {advice}")
        reference = arguments.pop().text
    if column.kind != "name" or arguments:
        raise FormulaError(f"In the term {name}, {node.text} takes one column, as in factor(district).")
    return ModelVariable(name, column, is_factor=True, reference=reference)


def _validate_arithmetic(node: ModelExpression, term: str) -> None:
    if node.kind in ("string", "keyword") or (node.kind, node.text) == ("binary", ":"):
        raise FormulaError(f"In the term {term}, {node.format_source()} is not a number or a column.")
    if node.kind == "number" and float(node.text) > 1e15:
        raise FormulaError(f"In the term {term}, {node.text} is above the limit of {format_r_number(1e15)}.")
    if node.kind != "call":
        return
    if node.text in _FACTOR_FUNCTIONS:
        raise FormulaError(f"In the term {term}, {node.text} cannot be used inside arithmetic.")
    if node.text not in MODEL_FUNCTIONS:
        names = ", ".join((*MODEL_FUNCTIONS, *_FACTOR_FUNCTIONS))
        advice = _FUNCTION_ADVICE.get(node.text, f"You can use: {names}.")
        raise FormulaError(f"In the term {term}, there is no function “{node.text}”. {advice}")
    if (count := MODEL_FUNCTIONS[node.text][1]) != len(node.operands):
        raise FormulaError(
            f"In the term {term}, {node.text} takes {count} value{'s' * (count > 1)}, not "
            f"{len(node.operands)}."
        )
