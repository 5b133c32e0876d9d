"""The product as real processes, on the set-up that DATABASE_URL and REDIS_URL choose."""

import os
import shutil
from contextlib import ExitStack
from importlib import import_module

import pytest
from django.db import connection

from tests.processes.servers import RedisServer, build_database_url, create_empty_database
from tests.processes.site import SiteRunner


@pytest.fixture
def isolated_redis():
    """A Redis that no other test shares, or None on the embedded set-up."""
    if not os.environ.get("REDIS_URL"):
        yield None
        return
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    with RedisServer() as redis:
        yield redis


@pytest.fixture
def make_site(tmp_path):
    """`make_site(name)` is a new, empty installation on SQLite; with `postgres=True`, on PostgreSQL."""
    with ExitStack() as stack:

        def create_site(name="site", *, postgres=False, **settings):
            if postgres:
                settings["DATABASE_URL"] = stack.enter_context(
                    create_empty_database(os.environ["DATABASE_URL"])
                )
            return stack.enter_context(SiteRunner(tmp_path / name, **settings))

        yield create_site


@pytest.fixture
def empty_site(isolated_redis, make_site):
    """A new installation on this run's set-up. Start it with `.start_server()`."""
    return make_site(
        postgres=bool(os.environ.get("DATABASE_URL")), REDIS_URL=isolated_redis.url if isolated_redis else ""
    )


@pytest.fixture
def site(transactional_db, isolated_redis, settings, make_site):
    """An installation on the test's database, so it sees factory rows. Start it with `.start_server()`."""
    settings.PASSWORD_HASHERS = import_module("config.settings").PASSWORD_HASHERS
    server = os.environ.get("DATABASE_URL")
    return make_site(
        "tested",
        LEASTWISE_DATA=str(settings.DATA_DIR),
        DATABASE_URL=build_database_url(server, connection.settings_dict["NAME"]) if server else "",
        REDIS_URL=isolated_redis.url if isolated_redis else "",
    )
