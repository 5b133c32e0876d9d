from django.db import models
from django.urls import reverse
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.courses import Course


class Job(models.Model):
    """A background job. This row is the source of truth; a broker message carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for its chunks
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING, State.WAITING)

    class Queue(models.TextChoices):
        URGENT = "urgent"  # a student is waiting
        BULK = "bulk"

    # A value of `queue` that is not a Celery queue: a thread of every worker polls for these jobs.
    MAIL_QUEUE = "mail"

    kind = models.CharField(max_length=40)
    payload = models.JSONField(default=dict)
    queue = models.CharField(max_length=6, choices=Queue, default=Queue.BULK)
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="chunks")
    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="jobs")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # For the staff who started it: what it is, and the page that shows its outcome.
    title = models.CharField(max_length=300, blank=True)
    link = models.CharField(max_length=200, blank=True)
    # Queued: not before this time. Running: the end of the lease.
    available_at = models.DateTimeField(default=timezone.now)
    tries = models.PositiveSmallIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        # For finding due jobs.
        indexes = [models.Index(fields=["state", "available_at"], name="jobs_owed")]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    def percent_done(self) -> int:
        if self.state == self.State.DONE:
            return 100
        chunks = self.chunks.aggregate(
            all=models.Count("pk"), done=models.Count("pk", filter=models.Q(state=self.State.DONE))
        )
        # The parent's final step counts as one more chunk.
        return 100 * chunks["done"] // (chunks["all"] + 1)
