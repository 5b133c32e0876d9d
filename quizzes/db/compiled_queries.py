"""Frequent queries, compiled once per process and planned once per connection.

Compiling a query costs Django several times what executing it costs the database.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any

from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models.query import FlatValuesListIterable, ValuesListIterable, get_related_populators
from django.http import Http404

MAX_LIST_LENGTH = 8  # each length compiles to a separate statement


def fetch_compiled[Row](query: Callable[..., models.QuerySet[Any, Row]], *arguments: Any) -> list[Row]:
    """Return `list(query(*arguments))`, for model instances or a `values_list`.

    `query` is called only once, with placeholders, so it may only pass its arguments to lookups, and must
    take every varying value from them. An argument is a number, string, datetime, model instance, or a list
    of those.
    """
    shape: list[int | None] = []
    values: list[Any] = []
    for argument in arguments:
        is_list = isinstance(argument, list)
        if is_list and not 0 < len(argument) <= MAX_LIST_LENGTH:
            return list(query(*arguments))
        shape.append(len(argument) if is_list else None)
        values += argument if is_list else [argument]
    if any(isinstance(value, int) and value.bit_length() > 63 for value in values):  # an id from a URL
        return list(query(*arguments))
    return _compile_query(query, tuple(shape), transaction.get_connection().vendor).fetch_rows(values)


def fetch_or_404[Row](query: Callable[..., models.QuerySet[Any, Row]], *arguments: Any) -> Row:
    for row in fetch_compiled(query, *arguments):
        return row
    raise Http404


def execute_prepared(sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Execute `sql`, whose text should rarely vary, with `values`. Return the driver's rows."""
    with open_prepared_cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


@contextmanager
def open_prepared_cursor() -> Iterator[CursorWrapper]:
    """Yield a cursor with server-side binding.

    Django's cursor interpolates the values into the SQL, so PostgreSQL would parse and plan every
    execution.
    """
    database = transaction.get_connection()
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cursor.cursor = database.Database.Cursor(database.connection)
        yield cursor


class _ArgumentIndex(int):
    """The index of a parameter in the flattened arguments."""


class _Placeholder(models.Expression):
    def __init__(self, first: int, length: int | None) -> None:
        super().__init__(models.Field())
        self.first, self.length = first, length

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        indices = [_ArgumentIndex(self.first + offset) for offset in range(self.length or 1)]
        placeholders = ", ".join(["%s"] * len(indices))
        return f"({placeholders})" if self.length else placeholders, indices


class _CompiledQuery:
    def __init__(self, queryset: Any) -> None:
        self.compiler = compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        constants = [getattr(lookup, "rhs", None) for lookup in queryset.query.where.leaves()]
        assert not any(isinstance(value, datetime) for value in constants), (
            f"pass times as arguments, got constants {constants!r}"
        )
        assert not (queryset._prefetch_related_lookups or queryset._known_related_objects)
        columns = [column for column, *_ in compiler.select]
        self.converters = compiler.get_converters(columns)
        self.build_row: Callable[[Sequence[Any]], Any]
        if queryset._iterable_class is FlatValuesListIterable:
            self.build_row = lambda row: row[0]
        elif queryset._iterable_class is ValuesListIterable:
            self.build_row = tuple
        else:
            model_indices = compiler.klass_info["select_fields"]
            self.model, self.model_columns = queryset.model, slice(model_indices[0], model_indices[-1] + 1)
            self.names = [column.target.attname for column in columns[self.model_columns]]
            self.fetch_mode = queryset._fetch_mode
            self.related = get_related_populators(
                compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS, self.fetch_mode
            )
            self.build_row = self._build_instance

    def fetch_rows(self, values: Sequence[Any]) -> list[Any]:
        bound_values = [
            self._adapt_value(values[parameter]) if type(parameter) is _ArgumentIndex else parameter
            for parameter in self.parameters
        ]
        return list(
            map(
                self.build_row,
                self.compiler.apply_converters(execute_prepared(self.sql, bound_values), self.converters),
            )
        )

    def _adapt_value(self, value: Any) -> Any:
        if isinstance(value, datetime):
            return self.compiler.connection.ops.adapt_datetimefield_value(value)
        return value.pk if isinstance(value, models.Model) else value

    def _build_instance(self, row: Sequence[Any]) -> models.Model:
        instance = self.model.from_db(
            DEFAULT_DB_ALIAS, self.names, row[self.model_columns], fetch_mode=self.fetch_mode
        )
        for related in self.related:
            related.populate(row, instance)
        for name, index in self.compiler.annotation_col_map.items():
            setattr(instance, name, row[index])
        return instance


@lru_cache(maxsize=512)
def _compile_query(query: Callable[..., Any], shape: tuple[int | None, ...], vendor: str) -> _CompiledQuery:
    assert "<locals>" not in query.__qualname__, (
        f"query must not be a local function, which is compiled anew on each call: {query.__qualname__}"
    )
    start_indices = accumulate((length or 1 for length in shape), initial=0)
    return _CompiledQuery(query(*map(_Placeholder, start_indices, shape, strict=False)))
