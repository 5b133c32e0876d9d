"""Health checks while the database can be read but not written."""

import resource
from contextlib import contextmanager

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from quizzes import tasks
from tests import factories

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def reject_writes():
    """Simulate a full disk with a file size limit, or with the read-only mode of hosted PostgreSQL."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET default_transaction_read_only = on")
        try:
            yield
        finally:
            connection.cursor().execute("RESET default_transaction_read_only")
    else:
        original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64 * 1024, original_limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)


def test_every_health_check_fails_while_writes_fail(client, settings):
    settings.REDIS_URL = ""
    client.force_login(factories.make_user(is_superuser=True))
    for queue in ("urgent", "bulk"):
        tasks.record_heartbeat(queue)
    with reject_writes():
        response = client.get("/healthz")
        assert response.status_code == 503 and "cannot be written" in response.text
        page = client.get(reverse("status")).text
        assert "Answers cannot be saved" in page and "are running" not in page
        with pytest.raises(CommandError, match="Data cannot be saved"):
            call_command("status")
    cache.clear()
    assert client.get("/healthz").status_code == 200
    call_command("status")
    assert not [name for name in connection.introspection.table_names() if "probe" in name]
