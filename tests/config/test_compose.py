"""The compose file, as `docker-compose config` reads it. Its commands run here without containers."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.models import Attempt
from tests.processes.servers import wait_until
from tests.processes.site import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")


def read_config(directory, **settings):
    """Run `docker-compose config` in `directory`, with `settings` in .env as the docs describe."""
    shutil.copy(ROOT / "docker-compose.yml", directory)
    (directory / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = ["docker-compose", "config", "--format", "json"]
    return subprocess.run(
        command, cwd=directory, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )


def test_compose_without_password_fails(tmp_path):
    result = read_config(tmp_path)
    assert result.returncode != 0 and "POSTGRES_PASSWORD" in result.stderr


def test_compose_publishes_only_web_and_checks_every_service(tmp_path):
    services = json.loads(read_config(tmp_path, POSTGRES_PASSWORD="p/w@", LEASTWISE_OIDC_NAME="U").stdout)[
        "services"
    ]
    ports = [
        (name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])
    ]
    assert ports == [("web", "127.0.0.1")]
    assert all(service["healthcheck"]["test"] and service["restart"] for service in services.values())
    web = services["web"]["environment"]
    assert web["PGPASSWORD"] == services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "p/w@"
    assert web["LEASTWISE_OIDC_NAME"] == "U"
    assert re.search(r"^USER leastwise$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


@pytest.mark.postgres
@pytest.mark.redis
def test_compose_commands_grade_attempt_and_pass_health_checks(site, tmp_path, quiz, student):
    config = json.loads(read_config(tmp_path, POSTGRES_PASSWORD="unused", LEASTWISE_PORT=site.port).stdout)
    services = {name: service for name, service in config["services"].items() if "build" in service}
    assert set(services) == {"web", "worker"}
    programs = {"leastwise": site.program, "python": [sys.executable]}
    site.environment["LEASTWISE_URL"] = services["web"]["environment"]["LEASTWISE_URL"]
    for name, service in services.items():
        program, *arguments = service["command"]
        assert program == "leastwise"
        site.start_process(name, *arguments)
    site.wait_until_ready()

    submit_attempt(start_attempt(quiz, student), {build_field_name(1, "slope"): "0.6"})
    wait_until(Attempt.objects.filter(state="graded", grades__points=1).exists, "the grade")
    for _, program, *arguments in {tuple(service["healthcheck"]["test"]) for service in services.values()}:
        check = [*programs[program], *arguments]
        wait_until(lambda check=check: subprocess.call(check, env=site.environment) == 0, check)
    assert all(process.poll() is None for process in site.processes.values())
