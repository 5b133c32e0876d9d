"""Parse and validate the environment variables. Each error message names the variable and its fix."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

DEMO_DIR = platformdirs.user_data_path("leastwise-demo").resolve()
MIN_SECRET_LENGTH = 50


def read_variable(name: str) -> str:
    """Return the stripped value of the variable `name`, or "" if it is unset.

    An empty value counts as unset, because that is how a compose file forwards an unset variable.
    """
    return os.environ.get(name, "").strip()


def read_flag(name: str) -> bool:
    value = read_variable(name).lower()
    if value not in {"", "0", "false", "no", "off", "1", "true", "yes", "on"}:
        raise ImproperlyConfigured(f"{name} must be true or false, got {value!r}.")
    return value in {"1", "true", "yes", "on"}


def read_url(name: str, schemes: set[str], example: str) -> SplitResult | None:
    if not read_variable(name):
        return None
    with suppress(ValueError):
        parts = urlsplit(read_variable(name))
        if parts.scheme in schemes and parts.port != 0 and "://" in read_variable(name):
            return parts
    # The message omits the value, which may contain a password.
    raise ImproperlyConfigured(
        f"{name} must look like {example}. In a password, write / as %2F, ? as %3F and # as %23."
        if "@" in read_variable(name)
        else f"{name} must look like {example}."
    )


def get_data_directory() -> Path:
    directory = (
        Path(read_variable("LEASTWISE_DATA") or platformdirs.user_data_dir("leastwise"))
        .expanduser()
        .resolve()
    )
    with suppress(OSError):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (directory.is_dir() and os.access(directory, os.W_OK)):
        raise ImproperlyConfigured(
            f"Cannot write in {directory}. Set LEASTWISE_DATA to a writable directory."
        )
    return directory


def load_secret_key(directory: Path) -> str:
    path = directory / "secret-key"
    if not (read_variable("LEASTWISE_SECRET_KEY") or path.exists()):
        # Hard-linked only when complete, so that concurrently starting processes all read the same key.
        with tempfile.NamedTemporaryFile("w", dir=directory) as temporary_file, suppress(FileExistsError):
            temporary_file.write(secrets.token_urlsafe(MIN_SECRET_LENGTH))
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
            os.link(temporary_file.name, path)
    key = read_variable("LEASTWISE_SECRET_KEY") or path.read_text().strip()
    if len(key) < MIN_SECRET_LENGTH:
        raise ImproperlyConfigured(
            f"The secret key needs {MIN_SECRET_LENGTH} random characters, got {len(key)}. "
            f"To generate one, unset LEASTWISE_SECRET_KEY and delete {path}."
        )
    return key


def read_public_url() -> str:
    example = "https://quiz.example.edu, with no path"
    parts = read_url("LEASTWISE_URL", {"http", "https"}, example)
    if parts is None:
        return ""
    if not parts.hostname or parts.username or parts.path.strip("/") or parts.query or parts.fragment:
        raise ImproperlyConfigured(f"LEASTWISE_URL must look like {example}.")
    # Normalized to match the Origin header.
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}"


def read_extra_hosts() -> list[str]:
    hosts = read_variable("LEASTWISE_HOSTS").replace(",", " ").split()
    if any("/" in host or (":" in host and not host.endswith("]")) for host in hosts):
        raise ImproperlyConfigured("LEASTWISE_HOSTS must look like lb.example.edu 10.0.0.5, with no port.")
    return hosts


def build_database_settings(directory: Path) -> dict[str, Any]:
    example = "postgres://user:password@host:5432/database"
    parts = read_url("DATABASE_URL", {"postgres", "postgresql"}, example)
    if parts is None:
        path = directory / "leastwise.sqlite3"
        if not path.exists():
            path.touch(mode=0o600)
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": path,
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # synchronous=FULL: an acknowledged save survives a power failure.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
            },
        }
    if not parts.path.strip("/"):
        raise ImproperlyConfigured(f"DATABASE_URL must end in the database's name, like {example}.")
    url_settings = environ.Env.db_url_config(read_variable("DATABASE_URL"))
    # The pool reconnects with exponential backoff. A short reconnect_timeout resets the backoff, so the
    # pool recovers within seconds after an outage of any length.
    pool = {"min_size": 1, "max_size": 8, "timeout": 10, "reconnect_timeout": 8}
    options = {"connect_timeout": 5, "pool": pool} | url_settings.get("OPTIONS", {})
    # This applies only to the statements of quizzes/db/compiled_queries.py.
    options["prepare_threshold"] = None if read_flag("LEASTWISE_NO_PREPARED_STATEMENTS") else 1
    detects_pooler = not read_variable("LEASTWISE_NO_PREPARED_STATEMENTS")
    return url_settings | {"ENGINE": "config.postgres", "OPTIONS": options, "DETECT_POOLER": detects_pooler}


def build_storage_settings() -> dict[str, Any]:
    """Return the entry of Django's STORAGES for uploads, scans and papers."""
    value = read_variable("LEASTWISE_FILE_STORAGE")
    if not value:
        return {"BACKEND": "quizzes.files.backends.DatabaseStorage"}
    if Path(value).is_absolute() and Path(value).is_dir() and os.access(value, os.W_OK):
        return {"BACKEND": "quizzes.files.backends.DirectoryStorage", "OPTIONS": {"location": value}}
    with suppress(ValueError):
        if isinstance(entry := json.loads(value), dict) and "BACKEND" in entry:
            return entry
    # The message omits the value, which may contain a password.
    raise ImproperlyConfigured(
        "LEASTWISE_FILE_STORAGE must be the absolute path of a writable directory, or JSON like "
        '{"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": {"bucket_name": "leastwise"}}.'
    )


def read_redis_url() -> str:
    parts = read_url("REDIS_URL", {"redis", "rediss"}, "redis://host:6379/0")
    if parts and not (parts.path.strip("/") or "0").isdecimal():
        raise ImproperlyConfigured("REDIS_URL must end in a database number, like redis://host:6379/0.")
    return read_variable("REDIS_URL")


def get_mailers() -> dict[str, Any]:
    """Return Django's MAILERS setting, which is empty without EMAIL_URL."""
    ports = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
    parts = read_url("EMAIL_URL", set(ports), "smtp+tls://user:password@mail.example.edu:587")
    if parts is None:
        return {}
    if "@" not in read_variable("LEASTWISE_FROM_EMAIL"):
        raise ImproperlyConfigured("With EMAIL_URL, set LEASTWISE_FROM_EMAIL, like quiz@example.edu.")
    options = {
        "host": parts.hostname,
        "port": parts.port or ports[parts.scheme],
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_tls": parts.scheme == "smtp+tls",
        "use_ssl": parts.scheme == "smtp+ssl",
        "timeout": 10,
    }
    return {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}
