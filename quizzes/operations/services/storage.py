"""Probe whether the database can store new data. Reads still succeed on a full or read-only disk."""

import os
import secrets
import tempfile

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction

PROBE_BYTES = 256 * 1024


def find_storage_error() -> str:
    """Return the error that a test write raises, or an empty string if it succeeds."""
    try:
        if connection.vendor == "sqlite":
            _check_sqlite_storage()
        else:
            _check_postgres_storage()
    except (OSError, DatabaseError) as error:
        return str(error).partition("\n")[0]
    return ""


def _check_sqlite_storage() -> None:
    # A commit can reuse space in the write-ahead log, so it does not prove that the disk has any left.
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as probe_file:
        probe_file.write(os.urandom(PROBE_BYTES))
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA user_version = 0")  # commits one page and changes no data


def _check_postgres_storage() -> None:
    """Make the server allocate disk blocks, which a write to an existing table may not need."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"CREATE UNLOGGED TABLE storage_probe_{secrets.token_hex(8)} AS "
            f"SELECT repeat('x', 1024)::char(1024) FROM generate_series(1, {PROBE_BYTES // 1024})"
        )
        transaction.set_rollback(True)
