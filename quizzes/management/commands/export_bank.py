from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from quizzes.banks.services.bank_files import export_bank
from quizzes.management.lookups import find_bank, find_teacher
from quizzes.management.output import restrict_stdout_permissions


class Command(BaseCommand):
    help = "Print one of an instructor's banks as YAML."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("bank", help="its title")

    def handle(self, *args: Any, username: str, bank: str, **options: Any) -> None:
        restrict_stdout_permissions()
        self.stdout.write(export_bank(find_bank(find_teacher(username), bank)))
