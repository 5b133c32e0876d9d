"""Database-backed job queue with at-least-once execution. Handlers must be idempotent."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from quizzes.db.compiled_queries import fetch_compiled
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import broker
from quizzes.models import Job

logger = logging.getLogger(__name__)

LEASE_DURATION = timedelta(seconds=15)  # renewed while the job runs, so it expires only if its worker dies
REPUBLISH_DELAY = timedelta(seconds=3)
MAX_TRIES = 5

JobHandler = Callable[[Job], dict[str, Any] | None]
State = Job.State


class TemporaryJobError(Exception):
    """Raised by a handler to run again after `retry_delay`, without counting towards `MAX_TRIES`."""

    def __init__(self, message: str, retry_delay: timedelta) -> None:
        super().__init__(message)
        self.retry_delay = retry_delay


def enqueue_job(kind: str, payload: dict[str, Any] | None = None, *, delay: float = 0, **fields: Any) -> Job:
    """Create a job of `kind`, due in `delay` seconds. Call inside the transaction that needs it."""
    start = timezone.now() + timedelta(seconds=delay)
    job = Job.objects.create(kind=kind, payload=payload or {}, available_at=start, **fields)
    publish_on_commit([job], delay)
    return job


def lock_queued_job(kind: str) -> bool:
    """Lock a queued job of `kind`, and return whether one exists.

    For handlers that process all pending work, so that the queued job covers the caller's too. Call inside
    the transaction that creates that work.
    """
    return bool(fetch_compiled(_select_queued_job, kind))


def _select_queued_job(kind: str) -> QuerySet[Job, int]:
    """Select the oldest untried job of `kind`. The lock blocks workers until the caller commits."""
    queued = Job.objects.filter(kind=kind, state=State.QUEUED, tries=0).order_by("available_at")
    return queued.select_for_update(no_key=True).values_list("pk", flat=True)[:1]


def publish_on_commit(jobs: Iterable[Job], delay: float = 0) -> None:
    """Publish `jobs` after the commit. If the broker is down, the periodic sweep publishes them later."""

    def publish_jobs() -> None:
        for job in jobs:
            if job.queue != Job.MAIL_QUEUE:
                broker.publish_job(job.pk, job.queue, delay)

    if settings.REDIS_URL:
        transaction.on_commit(publish_jobs, robust=True)


@transaction.atomic
def split_job(job: Job, kind: str, payloads: Iterable[dict[str, Any]]) -> bool:
    """Create a chunk of `kind` for each of `payloads`, unless `job` already has chunks.

    Return whether any were created. If so, the handler must return: it runs again after the chunks.
    """
    if job.chunks.exists():
        return False
    chunks = [Job(kind=kind, payload=payload, parent=job, queue=job.queue) for payload in payloads]
    if chunks and _filter_leased_job(job).update(state=State.WAITING):
        publish_on_commit(Job.objects.bulk_create(chunks))
    return bool(chunks)


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Cancel `job` and its chunks. A running chunk completes its write, and no other chunk starts."""
    for rows in (job.chunks.all(), Job.objects.filter(pk=job.pk)):
        rows.filter(state__in=Job.ACTIVE).update(state=State.CANCELLED, finished_at=timezone.now())


@transaction.atomic
def retry_job(job: Job) -> None:
    """Requeue `job`, which must be failed or cancelled. Finished chunks are not repeated."""
    stopped_states = [State.FAILED, State.CANCELLED]
    reset_fields = {"tries": 0, "error": "", "finished_at": None, "available_at": timezone.now()}
    if not Job.objects.select_for_update(no_key=True).filter(pk=job.pk, state__in=stopped_states):
        raise BusinessRuleError("Only a job that failed or was cancelled can be tried again.")
    job.chunks.filter(state__in=stopped_states).update(state=State.QUEUED, **reset_fields)
    chunks = list(job.chunks.exclude(state=State.DONE))
    Job.objects.filter(pk=job.pk).update(state=State.WAITING if chunks else State.QUEUED, **reset_fields)
    publish_on_commit(chunks or [job])


def republish_overdue_jobs() -> None:
    """Republish overdue jobs, which the broker may have lost, and delete old finished system jobs."""
    now = timezone.now()
    for queue in Job.Queue:
        # Only the oldest, or every sweep would republish an entire backlog.
        publish_on_commit(
            list(
                get_due_jobs()
                .filter(queue=queue, available_at__lt=now - REPUBLISH_DELAY)
                .order_by("pk")[:100]
            )
        )
    expired_jobs = Job.objects.filter(state=State.DONE, available_at__lt=now - timedelta(days=1))
    Job.objects.filter(pk__in=expired_jobs.filter(course=None, parent=None).values("pk")[:500]).delete()


def get_due_jobs() -> QuerySet[Job]:
    """Return the queued jobs that are due, and the running jobs whose lease has expired."""
    return Job.objects.filter(state__in=[State.QUEUED, State.RUNNING], available_at__lte=timezone.now())


def run_job(job_id: int, handlers: Mapping[str, JobHandler]) -> None:
    lease = {"state": State.RUNNING, "available_at": timezone.now() + LEASE_DURATION, "tries": F("tries") + 1}
    if not get_due_jobs().filter(pk=job_id).update(**lease):
        return
    job = Job.objects.get(pk=job_id)
    if job.tries > MAX_TRIES:
        _finish_job(job, State.FAILED, error=job.error or "Its worker stopped each time it was tried.")
        return
    try:
        with _renew_lease_in_background(job):
            result = handlers[job.kind](job)
    except BusinessRuleError as rule_error:
        _finish_job(job, State.FAILED, error=str(rule_error))
    except TemporaryJobError as error:
        logger.warning("Job %s is postponed: %s", job, error)
        retry_at = timezone.now() + error.retry_delay
        _filter_leased_job(job).update(state=State.QUEUED, available_at=retry_at, tries=0, error=str(error))
    except Exception as error:
        logger.exception("Job %s failed on try %d", job, job.tries)
        retry_at = timezone.now() + timedelta(seconds=2**job.tries)
        _filter_leased_job(job).update(state=State.QUEUED, available_at=retry_at, error=repr(error))
    else:
        _finish_job(job, State.DONE, result=result or {}, error="")


def has_lease(job: Job) -> bool:
    """Return whether this worker still has the lease on `job`. Check before a cancellable step."""
    return _filter_leased_job(job).exists()


def _filter_leased_job(job: Job) -> QuerySet[Job]:
    """Select the row of `job`, unless it was cancelled, split or reclaimed since this worker claimed it."""
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, tries=job.tries)


@contextmanager
def _renew_lease_in_background(job: Job) -> Iterator[None]:
    """Renew the lease on `job` from a thread, whose connection is outside the handler's transaction."""
    ended = Event()

    def renew_lease() -> None:
        while not ended.wait(LEASE_DURATION.total_seconds() / 5):
            try:
                _filter_leased_job(job).update(available_at=timezone.now() + LEASE_DURATION)
            except DatabaseError as error:
                logger.warning("The lease of job %s could not be renewed: %s", job, error)
            finally:
                connection.close()

    Thread(target=renew_lease, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@transaction.atomic
def _finish_job(job: Job, state: State, **outcome: Any) -> None:
    now = timezone.now()
    if not _filter_leased_job(job).update(state=state, finished_at=now, **outcome) or job.parent_id is None:
        return
    # Locked, or the last two chunks could each see the other as unfinished.
    parent = Job.objects.select_for_update(no_key=True).get(pk=job.parent_id)
    waiting = Job.objects.filter(pk=parent.pk, state=State.WAITING)
    if state == State.FAILED:
        waiting.update(state=State.FAILED, finished_at=now, error=outcome["error"])
    elif not parent.chunks.exclude(state=State.DONE).exists():
        waiting.update(state=State.QUEUED, available_at=now, tries=0)
        publish_on_commit([parent])
