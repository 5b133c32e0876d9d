from django.db import models

from quizzes.models.jobs import Job


class Heartbeat(models.Model):
    """When a worker last took a task from a queue."""

    worker = models.CharField(max_length=300)
    queue = models.CharField(max_length=6, choices=Job.Queue)
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "queue"], name="one_heartbeat")]

    def __str__(self) -> str:
        return self.worker
