"""The process that `leastwise scheduler` executes. It sends tasks by name, so it never imports them."""

import logging.config
from typing import Any

from celery import Celery
from celery.beat import ScheduleEntry, Scheduler

from config import settings
from quizzes.jobs.services.queue_limit import is_queue_full


class BoundedScheduler(Scheduler):
    """An in-memory scheduler that skips a full queue. Only a worker removes expired messages from Redis."""

    def apply_async(self, entry: ScheduleEntry, *args: Any, **kwargs: Any) -> Any:
        if is_queue_full(self.app, entry.options["queue"]):
            return None
        return super().apply_async(entry, *args, **kwargs)


def main() -> None:
    logging.config.dictConfig(settings.LOGGING)
    sender = Celery("leastwise", fixups=[])
    sender.config_from_object(settings, namespace="CELERY")
    sender.Beat(scheduler=BoundedScheduler, quiet=True).run()


if __name__ == "__main__":
    main()
