import os
import signal
import sys
from argparse import ArgumentParser
from threading import Event
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection

from quizzes.models import Job
from quizzes.operations import embedded_worker, mail_worker
from quizzes.operations.garbage_collection import tune_garbage_collector
from quizzes.operations.process_priority import lower_process_priority


class Command(BaseCommand):
    help = "Do background work, one job at a time. Run more copies, on any machine, for more throughput."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=Job.Queue.values, help="work on this queue alone")

    def handle(self, *args: Any, queue: str | None, **options: Any) -> None:
        queues = [queue] if queue else Job.Queue.values
        tune_garbage_collector()
        if settings.MAILERS:
            mail_worker.start_mail_thread()
        if settings.REDIS_URL:
            self.run_celery_worker(queues)
        else:
            self.run_embedded_worker(queues)

    def run_embedded_worker(self, queues: list[str]) -> None:
        stop = Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        for thread in embedded_worker.start_worker_threads(queues, stop):
            thread.join()

    def run_celery_worker(self, queues: list[str]) -> None:
        # Django's checks load every view, which a worker never needs.
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        if connection.vendor == "postgresql":
            lower_process_priority()
        self.stdout.write(f"Working on: {', '.join(queues)}")
        self.stdout.flush()
        # A prefork pool would add a second process that only forwards messages.
        options = {"pool_cls": "solo", "concurrency": 1, "without_heartbeat": True, "quiet": True}
        # Bypass Celery's command line, which imports a terminal toolkit.
        worker = current_app.Worker(queues=queues, loglevel="WARNING", **options)
        worker.start()
        sys.exit(worker.exitcode)
