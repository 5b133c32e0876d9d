"""Publish job messages from a background thread, so that no request blocks on Redis."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from celery import current_app

from quizzes.jobs.services.queue_limit import is_queue_full
from quizzes.models import Job

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 3
# The delay that lets more work join a job. Grading thirty attempts costs twice as much as grading one.
BATCH_DELAY_SECONDS: dict[str, float] = {Job.Queue.URGENT: 0.4, Job.Queue.BULK: 0}


class JobPublisher:
    def __init__(self) -> None:
        self.executor = ThreadPoolExecutor(max_workers=1)
        self.paused_until = 0.0

    def send_message(self, job_id: int, queue: str, not_before: float) -> None:
        time.sleep(max(0, not_before - time.monotonic()))
        # After a failure, messages are dropped instead of buffered: the periodic sweep republishes them.
        if time.monotonic() < self.paused_until:
            return
        try:
            if not is_queue_full(current_app, queue):
                current_app.send_task("run_job", [job_id], queue=queue)
        except Exception as error:
            self.paused_until = time.monotonic() + PAUSE_SECONDS
            logger.warning("Redis cannot be reached, so job %s waits in the database: %s", job_id, error)


@cache
def get_publisher(process_id: int, queue: str) -> JobPublisher:
    """Return the publisher for `process_id` and `queue`.

    Threads do not survive a fork, and one queue's batch delay must not block the other queue.
    """
    return JobPublisher()


def publish_job(job_id: int, queue: str, delay: float = 0) -> None:
    publisher = get_publisher(os.getpid(), queue)
    publisher.executor.submit(
        publisher.send_message, job_id, queue, time.monotonic() + delay + BATCH_DELAY_SECONDS[queue]
    )
