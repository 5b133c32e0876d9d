import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quizzes", "0010_stored_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="accommodation",
            name="late_days",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="course",
            name="grade_rounding",
            field=models.CharField(
                choices=[
                    ("hundredth", "To two decimals: 89.995 becomes 90"),
                    ("tenth", "To one decimal: 89.95 becomes 90"),
                    ("whole", "To a whole number: 89.5 becomes 90"),
                    ("down", "Never up: 89.999 becomes 89.99"),
                ],
                default="hundredth",
                max_length=9,
            ),
        ),
        migrations.AddField(
            model_name="course",
            name="late_days",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="course",
            name="late_days_per_quiz",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="course",
            name="sends_missing_zeros",
            # An existing course sends no zeros until its instructor says so.
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="course",
            name="sends_missing_zeros",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="quiz",
            name="curve",
            field=models.CharField(
                choices=[
                    ("none", "No curve"),
                    ("add", "Add points to every score"),
                    ("scale", "Count a lower score as full marks, and scale the others up"),
                    ("root", "Square root: 49% becomes 70%, and 81% becomes 90%"),
                ],
                default="none",
                max_length=5,
            ),
        ),
        migrations.AddField(
            model_name="quiz",
            name="curve_out_of",
            field=models.DecimalField(blank=True, decimal_places=2, max_digits=9, null=True),
        ),
        migrations.AddField(
            model_name="quiz",
            name="curve_points",
            field=models.DecimalField(blank=True, decimal_places=2, max_digits=9, null=True),
        ),
        migrations.AddField(
            model_name="quiz",
            name="extra_credit",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="FinalGradeOverride",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("percent", models.DecimalField(decimal_places=2, max_digits=5, null=True)),
                ("letter", models.CharField(blank=True, max_length=20)),
                ("reason", models.TextField(max_length=2000)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "enrollment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="final_grade_override",
                        to="quizzes.enrollment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GradeCategory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                ("name", models.CharField(max_length=60)),
                ("weight", models.DecimalField(decimal_places=2, max_digits=6)),
                ("drop_lowest", models.PositiveSmallIntegerField(default=0)),
                ("extra_credit", models.BooleanField(default=False)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grade_categories",
                        to="quizzes.course",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "grade categories",
                "ordering": ["position"],
            },
        ),
        migrations.AddField(
            model_name="quiz",
            name="category",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="quizzes",
                to="quizzes.gradecategory",
            ),
        ),
        migrations.CreateModel(
            name="LetterCutoff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("letter", models.CharField(max_length=20)),
                ("minimum", models.DecimalField(decimal_places=2, max_digits=5)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="letter_cutoffs",
                        to="quizzes.course",
                    ),
                ),
            ],
            options={
                "ordering": ["-minimum"],
            },
        ),
        migrations.CreateModel(
            name="RequestCounter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scope", models.CharField(max_length=20)),
                ("reserved_count", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "scope"), name="one_counter_per_scope")
                ],
            },
        ),
    ]
