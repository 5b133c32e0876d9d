"""Row locks."""

from typing import Any

from django.db import connection, models

from quizzes.db.bulk import build_equality_clauses, get_model_fields, get_quoted_table, prepare_values
from quizzes.db.compiled_queries import execute_prepared


def lock_row[Row: models.Model](model: type[Row], pk: int) -> Row:
    """Lock the row `pk` of `model` until the transaction ends, and return it. New references are allowed."""
    return model._default_manager.select_for_update(no_key=True).get(pk=pk)


def lock_shared(model: type[models.Model], **values: Any) -> bool:
    """Share-lock the rows that match `values` until the transaction ends. Return False if none match.

    Shared locks conflict with updates, but not with each other. SQLite needs none: it serializes writers.
    """
    fields = get_model_fields(model, values)
    sql = f"SELECT 1 FROM {get_quoted_table(model)} WHERE {' AND '.join(build_equality_clauses(fields))}"
    lock = " FOR SHARE" if connection.vendor == "postgresql" else ""
    return bool(execute_prepared(sql + lock, prepare_values(fields, values.values())))
