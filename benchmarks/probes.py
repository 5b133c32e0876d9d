"""Instrumentation that the benchmarks' settings module adds to the server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST

from config.urls import urlpatterns as product_patterns
from quizzes.models import User

View = Callable[[HttpRequest], HttpResponseBase]


@require_POST
def handle_baseline_request(request: HttpRequest) -> HttpResponse:
    """Perform the minimal authenticated write (the floor): session, user, CSRF and one UPDATE."""
    User.objects.filter(pk=request.user.pk).update(last_login=timezone.now())
    return HttpResponse("ok")


def build_baseline_middleware(get_response: View) -> View:
    """Load the session and user for /floor/ with stock Django, so that it measures only the machine."""

    def process_request(request: HttpRequest) -> HttpResponseBase:
        if request.path == "/floor/":
            request.session = session = SessionStore(request.COOKIES[settings.SESSION_COOKIE_NAME])
            user = ModelBackend().get_user(int(session[SESSION_KEY]))
            assert user and constant_time_compare(session[HASH_SESSION_KEY], user.get_session_auth_hash())
            request.user = user
        return get_response(request)

    return process_request


@contextmanager
def capture_queries() -> Iterator[list[str]]:
    """Yield a list of the SQL executed. Cheaper than CaptureQueriesContext, which formats each query."""
    queries = []

    def record_query(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if not sql.startswith(("BEGIN", "SAVEPOINT", "RELEASE")):
            queries.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(record_query):
        yield queries


def count_queries(get_response: View) -> View:
    def process_request(request: HttpRequest) -> HttpResponseBase:
        with capture_queries() as queries:
            response = get_response(request)
        response["X-Queries"] = len(queries)
        return response

    return process_request


urlpatterns = [
    path("floor/", handle_baseline_request),
    path("own-floor/", handle_baseline_request),
    *product_patterns,
]
