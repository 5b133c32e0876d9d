"""The bound on each Redis queue. The scheduler imports this, so it imports no model."""

from celery import Celery

MAX_QUEUE_LENGTH = 1_000


def is_queue_full(app: Celery, queue: str) -> bool:
    """Return whether a message for `queue` must be dropped. The sweep or the schedule sends it again."""
    with app.pool.acquire(block=True) as connection:
        return connection.default_channel.client.llen(queue) >= MAX_QUEUE_LENGTH
