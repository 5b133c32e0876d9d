"""Faults to inject during an exam. Each function returns once the site has recovered."""

import time
from contextlib import contextmanager

import psutil
import redis
from django.db import connection

from benchmarks.installation import WEB_PROCESSES
from quizzes.models import Attempt, Job
from tests.drills.exam import RECOVERY_SECONDS
from tests.processes.servers import wait_until

OUTAGE_SECONDS = 3
# Longer than an attempt and than the Redis timeout, so that entire attempts fall within the outage.
REDIS_OUTAGE_SECONDS = 12


def kill_web_process(exam):
    with _record_outage(exam):
        _kill_during_request(exam, lambda: max(_list_web_processes(exam), key=_count_connections).kill())
        exam.wait_for_recovery("a killed web process")
    wait_until(lambda: len(_list_web_processes(exam)) == WEB_PROCESSES, "a new web process", RECOVERY_SECONDS)


def kill_server(exam):
    """Kill the server and restart it, as a service manager would, with no other intervention."""
    with _record_outage(exam):
        _kill_during_request(exam, lambda: exam.site.kill_process("web"))
        time.sleep(OUTAGE_SECONDS)
        exam.site.start_process(
            "web", "serve", "--background", "--port", exam.site.port, "--workers", WEB_PROCESSES
        )
        exam.wait_for_recovery("a killed server")


def kill_grading_worker(exam):
    unmarked = Attempt.objects.filter(state=Attempt.State.SUBMITTED)
    _kill_workers_during(exam, "grade", unmarked.exists)
    exam.wait_for_recovery("a killed grader")


def kill_regrade_worker(exam):
    exam.start_regrade()
    _kill_workers_during(exam, "regrade_chunk", Job.objects.filter(kind="regrade_chunk", state="done").exists)
    exam.wait_for_recovery("a worker killed in a regrade")
    exam.finish_regrade()


def regrade_during_exam(exam):
    exam.start_regrade()
    exam.wait_for_recovery("the start of a regrade")
    exam.finish_regrade()


def stop_redis(exam):
    exam.installation.redis.stop()
    _assert_progress_without_redis(exam)
    exam.installation.redis.start()
    exam.wait_for_recovery("a stopped Redis")


def pause_redis(exam):
    with exam.installation.redis.suspend_process():
        _assert_progress_without_redis(exam)
    exam.wait_for_recovery("a hung Redis")


def flush_redis(exam):
    """Flush Redis while it holds a job message. The workers are suspended until one is queued."""
    workers = _list_workers(exam)

    def drop_queued_message():
        for worker in workers:
            worker.suspend()
        for client in broker.client_list():  # or Redis would deliver it to a blocked worker
            broker.client_unblock(client["id"])
        time.sleep(2)
        if is_waiting := any(b"run_job" in message for message in broker.lrange("urgent", 0, -1)):
            broker.flushall()
        for worker in workers:
            worker.resume()
        time.sleep(0 if is_waiting else 1)
        return is_waiting

    with redis.Redis.from_url(exam.installation.redis.url) as broker:
        wait_until(drop_queued_message, "a message")
    exam.wait_for_recovery("an emptied Redis")


def restart_postgres(exam, mode="fast", seconds=OUTAGE_SECONDS):
    with _record_outage(exam):
        exam.installation.postgres.stop(mode)
        connection.close()
        time.sleep(seconds)
        exam.installation.postgres.start()
        exam.wait_for_recovery(f"{seconds} s without PostgreSQL, after a stop in {mode} mode")


def simulate_postgres_crash(exam):
    restart_postgres(exam, "immediate")


def simulate_long_postgres_outage(exam):
    """Stop PostgreSQL for long enough that uncapped exponential backoff would exceed a minute."""
    restart_postgres(exam, seconds=70)


@contextmanager
def _record_outage(exam):
    """Record the block as an outage. Only requests that overlap an outage may fail."""
    start_time = time.monotonic()
    yield
    exam.outages.append((start_time, time.monotonic()))


def _kill_during_request(exam, kill):
    """Suspend the web processes briefly, so that requests are in flight, then call `kill`."""
    web_processes = _list_web_processes(exam)
    for process in web_processes:
        process.suspend()
    time.sleep(0.3)
    for process in web_processes:
        process.resume()
    time.sleep(0.01)
    kill()


def _assert_progress_without_redis(exam):
    arriving = [student for student in exam.students if not student.cookies]
    time.sleep(REDIS_OUTAGE_SECONDS)
    wait_until(
        lambda: any(student.submitted_at for student in arriving), "a sign-in, saves and a submission", 30
    )


def _kill_workers_during(exam, kind, is_midway):
    """Kill all workers during a job of `kind`. Suspend them first, to confirm that it is unfinished."""
    workers, running = _list_workers(exam), Job.objects.filter(kind=kind, state=Job.State.RUNNING)
    deadline = time.monotonic() + 60
    while True:
        assert time.monotonic() < deadline, f"No running job of kind {kind!r} was observed within 60 s"
        if running.exists() and is_midway():
            for worker in workers:
                worker.suspend()
            time.sleep(0.05)  # a commit may be in flight
            if running.exists() and is_midway():
                break
            for worker in workers:
                worker.resume()
        time.sleep(0.002)
    for worker in workers:
        worker.kill()
    if exam.installation.redis:  # as the compose file's restart policy would; the server restarts its own
        exam.site.kill_process("worker")
        exam.site.start_process("worker", "worker")


def _list_workers(exam):
    """Return the worker processes, including the scheduler if there is one."""
    child_workers = [child for child in exam.site.list_children() if not _is_web_process(exam, child)]
    assert len(child_workers) == (2 if exam.installation.redis else 1)
    return child_workers + (exam.installation.list_processes("worker") if exam.installation.redis else [])


def _list_web_processes(exam):
    return [child for child in exam.site.list_children() if _is_web_process(exam, child)]


def _is_web_process(exam, process):
    return any(socket.laddr.port == exam.site.port for socket in process.net_connections())


def _count_connections(process):
    return sum(socket.status == psutil.CONN_ESTABLISHED for socket in process.net_connections())
