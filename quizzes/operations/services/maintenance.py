"""Periodic maintenance: heartbeats and the deletion of expired rows."""

import os
import socket
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from quizzes.models import Heartbeat
from quizzes.operations.services.idempotency import delete_expired_records


def record_heartbeat(queue: str) -> None:
    heartbeat = Heartbeat(worker=f"{socket.gethostname()}:{os.getpid()}", queue=queue, seen_at=timezone.now())
    Heartbeat.objects.bulk_create(
        [heartbeat], update_conflicts=True, unique_fields=["worker", "queue"], update_fields=["seen_at"]
    )


def delete_expired_rows() -> None:
    SessionStore.clear_expired()
    delete_expired_records()
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
