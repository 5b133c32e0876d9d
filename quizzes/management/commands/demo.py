import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from quizzes.management.commands import serve
from quizzes.models import Course, User
from quizzes.operations.demo.course import ACCOUNTS, build_sample_course, set_passwords


class Command(serve.Command):
    help = "Serve a sample course. Its data is kept apart from yours, unless LEASTWISE_DATA is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--password", help="for the sample accounts (default: a random one, printed)")

    def print_sign_in_instructions(self, url: str, **options: Any) -> None:
        has_sample = Course.objects.filter(is_sample=True).exists()
        # Courses in the demo's data directory do not count as real.
        has_real_courses = Course.objects.filter(is_sample=False).exists() and not self.is_in_demo_directory()
        if has_real_courses or (User.objects.exists() and not has_sample):
            raise CommandError(
                "This database holds real courses or accounts, so the demo will not touch it. "
                "Unset LEASTWISE_DATA and DATABASE_URL to keep the demo apart, or use `leastwise serve`."
            )
        if not has_sample:
            self.stdout.write("Making a sample course…")
            build_sample_course()
        password = options["password"] or secrets.token_hex(6)
        set_passwords(password)
        self.stdout.write(f"\nSign in at {url}/accounts/login/")
        self.stdout.write(f"  Usernames: {', '.join(ACCOUNTS)}")
        self.stdout.write(f"  Password:  {'the one that you gave' if options['password'] else password}\n\n")

    def is_in_demo_directory(self) -> bool:
        return settings.DATABASES["default"]["NAME"] == settings.DEMO_DIR / "leastwise.sqlite3"
