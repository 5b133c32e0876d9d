from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from quizzes.accounts.services.erasure import erase_person
from quizzes.exceptions import BusinessRuleError
from quizzes.management.person_command import PersonCommand
from quizzes.models import User


class Command(PersonCommand):
    help = "Show what is held about one person and, with --yes, delete it for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--yes", action="store_true", help="erase; without it, nothing changes")
        parser.add_argument("--successor", metavar="USERNAME", help="who takes over their banks and courses")

    def handle(self, *args: Any, yes: bool, successor: str | None, **options: Any) -> str:
        person = self.resolve_person(options["person"])
        successor_user = User.objects.filter(username=successor).first()
        if successor and not successor_user:
            raise CommandError(f"No account has the username “{successor}”.")
        for account in person.accounts:
            self.stdout.write(f"Account {account.username}: {account} {account.email}")
        for enrollment in person.enrollments.select_related("course"):
            self.stdout.write(
                f"{enrollment.course}: {enrollment}, {enrollment.role}, "
                f"{enrollment.attempts.count()} attempts"
            )
        if not yes:
            return "Nothing has changed. Add --yes to erase all of this. That cannot be undone."
        try:
            erase_person(person, successor_user)
        except BusinessRuleError as error:
            raise CommandError(error) from error
        return "Erased. Backups made before now still hold this person's data."
