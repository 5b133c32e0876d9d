from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def enqueue_precision_check(apps: Any, schema_editor: Any) -> None:
    """The check needs the engine and draws variants, so a worker runs it and the upgrade stays quick."""
    if last_entry := apps.get_model("quizzes", "Entry").objects.aggregate(last=models.Max("pk"))["last"]:
        jobs = apps.get_model("quizzes", "Job").objects
        jobs.create(kind="precision_notices", payload={"last_entry": last_entry})


class Migration(migrations.Migration):

    dependencies = [
        ('quizzes', '0006_datasets'),
    ]

    operations = [
        migrations.CreateModel(
            name='PrecisionNotice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message', models.TextField()),
                ('last_outdated_edition', models.PositiveIntegerField(default=0)),
                ('is_dismissed', models.BooleanField(default=False)),
                ('entry', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='precision_notice', to='quizzes.entry')),
            ],
        ),
        migrations.RunPython(enqueue_precision_check, migrations.RunPython.noop),
    ]
