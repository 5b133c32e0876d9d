"""`leastwise serve` and its workers, as real processes."""

import re
import sqlite3
import threading
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial

import psutil
import pytest
import requests
from django.urls import reverse
from django.utils import timezone

from quizzes import tasks
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Heartbeat, Job
from quizzes.operations import embedded_worker
from tests import factories
from tests.processes.servers import is_listening, wait_until

RIGHT = {build_field_name(1, part): typed for part, typed in factories.CORRECT_ANSWERS.items()}


def wait_for_grade(attempt):
    wait_until(Attempt.objects.filter(pk=attempt.pk, state="graded").exists, "the grade")
    return compute_effective_score(attempt.quiz, attempt.enrollment).points


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_serve_on_new_installation_starts_once_and_stops_cleanly(empty_site):
    site = empty_site.start_server()
    link = re.search(r"http://\S+/invitations/\S+", site.read_log("web"))[0]
    assert requests.get(link).status_code == 200
    assert "is in use" in site.run_failing_command("serve", "--port", site.port)
    assert "from 1 to 65535" in site.run_failing_command("serve", "--port", "70000")
    assert requests.get(link, headers={"Host": "quiz.example.edu"}).status_code == 400
    assert link.split("/")[-2] not in site.read_log("web").replace(link, "")

    children = psutil.Process(site.processes["web"].pid).children(recursive=True)
    site.processes["web"].terminate()
    assert site.processes["web"].wait(30) == 0
    wait_until(lambda: all(map(has_exited, children)), "the children to end")
    assert "Traceback" not in site.read_log("web")


def test_workers_grade_close_expired_attempts_and_record_heartbeats(site, quiz, student, classmate):
    site.start_server()
    submitted, abandoned = start_attempt(quiz, student), start_attempt(quiz, classmate)
    submit_attempt(submitted, RIGHT)
    Attempt.objects.filter(pk=abandoned.pk).update(deadline=timezone.now() - timedelta(hours=1))
    assert (wait_for_grade(submitted), wait_for_grade(abandoned)) == (4, 0)
    wait_until(lambda: Heartbeat.objects.values("queue").distinct().count() == 2, "both heartbeats")


@pytest.mark.redis
def test_serve_with_redis_leaves_background_work_to_separate_commands(site, quiz, student):
    site.start_process("web", "serve", "--port", site.port, "--workers", 1)
    site.wait_until_ready()
    site.start_process("urgent", "worker", "--queue", "urgent")
    site.start_process("scheduler", "scheduler")
    abandoned = start_attempt(quiz, student)
    Attempt.objects.update(deadline=timezone.now() - timedelta(hours=1))
    assert wait_for_grade(abandoned) == 0
    [web] = site.list_children()
    assert psutil.Process(site.processes["urgent"].pid).nice() > web.nice()


@pytest.mark.redis
def test_serve_stops_with_workers_while_redis_is_down(empty_site, isolated_redis):
    site = empty_site.start_server()
    wait_until(lambda: site.try_command("status").returncode == 0, "the workers")
    children = site.list_children()
    isolated_redis.stop()
    site.processes["web"].terminate()
    assert site.processes["web"].wait(30) == 0
    wait_until(lambda: all(map(has_exited, children)), "the children to end")


def test_children_are_restarted_and_exit_with_parent(empty_site, isolated_redis):
    site, count = empty_site.start_server(), 3 if isolated_redis else 2
    parent = psutil.Process(site.processes["web"].pid)

    wait_until(lambda: len(site.list_children()) == count, "the site, the worker and any scheduler")
    first = site.list_children()
    for child in first:
        child.kill()
    wait_until(lambda: len(set(site.list_children()) - set(first)) == count, "new children")
    site.wait_until_ready()

    second = parent.children(recursive=True)
    parent.kill()
    wait_until(lambda: all(map(has_exited, second)), "the orphans to end")
    assert not is_listening(site.port)


@pytest.mark.embedded
def test_serve_survives_repeated_crashes_of_a_web_process(make_site):
    site = make_site().start_server()

    def find_web_process():
        for child in site.list_children():
            with suppress(psutil.NoSuchProcess):
                if any(socket.laddr.port == site.port for socket in child.net_connections("tcp")):
                    return child
        assert site.processes["web"].poll() is None, site.read_log("web")
        return None

    for _ in range(3):
        web_process = wait_until(find_web_process, "a web process")
        web_process.kill()
        wait_until(partial(has_exited, web_process), "the web process to exit")
    site.wait_until_ready()


@pytest.mark.embedded
def test_embedded_database_is_copied_only_before_upgrade(make_site):
    site = make_site()
    site.run_command("migrate", "auth")
    site.start_server()
    site.kill_process("web")
    site.start_server()
    [copy] = site.directory.glob("data/before-upgrade-*")
    assert str(copy) in site.read_log("web")
    with closing(sqlite3.connect(copy)) as old:
        assert {app for (app,) in old.execute("SELECT app FROM django_migrations")} == {
            "auth",
            "contenttypes",
        }

    site.kill_process("web")
    with closing(sqlite3.connect(copy.with_name("leastwise.sqlite3"))) as live, live:
        live.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('quizzes', '9999_later', 0)")
    assert "later release" in site.run_failing_command("serve", "--port", site.port)


@pytest.mark.embedded
def test_serve_on_all_interfaces_accepts_each_printed_host(make_site):
    site = make_site().start_server("--host", "0.0.0.0")
    wait_until(lambda: "is ready" in site.read_log("web"), "the addresses")
    hosts = re.findall(r"http://([\d.:]+)/ ", site.read_log("web"))
    assert hosts and "without encryption" in site.read_log("web")
    for host in hosts:
        assert requests.get(f"{site.url}/accounts/login/", headers={"Host": host}).status_code == 200


@pytest.mark.embedded
def test_serve_behind_proxy_requires_tls_except_for_health_check(make_site):
    site = make_site(LEASTWISE_URL="https://quiz.example.edu").start_server()
    url, host = f"{site.url}/accounts/login/", {"Host": "quiz.example.edu"}
    plain = requests.get(url, headers=host, allow_redirects=False)
    assert plain.headers["Location"] == "https://quiz.example.edu/accounts/login/"
    proxied = requests.get(url, headers=host | {"X-Forwarded-Proto": "https"}, allow_redirects=False)
    assert proxied.status_code == 200
    assert "Secure" in proxied.headers["Set-Cookie"] and "Strict-Transport-Security" in proxied.headers


def test_embedded_worker_runs_urgent_job_during_bulk_job(transactional_db, settings, monkeypatch):
    settings.REDIS_URL = ""
    finish_bulk, stop = threading.Event(), threading.Event()
    monkeypatch.setitem(tasks.HANDLERS, "slow", lambda job: {"finished": finish_bulk.wait(60)})
    slow = job_queue.enqueue_job("slow")
    threads = embedded_worker.start_worker_threads(Job.Queue.values, stop)
    try:
        wait_until(Job.objects.filter(pk=slow.pk, state="running").exists, "the bulk job to start")
        urgent = job_queue.enqueue_job("grade", queue=Job.Queue.URGENT)
        wait_until(Job.objects.filter(pk=urgent.pk, state="done").exists, "the urgent job")
        assert Job.objects.get(pk=slow.pk).state == "running"
    finally:
        finish_bulk.set()
        stop.set()
        for thread in threads:
            thread.join()


@pytest.mark.postgres
def test_serve_with_missing_database_names_cause(make_site):
    site = make_site(postgres=True)
    assert "does not exist" in site.run_failing_command(
        "serve", "--port", site.port, DATABASE_URL=site.environment["DATABASE_URL"] + "_misspelt"
    )


@pytest.mark.redis
def test_students_sign_in_and_submit_while_redis_hangs(site, isolated_redis, transactional_db):
    course = factories.make_course()
    quiz = factories.make_quiz(factories.enroll_user(course, role="instructor"))
    attempt = start_attempt(quiz, factories.enroll_user(course, "sam"))
    site.start_server()
    with isolated_redis.suspend_process():
        browser = site.sign_in("sam", factories.PASSWORD)
        form = RIGHT | {"revision": 0, "hand_in": "", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        # Less than Redis's own timeout, so a request that waited for it would fail here.
        response = browser.post(site.url + reverse("attempt", args=[attempt.pk]), form, timeout=4)
        assert response.status_code == 200
        assert Attempt.objects.get().state == "submitted"
        isolated_redis.stop()
    isolated_redis.start()
    assert wait_for_grade(attempt) == 4
