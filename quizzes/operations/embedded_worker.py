"""Run the Celery tasks without Redis, by polling the job table and following the beat schedule."""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta
from threading import Event, Thread
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import connection
from django.utils import timezone

from quizzes import tasks
from quizzes.jobs.services import job_queue
from quizzes.jobs.services.broker import BATCH_DELAY_SECONDS

logger = logging.getLogger(__name__)

IDLE_SECONDS = 0.1


def start_worker_threads(queues: Iterable[str], stop: Event) -> list[Thread]:
    """Start and return a thread for each of `queues`, so that bulk jobs never block urgent jobs."""
    threads = [Thread(target=process_queue, args=[queue, stop], daemon=True) for queue in queues]
    for thread in threads:
        thread.start()
    return threads


def process_queue(queue: str, stop: Event) -> None:
    schedule: dict[str, Any] = settings.CELERY_BEAT_SCHEDULE
    periodic_tasks = [entry for entry in schedule.values() if entry["options"]["queue"] == queue]
    next_run_times = [0.0] * len(periodic_tasks)
    while not stop.is_set():
        try:
            for index, entry in enumerate(periodic_tasks):
                if time.monotonic() >= next_run_times[index]:
                    next_run_times[index] = time.monotonic() + entry["schedule"]
                    current_app.tasks[entry["task"]](*entry["args"])
            cutoff = timezone.now() - timedelta(seconds=BATCH_DELAY_SECONDS[queue])
            due_jobs = (
                job_queue.get_due_jobs()
                .filter(queue=queue, available_at__lte=cutoff)
                .order_by("available_at")
            )
            if job_id := due_jobs.values_list("pk", flat=True).first():
                tasks.run_job(job_id)
            else:
                stop.wait(IDLE_SECONDS)
        except Exception:
            logger.exception("Processing the %s queue failed; retrying in 1 second", queue)
            connection.close()
            stop.wait(1)
    connection.close()
