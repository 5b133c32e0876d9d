"""Interrupted and concurrent migrations, in real processes."""

import os
import re
import signal
import sys

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.processes.site import ROOT

INSTRUMENTED_COMMAND = [sys.executable, "-m", "tests.processes.instrumented_command"]


@pytest.fixture
def instrumented_site(make_site):
    uses_postgres = bool(os.environ.get("DATABASE_URL"))
    return make_site(postgres=uses_postgres, program=INSTRUMENTED_COMMAND, PYTHONPATH=str(ROOT))


def test_serve_starts_after_sigkill_during_first_migration(instrumented_site):
    site = instrumented_site
    # This migration has deferred SQL on both databases, so Django alone would commit it unrecorded.
    result = site.try_command("serve", "--port", site.port, KILL_AFTER_MIGRATION="auth.0001_initial")
    assert result.returncode == -signal.SIGKILL, result.stderr
    site.start_server()
    assert "Applied auth.0001_initial" in site.read_log("web")


def test_concurrent_servers_apply_each_migration_once(instrumented_site, make_site, tmp_path):
    first_site = instrumented_site
    first_site.environment["BARRIER_DIRECTORY"] = str(tmp_path)
    sites = [first_site, make_site("second", program=INSTRUMENTED_COMMAND, **first_site.environment)]
    for site in sites:
        site.start_process("web", "serve", "--port", site.port, "--workers", 1)
    for site in sites:
        site.wait_until_ready()
    applied_by_site = [sorted(re.findall(r"Applied (\w+)\.(\w+)", site.read_log("web"))) for site in sites]
    assert sorted(applied_by_site) == [[], sorted(MigrationLoader(None).graph.nodes)]
