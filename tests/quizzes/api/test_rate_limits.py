"""REST rate limits hold across web processes, and need no Redis."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import requests
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.throttling import SimpleRateThrottle

from quizzes.accounts.services.tokens import create_token
from tests import factories
from tests.processes.servers import find_free_port
from tests.quizzes.api.support import TokenApiClient

FILE_LIMIT, BLOCK_SIZE = 300, 3


def test_limit_writes_once_per_block_and_resets(student, monkeypatch):
    monkeypatch.setattr(SimpleRateThrottle, "THROTTLE_RATES", {"requests": "200/minute", "files": "1/minute"})
    client = TokenApiClient(student).client
    with CaptureQueriesContext(connection) as queries:
        statuses = Counter(client.get("/api/v1/courses/").status_code for _ in range(210))
    assert statuses == {200: 200, 429: 10}
    assert sum(query["sql"].startswith('UPDATE "quizzes_requestcounter"') for query in queries) == 100
    later = timezone.now() + timedelta(seconds=61)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert client.get("/api/v1/courses/").status_code == 200


def test_limit_is_shared_by_two_servers_with_redis_down(site, make_site):
    headers = {"Authorization": f"Bearer {create_token(factories.make_user())}"}
    shared = {name: site.environment[name] for name in ("LEASTWISE_DATA", "DATABASE_URL")}
    # The embedded set-up has no Redis. Otherwise, nothing listens on this port.
    redis_url = f"redis://127.0.0.1:{find_free_port()}/0" if shared["DATABASE_URL"] else ""
    servers = [make_site(name, REDIS_URL=redis_url, **shared) for name in ("first", "second")]
    for server in servers:
        server.start_process("web", "serve", "--port", server.port, "--workers", 1)
    for server in servers:
        server.wait_until_ready()

    def send_request(index):
        url = f"{servers[index % 2].url}/api/v1/banks/1/export/"
        return requests.get(url, headers=headers, timeout=60).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = Counter(pool.map(send_request, range(FILE_LIMIT + 20)))
    assert statuses.keys() == {404, 429} and FILE_LIMIT - BLOCK_SIZE < statuses[404] <= FILE_LIMIT
