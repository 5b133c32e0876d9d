import gzip
import io
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from quizzes.operations import backups
from tests import factories
from tests.processes.site import SiteRunner
from tests.releases.record import run_in_site


@pytest.fixture(scope="module")
def source_site(tmp_path_factory):
    """An embedded installation with a class in it, and its backup as the file `backup`."""
    site = SiteRunner(tmp_path_factory.mktemp("original"))
    site.run_command("migrate")
    run_in_site(site, "seed_database")
    site.run_command("backup", "backup")
    return site


@pytest.mark.embedded
def test_restore_preserves_every_value_and_rejects_damaged_files(source_site, make_site):
    backup = source_site.directory / "backup"
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    copy = make_site()
    lines = gzip.decompress(backup.read_bytes()).splitlines(keepends=True)
    for content, cause in [
        (backup.read_bytes()[:-3000], "damaged or cut short"),
        (gzip.compress(b"".join(lines[:-1])), "not finished"),
    ]:
        (copy.directory / "bad").write_bytes(content)
        assert cause in copy.run_failing_command("restore", "bad")

    copy.run_command("restore", backup)
    assert "already has accounts or courses" in copy.run_failing_command("restore", backup)
    rows = run_in_site(copy, "print_rows")
    assert rows == run_in_site(source_site, "print_rows")
    assert len(rows["quizzes_grade"]) > 3
    assert {row["kind"] for row in rows["quizzes_override"]} == {"part", "total", "excuse"}
    assert all(rows[f"quizzes_lti{table}"] for table in ("key", "identity", "score"))


@pytest.mark.postgres
def test_backup_round_trip_through_postgresql_preserves_data(source_site, make_site):
    server, back = make_site("server", postgres=True), make_site("back")
    server.run_command("migrate")
    server.run_command("restore", source_site.directory / "backup")
    server.run_command("backup", "backup")
    back.run_command("restore", server.directory / "backup")
    assert (
        run_in_site(server, "print_rows")
        == run_in_site(back, "print_rows")
        == run_in_site(source_site, "print_rows")
    )
    assert run_in_site(server, "print_grades") == run_in_site(source_site, "print_grades")
    # New rows must not collide with restored ids.
    server.run_command("createsuperuser", "--noinput", "--username", "new", "--email", "new@example.edu")


@pytest.mark.embedded
def test_restore_of_older_schema_applies_migrations(make_site):
    old, new = make_site("old"), make_site("new")
    old.run_command("migrate", "auth", "0007")
    old.run_command(
        "shell", "--no-imports", "-c", "from django.contrib.auth.models import *; Group(name='kept').save()"
    )
    old.run_command("backup", "backup")
    new.run_command("restore", old.directory / "backup")
    rows = run_in_site(new, "print_rows")
    assert (rows["auth_group"], rows["quizzes_attempt"]) == ([{"id": 1, "name": "kept"}], [])


def test_backup_reads_consistent_snapshot_without_blocking_writes(
    transactional_db, quiz, student, classmate, monkeypatch
):
    factories.create_graded_attempt(quiz, student, factories.CORRECT_ANSWERS)
    stored_rows = backups.iter_stored_rows

    def submit_quiz():
        factories.create_graded_attempt(quiz, classmate, factories.CORRECT_ANSWERS)
        connection.close()

    def iter_rows_with_concurrent_write(model):
        yield from stored_rows(model)
        if model._meta.db_table == "quizzes_attempt":
            with ThreadPoolExecutor() as other_process:
                other_process.submit(submit_quiz).result()

    monkeypatch.setattr(backups, "iter_stored_rows", iter_rows_with_concurrent_write)
    file = io.BytesIO()
    backups.write_backup(file)
    lines = [orjson.loads(line) for line in gzip.decompress(file.getvalue()).splitlines()]
    sizes = {line["table"]: len(line["rows"]) for line in lines[1:-1]}
    assert [sizes[f"quizzes_{table}"] for table in ("attempt", "item", "save", "grade")] == [1, 1, 1, 1]
    assert quiz.attempts.count() == 2


@pytest.mark.parametrize(
    "content", [b"", b"name,email\n", gzip.compress(b"[1]\n", mtime=0), gzip.compress(b"", mtime=0)]
)
def test_restore_of_non_backup_file_is_rejected(content):
    with pytest.raises(CommandError, match="not made by"):
        backups.restore_backup(io.BytesIO(content))


def test_restore_of_later_release_is_rejected():
    header = {"format": backups.FORMAT, "migrations": [["quizzes", "9999_later"]]}
    with pytest.raises(CommandError, match="later release"):
        backups.restore_backup(io.BytesIO(gzip.compress(backups.encode_line(header))))


def test_backup_to_reserved_path_or_missing_directory_is_rejected(settings, tmp_path):
    with pytest.raises(CommandError, match="Choose another name"):
        call_command("backup", settings.DATA_DIR / "secret-key")
    with pytest.raises(CommandError, match="folder that exists"):
        call_command("backup", tmp_path / "missing" / "backup")


@pytest.mark.embedded
def test_backup_redirected_to_a_file_is_private(source_site, tmp_path):
    path = tmp_path / "redirected.backup"
    with path.open("wb") as output:
        path.chmod(0o644)
        subprocess.run(
            [*source_site.program, "backup", "-"], env=source_site.environment, stdout=output, check=True
        )

    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert b"quizzes_grade" in gzip.decompress(path.read_bytes())
