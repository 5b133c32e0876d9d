"""`make fixtures`: record what this release stores, for every later release to open.

Never record a release again once it is out: add the next one beside it.
"""

import gzip
import json
import sqlite3
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np

from engine.catalog.builtin import load_builtin_specs
from engine.parsing.problem_files import dump_bank, load_bank
from engine.problem import CompiledProblem
from tests.processes.site import ROOT, SiteRunner

RELEASES = Path(__file__).parent


def run_in_site(site, function):
    """Call `function` from contents.py in `site`, and return its parsed JSON output."""
    output = site.run_command(
        "shell", "--no-imports", "-c", f"from tests.releases.contents import *; {function}()"
    )
    return output and json.loads(output)


def write_json(path, content):
    path.write_bytes(gzip.compress(json.dumps(content).encode(), mtime=0))


def read_json(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def compute_credits(spec, variants, answers):
    return [
        {part: mark.credit for part, mark in marks.items()}
        for marks in CompiledProblem(spec).mark_answers(variants, answers)
    ]


def record_database(directory):
    with tempfile.TemporaryDirectory() as scratch, SiteRunner(scratch) as site:
        site.run_command("migrate")
        run_in_site(site, "seed_database")
        site.run_command("backup", directory / "site.backup")
        with closing(sqlite3.connect(site.directory / "data" / "leastwise.sqlite3")) as database:
            (directory / "leastwise.sqlite3.gz").write_bytes(gzip.compress(database.serialize(), mtime=0))
        write_json(directory / "grades.json.gz", run_in_site(site, "print_grades"))


def record_bank(directory):
    """Record one problem of each family, with simulated answers that include errors."""
    specs_by_family = {spec["family"]: spec for spec in reversed(load_builtin_specs().values())}
    (directory / "bank.yaml").write_text(
        dump_bank("One of each family", specs_by_family.values()), encoding="utf-8"
    )
    rng, records = np.random.default_rng(0), []
    for spec in load_bank((directory / "bank.yaml").read_bytes()).specs:
        problem = CompiledProblem(spec)
        variants = problem.generate_variants(3, rng)
        answers = problem.simulate_answers(variants, rng, slip_rate=0.3)
        records.append(
            {"variants": variants, "answers": answers, "credits": compute_credits(spec, variants, answers)}
        )
    write_json(directory / "bank-marks.json.gz", records)


if __name__ == "__main__":
    release_directory = RELEASES / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    release_directory.mkdir(exist_ok=True)
    record_database(release_directory)
    record_bank(release_directory)
    print(f"Recorded {release_directory}")
