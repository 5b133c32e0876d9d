"""The status of the job queues and the broker."""

from datetime import datetime, timedelta
from typing import NamedTuple

from celery import current_app
from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone
from kombu.exceptions import OperationalError

from quizzes.models import Heartbeat, Job

HEARTBEAT_TIMEOUT = timedelta(seconds=60)


class QueueStatus(NamedTuple):
    queue: str
    waiting: int
    running: int
    waiting_since: datetime | None
    workers: list[Heartbeat]
    last_seen: datetime | None

    @property
    def is_served(self) -> bool:
        """Whether the queue has a worker. A backlog delays heartbeats, so a running job counts too."""
        return bool(self.workers or self.running)


def get_queue_status(queue: str) -> QueueStatus:
    now = timezone.now()
    is_due = Q(available_at__lte=now)
    backlog = Job.objects.filter(queue=queue, state__in=[Job.State.QUEUED, Job.State.RUNNING]).aggregate(
        waiting=Count("pk", filter=is_due),
        running=Count("pk", filter=Q(state=Job.State.RUNNING) & ~is_due),
        waiting_since=Min("available_at", filter=is_due),
    )
    heartbeats = list(Heartbeat.objects.filter(queue=queue).order_by("-seen_at"))
    workers = [heartbeat for heartbeat in heartbeats if now - heartbeat.seen_at < HEARTBEAT_TIMEOUT]
    return QueueStatus(
        queue, **backlog, workers=workers, last_seen=heartbeats[0].seen_at if heartbeats else None
    )


def is_redis_reachable() -> bool:
    timeout_options = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
    with current_app.connection_for_write(settings.REDIS_URL, transport_options=timeout_options) as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except OperationalError:
            return False
        return True
