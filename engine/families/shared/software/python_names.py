"""Translates a model formula to the syntax and the coefficient names of statsmodels."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

from engine.parsing.model_expressions import ModelExpression, format_r_number
from engine.parsing.model_formulas import ModelVariable
from engine.stats.design import Design

_FUNCTIONS = {"I": "I", "pmax": "np.maximum", "pmin": "np.minimum"}
# A column with one of these names would hide something that formulas use.
_RESERVED_NAMES = ("C", "I", "np", "Treatment", "Intercept")


def build_identifiers(columns: Iterable[str]) -> dict[str, str]:
    """Map each of `columns` to a distinct name that a statsmodels formula can use unquoted."""
    columns, identifiers = list(columns), dict[str, str]()
    for column in columns:
        name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", column)).strip("_")
        name = name if name.isidentifier() else "x_" + re.sub(r"\W", "", name, flags=re.ASCII)
        taken = {*_RESERVED_NAMES, *identifiers.values(), *columns} - ({column} - {*_RESERVED_NAMES})
        while name in taken or keyword.iskeyword(name):
            name += "_"
        identifiers[column] = name
    return identifiers


def quote_string(text: str) -> str:
    """Return `text` as a string literal that both R and Python read."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


class PythonFormula:
    def __init__(self, design: Design, identifiers: dict[str, str] | None = None) -> None:
        self._design = design
        self._identifiers = identifiers or build_identifiers(design.formula.columns)

    def format_response(self) -> str:
        response = self._design.formula.response
        source = self._format_variable(response)
        return f"I(1 * {source[1:]})" if response.is_logical else source

    def format_formula(self) -> str:
        terms = ["0"] * (not self._design.formula.has_intercept) + self.list_term_labels()
        return f"{self.format_response()} ~ {' + '.join(terms) or '1'}"

    def list_term_labels(self) -> list[str]:
        return [":".join(map(self._format_variable, term)) for term in self._design.formula.terms]

    def list_column_names(self) -> list[str]:
        design = self._design
        coded = {
            (index, *factor)
            for index, column in zip(design.term_indices, design.columns, strict=True)
            for factor in column
        }
        names = []
        for index, column in zip(design.term_indices, design.columns, strict=True):
            pieces = []
            for variable, level in column:
                pieces.append(self._format_variable(variable))
                if level:  # T marks a contrast with the reference level
                    prefix = "" if (index, variable, design.factors[variable][0]) in coded else "T."
                    pieces[-1] += f"[{prefix}{level.label.title() if variable.is_logical else level.label}]"
            names.append(":".join(pieces) or "Intercept")
        return names

    def _format_variable(self, variable: ModelVariable) -> str:
        node = variable.expression
        source = self._format_expression(node)
        if variable.reference is not None:
            is_number = all(
                level.label == format_r_number(level.code) for level in self._design.factors[variable]
            )
            return f"C({source}, Treatment({variable.reference if is_number else repr(variable.reference)}))"
        if variable.is_factor:
            return f"C({source})"
        if node.kind in ("name", "call"):
            return source
        return f"I{source}" if node.kind == "group" else f"I({source})"

    def _format_expression(self, node: ModelExpression) -> str:
        operands = [self._format_expression(operand) for operand in node.operands]
        match node.kind:
            case "binary":
                return f" {node.text.replace('^', '**')} ".join(operands)
            case "unary":  # NumPy refuses a negative integer power of an integer column
                return node.text + operands[0] + ".0" * operands[0].isdecimal()
            case "group":
                return f"({operands[0]})"
            case "call":
                return f"{_FUNCTIONS.get(node.text, f'np.{node.text}')}({', '.join(operands)})"
            case "name":
                return self._identifiers[node.text]
        return format_r_number(float(node.text))
