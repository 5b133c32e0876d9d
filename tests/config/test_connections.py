"""The check of pooled PostgreSQL connections."""

import psycopg
import pytest
from django.db import connection

from config.postgres import base
from quizzes.db.compiled_queries import execute_prepared

pytestmark = [pytest.mark.postgres, pytest.mark.django_db(transaction=True)]


def test_pool_discards_terminated_connections():
    execute_prepared("SELECT 1", [])
    connection.close()
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other_connection:
        terminated = other_connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        ).fetchall()
    assert terminated
    assert execute_prepared("SELECT 1", []) == [(1,)]


def test_connection_check_discards_plan_after_table_growth(monkeypatch):
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as direct_connection:

        def get_query_plan():
            return direct_connection.execute("EXPLAIN EXECUTE one(1)").fetchone()[0]

        direct_connection.execute("CREATE TEMPORARY TABLE growing (id integer PRIMARY KEY, body text)")
        direct_connection.execute("INSERT INTO growing VALUES (0, 'a'); ANALYZE growing")
        direct_connection.execute("PREPARE one AS SELECT body FROM growing WHERE id = $1")
        assert base.is_alive(direct_connection) and "Seq Scan" in get_query_plan()
        direct_connection.execute("INSERT INTO growing SELECT generate_series(1, 20000), 'a'")
        assert base.is_alive(direct_connection) and "Seq Scan" in get_query_plan()
        monkeypatch.setattr(base, "CHECK_INTERVAL_SECONDS", 0)
        assert base.is_alive(direct_connection) and "Index Scan" in get_query_plan()


def test_failed_command_closes_its_pool_without_a_traceback(make_site):
    assert "empty or out of date" in make_site(postgres=True).run_failing_command("status")
