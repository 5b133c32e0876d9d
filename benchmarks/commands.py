"""Benchmark each command, from interpreter start-up until it exits or is ready."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace

import orjson
from django.core.management import get_commands

from benchmarks.installation import BenchmarkInstallation, create_secondary_site
from benchmarks.report import missed_targets
from quizzes.models import Heartbeat
from tests.processes.servers import wait_until

PROBLEM_SLUG = "fit-and-judge"
VARIANT_COUNT = 1000


def measure_commands(
    installation: BenchmarkInstallation, fixture_set: SimpleNamespace, name_pattern: str
) -> Iterator[tuple[str, float]]:
    site, student, teacher = installation.site, fixture_set.student.username, fixture_set.instructor.username

    def generate_variants() -> None:
        variants = map(
            orjson.loads, site.run_command("variants", PROBLEM_SLUG, "--count", VARIANT_COUNT).splitlines()
        )
        sheets = (
            variant | {"answers": {part: f"{key:.2f}" for part, key in variant["key"].items()}}
            for variant in variants
        )
        (site.directory / "sheets.jsonl").write_bytes(b"\n".join(map(orjson.dumps, sheets)))

    def start_server() -> None:
        site.start_process("web", "serve", "--port", site.port)
        site.wait_until_ready()

    def start_workers() -> None:
        """Start the workers and wait for the first heartbeat, which is enqueued 5 s after start-up."""
        for name in ("worker", "scheduler") if installation.redis else ():
            site.start_process(name, name)
        wait_until(lambda: Heartbeat.objects.count() >= 2, "a worker")

    def restore_backup() -> None:
        with create_secondary_site(installation, "restored") as empty_site:
            empty_site.run_command("restore", site.directory / "all.backup")

    def start_demo() -> None:
        with create_secondary_site(installation, "demo") as empty_site:
            empty_site.start_process("web", "demo", "--port", empty_site.port)
            empty_site.wait_until_ready()

    steps: dict[str, Callable[[], object]] = {
        "problems": partial(site.run_command, "problems"),
        f"variants --count {VARIANT_COUNT}": generate_variants,
        f"mark {VARIANT_COUNT} sheets": partial(site.run_command, "mark", PROBLEM_SLUG, "sheets.jsonl"),
        "audit one problem": partial(site.run_command, "audit", PROBLEM_SLUG),
        "token": partial(site.run_command, "token", teacher),
        "createsuperuser": partial(
            site.run_command, "createsuperuser", "--noinput", "--username=root", "--email="
        ),
        "export_bank": lambda: (site.directory / "bank.yaml").write_text(
            site.run_command("export_bank", teacher, fixture_set.bank.title)
        ),
        "import_bank": partial(site.run_command, "import_bank", teacher, "bank.yaml"),
        "export_person": partial(site.run_command, "export_person", student),
        "backup": partial(site.run_command, "backup", "all.backup"),
        "restore": restore_backup,
        "erase_person": partial(site.run_command, "erase_person", student, "--yes"),
        "demo until it answers": start_demo,
        "serve until it answers": start_server,
        "worker scheduler until a heartbeat": start_workers,
        "status": partial(site.run_command, "status"),
    }
    product_commands = {name for name, app in get_commands().items() if app in {"quizzes", "engine"}}
    missed_targets.extend(
        f"The command {name} was not timed" for name in product_commands - set(" ".join(steps).split())
    )
    for name, step in steps.items():
        if re.search(name_pattern, f"command {name}"):
            start_time = time.perf_counter()
            try:
                step()
            except AssertionError as error:
                missed_targets.append(f"The command {name} failed: {str(error)[-300:]}")
            yield name, time.perf_counter() - start_time
