from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.attempts.services.grading import enqueue_grading
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import broker, job_queue
from quizzes.models import Job
from tests.processes.servers import wait_until

pytestmark = pytest.mark.django_db


class WorkerKilled(BaseException):
    pass


def run_due_jobs(handlers, limit=100):
    for _ in range(limit):
        if job := job_queue.get_due_jobs().order_by("pk").first():
            job_queue.run_job(job.pk, handlers)


def make_jobs_overdue():
    Job.objects.update(available_at=timezone.now() - timedelta(minutes=1))


def build_chunked_handlers(done, failing=()):
    def run_parent(job):
        if job_queue.split_job(job, "chunk", [{"n": n} for n in range(3)]):
            return None
        return {"sum": sum(done)}

    def run_chunk(job):
        if job.payload["n"] in failing:
            raise BusinessRuleError("Row 1 is wrong.")
        done.append(job.payload["n"])

    return {"parent": run_parent, "chunk": run_chunk}


def test_duplicate_message_runs_job_once():
    runs = []
    job = job_queue.enqueue_job("count")
    for _ in range(2):
        job_queue.run_job(job.pk, {"count": runs.append})
    assert len(runs) == 1


def test_job_of_killed_worker_is_reclaimed_after_lease_expiry():
    def raise_worker_killed(job):
        raise WorkerKilled

    job = job_queue.enqueue_job("work")
    with pytest.raises(WorkerKilled):
        job_queue.run_job(job.pk, {"work": raise_worker_killed})
    assert not job_queue.get_due_jobs()
    make_jobs_overdue()
    run_due_jobs({"work": lambda job: {"ok": True}}, 1)
    job.refresh_from_db()
    assert (job.state, job.tries, job.result) == ("done", 2, {"ok": True})


@pytest.mark.django_db(transaction=True)
def test_long_running_job_renews_its_lease(monkeypatch):
    def wait_for_renewals(job):
        wait_until(
            lambda: Job.objects.filter(available_at__gt=job.available_at + job_queue.LEASE_DURATION),
            "renewals",
            20,
        )
        assert timezone.now() > job.available_at
        return {"ok": True}

    monkeypatch.setattr(job_queue, "LEASE_DURATION", timedelta(seconds=0.2))
    job = job_queue.enqueue_job("work")
    job_queue.run_job(job.pk, {"work": wait_for_renewals})
    job.refresh_from_db()
    assert (job.state, job.tries, job.result) == ("done", 1, {"ok": True})


def test_job_above_max_tries_fails_with_last_error():
    job = job_queue.enqueue_job("work")
    for _ in range(job_queue.MAX_TRIES + 2):
        run_due_jobs({"work": lambda job: 1 / 0}, 1)
        make_jobs_overdue()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "division by zero" in job.error


def test_split_job_finishes_after_its_chunks():
    job, done = job_queue.enqueue_job("parent"), []
    run_due_jobs(build_chunked_handlers(done), 3)
    assert job.percent_done() == 50
    run_due_jobs(build_chunked_handlers(done), 2)
    job.refresh_from_db()
    assert (job.state, job.result) == ("done", {"sum": 3})


def test_failed_job_shows_error_and_retry_skips_finished_chunks(instructor, client_for):
    job, done = job_queue.enqueue_job("parent", course=instructor.course, title="Upload"), []
    run_due_jobs(build_chunked_handlers(done, failing={1}), 6)
    client = client_for(instructor)
    assert "Row 1 is wrong." in client.get(job.get_absolute_url()).text
    client.post(reverse("retry_job", args=[job.pk]))
    run_due_jobs(build_chunked_handlers(done), 6)
    job.refresh_from_db()
    assert (job.state, done) == ("done", [0, 2, 1])


def test_cancel_stops_pending_chunks(instructor, client_for):
    job, done = job_queue.enqueue_job("parent", course=instructor.course), []
    run_due_jobs(build_chunked_handlers(done), 2)
    client_for(instructor).post(reverse("cancel_job", args=[job.pk]))
    run_due_jobs(build_chunked_handlers(done), 6)
    job.refresh_from_db()
    assert (job.state, done) == ("cancelled", [0])


def test_grading_requests_share_queued_job_but_not_running_job():
    for _ in range(3):
        enqueue_grading()
    assert Job.objects.count() == 1
    run_due_jobs({"grade": lambda job: enqueue_grading()}, 1)
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["done", "queued"]


def test_overdue_job_is_republished(settings, monkeypatch, django_capture_on_commit_callbacks):
    lost = job_queue.enqueue_job("work")
    make_jobs_overdue()
    job_queue.enqueue_job("work")
    sent = []
    settings.REDIS_URL = "redis://127.0.0.1"
    monkeypatch.setattr(broker, "publish_job", lambda pk, queue, delay: sent.append(pk))
    with django_capture_on_commit_callbacks(execute=True):
        job_queue.republish_overdue_jobs()
    assert sent == [lost.pk]


def test_only_delayed_job_is_published_with_delay(settings, monkeypatch, django_capture_on_commit_callbacks):
    sent = []
    settings.REDIS_URL = "redis://127.0.0.1"
    monkeypatch.setattr(broker, "publish_job", lambda pk, queue, delay: sent.append((pk, delay)))
    with django_capture_on_commit_callbacks(execute=True):
        parent = job_queue.enqueue_job("parent")
        run_due_jobs(build_chunked_handlers([]), 10)
        later = job_queue.enqueue_job("work", delay=2)
    assert sent.count((parent.pk, 0)) == 2  # republished after its chunks, despite its remaining lease
    assert [message for message in sent if message[1]] == [(later.pk, 2)]
    assert not job_queue.get_due_jobs().exists()
