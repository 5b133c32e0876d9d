"""Load integer columns from the database into NumPy arrays, without a Python object per row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Func, QuerySet, TextField
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

IntegerArray = NDArray[np.int64]


class GroupConcat(Func):
    """The comma-separated values of all rows. Not an `Aggregate`, because there is nothing to group by."""

    template = "GROUP_CONCAT(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')")


# Raw templates: composing these from ORM functions takes longer than running one student's query.
class BooleanToInteger(Func):
    template = "CASE WHEN %(expressions)s THEN 1 ELSE 0 END"


class ToHundredths(Func):
    """Points as an integer number of hundredths, with 0 for NULL."""

    template = "CAST(ROUND(COALESCE(%(expressions)s, 0) * 100) AS bigint)"


def aggregate_columns(rows: QuerySet[Any], expressions: Sequence[Any]) -> QuerySet[Any, Any]:
    """Return a query with one comma-separated string over `rows` for each of `expressions`.

    The row order is unspecified, but the same in every string. No value may be NULL, which is skipped.
    """
    return rows.order_by().values_list(*map(GroupConcat, expressions))


def parse_integer_columns(rows: Iterable[Sequence[str | None]], column_count: int) -> list[IntegerArray]:
    """Parse `rows`, the result of `aggregate_columns`, into `column_count` arrays of shape (row count,)."""
    [texts] = rows or [[None] * column_count]  # an empty filter gives no row at all
    return [np.fromstring(text or "", np.int64, sep=",") for text in texts]


def build_id_subquery(ids: Iterable[int]) -> RawSQL:
    """Return a subquery for `__in` that binds `ids` as one parameter.

    The ORM, the driver and the planner would each iterate over a list of parameters.
    """
    text = ",".join(map(str, sorted(ids)))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{text}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{text}]"])


def map_keys(keys: IntegerArray, table: Mapping[int, int], default: int = 0) -> IntegerArray:
    """Return `table.get(key, default)` for each element of `keys`."""
    if not table:
        return np.full(len(keys), default)
    sorted_keys, values = np.array(sorted(table.items())).T
    indices = sorted_keys.searchsorted(keys) % len(sorted_keys)  # any valid index suits a key past the end
    return np.where(sorted_keys[indices] == keys, values[indices], default)
