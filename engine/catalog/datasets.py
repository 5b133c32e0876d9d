"""The real data sets that ship with the engine."""

import csv
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from engine.catalog.builtin import load_content


class BundledDataset(NamedTuple):
    title: str
    description: str
    cases: str  # the plural noun for its rows
    credit: str
    licence: str
    sample: list[int]  # the default [lowest, highest] row count of a variant
    columns: dict[str, str]  # the description of each column
    changes: str = ""  # how the file differs from its source


BUNDLED_DATASETS = {name: BundledDataset(**fields) for name, fields in load_content("datasets").items()}


@cache
def load_dataset_columns(name: str) -> dict[str, list[Any]]:
    """Return the columns of the bundled data set `name`. The result is cached, so do not mutate it."""
    text = files("engine").joinpath("content", "datasets", f"{name}.csv").read_text(encoding="utf-8")
    columns = zip(*csv.reader(text.splitlines()), strict=True)
    return {heading: list(map(_parse_cell, cells)) for heading, *cells in columns}


def _parse_cell(cell: str) -> str | int | float:
    if cell[0].isalpha():
        return cell
    return float(cell) if "." in cell else int(cell)
