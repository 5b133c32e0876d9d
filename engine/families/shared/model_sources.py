"""Where the rows of a model come from."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from engine.catalog.datasets import BUNDLED_DATASETS, load_dataset_columns
from engine.evaluation.dataset_rows import Columns
from engine.families.shared.datasets import RowSampler, is_categorical, is_mostly_text, require_numeric
from engine.families.shared.simulated_source import SimulatedSource
from engine.stats.design import sort_levels
from engine.types import ProblemError, Variant

if TYPE_CHECKING:
    from engine.families.shared.model_family import ModelSpec


class DataSource(Protocol):
    """The columns that a formula may name. After `select_columns`, it draws rows of those alone."""

    @property
    def column_names(self) -> Sequence[str]: ...

    @property
    def sizes(self) -> tuple[int, int]:
        """The fewest and the most rows in a variant."""

    @property
    def is_fixed(self) -> bool: ...

    def select_columns(self, names: Sequence[str], factor_names: Collection[str]) -> DataSource:
        """Return the source of the columns `names`. Those in `factor_names` may mix numbers and text."""

    def is_categorical(self, column: str) -> bool: ...

    def list_levels(self, column: str) -> Sequence[Any]:
        """Return every value that `column` can take, in the order of `sort_levels`."""

    def get_all_rows(self) -> Columns | None:
        """Return every row that a variant can have, for validation, or None if rows are simulated."""

    def sample_variants(self, count: int, rng: np.random.Generator) -> list[Variant]:
        """Return up to `count` variants, whose `data` is keyed by column name."""

    def list_notes(self) -> Sequence[str]: ...


class TableSource:
    """A table, whole or as a random `sample` of its complete rows."""

    def __init__(
        self, columns: Columns, sample: tuple[int, int] | None, names: Sequence[str] | None = None
    ) -> None:
        self._columns = columns
        self._sample = sample
        self.column_names = list(names or columns)
        # Until columns are selected, a missing value in an unused one must not count.
        self.rows = RowSampler(columns, self.column_names, sample if names else None)
        self.sizes = self.rows.sizes
        self.is_fixed = not self.rows.is_sampled

    def select_columns(self, names: Sequence[str], factor_names: Collection[str]) -> TableSource:
        for name in names:
            # One mistyped cell would otherwise turn a numeric column into a factor.
            if name not in factor_names and not is_mostly_text(self._columns[name]):
                require_numeric(name, self._columns[name], " If its values are levels, use factor().")
        source = TableSource(self._columns, self._sample, names)
        source.rows.require_rows(2)
        return source

    def is_categorical(self, column: str) -> bool:
        return is_categorical(self._columns[column])

    def list_levels(self, column: str) -> Sequence[Any]:
        return sort_levels(self.get_all_rows()[column])

    def get_all_rows(self) -> Columns:
        return dict(zip(self.column_names, self.rows.list_complete_columns(), strict=True))

    def sample_variants(self, count: int, rng: np.random.Generator) -> list[Variant]:
        return self.rows.sample_variants(count, rng, {name: name for name in self.column_names})

    def list_notes(self) -> Sequence[str]:
        row_count = self.rows.dropped_row_count
        return [f"Rows left out because a value is missing: {row_count}."] * bool(row_count)


def build_source(spec: ModelSpec) -> DataSource:
    fields = [field for field in ("data", "dataset", "simulation") if getattr(spec, field) is not None]
    if len(fields) > 1:
        raise ProblemError((fields[1], f"give either {fields[0]} or {fields[1]}, not both"))
    if spec.simulation:
        if spec.sample:
            raise ProblemError(("sample", "a simulation has no rows to sample: set its n instead"))
        return SimulatedSource(spec.simulation, spec.model)
    if spec.dataset:
        lowest, highest = spec.sample or BUNDLED_DATASETS[spec.dataset].sample
        return TableSource(load_dataset_columns(spec.dataset), (lowest, highest))
    if spec.data is None:
        raise ProblemError(("data", "this is required, unless you choose a dataset or a simulation"))
    return TableSource(spec.data, spec.sample)
