from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from quizzes.operations import schema


class Command(createsuperuser.Command):
    """Django's command, extended to migrate an empty database first."""

    help = "Make an administrator."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        if not schema.list_applied_migrations():
            schema.upgrade_database()
        schema.require_current()
        super().handle(*args, **options)
