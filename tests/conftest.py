import os
import shutil

import pytest
from django.core.cache import cache
from hypothesis import settings as hypothesis_settings

from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.models import Role
from tests import factories

pytest_plugins = ["tests.browser.fixtures"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

MARKER_REQUIREMENTS = {
    "browser": (shutil.which("chromium"), "chromium is not on PATH"),
    "postgres": (os.environ.get("DATABASE_URL"), "DATABASE_URL does not name a PostgreSQL server"),
    "redis": (os.environ.get("REDIS_URL"), "REDIS_URL does not name a Redis server"),
}


def pytest_runtest_setup(item):
    for marker, (is_present, reason) in MARKER_REQUIREMENTS.items():
        if item.get_closest_marker(marker) and not is_present:
            pytest.skip(reason)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Disable the xdist suffix: each process has its own database, and test servers need its name."""


@pytest.fixture(autouse=True)
def _clear_caches():
    """Clear the caches, since primary keys are reused after a rollback."""
    compile_version.cache_clear()
    cache.clear()


@pytest.fixture
def mailoutbox(db, mailoutbox, settings):
    """Configure a mailer, without which the site sends no email. `db` is first: it replaces the outbox."""
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    return mailoutbox


@pytest.fixture
def course(db):
    return factories.make_course()


@pytest.fixture
def instructor(course):
    return factories.enroll_user(course, "ines", Role.INSTRUCTOR)


@pytest.fixture
def student(course):
    return factories.enroll_user(course, "sam")


@pytest.fixture
def classmate(course):
    return factories.enroll_user(course, "cleo")


@pytest.fixture
def quiz(instructor):
    return factories.make_quiz(instructor)


@pytest.fixture
def client_for(client):
    """Return a function that logs the test client in as an enrollment's user and returns the client."""

    def sign_in(enrollment):
        client.force_login(enrollment.user)
        return client

    return sign_in
