from typing import Any

from django.core.management import BaseCommand, CommandError

from quizzes.models import Job
from quizzes.operations import schema
from quizzes.operations.queries import get_queue_status
from quizzes.operations.services.storage import find_storage_error


class Command(BaseCommand):
    help = "Print the backlog of each queue. Fails if one has no worker, or if data cannot be saved."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        schema.require_current()
        queues = [get_queue_status(queue) for queue in Job.Queue.values]
        for row in queues:
            self.stdout.write(
                f"{row.queue}: {row.waiting} waiting, {row.running} running, {len(row.workers)} workers"
            )
        if storage_error := find_storage_error():
            raise CommandError(f"Data cannot be saved: {storage_error}")
        if unserved_queues := [row.queue for row in queues if not row.is_served]:
            raise CommandError(f"No worker heartbeat in the last minute on: {', '.join(unserved_queues)}.")
