from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.utils import timezone

BACKEND_PATH = "quizzes.accounts.sessions.CompiledQueryBackend"


def update_session_backend_path(apps: Any, schema_editor: Any) -> None:
    """Store `BACKEND_PATH` in each unexpired session. Django ends a session whose backend is not configured."""
    codec = SessionStore()
    for session in apps.get_model("sessions", "Session").objects.filter(expire_date__gt=timezone.now()):
        data = codec.decode(session.session_data)
        if BACKEND_SESSION_KEY in data:
            data[BACKEND_SESSION_KEY] = BACKEND_PATH
            session.session_data = codec.encode(data)
            session.save(update_fields=["session_data"])


class Migration(migrations.Migration):
    dependencies = [("quizzes", "0007_precision_notices"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(update_session_backend_path, migrations.RunPython.noop)]
