"""The permission table, and the request that each of its rows makes."""

import pkgutil
from functools import partial
from importlib import import_module

from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from quizzes.models import Token
from tests.permissions import rows

ROWS = [
    row
    for module in pkgutil.iter_modules(rows.__path__)
    for row in import_module(f"{rows.__name__}.{module.name}").ROWS
]


def iter_routes(patterns, prefix="", parameters=()):
    for pattern in patterns:
        parameter_names = (*parameters, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from iter_routes(
                pattern.url_patterns,
                f"{pattern.namespace}:" if pattern.namespace else prefix,
                parameter_names,
            )
        else:
            yield f"{prefix}{pattern.name}", parameter_names


ROUTES = dict(iter_routes(get_resolver().url_patterns))


def build_url(row, fixture_set):
    explicit_kwargs = row.kwargs(fixture_set) if row.kwargs else {}
    ids = {
        name: getattr(fixture_set, name.removesuffix("_id")).pk
        for name in ROUTES[row.route]
        if name not in explicit_kwargs
    }
    return reverse(row.route, kwargs=ids | explicit_kwargs)


def prepare_request(row, fixture_set, url, role):
    """Return a callable that sends the request of `row` to `url`, authenticated as `role`."""
    user = fixture_set.users[role]
    client = Client()
    if user and url.startswith("/api/"):
        client = Client(headers={"Authorization": f"Bearer {Token.objects.create(user)[1]}"})
    elif user:
        client.force_login(user)
    data = row.data(fixture_set) if callable(row.data) else row.data
    options = {"content_type": row.content_type} if row.content_type else {}
    return partial(getattr(client, row.method), url, data, **options)
