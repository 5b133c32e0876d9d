from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from engine.api import MAX_BYTES, ProblemError
from quizzes.banks.services.bank_files import import_bank
from quizzes.management.lookups import find_bank, find_teacher


class Command(BaseCommand):
    help = "Add the problems of a YAML file to one of an instructor's banks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("file", type=Path)
        parser.add_argument("--bank", help="the title of the bank to add to, in place of the file's own")

    def handle(self, *args: Any, username: str, file: Path, bank: str | None, **options: Any) -> None:
        user = find_teacher(username)
        try:
            with file.open("rb") as source:
                data = source.read(MAX_BYTES + 1)
            imported = import_bank(user, data, find_bank(user, bank) if bank else None, wait=True)
        except (OSError, ProblemError) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(str(imported))
        for draft in imported.drafts:
            self.stdout.write(f"Draft “{draft}”: {' '.join(draft.current.audit['faults'])}")
