"""`make bench`: measure the product, and print each measurement with its target."""

import os
import platform
import resource
import subprocess
import sys
import time
from argparse import ArgumentParser
from importlib import import_module

import django

from config.server import MAX_OPEN_FILES

PARTS = ["steps", "exam", "bulk", "datasets", "paper", "pages", "engine"]
SETUPS = ["embedded", "postgres"]


def main() -> None:
    parser = ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--setup", choices=SETUPS, help="default: both")
    parser.add_argument("--students", type=int, help="override each part's default sizes")
    parser.add_argument("--only", default="", help="for pages: a regex that selects routes and commands")
    parser.add_argument("--profile", action="store_true", help="for pages: print a profile of each")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")

    # Each part starts isolated servers, and must never connect to those of a real site.
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", DATABASE_URL="", REDIS_URL="", EMAIL_URL="")
    django.setup()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MAX_OPEN_FILES)), hard))
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}")
    start_time = time.monotonic()
    missed_targets = import_module("benchmarks.report").missed_targets
    for part in options.parts or PARTS:
        if part != "engine":
            for setup in [options.setup] if options.setup else SETUPS:
                import_module(f"benchmarks.{part}").run_benchmark(setup, options)
        elif subprocess.call([sys.executable, "-m", "benchmarks.engine"]):
            missed_targets.append("The engine: see its rows")
    print(
        f"\nTook {time.monotonic() - start_time:.0f} s. Targets missed: {len(missed_targets)}",
        *missed_targets,
        sep="\n- ",
    )
    sys.exit(bool(missed_targets))


main()
