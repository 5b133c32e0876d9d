import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from quizzes.management.output import restrict_stdout_permissions
from quizzes.operations.backups import write_backup


class Command(BaseCommand):
    help = "Write all data to one file. The site can stay up: the file holds one moment's data."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="where to write, or - for standard output")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if str(file) == "-":
            restrict_stdout_permissions()
            write_backup(sys.stdout.buffer)
            return
        if not file.parent.is_dir() or (file.exists() and not file.is_file()):
            raise CommandError(f"Cannot write {file}. Name a file in a folder that exists.")
        if file.resolve().parent == settings.DATA_DIR and file.name.startswith(
            ("leastwise.sqlite3", "secret-key")
        ):
            raise CommandError(f"The site itself uses {file}. Choose another name.")
        # Replace an existing backup atomically, and only with a complete one.
        with tempfile.TemporaryDirectory(dir=file.parent) as directory:
            temporary_path = Path(directory, "draft")
            temporary_path.touch(mode=0o600)
            with temporary_path.open("wb") as output:
                row_count = write_backup(output)
                output.flush()
                os.fsync(output.fileno())
            temporary_path.replace(file)
        self.stdout.write(f"Wrote {row_count:,} rows to {file}")
