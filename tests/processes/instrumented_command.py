"""The `leastwise` command, which also prints each migration that it applies.

KILL_AFTER_MIGRATION=app.name sends SIGKILL once that migration's SQL has run, before it is recorded.
BARRIER_DIRECTORY makes two processes wait for each other before they upgrade the database.
"""

import os
import signal
from pathlib import Path

from django.db.migrations.recorder import MigrationRecorder

from config import cli
from quizzes.operations import schema
from tests.processes.servers import wait_until

original_record_applied, original_upgrade = MigrationRecorder.record_applied, schema.upgrade_database


def record_applied(recorder, app, name):
    print(f"Applied {app}.{name}", flush=True)
    if os.environ.get("KILL_AFTER_MIGRATION") == f"{app}.{name}":
        os.kill(os.getpid(), signal.SIGKILL)
    original_record_applied(recorder, app, name)


def upgrade_after_barrier():
    barrier_directory = Path(os.environ["BARRIER_DIRECTORY"])
    (barrier_directory / f"{os.getpid()}.ready").touch()
    wait_until(lambda: len(list(barrier_directory.glob("*.ready"))) == 2, "the other process")
    return original_upgrade()


if __name__ == "__main__":
    MigrationRecorder.record_applied = record_applied
    if "BARRIER_DIRECTORY" in os.environ:
        schema.upgrade_database = upgrade_after_barrier
    cli.main()
