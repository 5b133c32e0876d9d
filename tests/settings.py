"""Production settings with a temporary data directory, a fast password hasher and no fsync."""

import atexit
import os
import shutil
import tempfile

os.environ["LEASTWISE_DATA"] = tempfile.mkdtemp(prefix="leastwise-tests-")
atexit.register(shutil.rmtree, os.environ["LEASTWISE_DATA"], ignore_errors=True)
# Playwright's sync API runs an event loop in the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

_database = DATABASES["default"]
if "sqlite" in _database["ENGINE"]:
    # A file, as in production, so that threads and child processes get connections of their own.
    _database["TEST"] = {"NAME": _database["NAME"]}
    _database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    _database["TEST"] = {"NAME": f"test_leastwise_{os.getpid()}"}
    _database["OPTIONS"]["options"] = "-c synchronous_commit=off"
    _database["OPTIONS"]["pool"]["max_size"] = 24  # race tests hold one connection per thread
