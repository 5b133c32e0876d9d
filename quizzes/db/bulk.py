"""Writes that bypass Django's query builder, which costs ten times more than the statement itself."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from django.db import connection, models, transaction

from quizzes.db.compiled_queries import execute_prepared, open_prepared_cursor


def insert_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert `rows` of driver-ready values. `fields` must name every column without a database default."""
    table = _format_insert_target(model, get_model_fields(model, fields))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES {_format_placeholders(len(fields))}", list(rows))


def insert_objects(objects: Sequence[models.Model]) -> None:
    """Insert a few new `objects` of one model and set their primary keys, as `bulk_create` does."""
    model = type(objects[0])
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    values = []
    for instance in objects:
        instance._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]
        values += prepare_values(fields, [field.pre_save(instance, True) for field in fields])
    placeholders = ", ".join([_format_placeholders(len(fields))] * len(objects))
    inserted_ids = execute_prepared(
        f"INSERT INTO {_format_insert_target(model, fields)} VALUES {placeholders} RETURNING id", values
    )
    for instance, (instance.pk,) in zip(objects, sorted(inserted_ids), strict=True):
        instance._state.adding, instance._state.db = False, connection.alias


def update_rows(
    model: type[models.Model], fields: Sequence[str], keys: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Update `fields` by `keys`. Each of `rows` has the Python values of `fields`, then those of `keys`."""
    model_fields = get_model_fields(model, (*fields, *keys))
    clauses = build_equality_clauses(model_fields)
    changes, matches = ", ".join(clauses[: len(fields)]), " AND ".join(clauses[len(fields) :])
    sql = f"UPDATE {get_quoted_table(model)} SET {changes} WHERE {matches}"
    values = [prepare_values(model_fields, row) for row in rows]
    with open_prepared_cursor() as cursor:
        if len(values) == 1:  # avoids the overhead of PostgreSQL's pipeline mode
            cursor.execute(sql, values[0])
        else:
            cursor.executemany(sql, values)


def update_object(instance: models.Model, fields: Sequence[str]) -> None:
    update_rows(type(instance), fields, ["id"], [[getattr(instance, name) for name in (*fields, "id")]])


def get_model_fields(model: type[models.Model], names: Iterable[str]) -> list[models.Field]:
    return [cast(models.Field, model._meta.get_field(name)) for name in names]


def prepare_values(fields: Sequence[models.Field], values: Iterable[Any]) -> list[Any]:
    database = transaction.get_connection()
    return [field.get_db_prep_save(value, database) for field, value in zip(fields, values, strict=True)]


def get_quoted_table(model: type[models.Model]) -> str:
    return f'"{model._meta.db_table}"'


def build_equality_clauses(fields: Iterable[models.Field]) -> list[str]:
    return [f'"{field.column}" = %s' for field in fields]


def _format_insert_target(model: type[models.Model], fields: Iterable[models.Field]) -> str:
    columns = ", ".join([f'"{field.column}"' for field in fields])
    return f"{get_quoted_table(model)} ({columns})"


def _format_placeholders(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"
