from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quizzes", "0019_lab_rules"),
    ]

    operations = [
        migrations.AddField(
            model_name="mastery",
            name="course_percent",
            field=models.FloatField(null=True),
        ),
    ]
