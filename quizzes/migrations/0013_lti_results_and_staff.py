from typing import Any

import django.utils.timezone
from django.db import migrations, models


def update_lti_rows(apps: Any, schema_editor: Any) -> None:
    """Clear unexpanded student ids, and set `granted_teaching` for teachers who can only sign in by LTI."""
    apps.get_model("quizzes", "Enrollment").objects.filter(student_id="$Person.sourcedId").update(student_id="")
    apps.get_model("quizzes", "LtiIdentity").objects.filter(
        user__can_teach=True, user__password__startswith="!", user__proven_email="", user__proven_username=""
    ).update(granted_teaching=True)
    apps.get_model("quizzes", "LtiMember").objects.filter(has_left=False).exclude(link__synced_at=None).update(
        was_listed=True
    )


class Migration(migrations.Migration):

    dependencies = [
        ('quizzes', '0012_retries_and_mastery'),
    ]

    operations = [
        migrations.AddField(
            model_name='course',
            name='lms_column_maxima',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='lticolumn',
            name='is_restored',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='lticolumn',
            name='read_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='lticolumn',
            name='read_due_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name='lticolumn',
            name='read_error',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='ltiidentity',
            name='granted_teaching',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltilink',
            name='sync_due_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name='ltilink',
            name='sync_error',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='groups',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='is_section_limited',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='is_suspended',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='launched_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='section_ids',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='ltimember',
            name='was_listed',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltiplatform',
            name='accepts_any_deployment',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltiplatform',
            name='registration_nonce',
            field=models.UUIDField(editable=False, null=True, unique=True),
        ),
        migrations.AddField(
            model_name='ltiscore',
            name='has_submission',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltiscore',
            name='is_different',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltiscore',
            name='is_submission_only',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='ltiscore',
            name='lms_points',
            field=models.DecimalField(decimal_places=2, max_digits=12, null=True),
        ),
        migrations.RunPython(update_lti_rows, migrations.RunPython.noop),
    ]
