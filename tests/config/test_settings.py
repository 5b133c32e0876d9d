"""Settings, as an administrator gives them through the environment."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment


@pytest.mark.embedded
def test_deployment_check_behind_tls_proxy_passes(make_site):
    site = make_site(
        LEASTWISE_URL="https://quiz.example.edu/",
        EMAIL_URL="smtp://localhost",
        LEASTWISE_FROM_EMAIL="quiz@example.edu",
    )
    assert "no issues (0 silenced)" in site.run_command("check", "--deploy", "--fail-level", "WARNING")


def test_deployment_check_without_email_silences_only_the_mailer_warning(make_site):
    site = make_site(LEASTWISE_URL="https://quiz.example.edu/")
    assert "no issues (1 silenced)" in site.run_command("check", "--deploy", "--fail-level", "WARNING")


@pytest.mark.embedded
def test_serve_with_invalid_setting_fails_without_printing_password(make_site):
    message = make_site(DATABASE_URL="mysql://me:hunter2@localhost/db").run_failing_command("serve")
    assert "DATABASE_URL must look like postgres://" in message
    assert "hunter2" not in message


@pytest.mark.embedded
def test_engine_command_needs_no_database_or_data_directory(make_site):
    site = make_site(DATABASE_URL="nonsense")
    assert site.run_command("problems")
    assert not (site.directory / "data").exists()


@pytest.mark.parametrize(
    ("name", "value", "read", "fix"),
    [
        ("LEASTWISE_URL", "quiz.example.edu", environment.read_public_url, "https://quiz.example.edu"),
        ("LEASTWISE_URL", "https://example.edu/quiz", environment.read_public_url, "no path"),
        ("LEASTWISE_URL", "https://example.edu:http", environment.read_public_url, "must look like"),
        ("LEASTWISE_HOSTS", "a.example,https://b.example", environment.read_extra_hosts, "no port"),
        ("REDIS_URL", "localhost:6379", environment.read_redis_url, "redis://host"),
        ("REDIS_URL", "redis://localhost/jobs", environment.read_redis_url, "database number"),
        (
            "DATABASE_URL",
            "postgres://me@localhost",
            lambda: environment.build_database_settings(None),
            "database's name",
        ),
        (
            "DATABASE_URL",
            "postgres://me:a#b@localhost/db",
            lambda: environment.build_database_settings(None),
            "%23",
        ),
        ("EMAIL_URL", "smtp://localhost", environment.get_mailers, "LEASTWISE_FROM_EMAIL"),
        ("LEASTWISE_DEBUG", "maybe", lambda: environment.read_flag("LEASTWISE_DEBUG"), "true or false"),
        ("LEASTWISE_DATA", __file__, environment.get_data_directory, "Set LEASTWISE_DATA"),
    ],
)
def test_invalid_setting_error_names_fix(monkeypatch, name, value, read, fix):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=fix):
        read()


def test_public_url_is_normalized_to_origin(monkeypatch):
    monkeypatch.setenv("LEASTWISE_URL", " HTTPS://Quiz.Example.edu:443/ ")
    assert environment.read_public_url() == "https://quiz.example.edu"


def test_extra_hosts_split_on_commas_and_spaces(monkeypatch):
    monkeypatch.setenv("LEASTWISE_HOSTS", "a.example,b.example, [::1]")
    assert environment.read_extra_hosts() == ["a.example", "b.example", "[::1]"]


@pytest.mark.embedded
def test_createsuperuser_before_first_start_succeeds(make_site):
    assert "created" in make_site().run_command(
        "createsuperuser", "--noinput", "--username", "ada", "--email", ""
    )


def test_mailer_options_are_parsed_from_email_url(monkeypatch):
    monkeypatch.setenv("EMAIL_URL", "smtp+tls://quiz%40example.edu:p%2Fw@localhost")
    monkeypatch.setenv("LEASTWISE_FROM_EMAIL", "quiz@example.edu")
    mail = environment.get_mailers()["default"]["OPTIONS"]
    assert (mail["username"], mail["password"]) == ("quiz@example.edu", "p/w")
    assert (mail["port"], mail["use_tls"]) == (587, True)


def test_secret_key_is_generated_once_with_mode_600(tmp_path_factory):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(environment.load_secret_key, [first] * 8))
    assert key != environment.load_secret_key(second)
    [file] = first.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_short_secret_key_is_rejected(monkeypatch, tmp_path):
    monkeypatch.setenv("LEASTWISE_SECRET_KEY", "changeme")
    with pytest.raises(ImproperlyConfigured, match="50 random characters"):
        environment.load_secret_key(tmp_path)


@pytest.mark.parametrize(("setting", "threshold"), [("", 1), ("true", None)])
def test_prepared_statements_flag_sets_prepare_threshold(monkeypatch, tmp_path, setting, threshold):
    monkeypatch.setenv("DATABASE_URL", "postgres://leastwise@127.0.0.1/quizzes?sslmode=require")
    monkeypatch.setenv("LEASTWISE_NO_PREPARED_STATEMENTS", setting)
    options = environment.build_database_settings(tmp_path)["OPTIONS"]
    assert (options["prepare_threshold"], options["sslmode"]) == (threshold, "require")
