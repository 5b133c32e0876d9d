import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson
from django.core.management.base import BaseCommand, CommandError

from engine.api import ENCODING_LABELS
from engine.management.base import ProblemCommand, build_integer_parser
from quizzes.banks.tables import ReadOptions, extract_text, parse_row_numbers, read_data_table
from quizzes.tabular.reading import MAX_BYTES, TableError


class Command(BaseCommand):
    help = "Print a data file's columns as JSON, as the problem editor reads them, and what it leaves out."
    requires_system_checks = ()
    suppressed_base_arguments = ProblemCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="A text file or a workbook, or - for standard input.")
        parser.add_argument(
            "--header-row", type=build_integer_parser(0), help="The row of headings, or 0 for none."
        )
        parser.add_argument("--exclude-rows", default="", metavar="ROWS", help="Such as 4,9-12.")
        parser.add_argument("--keep-rows", default="", metavar="ROWS", help="Cases that look like summaries.")
        parser.add_argument("--variables-in", choices=["columns", "rows"], help="rows transposes the table.")
        parser.add_argument("--decimal-mark", choices=[".", ","], default="", metavar="MARK", help=". or ,")
        parser.add_argument(
            "--encoding",
            choices=list(ENCODING_LABELS),
            default="",
            metavar="NAME",
            help="One of %(choices)s.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with sys.stdin.buffer if options["file"] == "-" else Path(options["file"]).open("rb") as file:
                text, encoding = extract_text(file.read(MAX_BYTES + 1), options["encoding"])
            read_options = ReadOptions(
                header_row=options["header_row"],
                transpose=options["variables_in"] and options["variables_in"] == "rows",
                excluded_rows=parse_row_numbers(options["exclude_rows"]),
                kept_rows=parse_row_numbers(options["keep_rows"]),
            )
            table = read_data_table(text, read_options)
        except (TableError, OSError) as error:
            raise CommandError(str(error)) from error
        columns, errors = table.parse_columns(options["decimal_mark"])
        if errors and len(table.numeric_headings) - len(errors) < 2:
            raise CommandError(next(iter(errors.values())))
        notes = table.list_notes(errors)
        if not options["decimal_mark"]:
            notes += table.list_decimal_warnings(table.numeric_headings)
        if encoding != "utf-8":
            notes.append(f"The file was read as {ENCODING_LABELS[encoding]}.")
        self.stdout.write(orjson.dumps({"columns": columns, "notes": notes}).decode())
