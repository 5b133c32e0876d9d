"""What an editor can offer for a model that may not compile yet: terms to add, and coefficients to name."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from engine.families.shared.software.layout import FittedModel
from engine.families.shared.software.output import OutputColumn, OutputSpec, SoftwareOutput
from engine.parsing.formulas import FormulaError
from engine.parsing.model_expressions import parse_sides, quote_name
from engine.parsing.model_formulas import ModelFormula, format_term, parse_model_formula
from engine.stats.design import Design, sort_levels

_MAX_OFFERED_LEVELS = 12
_MAX_CROSSED_TERMS = 6


class ColumnTerms(NamedTuple):
    """The terms that can be made from one column. An empty one does not suit its values."""

    column: str
    plain: str
    logarithm: str
    square: str
    factor: str


class ModelOutline:
    """The formula `text` on `columns`. A column's values may be any sample of them, or None if unknown."""

    def __init__(self, text: str, columns: Mapping[str, Collection[Any] | None], is_logistic: bool) -> None:
        self.is_logistic = is_logistic
        self.values = {name: sort_levels({*(values or ())} - {None}) for name, values in columns.items()}
        self.formula: ModelFormula | None = None
        self.design: Design | None = None
        with suppress(FormulaError):
            self.formula = parse_model_formula(text, self.values)
            self.design = Design(self.formula, self.get_levels())

    def is_text(self, column: str) -> bool:
        return any(type(value) is str for value in self.values[column][:1])

    def get_levels(self) -> dict[str, list[Any]]:
        """Return the levels of each column that the formula treats as a factor."""
        factors = self.formula.factor_columns if self.formula else ()
        return {
            name: values
            for name, values in self.values.items()
            if values and (self.is_text(name) or name in factors)
        }

    def list_terms(self) -> list[str]:
        return list(map(format_term, self.formula.terms)) if self.formula else []

    def list_responses(self) -> list[str]:
        """Return the responses that suit the family, and the formula's own."""
        if self.is_logistic:
            names = [quote_name(name) for name, values in self.values.items() if len(values) in (0, 2)]
        else:
            offers = (self._offer_terms(name) for name in self.values if not self.is_text(name))
            names = [term for offer in offers for term in (offer.plain, offer.logarithm) if term]
        return list(dict.fromkeys([*names, *([self.formula.response.name] if self.formula else ())]))

    def list_column_terms(self) -> list[ColumnTerms]:
        response = self.formula.response.columns if self.formula else ()
        return [self._offer_terms(name) for name in self.values if name not in response]

    def _offer_terms(self, column: str) -> ColumnTerms:
        name, values = quote_name(column), self.values[column]
        if self.is_text(column):
            return ColumnTerms(column, name, "", "", "")
        is_positive, is_discrete = not values or values[0] > 0, 2 < len(values) <= _MAX_OFFERED_LEVELS
        return ColumnTerms(
            column,
            name,
            f"log({name})" * is_positive,
            f"I({name}^2)" * (len(values) != 2),
            f"factor({name})" * is_discrete,
        )

    def list_further_terms(self) -> list[str]:
        """Return the interactions of the formula's main effects, and its terms that no column offers."""
        if not self.formula:
            return []
        mains = [term[0] for term in self.formula.terms if len(term) == 1][:_MAX_CROSSED_TERMS]
        present = set(map(frozenset, self.formula.terms))
        pairs = [
            format_term(pair)
            for pair in combinations(mains, 2)
            if frozenset(pair) not in present and set(pair[0].columns).isdisjoint(pair[1].columns)
        ]
        offered = {term for offer in self.list_column_terms() for term in offer[1:]}
        return sorted([*pairs, *(term for term in self.list_terms() if term not in offered)])

    def rewrite_formula(self, response: str, added: Sequence[str], removed: Collection[str]) -> str:
        """Return the formula with `response`, if given, and other terms. Interactions go with their parts."""
        formula, terms = self.formula, list(added)
        if formula:
            response = response or formula.response.name
            kept = (
                format_term(term)
                for term in formula.terms
                if format_term(term) not in removed and not any(variable.name in removed for variable in term)
            )
            terms = list(dict.fromkeys([*kept, *added]))
        response = response or next(iter(self.list_responses()), "y")
        used = find_model_columns(f"{response} ~ 1")
        terms = [term for term in terms if used.isdisjoint(find_model_columns(f"1 ~ {term}"))]
        return (
            f"{response} ~ {' + '.join(['0'] * bool(formula and not formula.has_intercept) + terms) or '1'}"
        )

    def suggest_formula(self, skipped_columns: Collection[str] = ()) -> str:
        """Return a first formula: the last suitable column, on the first other that is not skipped."""
        responses = self.list_responses()
        response = next((name for name in reversed(self.values) if quote_name(name) in responses), None)
        predictors = [
            name
            for name, values in self.values.items()
            if name not in (response, *skipped_columns)
            and not (self.is_text(name) and len(values) > _MAX_OFFERED_LEVELS)
        ]
        predictors.sort(key=self.is_text)
        return f"{quote_name(response)} ~ {quote_name(predictors[0])}" if response and predictors else ""

    def list_output_columns(self, tables: Any) -> list[OutputColumn]:
        """Return the quantities of `tables` that can be left blank."""
        if not self.design:
            return []
        model = FittedModel(self.design, self.design, ("0", "1") * self.is_logistic)
        spec = OutputSpec.model_construct(title="", family="", tables=tables)
        return list(SoftwareOutput(model, spec, (), "r").columns.values())


def find_model_columns(text: str, side: slice = slice(None)) -> set[str]:
    """Return the columns that the formula `text` names on `side` of its ~, or none if it cannot be parsed."""
    try:
        return {
            node.text for tree in parse_sides(text)[side] for node in tree.iter_nodes() if node.kind == "name"
        }
    except FormulaError:
        return set()
