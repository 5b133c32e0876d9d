"""The site behind a real PgBouncer in transaction mode."""

import shutil

import psycopg
import pytest

from quizzes.db.compiled_queries import execute_prepared
from tests.processes.servers import run_pgbouncer

pytestmark = [
    pytest.mark.postgres,
    pytest.mark.skipif(not shutil.which("pgbouncer"), reason="pgbouncer is not on PATH"),
]

QUERY_SCRIPT = """
from quizzes.models import Job
from quizzes.db.compiled_queries import execute_prepared

Job.objects.bulk_create(Job(kind="example", state="done") for _ in range(5))
for index in range(8):
    assert len(list(Job.objects.filter(kind="example").iterator(chunk_size=2))) == 5
    assert execute_prepared("SELECT %s + 1", [index]) == [(index + 1,)]
"""


def test_site_migrates_queries_and_backs_up_through_pgbouncer(make_site):
    site = make_site(postgres=True)
    direct_url = site.environment["DATABASE_URL"]
    with run_pgbouncer(direct_url) as pooled_url, psycopg.connect(direct_url, autocommit=True) as direct:
        site.environment["DATABASE_URL"] = pooled_url
        for _ in range(3):
            site.start_server()
            site.kill_process("web")
            advisory_locks = direct.execute(
                "SELECT pid FROM pg_locks JOIN pg_database ON oid = database "
                "WHERE locktype = 'advisory' AND datname = current_database()"
            )
            assert advisory_locks.fetchall() == []
        site.run_command("shell", "--no-imports", "--command", QUERY_SCRIPT)
        site.run_command("backup", "pooled.backup")
        site.run_command("restore", "pooled.backup")
        assert direct.execute("SELECT count(*) FROM quizzes_job WHERE kind = 'example'").fetchone() == (5,)


def test_direct_connections_keep_prepared_statements(db):
    for _ in range(3):
        execute_prepared("SELECT %s + 41", [1])
    assert ("SELECT $1 + 41",) in execute_prepared("SELECT statement FROM pg_prepared_statements", [])
