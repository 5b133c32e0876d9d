"""Variants that refer to rows of a data set in place of holding a copy.

Such a variant has `dataset`, a `DatasetReference`, and its `data` is a view that can be rebuilt from that.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from hashlib import sha256
from itertools import compress
from typing import Any, TypedDict

import numpy as np
import orjson

from engine.quantities import Array
from engine.types import Variant

type Columns = Mapping[str, list[Any]]
type DatasetLoader = Callable[[str], Columns]


class DatasetReference(TypedDict):
    id: str  # from `hash_columns`
    columns: dict[str, str]  # each key of the variant's `data`, with the name of its column in the data set
    rows: str  # from `encode_row_mask`


class DatasetRows(Mapping[str, list[Any]]):
    """A read-only view of the referenced rows. It caches no values, so its size is that of `reference`."""

    def __init__(self, reference: DatasetReference, load_dataset: DatasetLoader) -> None:
        self._reference = reference
        self._load_dataset = load_dataset

    def __getitem__(self, key: str) -> list[Any]:
        name = self._reference["columns"][key]
        column = self._load_dataset(self._reference["id"])[name]
        return list(compress(column, _decode_row_mask(self._reference["rows"])))

    def __iter__(self) -> Iterator[str]:
        return iter(self._reference["columns"])

    def __len__(self) -> int:
        return len(self._reference["columns"])

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}


def hash_columns(columns: Columns) -> str:
    """Return the SHA-256 digest of the names, order and values of `columns`."""
    return sha256(orjson.dumps(columns)).hexdigest()


def encode_row_mask(mask: Array) -> str:
    """Encode one boolean per row as a compressed bitmap in Base64: under 900 bytes for 5,000 rows."""
    return b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()


@lru_cache(maxsize=8)  # the columns of a variant are read one after another
def _decode_row_mask(encoded: str) -> bytes:
    return np.unpackbits(np.frombuffer(zlib.decompress(b64decode(encoded)), np.uint8)).tobytes()


def detach_data(variant: Variant) -> Variant:
    """Return `variant` as plain JSON for storage, without `data` if it has a reference."""
    return {key: value for key, value in variant.items() if key != "data" or "dataset" not in variant}


def attach_data(variant: Variant, load_dataset: DatasetLoader) -> Variant:
    """Reverse `detach_data`. `load_dataset` is first called when a column is read."""
    if "dataset" not in variant:
        return variant
    return {"data": DatasetRows(variant["dataset"], load_dataset), **variant}


def inline_data(variant: Variant) -> Variant:
    """Return `variant` as self-contained JSON, with the values in `data` and no reference."""
    if "dataset" not in variant:
        return variant
    return {
        key: dict(value) if key == "data" else value for key, value in variant.items() if key != "dataset"
    }
