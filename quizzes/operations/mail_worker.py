"""Send email from a thread of each worker process, so that a hung mail server blocks no other job."""

import logging
import time
from threading import Thread

from django.db import close_old_connections, connection

from quizzes import tasks
from quizzes.enrollments.services import mail

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 1


def start_mail_thread() -> None:
    Thread(target=run_mail_jobs, daemon=True).start()


def run_mail_jobs() -> None:
    while True:
        try:
            while job_id := mail.get_next_job_id():
                tasks.run_job(job_id)
            close_old_connections()
        except Exception:
            logger.exception("The mail queue could not be processed, and will be polled again")
            connection.close()
        time.sleep(POLL_INTERVAL_SECONDS)
