"""Write and restore backups, which are portable between the two databases and to later releases.

The file is gzipped JSON lines: a header that lists the applied migrations, batches of rows, their total,
and the stored files. A restore builds the schema of those migrations, inserts the rows, applies the remaining
migrations, and stores the files.
"""

import gzip
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from itertools import batched
from typing import IO, Any, cast

import orjson
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Field, Model, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.duration import duration_iso_string

from quizzes.db.bulk import insert_rows
from quizzes.models import LtiColumn, LtiPlatform
from quizzes.operations import schema
from quizzes.operations.backup_files import iter_file_lines, restore_files

FORMAT = "leastwise-backup"
BATCH_SIZE = 1000
# Transient data that is invalid on another installation.
EXCLUDED_TABLES = {"django_session", "quizzes_heartbeat", "quizzes_idempotencyrecord", "quizzes_ltilaunch"}
# File content is copied through the storage API, so that a backup restores into any storage.
EXCLUDED_TABLES |= {"quizzes_filechunk", "quizzes_filetombstone"}
UNFINISHED_BACKUP_MESSAGE = "This backup was not finished. Nothing was restored."
# Copied as stored text, which preserves JSON exactly and avoids parsing it.
TEXT_TYPES = {"TextField", "JSONField"}
INVALID_BACKUP_MESSAGE = "This file was not made by `leastwise backup`."


def write_backup(file: IO[bytes]) -> int:
    """Write a backup to `file`. Return the number of rows."""
    row_count = 0
    with open_snapshot(), gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as lines:
        migrations = schema.list_applied_migrations()
        if not migrations:
            raise CommandError(f"There is nothing to back up. {schema.WRONG_DATABASE_HINT}")
        lines.write(encode_line({"format": FORMAT, "made_at": timezone.now(), "migrations": migrations}))
        tables = schema.get_models_by_table(migrations)
        for table, model in tables.items():
            if table in EXCLUDED_TABLES:
                continue
            fields = [field.name for field in model._meta.local_fields]
            for batch in batched(iter_stored_rows(model), BATCH_SIZE):
                lines.write(encode_line({"table": table, "fields": fields, "rows": batch}))
                row_count += len(batch)
        lines.write(encode_line({"total_rows": row_count}))
        for line in iter_file_lines(list_storage_names(tables)):
            lines.write(encode_line(line))
    return row_count


def list_storage_names(tables: dict[str, type[Model]]) -> list[str]:
    model = tables.get("quizzes_storedfile")  # absent from the schemas of earlier releases
    return list(model._base_manager.order_by("pk").values_list("storage_name", flat=True)) if model else []


@contextmanager
def open_snapshot() -> Iterator[None]:
    """Open a read-only snapshot of all tables. On SQLite, `atomic` would block the site's writes."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def iter_stored_rows(model: type[Model]) -> Iterator[tuple]:
    columns = [
        Cast(field.attname, TextField()) if field.get_internal_type() in TEXT_TYPES else field.attname
        for field in model._meta.local_fields
    ]
    return model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_SIZE)


def encode_line(line: dict[str, Any]) -> bytes:
    def serialize_value(value: Decimal | timedelta | bytes) -> str:
        if isinstance(value, timedelta):
            return duration_iso_string(value)
        return str(value) if isinstance(value, Decimal) else b64encode(value).decode()

    return orjson.dumps(line, default=serialize_value, option=orjson.OPT_APPEND_NEWLINE)


def restore_backup(file: IO[bytes]) -> int:
    """Restore the backup in `file` atomically, with its LMS connections off. Return the number of rows."""
    lines = read_lines(file)
    header = next(lines)
    migrations = [(app, name) for app, name in header["migrations"]]
    tables = schema.get_models_by_table(migrations)
    with schema.acquire_migration_lock(), schema.change_schema_atomically():
        require_empty()
        schema.rebuild_schema(migrations)
        with connection.cursor() as cursor:
            for statement in connection.ops.sql_flush(no_style(), list(tables)):  # rows that migrations made
                cursor.execute(statement)
            row_count = insert_batches(lines, tables)
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                cursor.execute(statement)
        connection.check_constraints()
        file_count = len(list_storage_names(tables))
        schema.apply_migrations()
        disable_lms_connections()
        if restore_files(lines) != file_count:
            raise CommandError(UNFINISHED_BACKUP_MESSAGE)
    return row_count


def disable_lms_connections() -> None:
    """Prevent a restored site from sending its stale scores over newer ones."""
    LtiColumn.objects.filter(link__platform__enabled=True).update(is_restored=True)
    LtiPlatform.objects.update(enabled=False)


def read_lines(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    with gzip.open(file) as lines:
        try:
            if FORMAT.encode() not in lines.peek(100)[:100]:
                raise CommandError(INVALID_BACKUP_MESSAGE)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise CommandError(INVALID_BACKUP_MESSAGE) from error
        try:
            yield from map(orjson.loads, lines)
        except (gzip.BadGzipFile, EOFError, zlib.error, orjson.JSONDecodeError) as error:
            raise CommandError("This backup is damaged or cut short. Nothing was restored.") from error


def require_empty() -> None:
    tables = schema.get_models_by_table(schema.list_applied_migrations())
    if any(
        tables[name]._base_manager.exists() for name in tables.keys() & {"quizzes_user", "quizzes_course"}
    ):
        raise CommandError(
            "This installation already has accounts or courses, and restoring would replace them. "
            "Set LEASTWISE_DATA to a new directory, or DATABASE_URL to an empty database."
        )


def insert_batches(lines: Iterable[dict[str, Any]], tables: dict[str, type[Model]]) -> int:
    """Insert the rows in `lines`, up to the line that gives their total. Return their number."""
    row_count, expected_count = 0, None
    for line in lines:
        expected_count = line.get("total_rows")
        if expected_count is not None:
            break
        model = tables[line["table"]]
        fields = [cast(Field, model._meta.get_field(name)) for name in line["fields"]]
        parsers = [build_value_parser(field) for field in fields]
        rows = ([parse(value) for parse, value in zip(parsers, row, strict=True)] for row in line["rows"])
        insert_rows(model, [field.name for field in fields], rows)
        row_count += len(line["rows"])
    if row_count != expected_count:
        raise CommandError(UNFINISHED_BACKUP_MESSAGE)
    return row_count


def build_value_parser(field: Field) -> Callable[[Any], Any]:
    if field.get_internal_type() in TEXT_TYPES:
        return lambda text: text
    database = transaction.get_connection()
    return lambda value: field.get_db_prep_save(None if value is None else field.to_python(value), database)
