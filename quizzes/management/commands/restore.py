import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from quizzes.models import LtiPlatform
from quizzes.operations.backups import restore_backup


class Command(BaseCommand):
    help = "Load a backup, from this release or an earlier one, into an empty installation."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `leastwise backup`, or - for standard input")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as backup:
            self.stdout.write(f"Restored {restore_backup(backup):,} rows.")
        if LtiPlatform.objects.exists():
            self.stdout.write(
                "LMS connections are off. If this site replaces the original, an administrator must switch "
                "them on under LMS connections."
            )
