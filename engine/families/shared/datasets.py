"""Author-supplied data, used whole or as a random sample of rows for each student."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from engine.evaluation.dataset_rows import (
    Columns,
    DatasetReference,
    DatasetRows,
    encode_row_mask,
    hash_columns,
)
from engine.families.shared.scenario_family import ScenarioFamilySpec
from engine.parsing.numbers import parse_number
from engine.quantities import Array
from engine.specs import MAX_MAGNITUDE, MAX_ROWS, Between, Label
from engine.types import ProblemError, Variant

MAX_COLUMNS = 30
MAX_CATEGORY_LENGTH = 500
# Up to this many values, a copy in the variant is about as short as a reference.
MAX_INLINE_VALUES = 64
# In a categorical column, markers such as "none" and "?" are categories.
MISSING_CATEGORIES = {"", "na", "n/a", "#n/a", "nan"}
MISSING = {*MISSING_CATEGORIES, "missing", "–", "null", "none", ".", "-", "?"}


def _validate_cell(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str):
        if len(cell) > MAX_CATEGORY_LENGTH:
            raise ValueError(f"{cell[:40]!r} is longer than {MAX_CATEGORY_LENGTH} characters")
        return cell.strip()
    if not isinstance(cell, int | float | None):
        raise ValueError(f"expected a number or text, got {type(cell).__name__}")
    if cell is not None and abs(cell) > MAX_MAGNITUDE:
        raise ValueError(f"this number is too large (limit {MAX_MAGNITUDE:g}); use larger units")
    return None if cell is None or math.isnan(cell) else cell


def _parse_cell(cell: Any) -> Any:
    """Return the number in `cell`, None for a missing value, or `cell` itself if it is other text."""
    if not isinstance(cell, str):
        return cell
    if cell.lower() in MISSING:
        return None
    value = parse_number(cell, arithmetic=False).value
    return cell if value is None else _validate_cell(value)


def _parse_column(cells: list[Any]) -> list[Any]:
    """Return a numeric column if every cell is a number or missing, and otherwise a column of strings."""
    if not is_categorical(cells):
        return cells
    if not any(isinstance(_parse_cell(cell), str) for cell in cells):
        return list(map(_parse_cell, cells))
    return [None if cell is None or str(cell).lower() in MISSING_CATEGORIES else str(cell) for cell in cells]


def is_categorical(column: list[Any]) -> bool:
    return str in map(type, column)


Cell = Annotated[int | float | str | None, BeforeValidator(_validate_cell)]
Column = Annotated[list[Cell], Field(max_length=MAX_ROWS), AfterValidator(_parse_column)]


class DataSpec(ScenarioFamilySpec):
    data: Annotated[dict[Label, Column], Field(min_length=2, max_length=MAX_COLUMNS)] | None = Field(
        None, title="Fixed data", description="Columns by name, in place of a draw. The response is y."
    )
    response: Label = Field("y", title="Response column", description="Of the fixed data, if it is not y.")
    predictors: tuple[Label, ...] = Field(
        (), title="Predictor columns", description="Of the fixed data. Empty uses all but the response."
    )
    sample: Between[Annotated[int, Field(ge=2, le=MAX_ROWS)]] | None = Field(
        None, title="Rows for each student", description="A random sample of the fixed data. Empty gives all."
    )


class RowSampler:
    """Draws rows of `data`. Rows with a missing value in any of the columns `names` are dropped."""

    def __init__(self, data: Columns, names: Sequence[str], sample: tuple[int, int] | None) -> None:
        self._names = names
        columns = [data[name] for name in names]
        if len(set(map(len, columns))) > 1:
            lengths = ", ".join(f"{name} has {len(data[name])}" for name in names)
            raise ProblemError(("data", f"the columns must have the same number of values, but {lengths}"))
        self.all_columns = data
        self._is_complete = np.array([None not in row for row in zip(*columns, strict=True)], bool)
        row_count = int(self._is_complete.sum())
        self.dropped_row_count = len(columns[0]) - row_count
        self.sizes = sample or (row_count, row_count)
        self.is_sampled = self.sizes[0] < row_count
        if self.sizes[1] > row_count:
            raise ProblemError(
                ("sample", f"the data has only {row_count} complete rows; sample requests {self.sizes[1]}")
            )

    @cached_property
    def id(self) -> str:
        return hash_columns(self.all_columns)

    def require_rows(self, min_rows: int) -> None:
        if self.sizes[0] < min_rows:
            missing = f", once {self.dropped_row_count} with missing values are left out" * bool(
                self.dropped_row_count
            )
            field = "sample" if self.is_sampled else "data"
            raise ProblemError(
                (field, f"too few rows: this needs {min_rows}, and has {self.sizes[0]}{missing}")
            )

    def list_complete_columns(self) -> list[list[Any]]:
        """Return the complete rows, with a column for each of `names`."""
        mask = self._is_complete.tobytes()
        return [list(compress(self.all_columns[name], mask)) for name in self._names]

    def sample_variants(
        self, count: int, rng: np.random.Generator, names: Mapping[str, str]
    ) -> list[Variant]:
        """Return `count` variants with an empty `given`. `names` maps each key of `data` to its column."""
        complete_rows = np.flatnonzero(self._is_complete)
        if not self.is_sampled:
            return [self._build_variant(complete_rows, names) for _ in range(count)]
        sizes = rng.integers(self.sizes[0], self.sizes[1] + 1, count).tolist()
        samples = (np.sort(rng.choice(complete_rows, size, replace=False)) for size in sizes)
        return [self._build_variant(row_indices, names) for row_indices in samples]

    def _build_variant(self, row_indices: Array, names: Mapping[str, str]) -> Variant:
        columns = self.all_columns
        if len(row_indices) * len(names) <= MAX_INLINE_VALUES:
            indices = row_indices.tolist()
            data = {key: [columns[name][index] for index in indices] for key, name in names.items()}
            return {"data": data, "given": {}}
        mask = np.zeros_like(self._is_complete)
        mask[row_indices] = True
        reference = DatasetReference(id=self.id, columns=dict(names), rows=encode_row_mask(mask))
        return {"data": DatasetRows(reference, lambda _: columns), "given": {}, "dataset": reference}


class DataSet(RowSampler):
    """The numeric columns of a spec: the predictors, then the response."""

    def __init__(self, spec: DataSpec) -> None:
        data = spec.data or {}
        self.response = _find_column(spec.response, data, "response")
        chosen = [_find_column(name, data, "predictors") for name in spec.predictors]
        # A numeric column with a mistyped cell stays a predictor, so that the cell is reported.
        self.skipped_columns = [] if chosen else [name for name in data if is_mostly_text(data[name])]
        defaults = (name for name in data if name != self.response and name not in self.skipped_columns)
        self.predictors = list(dict.fromkeys(chosen or defaults))
        if self.response in self.predictors:
            raise ProblemError(
                ("predictors", f"{self.response} is the response, so it cannot be a predictor")
            )
        for name in (*(self.predictors or self.skipped_columns), self.response):
            require_numeric(name, data[name])
        super().__init__(data, (*self.predictors, self.response), spec.sample)

    def require_varying_predictors(self) -> None:
        for name, column in zip(self.predictors, self.list_complete_columns(), strict=False):
            if len(set(column)) == 1:
                raise ProblemError(("data", f"{name} is constant, so no slope can be fitted to it"))


def is_mostly_text(column: list[Any]) -> bool:
    if not is_categorical(column):
        return False
    parsed = {cell: _parse_cell(cell) for cell in set(column)}
    is_text = [isinstance(parsed[cell], str) for cell in column if parsed[cell] is not None]
    return 2 * sum(is_text) > len(is_text)


def require_numeric(name: str, column: list[Any], suffix: str = "") -> None:
    if not is_categorical(column):
        return
    index, cell = next((index, cell) for index, cell in enumerate(column) if type(_parse_cell(cell)) is str)
    advice = (
        f"This family fits numeric columns only, and {name} is categorical."
        if is_mostly_text(column)
        else parse_number(cell, arithmetic=False).error_message
    )
    raise ProblemError((f"data.{name}.{index}", f"{cell[:40]!r} is not a number. {advice}{suffix}"))


def _find_column(name: str, data: dict[str, Any], field: str) -> str:
    """Return the key of `data` that matches `name` case-insensitively, or raise an error on `field`."""
    if name in data:
        return name
    for column in data:
        if column.casefold() == name.casefold():
            return column
    message = f"the data has no column {name!r}. Its columns are {', '.join(data)}"
    if name == "y":
        raise ProblemError(("data", f"{message}. Call the response y, or name it under `response`"))
    raise ProblemError((field, message))
