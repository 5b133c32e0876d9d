"""Django's PostgreSQL backend, safe behind a transaction pooler and with a cheap connection check."""

import atexit
import math
import select
import time
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base, operations
from psycopg.pq import TransactionStatus

CHECK_INTERVAL_SECONDS = 5

_checked_at: WeakKeyDictionary[psycopg.Connection, float] = WeakKeyDictionary()


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> str:
        """Return the SQL for the debug log, or `sql`: psycopg does not keep a prepared statement's text."""
        return super().last_executed_query(cursor, sql, params) or sql


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def get_new_connection(self, conn_params: dict[str, Any]) -> psycopg.Connection:
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or is_alive(connection):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def _configure_connection(self, connection: psycopg.Connection) -> bool:
        # A pooler that does not track prepared statements would run another client's of the same name.
        if self.settings_dict["DETECT_POOLER"] and is_behind_pooler(connection):
            connection.prepare_threshold = None
        return super()._configure_connection(connection)  # type: ignore[misc]

    def chunked_cursor(self) -> Any:
        """Use a server-side cursor only in a transaction, after which a pooler may switch the session."""
        self.ensure_connection()
        is_idle = self.connection.info.transaction_status == TransactionStatus.IDLE
        return self.cursor() if is_idle and not self.in_atomic_block else super().chunked_cursor()


@atexit.register
def close_pools() -> None:
    """Close each pool. Its finalizer would join threads during interpreter shutdown, which raises."""
    for pool in DatabaseWrapper._connection_pools.values():  # type: ignore[attr-defined]
        pool.close()


def is_behind_pooler(connection: psycopg.Connection) -> bool:
    """Return whether the handshake's process id differs from the server's, as it does behind a pooler."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def is_alive(connection: psycopg.Connection) -> bool:
    # The socket of an idle connection becomes readable only when the server closes it.
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    now = time.monotonic()
    if not poller.poll(0) and now - _checked_at.get(connection, -math.inf) < CHECK_INTERVAL_SECONDS:
        return True
    _checked_at[connection] = now
    try:
        # A plan for a nearly empty table is a sequential scan, and an exam fills tables within seconds. In
        # the default plan_cache_mode, PostgreSQL would replan each execution while a table grows.
        connection.execute("SET plan_cache_mode = force_generic_plan; DISCARD PLANS")
    except psycopg.OperationalError:
        return False
    return True
