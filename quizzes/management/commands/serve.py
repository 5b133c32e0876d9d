import os
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection

from quizzes.accounts.services.invitations import invite_first_administrator
from quizzes.operations import schema
from quizzes.operations.network import IpAddress, list_host_names, require_free_port


def build_integer_parser(maximum: int) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= maximum):
            raise ArgumentTypeError(f"must be a whole number from 1 to {maximum}, got {text!r}")
        return int(text)

    return parse_integer


def parse_host(text: str) -> IpAddress:
    return ip_address("127.0.0.1" if text == "localhost" else text)


class Command(BaseCommand):
    help = "Migrate the database, then run the site and, without REDIS_URL, its background work."
    # System checks would import every view into a process that is about to be replaced.
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=build_integer_parser(65535), default=8000, help="default: 8000")
        parser.add_argument(
            "--host",
            type=parse_host,
            default="127.0.0.1",
            help="the address to listen on; 0.0.0.0 opens the site to the local network (default: 127.0.0.1)",
        )
        parser.add_argument(
            "--workers",
            type=build_integer_parser(64),
            default=min(os.cpu_count() or 1, 2),
            help="web processes; one for each core is the most that helps (default: 2)",
        )
        parser.add_argument(
            "--background",
            action="store_true",
            help="with REDIS_URL, also run an urgent worker and the scheduler, in the site's shared memory",
        )

    def handle(self, *args: Any, host: IpAddress, port: int, workers: int, **options: Any) -> None:
        require_free_port(host, port)
        if copy := schema.upgrade_database():
            self.stdout.write(f"Upgraded the database. The old one is kept as {copy}")
        self.stdout.write(f"Data folder: {settings.DATA_DIR}")
        names = list_host_names(host)
        urls = [settings.PUBLIC_URL] if settings.PUBLIC_URL else [f"http://{name}:{port}" for name in names]
        self.print_sign_in_instructions(urls[0], **options)
        if not (host.is_loopback or urls[0].startswith("https://")):
            self.stdout.write("Open to the network without encryption. Use this only on one that you trust.")
        ready_message = f"Leastwise is ready at {' and '.join(f'{url}/' for url in urls)}  (Ctrl+C stops it)"
        arguments = map(str, [host, port, workers, options["background"], ready_message])
        self.execute_server([*names, socket.gethostname()], *arguments)

    def print_sign_in_instructions(self, url: str, **options: Any) -> None:
        if path := invite_first_administrator():
            self.stdout.write(
                f"\nOpen this one-time link to make the first administrator:\n  {url}{path}\n\n"
            )

    def execute_server(self, hosts: list[str], *arguments: str) -> None:
        """Replace this process with config.server, to release the memory that Django allocated."""
        self.stdout.flush()
        connection.close()
        getenv = os.environ.get
        environment = os.environ | {
            # Otherwise glibc keeps an arena per thread, and each retains its peak allocation.
            "MALLOC_ARENA_MAX": getenv("MALLOC_ARENA_MAX", "1"),
            "LEASTWISE_HOSTS": " ".join([*hosts, getenv("LEASTWISE_HOSTS", "")]),
            "PYTHONPATH": os.pathsep.join(filter(None, [getenv("PYTHONPATH"), str(settings.BASE_DIR)])),
        }
        os.execve(sys.executable, [sys.executable, "-P", "-m", "config.server", *arguments], environment)
