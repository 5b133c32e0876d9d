from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from quizzes.operations import schema


class Command(migrate.Command):
    help = "Apply all pending migrations in one transaction. `leastwise serve` does this itself."

    def handle(self, *args: Any, **options: Any) -> None:
        with schema.change_schema_atomically():
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        # PostgreSQL cannot alter a table with deferred checks pending from an earlier data migration.
        if connection.vendor == "postgresql" and action in ("apply_success", "unapply_success"):
            connection.check_constraints()
        super().migration_progress_callback(action, migration, fake)
