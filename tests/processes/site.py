"""Run an installation of the product through its commands, in subprocesses."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from tests.processes.servers import find_free_port, wait_until

ROOT = Path(__file__).resolve().parents[2]
LEASTWISE = [sys.executable, str(ROOT / "manage.py")]
NOT_INHERITED = ("LEASTWISE_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "PYTHONDONTWRITEBYTECODE")


class SiteRunner:
    """An installation, with `settings` as environment variables. Exiting the context kills its processes."""

    def __init__(self, directory, program=LEASTWISE, **settings):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.program = program
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        self.environment = inherited | {"LEASTWISE_DATA": str(self.directory / "data")} | settings
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = {}

    def try_command(self, *arguments, stdin_text="", **settings):
        """Run a command and return its CompletedProcess, whatever the exit status."""
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment | settings,
            cwd=self.directory,
            input=stdin_text,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def run_command(self, *arguments, **options):
        """Run a command, assert that it succeeds, and return its stdout."""
        result = self.try_command(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run_failing_command(self, *arguments, **options):
        """Run a command, assert that it fails without a traceback, and return its stderr."""
        result = self.try_command(*arguments, **options)
        assert result.returncode != 0 and "Traceback" not in result.stderr, result.stdout + result.stderr
        return result.stderr

    def start_process(self, name, *arguments):
        """Run a command in the background, as `processes[name]`."""
        with (self.directory / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.environment,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start_server(self, *arguments, command="serve", workers=1):
        """Start the process "web" and, with Redis, "worker", as the compose file does."""
        self.start_process(
            "web", command, "--background", "--port", self.port, "--workers", workers, *arguments
        )
        self.wait_until_ready()
        if self.environment.get("REDIS_URL"):
            self.start_process("worker", "worker")
        return self

    def wait_until_ready(self):
        def is_ready():
            assert self.processes["web"].poll() is None, self.read_log("web")
            with suppress(requests.RequestException):
                return requests.get(f"{self.url}/healthz", timeout=15).status_code == 200

        wait_until(is_ready, "the site")

    def read_log(self, name):
        return (self.directory / f"{name}.log").read_text()

    def sign_in(self, username, password):
        """Submit the login form as `username`, and return the authenticated `requests` session."""
        session = requests.Session()
        login_url = f"{self.url}/accounts/login/"
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', session.get(login_url).text)[1]
        session.post(login_url, {"login": username, "password": password, "csrfmiddlewaretoken": token})
        assert "sessionid" in session.cookies, f"{username} could not sign in"
        return session

    def list_children(self):
        """Return the server's web and worker processes, excluding multiprocessing's helper processes."""
        descendants = psutil.Process(self.processes["web"].pid).children(recursive=True)
        children = []
        for child in descendants:
            with suppress(psutil.NoSuchProcess):
                if child.num_threads() > 1:
                    children.append(child)
        return children

    def kill_process(self, name):
        """Send SIGKILL to the process `name` and its children."""
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for name in list(self.processes):
            self.kill_process(name)
            # pytest shows what is printed only for a test that failed.
            if error[0] or "PYTEST_CURRENT_TEST" in os.environ:
                print(f"--- {name} ---\n{self.read_log(name)}")
