"""The process supervisor that `leastwise serve` executes. It imports neither Django nor NumPy."""

import logging
import multiprocessing
import os
import resource
import socket
import sys
import threading
import time
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer, WorkerProcess

# With the default, granian sheds load when a whole class arrives at once.
MAX_PENDING_REQUESTS = 4096
THREAD_COUNT = 4
MAX_OPEN_FILES = 10_240  # one socket per browser; the maximum on macOS
# Children are forked from a process that has loaded the site, so they share its memory and start at once.
# That is not safe with the system libraries of macOS.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
RESPAWN_INTERVAL_SECONDS = 1


class RespawningServer(MPServer):
    """Always replace a dead web process. Granian itself exits if one dies twice within 5.5 seconds."""

    def _respawn_workers(self, workers: Any, spawn_target: Any, target_loader: Any, delay: float = 0) -> None:
        # Rate-limited, so that a process that crashes on start-up does not occupy a core.
        latest_start = max(self.wrks[index].birth for index in workers)
        time.sleep(max(0, latest_start + RESPAWN_INTERVAL_SECONDS - time.monotonic()))
        super()._respawn_workers(workers, spawn_target, target_loader, delay)
        self.respawned_wrks.clear()  # the input of granian's crash loop detection


def run_server(host: str, port: int, worker_count: int, background: bool, ready_message: str) -> None:
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, min(hard_limit, MAX_OPEN_FILES)), hard_limit))
    multiprocessing.set_forkserver_preload(["config.wsgi"])
    WorkerProcess._spawn_method = START_METHOD  # granian has no option for it
    server = RespawningServer(
        "config.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=worker_count,
        blocking_threads=THREAD_COUNT,
        # A thread that exits on this timeout closes its database connection.
        blocking_threads_idle_timeout=600,
        backlog=MAX_PENDING_REQUESTS,
        backpressure=MAX_PENDING_REQUESTS,
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
    )
    threading.Thread(target=print_when_listening, args=(host, port, ready_message), daemon=True).start()
    for name, *command in list_child_commands(background):
        threading.Thread(target=supervise_child, args=(server, name, *command), daemon=True).start()
    server.serve(target_loader=load_application)


def print_when_listening(host: str, port: int, message: str) -> None:
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port
    while True:
        with suppress(OSError), socket.create_connection(address):
            print(message, flush=True)
            return
        time.sleep(0.05)


def list_child_commands(background: bool) -> list[list[str]]:
    """Return [log name, function path, *arguments] for each process that runs beside the web processes."""
    if not os.environ.get("REDIS_URL", "").strip():
        return [["background worker", "config.cli:main", "worker"]]
    urgent = ["urgent worker", "config.cli:main", "worker", "--queue", "urgent"]
    return [urgent, ["scheduler", "config.scheduler:main"]] if background else []


def supervise_child(server: Any, name: str, *command: str) -> None:
    context: Any = multiprocessing.get_context(START_METHOD)
    while True:
        child = context.Process(target=run_child_command, args=command, daemon=True)
        child.start()
        child.join()
        time.sleep(RESPAWN_INTERVAL_SECONDS)
        if server.interrupt_signal:
            return
        logging.error("The %s stopped (exit code %s). Starting another.", name, child.exitcode)


def load_application(target: str) -> Any:
    exit_with_parent()
    return resolve_name(target)


def run_child_command(function_path: str, *arguments: str) -> None:
    exit_with_parent()
    sys.argv = ["leastwise", *arguments]
    resolve_name(function_path)()


def exit_with_parent() -> None:
    """Exit when the parent does. A killed parent cannot stop its children, which would keep its port."""

    def wait_for_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()


if __name__ == "__main__":
    host, port, workers, background, ready_message = sys.argv[1:]
    run_server(host, int(port), int(workers), background == "True", ready_message)
