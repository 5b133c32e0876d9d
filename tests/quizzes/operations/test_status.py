from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from quizzes import tasks
from quizzes.models import Heartbeat, Job
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.processes.servers import find_free_port


@pytest.fixture
def status_page(db, client, settings):
    settings.REDIS_URL = ""
    client.force_login(factories.make_user(is_superuser=True))
    return lambda: client.get(reverse("status"))


def test_status_page_shows_backlog_and_failures(status_page):
    now = timezone.now()
    Job.objects.bulk_create(Job(kind="regrade") for _ in range(3))
    Job.objects.create(kind="regrade", state="running", available_at=now + timedelta(seconds=20))
    Job.objects.create(kind="regrade", state="failed", finished_at=now, error="The <b>disk</b> is full")
    page = status_page()
    assert [(row.waiting, row.running) for row in page.context["queues"]] == [(0, 0), (3, 1)]
    assert "The &lt;b&gt;disk&lt;/b&gt; is full" in page.text


def test_status_reports_missing_heartbeats(status_page):
    for queue in ("urgent", "bulk", "bulk"):
        tasks.record_heartbeat(queue)
    assert "background work are running" in status_page().text
    call_command("status")

    Heartbeat.objects.filter(queue="bulk").update(seen_at=timezone.now() - timedelta(minutes=2))
    assert "Background work has stopped" in status_page().text
    with pytest.raises(CommandError, match="on: bulk"):
        call_command("status")


def test_status_page_reports_unreachable_redis(status_page, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{find_free_port()}/0"
    assert "Redis is not answering" in status_page().text


def test_cleanup_deletes_only_expired_heartbeats(db):
    tasks.record_heartbeat("bulk")
    Heartbeat.objects.create(worker="gone", queue="bulk", seen_at=timezone.now() - timedelta(days=2))
    tasks.delete_expired_data()
    assert Heartbeat.objects.get().worker != "gone"


@pytest.mark.browser
def test_status_and_error_pages_are_accessible_on_a_phone(open_page):
    page = open_page(factories.make_user(is_superuser=True), viewport={"width": 360, "height": 700})
    for url in (reverse("status"), "/nowhere/"):
        page.goto(url)
        assert find_accessibility_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
