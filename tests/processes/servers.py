"""Isolated PostgreSQL and Redis servers on free loopback ports, which tests can stop, suspend and flush.

`python -m tests.processes.servers COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to them.
"""

import getpass
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, description, timeout_seconds=90):
    """Poll `condition` and return its first truthy value. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} s waiting for {description}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


class RedisServer:
    def __init__(self):
        self.port = find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), "Redis")

    def stop(self):
        """Kill the server. Persistence is off, so it restarts empty."""
        self.process.kill()
        self.process.wait()

    @contextmanager
    def suspend_process(self):
        """Suspend the server within the block: connections are accepted but get no reply."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class PostgresServer:
    """A temporary cluster. With `durable=False`, fsync is off, which speeds up creating test databases."""

    def __init__(self, durable=True):
        self.port = find_free_port()
        self.url = f"postgres://leastwise@127.0.0.1:{self.port}/postgres"
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -c max_connections=200"
        if not durable:
            self.options += " -c fsync=off -c full_page_writes=off"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def start(self):
        self._run_program("pg_ctl", "start", "--log", f"{self.data_directory}/log", "--options", self.options)

    def stop(self, mode="fast"):
        """Stop the server with the pg_ctl shutdown `mode`. "immediate" simulates a crash."""
        self._run_program("pg_ctl", "stop", "--mode", mode)

    @property
    def pid(self):
        return int(Path(self.data_directory, "postmaster.pid").read_text().split()[0])

    def _run_program(self, program, *arguments):
        path = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        command = [path, *arguments, "--pgdata", self.data_directory]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self.data_directory = tempfile.mkdtemp(prefix="leastwise-postgres-")
        if self.user:
            shutil.chown(self.data_directory, self.user)
        self._run_program(
            "initdb", "--username=leastwise", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "-N"
        )
        self.start()
        return self

    def __exit__(self, *error):
        with suppress(subprocess.CalledProcessError):
            self.stop("immediate")
        shutil.rmtree(self.data_directory)


@contextmanager
def run_pgbouncer(server_url):
    """Start PgBouncer in transaction mode in front of `server_url`, and yield the pooled URL."""
    server, port = urlsplit(server_url), find_free_port()
    target = psycopg.conninfo.conninfo_to_dict(server_url) | {"user": server.username or getpass.getuser()}
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as config_file:
        config_file.write(
            f"[databases]\npooled = {psycopg.conninfo.make_conninfo(**target)}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            # Round robin gives consecutive transactions different sessions, as happens under load.
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        config_file.flush()
        user_option = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        with subprocess.Popen(["pgbouncer", "--quiet", *user_option, config_file.name]) as process:
            try:
                wait_until(lambda: is_listening(port), "PgBouncer", 20)
                pooled_url = f"postgres://leastwise@127.0.0.1:{port}/pooled"
                with ExitStack() as transactions:  # concurrent transactions fill the pool
                    for _ in range(4):
                        transactions.enter_context(psycopg.connect(pooled_url)).execute("SELECT 1")
                yield pooled_url
            finally:
                process.kill()


def build_database_url(server_url, name):
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


@contextmanager
def create_empty_database(server_url):
    name = f"test_leastwise_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield build_database_url(server_url, name)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


if __name__ == "__main__":
    with PostgresServer(durable=False) as postgres, RedisServer() as redis:
        environment = os.environ | {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        sys.exit(subprocess.call(sys.argv[1:], env=environment))
