from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from quizzes.accounts.services.tokens import MAX_LIFETIME_DAYS, create_token
from quizzes.exceptions import BusinessRuleError
from quizzes.management.output import restrict_stdout_permissions
from quizzes.models import User
from quizzes.operations import schema


class Command(BaseCommand):
    help = "Print a new API token, and nothing else."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Made by command", help="its name on the page of tokens")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument("--days", type=int, help="how long it lasts (default: until it is revoked)")

    def handle(
        self, *args: Any, username: str, name: str, read_only: bool, days: int | None, **options: Any
    ) -> str:
        if days is not None and not 1 <= days <= MAX_LIFETIME_DAYS:
            raise CommandError(f"--days must be from 1 to {MAX_LIFETIME_DAYS}, got {days}.")
        schema.require_current()
        users = User.objects.filter(username=username) or User.objects.filter(username__iexact=username)
        if len(users) != 1:
            raise CommandError(f"No account has the username “{username}”. {schema.WRONG_DATABASE_HINT}")
        if not users[0].is_active:
            raise CommandError(f"The account “{username}” is deactivated.")
        restrict_stdout_permissions()
        try:
            return create_token(users[0], name[:100], read_only=read_only, days=days)
        except BusinessRuleError as error:
            raise CommandError(error) from error
