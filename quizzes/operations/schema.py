"""Inspect, upgrade and rebuild the database schema."""

import fcntl
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

MIGRATION_LOCK = 0x1EA57
WRONG_DATABASE_HINT = "Check that LEASTWISE_DATA or DATABASE_URL is the one that the site uses."

MigrationKey = tuple[str, str]  # its app and name


def upgrade_database() -> Path | None:
    """Apply pending migrations. Return the path of the SQLite copy that was made first, if any."""
    with acquire_migration_lock():
        if is_current():
            return None
        copy = (
            copy_embedded_database() if connection.vendor == "sqlite" and list_applied_migrations() else None
        )
        apply_migrations()
        return copy


def apply_migrations() -> None:
    call_command("migrate", interactive=False, verbosity=0)


def list_applied_migrations() -> list[MigrationKey]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_current() -> bool:
    loader = MigrationLoader(None)
    return set(filter_known_migrations(list_applied_migrations(), loader)) == set(loader.graph.nodes)


def require_current() -> None:
    if not is_current():
        raise CommandError(
            f"The database is empty or out of date. {WRONG_DATABASE_HINT} Then run `leastwise serve`."
        )


def filter_known_migrations(
    migrations: Collection[MigrationKey], loader: MigrationLoader
) -> list[MigrationKey]:
    """Return the `migrations` in the graph of `loader`. Raise CommandError for a later release's."""
    if any(app == "quizzes" for app, _ in set(migrations) - loader.disk_migrations.keys()):
        raise CommandError("This data was written by a later release. Upgrade Leastwise to open it.")
    return [migration for migration in migrations if migration in loader.graph.nodes]


def get_models_by_table(migrations: Collection[MigrationKey]) -> dict[str, type[Model]]:
    """Return the historical model of each table after `migrations`, by table name."""
    loader = MigrationLoader(None)
    state = loader.graph.make_state(filter_known_migrations(migrations, loader), real_apps=set())
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if not model._meta.proxy
    }


def rebuild_schema(migrations: Collection[MigrationKey]) -> None:
    """Drop the application's tables, then create the schema of `migrations`."""
    if applied := list_applied_migrations():
        with connection.schema_editor() as editor:
            for table in [*get_models_by_table(applied), "django_migrations"]:
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    executor = MigrationExecutor(connection)
    targets = filter_known_migrations(migrations, executor.loader)
    # A plan computed from `targets` would unapply a target that another target depends on.
    full_plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    executor.migrate(
        targets, plan=[step for step in full_plan if (step[0].app_label, step[0].name) in targets]
    )
    # On PostgreSQL this also restores deferral, which adding a foreign key suspends until the commit.
    connection.check_constraints()


@contextmanager
def acquire_migration_lock() -> Iterator[None]:
    """Hold the migration lock, so that processes that start together on one database migrate it once."""
    if connection.vendor == "postgresql":
        # Not from the pool, which would hide why a connection fails behind a timeout.
        with connection.wrap_database_errors:
            psycopg.connect(**connection.get_connection_params()).close()
        with change_schema_atomically():
            yield
    else:
        # SQLite's own lock times out, and does not cover the switch of a new file to WAL mode.
        with (settings.DATA_DIR / "migration.lock").open("w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            yield


@contextmanager
def change_schema_atomically() -> Iterator[None]:
    """Open one exclusive transaction for any number of migrations.

    Django commits a migration before it records it, so a process killed between the two would leave tables
    that the next start fails to create.
    """
    # SQLite's schema editor needs foreign keys off, which cannot be set inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                # A session-level lock would never be released behind a transaction pooler.
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        yield


def copy_embedded_database() -> Path:
    # Renamed once complete, so that an interrupted copy is never mistaken for a usable one.
    partial_path = settings.DATA_DIR / "upgrade-copy.partial"
    partial_path.unlink(missing_ok=True)
    partial_path.touch(mode=0o600)
    with closing(sqlite3.connect(partial_path)) as copy:
        connection.connection.backup(copy)
    return partial_path.rename(settings.DATA_DIR / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")
