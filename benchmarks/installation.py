"""An empty installation on isolated servers, whose database this process also reads and writes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections

from config import environment
from quizzes.banks.queries.compiled_problems import compile_version
from tests.processes.servers import PostgresServer, RedisServer, create_empty_database, wait_until
from tests.processes.site import SiteRunner

SETUPS = {"embedded": "SQLite, built-in worker", "postgres": "PostgreSQL, Redis, Celery workers"}
WEB_PROCESSES = 2
MIB = 2**20


@dataclass
class BenchmarkInstallation:
    setup: str
    site: SiteRunner
    postgres: PostgresServer | None
    redis: RedisServer | None

    def start_site(self) -> None:
        if self.postgres:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM ANALYZE")  # as autovacuum would during a real term
        self.site.start_server(workers=WEB_PROCESSES)
        wait_until(lambda: self.site.try_command("status").returncode == 0, "the workers")

    def list_processes(self, *names: str) -> list[psutil.Process]:
        """Return the process trees started under `names`, or all of the product's by default."""
        return list_process_tree([self.site.processes[name].pid for name in names or self.site.processes])

    def get_cpu_seconds(self) -> float:
        """Return the cumulative CPU time of the product, PostgreSQL and Redis."""
        servers = [self.postgres.pid, self.redis.process.pid] if self.postgres and self.redis else []
        total = 0.0
        for process in self.list_processes() + list_process_tree(servers):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # includes terminated children
        return total

    def get_memory_mib(self, *names: str) -> float:
        """Return the memory of the processes `names` in MiB: PSS where available, otherwise RSS."""
        total = 0
        for process in self.list_processes(*names):
            with suppress(psutil.NoSuchProcess):
                used = process.memory_full_info()
                total += getattr(used, "pss", used.rss)
        return total / MIB


def list_process_tree(pids: list[int]) -> list[psutil.Process]:
    parents = [psutil.Process(pid) for pid in pids]
    return [process for parent in parents for process in (parent, *parent.children(recursive=True))]


@contextmanager
def create_installation(setup: str, **variables: str) -> Iterator[BenchmarkInstallation]:
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leastwise-site-")))
        postgres = stack.enter_context(PostgresServer()) if setup == "postgres" else None
        redis = stack.enter_context(RedisServer()) if postgres else None
        variables |= {
            "LEASTWISE_DATA": str(directory),
            "LEASTWISE_SECRET_KEY": settings.SECRET_KEY,
            "DATABASE_URL": postgres.url if postgres else "",
            "REDIS_URL": redis.url if redis else "",
        }
        with patch.dict(os.environ, variables):
            stack.enter_context(_connect_to_database(environment.build_database_settings(directory)))
        call_command("migrate", verbosity=0)
        yield BenchmarkInstallation(
            setup, stack.enter_context(SiteRunner(directory, **variables)), postgres, redis
        )


@contextmanager
def create_secondary_site(installation: BenchmarkInstallation, name: str) -> Iterator[SiteRunner]:
    """Yield a second site with an unmigrated database on the same backend as `installation`."""
    with ExitStack() as stack:
        server = installation.postgres
        url = stack.enter_context(create_empty_database(server.url)) if server else ""
        yield stack.enter_context(SiteRunner(installation.site.directory / name, DATABASE_URL=url))


@contextmanager
def _connect_to_database(database: dict[str, Any]) -> Iterator[None]:
    def switch_database(database_settings: dict[str, Any]) -> None:
        connection.close()
        del connections["default"]
        connections.settings["default"] = database_settings
        compile_version.cache_clear()

    database["OPTIONS"].pop("pool", None)
    default_database = connections.settings["default"]
    switch_database(connections.configure_settings({"default": database})["default"])
    try:
        yield
    finally:
        switch_database(default_database)
