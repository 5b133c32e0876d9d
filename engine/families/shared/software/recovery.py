"""Which quantities follow from the cells that output shows, and the values that its digits give them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress, count, islice, product

import numpy as np

from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.families.shared.software.identities import Identity
from engine.grading.precision import compute_significant_scale, round_to_scale
from engine.quantities import Array, get_input_names

DATA_INPUT = "_columns"
_MAX_COMBINATIONS = 81


class Recovery:
    """The derivations from the quantities `shown`. Those in `incomplete` have both shown and blank cells."""

    def __init__(
        self,
        graph: QuantityGraph,
        identities: Sequence[Identity],
        shown: Collection[str],
        incomplete: Collection[str] = (),
    ) -> None:
        self._graph = graph
        self.shown = frozenset(shown)
        usable = [
            identity
            for identity in identities
            if all(
                name in graph.quantities or name in ("n", "_term")
                for name in (identity.target, *_get_inputs(identity))
            )
        ]
        # The number of identities that lead from the shown cells to each quantity.
        self._depths = dict.fromkeys(shown, 0)
        for depth in count(1):
            reached = {
                i.target for i in usable if i.target not in self._depths and self._get_depth(i) < depth
            }
            if not reached:
                break
            self._depths |= dict.fromkeys(reached, depth)
        # By target, with the most direct first.
        self.identities: dict[str, list[Identity]] = {}
        for identity in sorted(usable, key=self._get_depth):
            depth = self._depths.get(identity.target, -1)
            if (depth or identity.target in incomplete) and self._get_depth(identity) <= depth:
                self.identities.setdefault(identity.target, []).append(identity)

    def _get_depth(self, identity: Identity) -> float:
        return max(
            self._depths.get(name, np.inf) if self._needs_data(name) else 0 for name in _get_inputs(identity)
        )

    def _needs_data(self, name: str) -> bool:
        return name == DATA_INPUT or DATA_INPUT in self._graph.get_ancestors(name)

    def find_sources(self, name: str) -> frozenset[str]:
        """Return the nearest recoverable inputs of `name`, and `DATA_INPUT` if it needs the rows too."""
        if not self._needs_data(name):
            return frozenset()
        if name in self._depths or name == DATA_INPUT:
            return frozenset([name])
        return frozenset().union(
            *map(self.find_sources, get_input_names(self._graph.quantities[name].formula))
        )

    def iter_values(
        self, name: str, exact_values: ExactValues, read_cells: Callable[[str], Array]
    ) -> Iterator[Array]:
        """Yield `name` as worked from `read_cells`, which gives NaN for a blank cell.

        The first value is by the most direct route. Others take other routes, or round values on the way.
        """
        digits = exact_values.precision.get_significant_digits(name)

        def list_inputs(source: str, pending: frozenset[str] = frozenset([name])) -> list[Array]:
            if not self._needs_data(source):
                return [exact_values[source]]
            values = [
                identity.formula(
                    *(list_inputs(parent, pending | {source})[0] for parent in _get_inputs(identity))
                )
                for identity in self.identities.get(source, ())
                if source not in pending
                and (source in self.shown or self._get_depth(identity) < self._depths[source])
            ]
            if source in self.shown:
                printed = read_cells(source)
                values = [np.where(np.isnan(printed), value, printed) for value in values] or [printed]
            values = values or [np.full_like(exact_values[source], np.nan)]
            return [*values, *(_round_to_digits(value, digits) for value in values)]

        if name in self._depths:
            for identity in self.identities.get(name, ()):
                for arguments in product(*map(list_inputs, _get_inputs(identity))):
                    yield identity.formula(*arguments)
            return
        options = {source: list_inputs(source) for source in sorted(self.find_sources(name) - {DATA_INPUT})}
        if not options:
            return
        if "t_critical" in self._graph.get_ancestors(name):  # as read from a table
            critical = exact_values["t_critical"]
            options["t_critical"] = [critical, critical.round(3), _round_to_digits(critical, digits)]
        # Whatever does not depend on `options`, such as the fit, is not computed again.
        kept = {
            key: value
            for key, value in exact_values.items()
            if key in exact_values.input_names or self._graph.get_ancestors(key).isdisjoint(options)
        }
        steps = [
            step.name
            for step in self._graph.quantities.values()
            if step.is_rounded_step and step.name in self._graph.get_ancestors(name)
        ]
        for values in islice(product(*options.values()), _MAX_COMBINATIONS):
            inputs = kept | dict(zip(options, values, strict=True))
            for choices in product((False, True), repeat=len(steps)):
                worked = ExactValues(self._graph, inputs, exact_values.count, exact_values.precision)
                for step in compress(steps, choices):
                    worked[step] = _round_to_digits(worked[step], digits)
                yield worked[name]


def _get_inputs(identity: Identity) -> tuple[str, ...]:
    return get_input_names(identity.formula)


def _round_to_digits(value: Array, digits: int) -> Array:
    return round_to_scale(value, compute_significant_scale(value, digits))
