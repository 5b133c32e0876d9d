"""A problem's quantities as a graph, and their exact values on a batch of variants."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.catalog.skills import SKILLS
from engine.grading.stated_precision import StatedPrecision
from engine.quantities import ROUNDING, Array, Formula, Habit, Quantity, get_input_names

# One consistent path through the graph: the route index at each quantity that has several.
Branch = Mapping[str, int]


class PlanStep(NamedTuple):
    formula: Formula
    inputs: tuple[str, ...]
    branch_indexes: tuple[Array | None, ...]  # per input, (branches,); None if it has one branch


class EvaluationPlan(NamedTuple):
    """How to evaluate a quantity when values are substituted for some other quantities.

    Routes agree on exact values but not on substituted ones, so each downstream route is a separate branch.
    """

    steps: tuple[PlanStep, ...] = ()
    branches: tuple[Branch, ...] = ({},)
    substituted_inputs: frozenset[str] = frozenset()  # the substituted names that it depends on


class PrintedOutput(Protocol):
    """Regression output that a problem shows."""

    def list_worked_values(self, exact_values: ExactValues, name: str) -> list[Array]:
        """Return the values of `name` that follow from the printed digits, by the most direct route first."""


class GraphError(ValueError):
    """A family's declarations do not form a valid graph. The message is for its developer."""


class QuantityGraph:
    """The validated, acyclic dependency graph of a problem's quantities. It holds no variant data."""

    def __init__(self, quantities: Iterable[Quantity], habits: Iterable[Habit] = ()) -> None:
        self.quantities: dict[str, Quantity] = {}
        for quantity in quantities:
            if self.quantities.setdefault(quantity.name, quantity) is not quantity:
                raise GraphError(f"quantity {quantity.name!r} is declared twice")
            if quantity.label and quantity.skill not in SKILLS:
                raise GraphError(
                    f"quantity {quantity.name!r} has a label, but the unknown skill {quantity.skill!r}"
                )
        self._validate_acyclic()
        self.habits = tuple(habits)
        self.output: PrintedOutput | None = None
        self.printed_names = frozenset(name for name, node in self.quantities.items() if node.is_printed)
        self.list_steps = cache(self._list_steps)
        self.get_ancestors = cache(self._compute_ancestors)
        self.get_plan = lru_cache(maxsize=4096)(self._build_plan)
        self.is_habit_relevant = lru_cache(maxsize=4096)(self._is_habit_relevant)
        self.get_formula_plan = lru_cache(maxsize=1024)(self._build_formula_plan)

    def _validate_acyclic(self) -> None:
        # A route with `needs` starts from a submitted answer, so it may point both ways, as between r and R².
        inputs = {
            name: [
                parent
                for formula in self.list_formulas(name, frozenset(), False)
                for parent in get_input_names(formula)
            ]
            for name in self.quantities
        }
        try:
            TopologicalSorter(inputs).prepare()
        except CycleError as error:
            raise GraphError(f"quantities form a cycle: {' → '.join(error.args[1])}") from None

    def validate_inputs(self, asked: Iterable[str], input_names: Collection[str]) -> None:
        """Raise GraphError if marking `asked` needs a name that is neither declared nor in `input_names`."""
        valid_names = {*self.quantities, *input_names, ROUNDING}
        for name in {step for part in asked for step in (part, *self.get_ancestors(part))} - {
            *input_names,
            ROUNDING,
        }:
            for formula in self.quantities[name].formulas if name in self.quantities else ():
                if unknown := set(get_input_names(formula)) - valid_names:
                    raise GraphError(
                        f"quantity {name!r} has the unknown input {min(unknown)!r}; "
                        f"the variant provides {sorted(input_names)}"
                    )

    def _compute_ancestors(self, name: str) -> frozenset[str]:
        """Return the transitive inputs of `name`, by the routes that have no `needs`."""
        parents = {parent for step in self.get_plan(name, frozenset(), False).steps for parent in step.inputs}
        return frozenset(parents.union(*map(self.get_ancestors, parents)))

    def _list_steps(self, name: str) -> list[Quantity]:
        """Return the labelled quantities that `name` can be worked out from, in declaration order."""
        ancestors = self.get_ancestors(name)
        return [step for step in self.quantities.values() if step.label and step.name in ancestors]

    def sort_topologically(self, names: Iterable[str]) -> list[str]:
        """Sort `names` so that each follows its sources. Mutual sources keep their input order."""
        pending, ordered = list(dict.fromkeys(names)), []
        asked = frozenset(pending)
        sources = {name: self._find_source_answers(name, asked) for name in pending}
        before = {
            name: self.get_ancestors(name) | {other for other in sources[name] if name not in sources[other]}
            for name in pending
        }
        while pending:
            ready = [name for name in pending if self.get_ancestors(name).isdisjoint(pending)]
            ordered.append(next((name for name in ready if before[name].isdisjoint(pending)), ready[0]))
            pending.remove(ordered[-1])
        return ordered

    def _find_source_answers(self, name: str, asked: frozenset[str]) -> frozenset[str]:
        """Return the quantities in `asked` from which any enabled route computes `name`."""
        return self.get_plan(name, asked - {name}, False).substituted_inputs

    def list_formulas(self, name: str, substituted_names: frozenset[str], by_habit: bool) -> list[Formula]:
        """Return the enabled formulas of `name`. With `by_habit`, enabled conditional routes win."""
        quantity = self.quantities[name]
        enabled = [
            route.formula for route in quantity.routes if not substituted_names.isdisjoint(route.needs)
        ]
        unconditional = [quantity.formula, *(route.formula for route in quantity.routes if not route.needs)]
        return enabled if enabled and by_habit else unconditional + enabled

    def _is_habit_relevant(self, habit: Habit, name: str, substituted_names: frozenset[str]) -> bool:
        """Return whether `habit` enables a route to `name` that the default routes do not cover."""
        copied = {*habit.rounds, *habit.keeps}
        if (
            name in substituted_names
            or name in copied
            or name not in self.quantities
            or substituted_names.issuperset(habit.rounds)
        ):
            return False
        if any(copied.intersection(route.needs) for route in self.quantities[name].routes):
            return True
        steps = self.get_plan(name, substituted_names | copied, True).steps
        return any(
            self.is_habit_relevant(habit, parent, substituted_names)
            for step in steps
            for parent in step.inputs
        )

    def _build_plan(self, name: str, substituted_names: frozenset[str], by_habit: bool) -> EvaluationPlan:
        if name in substituted_names or name not in self.quantities:
            return EvaluationPlan(substituted_inputs=substituted_names & {name})
        routes = [
            self._build_formula_plan(formula, substituted_names, by_habit)
            for formula in self.list_formulas(name, substituted_names, by_habit)
        ]
        steps = tuple(route.steps[0] for route in routes)
        substituted_inputs = frozenset().union(*(route.substituted_inputs for route in routes))
        if not substituted_inputs:
            return EvaluationPlan(steps)
        branches = [
            {**branch, name: index} for index, route in enumerate(routes) for branch in route.branches
        ]
        return EvaluationPlan(steps, tuple(branches), substituted_inputs)

    def _build_formula_plan(
        self, formula: Formula, substituted_names: frozenset[str], by_habit: bool
    ) -> EvaluationPlan:
        inputs = get_input_names(formula)
        plans = [self.get_plan(name, substituted_names, by_habit) for name in inputs]
        joined: list[tuple[Branch, tuple[int, ...]]] = [({}, ())]
        for plan in plans:
            joined = [
                ({**merged, **branch}, (*picked, index))
                for merged, picked in joined
                for index, branch in enumerate(plan.branches)
                if all(merged.get(name, route) == route for name, route in branch.items())
            ]
        branch_indexes = tuple(
            np.array([picked[input_index] for _, picked in joined]) if len(plan.branches) > 1 else None
            for input_index, plan in enumerate(plans)
        )
        substituted_inputs = frozenset().union(*(plan.substituted_inputs for plan in plans))
        return EvaluationPlan(
            (PlanStep(formula, inputs, branch_indexes),),
            tuple(branch for branch, _ in joined),
            substituted_inputs,
        )


class ExactValues(dict[str, Array]):
    """Lazily computed exact values of a batch, by quantity name.

    A number is (variants,), a column (rows, variants) and a table (rows, columns, variants).
    """

    def __init__(
        self, graph: QuantityGraph, inputs: Mapping[str, Array], count: int, precision: StatedPrecision
    ) -> None:
        super().__init__(inputs)
        self.graph = graph
        self.count = count
        self.precision = precision
        self.input_names = frozenset(inputs)  # read from the variant, even where a quantity has the same name
        self[ROUNDING] = np.zeros(count)
        self.cache: dict[tuple[Any, ...], Any] = {}  # results that part handlers compute once for the batch

    def __missing__(self, name: str) -> Array:
        self[name] = value = self.evaluate_formula(self.graph.quantities[name].formula)
        return value

    def has_value(self, name: str) -> bool:
        return name in self or name in self.graph.quantities

    def evaluate_formula(self, formula: Formula) -> Array:
        with np.errstate(all="ignore"):
            return self._apply_formula(formula)

    def _apply_formula(self, formula: Formula) -> Array:
        """Apply `formula`, recursing into missing inputs: `np.errstate` costs more than most formulas."""
        arguments = []
        for name in get_input_names(formula):
            if name not in self:
                self[name] = self._apply_formula(self.graph.quantities[name].formula)
            arguments.append(self[name])
        value = np.asarray(formula(*arguments), dtype=float)
        return value if value.ndim else np.full(self.count, value)

    def get_magnitude(self, name: str) -> Array:
        """Return the magnitude that decides if `name` needs more decimals. It broadcasts to the key."""
        quantity, size = self.graph.quantities[name], np.abs(self[name])
        if size.ndim > 1 and quantity.has_shared_unit:
            size = np.maximum.reduce(size.reshape(-1, self.count))
        return np.maximum(size, np.abs(self.evaluate_formula(quantity.terms))) if quantity.terms else size

    def swap_inputs(self, first: str, second: str) -> ExactValues:
        """Return the values that result if the inputs `first` and `second` are exchanged."""
        inputs = {name: self[name] for name in self.input_names} | {first: self[second], second: self[first]}
        return ExactValues(self.graph, inputs, self.count, self.precision)

    def select_variants(self, variants: Array) -> ExactValues:
        """Return the subset of the batch at `variants`, a 1-D index array."""
        values = {name: value[..., variants] for name, value in self.items()}
        subset = ExactValues(self.graph, values, len(variants), self.precision)
        subset.input_names = self.input_names
        return subset
