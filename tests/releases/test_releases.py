"""What each release stored must open, whole and with the same grades, in this one."""

import gzip
import os

import pytest
import requests

from engine.parsing.problem_files import load_bank
from tests.releases.record import RELEASES, compute_credits, read_json, run_in_site

each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("[0-9]*")), ids=lambda path: path.name)


@each_release
def test_release_backup_restores_same_grades(release, make_site):
    site = make_site(postgres=bool(os.environ.get("DATABASE_URL")))
    site.run_command("restore", release / "site.backup")
    assert run_in_site(site, "print_grades") == read_json(release / "grades.json.gz")


@pytest.mark.embedded
@each_release
def test_release_sqlite_database_upgrades_with_same_grades(release, make_site):
    site = make_site()
    database = site.directory / "data" / "leastwise.sqlite3"
    database.parent.mkdir()
    database.write_bytes(gzip.decompress((release / "leastwise.sqlite3.gz").read_bytes()))
    site.run_command("migrate")
    assert run_in_site(site, "print_grades") == read_json(release / "grades.json.gz")


@each_release
def test_release_bank_file_gives_same_credits(release):
    specs = load_bank((release / "bank.yaml").read_bytes()).specs
    for spec, work in zip(specs, read_json(release / "bank-marks.json.gz"), strict=True):
        assert compute_credits(spec, work["variants"], work["answers"]) == work["credits"], spec["title"]


@pytest.mark.embedded
def test_upgrade_preserves_sessions(make_site):
    site = make_site()
    site.run_command("migrate", "sessions")
    site.run_command("migrate", "quizzes", "0001")
    sign_in = """
from django.contrib.sessions.backends.db import SessionStore
from quizzes.models import User
user, session = User.objects.create_user("ada", password="unused"), SessionStore()
session["_auth_user_id"], session["_auth_user_hash"] = str(user.pk), user.get_session_auth_hash()
session["_auth_user_backend"] = "allauth.account.auth_backends.AuthenticationBackend"
session.create()
print(session.session_key)
"""
    cookies = {"sessionid": site.run_command("shell", "--no-imports", "-c", sign_in).strip()}
    assert "Sign out" in requests.get(site.start_server().url, cookies=cookies).text
