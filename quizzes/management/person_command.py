from argparse import ArgumentParser

from django.core.management import BaseCommand, CommandError

from quizzes.accounts.queries.personal_data import DataSubject, find_person
from quizzes.operations import schema


class PersonCommand(BaseCommand):
    """The base of commands whose argument must identify exactly one person."""

    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("person", type=str.strip, help="a username, email address or student ID")

    def resolve_person(self, identifier: str) -> DataSubject:
        schema.require_current()
        person = find_person(identifier) if identifier else None
        if person is None or not (person.accounts or person.enrollments):
            raise CommandError(f"Nobody has the username, email address or student ID “{identifier}”.")
        if len(person.accounts) > 1:
            usernames = ", ".join(account.username for account in person.accounts)
            raise CommandError(f"That fits several accounts. Give one of their usernames: {usernames}.")
        return person
