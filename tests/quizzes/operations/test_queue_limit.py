"""The length of Redis queues that no worker consumes."""

import pytest
import redis
from celery import Celery

from config.scheduler import BoundedScheduler
from quizzes.jobs.services import broker, queue_limit

pytestmark = pytest.mark.redis


@pytest.fixture
def celery_app(isolated_redis, monkeypatch):
    monkeypatch.setattr(queue_limit, "MAX_QUEUE_LENGTH", 5)
    with Celery(broker=isolated_redis.url, fixups=[], set_as_current=False) as app:
        monkeypatch.setattr(broker, "current_app", app)
        yield app


def test_job_messages_stop_at_the_limit_and_resume_below_it(celery_app, isolated_redis):
    sender = broker.JobPublisher()
    with redis.from_url(isolated_redis.url) as client:
        for job_id in range(20):
            sender.send_message(job_id, "bulk", not_before=0)
        assert client.llen("bulk") == 5
        client.delete("bulk")
        sender.send_message(1, "bulk", not_before=0)
        assert client.llen("bulk") == 1


def test_scheduled_messages_stop_at_the_limit(celery_app, isolated_redis):
    scheduler = BoundedScheduler(celery_app)
    entry = scheduler.add(name="sweep", task="sweep", schedule=3, options={"queue": "urgent"})
    for _ in range(20):
        scheduler.apply_entry(entry)
    with redis.from_url(isolated_redis.url) as client:
        assert client.llen("urgent") == 5
