"""Send rows of the permission table as HTTP requests to a running server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import requests
from django.db import connection, transaction
from django.urls import reverse

from benchmarks.installation import WEB_PROCESSES, BenchmarkInstallation
from quizzes.models import Heartbeat, Job, LtiColumn, LtiKey, LtiLink, LtiPlatform
from tests.permissions.roles import PermissionRow
from tests.permissions.table import prepare_request
from tests.processes.site import SiteRunner


@contextmanager
def serve_site(installation: BenchmarkInstallation, **variables: str) -> Iterator[SiteRunner]:
    """Run a server for `installation`. Delete its heartbeats on exit, so that commands start cold."""
    if installation.postgres:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # reclaim the rows that were rolled back
    with SiteRunner(installation.site.directory) as site:
        site.environment = installation.site.environment | variables
        site.start_process("web", "serve", "--port", site.port, "--workers", WEB_PROCESSES)
        site.wait_until_ready()
        yield site
    Heartbeat.objects.all().delete()


def send_timed_request(
    session: requests.Session, method: str, url: str, **content: Any
) -> tuple[float, requests.Response]:
    """Return the milliseconds to the last byte, and the response. Redirects are not followed."""
    session.trust_env = False  # no proxy
    start_time = time.perf_counter()
    response = session.request(method, url, allow_redirects=False, timeout=120, **content)
    return 1000 * (time.perf_counter() - start_time), response


def measure_get(
    site: SiteRunner, row: PermissionRow, fixture_set: SimpleNamespace, path: str, role: str
) -> float:
    """Return the minimum latency in ms. Requests are repeated, since caches are per web process."""
    request = prepare_request(row, fixture_set, path, role)
    client, (_, query) = request.func.__self__, request.args
    timings: list[float] = []
    while len(timings) < 2 * WEB_PROCESSES and sum(timings) < 4000:
        with requests.Session() as session:
            session.cookies.update({name: cookie.value for name, cookie in client.cookies.items()})
            session.headers["Authorization"] = client.defaults.get("HTTP_AUTHORIZATION")
            milliseconds, response = send_timed_request(session, "get", site.url + path, params=query)
        assert response.status_code == row.status or response.status_code < 400, response.status_code
        assert not response.headers.get("Location", "").startswith(f"{reverse('account_login')}?")
        timings.append(milliseconds)
    return min(timings)


@contextmanager
def commit_with_loopback_lms(site: SiteRunner) -> Iterator[None]:
    """Commit a row's setup with all LMS URLs set to `site`, so that its worker calls no other host."""
    with transaction.atomic():
        yield
        loopback_url = f"{site.url}/no-lms/"
        LtiPlatform.objects.update(token_url=loopback_url, keys_url=loopback_url)
        LtiLink.objects.update(members_url=loopback_url, columns_url=loopback_url)
        LtiColumn.objects.update(url=loopback_url)


@transaction.atomic
def delete_lms_rows() -> None:
    Job.objects.filter(kind__startswith="lti_").delete()
    for model in (LtiLink, LtiPlatform, LtiKey):
        model.objects.all().delete()
