"""Base class of families whose data is either generated or supplied by the author."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from engine.catalog.scenarios import Scenario, Variable
from engine.evaluation.context import VariantContext
from engine.families.shared.datasets import DataSet, DataSpec
from engine.families.shared.scenario_family import ScenarioFamily
from engine.quantities import Array
from engine.rendering.number_formatting import count_decimals, format_exactly
from engine.text import Html, data_table, to_html
from engine.types import Conventions, ProblemError

MAX_ROWS_SHOWN = 100


class DatasetFamily[S: DataSpec](ScenarioFamily[S]):
    """A family whose variants have data columns, each of shape (rows, variants) in a batch."""

    # Used where a random scenario would not apply, such as for author-supplied data.
    generic_scenario: Scenario

    def __init__(self, spec: S, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        if spec.sample and spec.data is None:
            raise ProblemError(("sample", "there is no `data` to sample rows from"))
        self.data_set = DataSet(spec) if spec.data is not None else None
        self.is_fixed = self.data_set is not None and not self.data_set.is_sampled
        self.uses_generic_scenario = self.data_set is not None and spec.scenario is None

    def get_scenario(self, given: Mapping[str, Any]) -> Scenario:
        return (
            super().get_scenario(given)
            if self.spec.scenario or "scenario" in given
            else self.generic_scenario
        )

    def partition_variants(
        self, count: int, sizes: tuple[int, int], rng: np.random.Generator
    ) -> Iterator[tuple[list[int], int, dict[str, Any]]]:
        """Assign `count` variants to batches. Yield (variant indices, row count, settings) for each."""
        settings: list[dict[str, Any]] = [{}]
        if isinstance(self.spec.scenario, str):
            settings = [{"scenario": self.spec.scenario}]
        elif self.spec.scenario is None and not self.uses_generic_scenario:
            settings = [{"scenario": slug} for slug in self.list_scenario_names()]
        codes = rng.integers(sizes[0] * len(settings), (sizes[1] + 1) * len(settings), count)
        for code in np.unique(codes).tolist():
            n, setting = divmod(code, len(settings))
            yield (codes == code).nonzero()[0].tolist(), n, settings[setting]

    def list_notes(self) -> Sequence[str]:
        notes = []
        if self.data_set and (row_count := self.data_set.dropped_row_count):
            notes.append(f"Rows left out because a value is missing: {row_count}.")
        if self.data_set and (names := self.data_set.skipped_columns):
            notes.append(f"Columns of words, which are not used as predictors: {', '.join(names)}.")
        return notes

    def render_data_table(
        self, context: VariantContext, columns: Sequence[tuple[str, Variable, Array]]
    ) -> str:
        """Render `columns` of (symbol, variable, values). Truncate a long table: the download has all."""
        n = len(columns[0][2])
        shown = n if n <= MAX_ROWS_SHOWN else 10
        cells = [
            (_render_heading(context, symbol, variable), format_full_precision(values[:shown].tolist()))
            for symbol, variable, values in columns
        ]
        caption = f"The first {shown} of {n} rows. The download has them all." if shown < n else ""
        rows = [str(row + 1) for row in range(shown)]
        return data_table([("", rows), *cells], row_headers=True, caption=caption, is_excerpt=shown < n)


def format_full_precision(column: list[float]) -> Sequence[float | str]:
    """Return `column`, as full-precision text if it has non-terminating values, as from a spreadsheet."""
    is_short = all(round(value, count_decimals(value)) == value for value in column)
    return column if is_short else list(map(format_exactly, column))


def _render_heading(context: VariantContext, symbol: str, variable: Variable) -> Html:
    maths = context.render_inline(f"${symbol}$")
    return (
        maths
        if variable.name == re.sub("[_{}]", "", symbol)
        else Html(f"{to_html(variable.heading)}, {maths}")
    )
