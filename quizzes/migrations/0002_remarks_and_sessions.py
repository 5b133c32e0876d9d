from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.utils import timezone

import quizzes.models.fields


def keep_people_signed_in(apps: Any, editor: Any) -> None:
    """A session names the backend that signed it in, and ends if that one is gone."""
    codec = SessionStore()
    for session in apps.get_model("sessions", "Session").objects.filter(expire_date__gt=timezone.now()):
        data = codec.decode(session.session_data)
        if BACKEND_SESSION_KEY in data:
            data[BACKEND_SESSION_KEY] = "quizzes.views.accounts.sessions.Backend"
            session.session_data = codec.encode(data)
            session.save(update_fields=["session_data"])


class Migration(migrations.Migration):
    dependencies = [("quizzes", "0001_initial"), ("sessions", "0001_initial")]

    operations = [
        migrations.AddField("grade", "remarks", quizzes.models.fields.JSONText(default=dict)),
        migrations.RunPython(keep_people_signed_in, migrations.RunPython.noop),
    ]
