"""Rename five models in the migration state only. Tables, columns, indexes and constraints do not change."""

from django.db import migrations

NEW_MODEL_NAMES = {
    "Entry": "SlotProblem",
    "Item": "AttemptItem",
    "Save": "AnswerRevision",
    "SecondLook": "ReviewRequest",
    "Strike": "RateLimitHit",
}


class Migration(migrations.Migration):
    dependencies = [("quizzes", "0008_session_backend_path")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable(old_name, f"quizzes_{old_name.lower()}"),
                migrations.RenameModel(old_name, new_name),
            ]
        )
        for old_name, new_name in NEW_MODEL_NAMES.items()
    ]
