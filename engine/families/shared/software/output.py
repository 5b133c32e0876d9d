"""The regression output that a problem shows, in which no cell holds the key of an asked part."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.evaluation.graph import ExactValues, QuantityGraph
from engine.families.shared.software import r_tables, statsmodels_tables
from engine.families.shared.software.identities import LINEAR_IDENTITIES, LOGISTIC_IDENTITIES
from engine.families.shared.software.layout import BLANK, CellGroup, FittedModel, FitValues, OutputTable
from engine.families.shared.software.recovery import DATA_INPUT, Recovery
from engine.quantities import Array, Quantity, Route, get_input_names
from engine.rendering.worked_solutions import write_working
from engine.specs import ProblemSpec
from engine.types import ProblemError, Software

_LAYOUTS = {"r": r_tables, "python": statsmodels_tables}
_SOFTWARE_LABELS = {"r": "R", "python": "statsmodels"}
_COEFFICIENT_COLUMNS = ("coefficients", "standard_errors", "t_statistics", "z_statistics", "p_values")
_CELL_REFERENCE = re.compile(r"\s*(\w+)\s*(?:\[(.+)\])?\s*")
_EXACT_INPUTS = frozenset(("n", "k", "df", "df_total", "coefficient_count", "anova_df"))


class OutputSpec(ProblemSpec):
    show: Literal["data", "output", "both"] = Field(
        "data", title="Students are given", description="The course's settings choose R's or Python's output."
    )
    tables: tuple[Literal["summary", "anova", "comparison"], ...] = Field(
        ("summary",), min_length=1, title="Output to show"
    )
    blank: tuple[Annotated[str, Field(max_length=500)], ...] = Field(
        (),
        max_length=300,
        title="Cells to leave blank",
        description="Any that holds an answer is blank anyway.",
    )
    starter_code: bool = Field(True, title="Offer starter code for R and Python with the data")


class OutputColumn(NamedTuple):
    """A printed quantity that an author can leave blank."""

    name: str
    rows: Sequence[str]  # empty for a single number


class SoftwareOutput:
    """The tables of `spec` for `model`, in each software's layout."""

    def __init__(
        self,
        model: FittedModel,
        spec: OutputSpec,
        asked: Sequence[str],
        software: Software,
        choice_inputs: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        tables, blank = spec.tables, spec.blank
        self.software = software
        self._asked = asked
        # A figure may be what a choice is answered from.
        self._choice_inputs = {} if spec.figures else choice_inputs or {}
        self._is_all_shown = spec.show == "output"  # students have nothing else to work from
        self.model = model = model._replace(withheld_names=frozenset([*asked, *map(str.strip, blank)]))
        self.identities = LOGISTIC_IDENTITIES if model.is_logistic else LINEAR_IDENTITIES
        if "comparison" in tables and not model.reduced_design:
            raise ProblemError(("tables", "the table comparison needs a reduced_model"))
        self.tables: dict[str, list[OutputTable]] = {
            name: [
                (layout.LOGISTIC_TABLES if model.is_logistic else layout.LINEAR_TABLES)[table](model)
                for table in dict.fromkeys(tables)
            ]
            for name, layout in _LAYOUTS.items()
        }
        names = dict.fromkeys(name for software in _LAYOUTS for name in self.get_groups(software))
        self.columns = {name: OutputColumn(name, self._list_rows(name)) for name in names}
        self.blank_rows: dict[str, set[int]] = defaultdict(set)
        for index, reference in enumerate(blank):
            name, rows = self._parse_reference(reference, f"blank.{index}")
            self.blank_rows[name].update(rows)

    def get_groups(self, software: str) -> dict[str, CellGroup]:
        """Return the group of each quantity that `software` prints."""
        return {
            name: group for table in self.tables[software] for group in table.groups for name in group.names
        }

    def _list_rows(self, name: str) -> Sequence[str]:
        design = self.model.design
        if name in _COEFFICIENT_COLUMNS:
            return design.column_names
        if name.startswith("anova_"):
            return [*design.term_labels, *["Residuals"] * (name not in ("anova_f", "anova_p_values"))]
        return ("TN", "FP", "FN", "TP") if name == "confusion_table" else ()

    def _parse_reference(self, reference: str, field: str) -> tuple[str, Iterable[int]]:
        match = _CELL_REFERENCE.fullmatch(reference)
        if not match or match[1] not in self.columns:
            raise ProblemError(
                (field, f"the output has no cell {reference!r}. It has {', '.join(self.columns)}")
            )
        name, rows = self.columns[match[1]]
        if match[2] is None:
            return name, range(len(rows) or 1)
        if (row := match[2].strip()) not in rows:
            raise ProblemError(
                (field, f"{name} has no row {row!r}. Its rows are {', '.join(rows) or 'none'}")
            )
        return name, [rows.index(row)]

    def adapt_parts[T](self, declared: Sequence[Quantity | T]) -> list[Quantity | T]:
        return [self._adapt_quantity(part) if isinstance(part, Quantity) else part for part in declared]

    def bind_graph(
        self, graph: QuantityGraph, numbers: Sequence[str], batches: Sequence[ExactValues]
    ) -> BoundOutput:
        """Return the output for the numeric parts `numbers`. Raise ProblemError if one cannot be answered."""
        output = BoundOutput(self, graph, numbers, batches)
        if self._is_all_shown:
            fields = {
                name: f"parts.{index}"
                for index, part in enumerate(self._asked)
                for name in ([part] if part in numbers else self._choice_inputs.get(part, ()))
                if name in graph.quantities
            }
            output.require_recoverable(fields)
        return output

    def _adapt_quantity(self, quantity: Quantity) -> Quantity:
        """Return `quantity` with working from the output, and follow-through by its identities."""
        identities = [identity for identity in self.identities if identity.target == quantity.name]
        if not identities and quantity.name not in self.columns:
            if quantity.name == "standard_error":
                return replace(quantity, working_inputs=("standard_errors",))
            return quantity
        # With two inexact inputs, one could be computed from the target itself.
        routes = [
            Route(identity.formula, needs=tuple(inputs))
            for identity in identities
            if len(inputs := set(get_input_names(identity.formula)) - _EXACT_INPUTS) == 1
            and {quantity.name, *inputs} <= {*self._asked}
        ]

        def render_working(context: VariantContext) -> str:
            output = context.graph.output
            assert isinstance(output, BoundOutput), "the graph has no output"
            return output.render_working(context, quantity)

        return replace(
            quantity, routes=(*quantity.routes, *routes), working=render_working, working_inputs=()
        )


class BoundOutput:
    """`output` for a compiled graph. The sample `batches` shows which cells hold the keys of `asked`."""

    def __init__(
        self,
        output: SoftwareOutput,
        graph: QuantityGraph,
        asked: Sequence[str],
        batches: Sequence[ExactValues],
    ) -> None:
        self._output = output
        self._graph = graph
        self._asked = asked
        self._hidden_rows: dict[str, set[int]] = defaultdict(set)
        for exact_values in batches:
            for name in output.columns:
                self._hidden_rows[name].update(
                    self._find_hidden(name, exact_values).any(axis=1).nonzero()[0].tolist()
                )
        self._groups = output.get_groups(output.software)
        shown = [
            name
            for name in self._groups
            if len(self._hidden_rows[name]) < (len(output.columns[name].rows) or 1)
        ]
        self._recovery = Recovery(graph, output.identities, shown, [n for n in shown if self._hidden_rows[n]])

    def _find_hidden(self, name: str, exact_values: ExactValues) -> Array:
        """Return (cells, variants): whether each cell of `name` is blank, by choice or as a key."""
        cells = exact_values[name].reshape(-1, 1, exact_values.count)
        hidden = np.full((len(cells), exact_values.count), name in self._asked)
        hidden[list(self._output.blank_rows.get(name, ()))] = True
        for part in (part for part in self._asked if not self._graph.quantities[part].is_reading):
            keys = exact_values[part].reshape(-1, exact_values.count)
            is_key = np.abs(cells - keys) <= 1e-9 * np.abs(keys)
            if self._graph.quantities[name].exact and not self._graph.quantities[part].exact:
                is_key &= keys > 1  # a rate of 0 or 1 is not the count 0 or 1
            hidden |= is_key.any(axis=1)
        return hidden

    def require_recoverable(self, fields: Mapping[str, str]) -> None:
        """Raise on its field unless each quantity in `fields` follows from the output of both programs."""
        columns = self._output.columns
        hidden = {
            name: {(columns[name].rows or [""])[row] for row in rows}
            for name, rows in self._hidden_rows.items()
        }
        labels = {label for rows in hidden.values() for label in rows}
        for software, label in ((software, label) for software in _LAYOUTS for label in {"", *labels}):
            shown = [
                name
                for name in self._output.get_groups(software)
                if hidden.get(name, set()).isdisjoint((label, ""))
            ]
            recovery = Recovery(self._graph, self._output.identities, shown)
            for name, field in fields.items():
                if DATA_INPUT in recovery.find_sources(name):
                    message = (
                        f"“{self._graph.quantities[name].label}” cannot be worked out from what the output "
                        f"of {_SOFTWARE_LABELS[software]} would show. Blank or ask less, add a table, or "
                        "give students the data too"
                    )
                    raise ProblemError((field, message))

    def list_worked_values(self, exact_values: ExactValues, name: str) -> list[Array]:
        def read_cells(source: str) -> Array:
            if (key := f"_printed_{source}") not in exact_values:
                group = self._groups[source]
                values = np.concatenate(
                    [
                        exact_values[member].reshape(-1, exact_values.count)
                        for member in group.sources or group.names
                    ]
                )
                texts = [
                    [text.lstrip("<") for text in group.format_values(cells)] for cells in values.T.tolist()
                ]
                for member, cells in zip(
                    group.names, np.split(np.array(texts, float).T, len(group.names)), strict=True
                ):
                    cells[self._find_hidden(member, exact_values)] = np.nan
                    exact_values[f"_printed_{member}"] = cells.reshape(exact_values[member].shape)
            return exact_values[key]

        with np.errstate(all="ignore"):
            return list(self._recovery.iter_values(name, exact_values, read_cells))

    def render_output(self, context: VariantContext) -> str:
        def get_value(name: str) -> object:
            return np.ravel(value).tolist() if np.ndim(value := context[name]) else value

        blocks, has_blank = [], False
        for table in self._output.tables[self._output.software]:
            cells = {
                name: [
                    BLANK if is_hidden else text
                    for text, is_hidden in zip(
                        texts, self._find_hidden(name, context.batch)[:, context.position], strict=True
                    )
                ]
                for group in table.groups
                for name, texts in _format_group(group, get_value).items()
            }
            text = "\n".join(line.rstrip() for line in table.iter_lines(cells, get_value))
            blocks.append(
                f'<pre class="software-output" tabindex="0"><samp>{escape(text, False)}</samp></pre>'
            )
            has_blank |= BLANK in text.split()
        note = "Work from the digits as printed." + f" A {BLANK} marks a value that is left out." * has_blank
        return "".join(blocks) + f'<p class="data-credit">{note}</p>'

    def render_working(self, context: VariantContext, quantity: Quantity) -> str:
        """Return the working that recovers `quantity`, or nothing if the output shows it."""
        name = quantity.name
        identity = next(iter(self._recovery.identities.get(name, ())), None)
        if identity is None:
            return (
                ""
                if name in self._recovery.shown and name not in self._asked
                else write_working(context, [quantity])
            )
        steps = [replace(quantity, working=identity.working) if identity.working else quantity]
        if identity.working and name in self._asked and quantity.columns:
            steps.append(replace(quantity, working=quantity.steps[1:]))  # its table of results
        earlier = [
            self._graph.quantities[parent]
            for parent in get_input_names(identity.formula)
            if parent in self._recovery.identities and parent not in (*self._asked, *self._recovery.shown)
        ]
        return write_working(context, [*earlier, *steps])


def _format_group(group: CellGroup, get_value: FitValues) -> dict[str, list[str]]:
    texts = list(
        group.format_values(
            [cell for name in group.sources or group.names for cell in np.ravel(get_value(name)).tolist()]
        )
    )
    size = len(texts) // len(group.names)
    return {name: texts[index * size : (index + 1) * size] for index, name in enumerate(group.names)}
