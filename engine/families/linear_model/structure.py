"""What a model's terms allow a problem to ask: its groups, lines, curves and logarithms."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import permutations

from engine.families.linear_model.spec import LinearModelSpec
from engine.parsing.model_formulas import ModelVariable, Term
from engine.stats.design import Design, Level
from engine.types import ProblemError

# The natural logarithm of each function's base.
LOG_BASES = {"log": 1.0, "log10": math.log(10), "log2": math.log(2)}


class ModelStructure:
    """Finds the variables that parts ask about: those that `spec` names, or else the first that suit."""

    def __init__(self, spec: LinearModelSpec, design: Design, reduced_design: Design | None) -> None:
        self.spec = spec
        self.design = design
        self.formula = design.formula
        self.reduced_design = reduced_design
        if reduced_design and reduced_design.formula.response != self.formula.response:
            response = self.formula.response.name
            raise ProblemError(("reduced_model", f"both models need the same response, {response}"))
        # A variable whose column has no other function in the model can change while the rest stay fixed.
        self._separate = [
            variable
            for variable in self.formula.variables
            if len(variable.columns) == 1 and self._list_variables(variable.columns[0]) == [variable]
        ]
        factors = [variable for variable in self._separate if variable in design.factors]
        numeric = [variable for variable in self.formula.variables if variable not in design.factors]
        self._groups = _select_variables(factors, spec.group, "group", "factor")
        self._predictors = _select_variables(numeric, spec.predictor, "predictor", "numeric predictor")
        lines = [variable for variable in self._predictors if variable in self._separate]
        pairs = [(x, group) for group in self._groups for x in lines if self.has_interaction(x, group)]
        interacting = [x for x in lines if self.list_partners(x)]
        self.predictor = pairs[0][0] if pairs else next(iter(interacting or lines), None)
        self.group = pairs[0][1] if pairs else next(iter(self._groups), None)
        self.levels: Sequence[Level] = design.factors[self.group] if self.group else ()
        self.level_pairs = self._list_level_pairs()

    def _list_variables(self, column: str) -> list[ModelVariable]:
        return [variable for variable in self.formula.variables if column in variable.columns]

    def list_terms(self, variable: ModelVariable) -> list[Term]:
        return [term for term in self.formula.terms if variable in term]

    def list_partners(self, variable: ModelVariable) -> list[ModelVariable]:
        """Return the variables that `variable` interacts with."""
        partners = (other for term in self.list_terms(variable) for other in term if other != variable)
        return list(dict.fromkeys(partners))

    def has_interaction(self, first: ModelVariable | None, second: ModelVariable | None) -> bool:
        return first is not None and second in self.list_partners(first)

    def list_held_columns(self, among: Collection[ModelVariable], *varied: ModelVariable | None) -> list[str]:
        """Return the columns of the variables in `among`, other than `varied`: a question must fix them."""
        columns = (column for variable in among if variable not in varied for column in variable.columns)
        return list(dict.fromkeys(columns))

    def _list_level_pairs(self) -> list[list[str]]:
        """Return the pairs of levels that a student may be asked to compare."""
        labels, requested = [level.label for level in self.levels], list(self.spec.compare_levels)
        if requested and (not set(requested) <= set(labels) or len(set(requested)) < len(requested)):
            cause = f"give different levels from {', '.join(labels)}" if labels else "the model has no factor"
            raise ProblemError(("compare_levels", cause))
        return [
            list(pair)
            for pair in permutations(labels, 2)
            if (list(pair[: len(requested)]) == requested if requested else pair[0] != labels[0])
        ]

    @property
    def is_nested(self) -> bool:
        if not (reduced := self.reduced_design):
            return False
        return (
            set(map(frozenset, reduced.formula.terms)) <= set(map(frozenset, self.formula.terms))
            and reduced.formula.has_intercept <= self.formula.has_intercept
            and len(reduced.columns) < len(self.design.columns)
        )

    @property
    def has_additive_group(self) -> bool:
        return bool(self.group and self.formula.has_intercept and not self.list_partners(self.group))

    @cached_property
    def moderator(self) -> ModelVariable | None:
        """The z of a plain `predictor * z`: both main effects, their product, and no other term of either."""
        x = self.predictor
        if x is None or not self.formula.has_intercept or len(partners := self.list_partners(x)) != 1:
            return None
        [z] = partners
        is_plain = (
            z in self._separate and self.list_partners(z) == [x] and {(x,), (z,)} <= {*self.formula.terms}
        )
        return z if is_plain and (z == self.group or z not in self.design.factors) else None

    @cached_property
    def parabola(self) -> tuple[ModelVariable, ModelVariable] | None:
        """The variables x and I(x^2), where those main effects are all that x does."""
        for x in self._predictors:
            squares = (f"I({x.name}^2)", f"I({x.name} * {x.name})")
            others = [variable for variable in self._list_variables(x.columns[0]) if variable != x]
            if x.is_column and len(others) == 1 and others[0].name in squares:
                [square] = others
                if not (self.list_partners(x) or self.list_partners(square)):
                    return x, square
        return None

    @cached_property
    def readable_terms(self) -> dict[str, tuple[ModelVariable, Level | None]]:
        """The coefficients that are an effect by themselves: of one unit, of a logarithm, or of a level."""
        return {
            name: column[0]
            for name, column in zip(self.design.column_names, self.design.columns, strict=True)
            if len(column) == 1
            and (variable := column[0][0]) in self._separate
            and not self.list_partners(variable)
            and (variable.is_column or variable.function in LOG_BASES)
            and (self.formula.has_intercept or variable not in self.design.factors)
        }


def _select_variables(
    variables: list[ModelVariable], column: str | None, field: str, noun: str
) -> list[ModelVariable]:
    if column is None:
        return variables
    selected = [
        variable for variable in variables if column.casefold() in map(str.casefold, variable.columns)
    ]
    if not selected:
        names = ", ".join(dict.fromkeys(variable.columns[0] for variable in variables))
        raise ProblemError((field, f"the model has no {noun} {column!r}." + f" It has {names}" * bool(names)))
    return selected
