import re
from decimal import Decimal
from typing import Any

from django.db import migrations, models


def mark_separate_sittings(apps: Any, editor: Any) -> None:
    """Keep dates that were stricter than the class's when staff entered them.

    Those that became stricter through a later change to the class's dates are extensions.
    """
    for row in apps.get_model("quizzes", "Accommodation").objects.select_related("quiz"):
        quiz = row.quiz
        end_dates = [(row.due_at, quiz.due_at or quiz.closes_at), (row.closes_at, quiz.closes_at)]
        ends_earlier = any(own and (not common or own < common) for own, common in end_dates)
        ends_later = any(own and common and own > common for own, common in end_dates)
        opens_later = row.opens_at and (not quiz.opens_at or row.opens_at > quiz.opens_at)
        later_date_changes = apps.get_model("quizzes", "AuditEntry").objects.filter(
            quiz=quiz, created_at__gt=row.updated_at, summary__regex=r"^Changed the quiz.*[:;] (due|closes) "
        )
        if (ends_earlier or (opens_later and not ends_later)) and not later_date_changes.exists():
            row.separate_sitting = True
            row.save(update_fields=["separate_sitting"])


def store_score_maxima(apps: Any, editor: Any) -> None:
    """Give each staff-set score the maximum that it is shown out of now, so that it does not change.

    One above that maximum gets the maximum that the activity log recorded when it was set.
    """
    for row in apps.get_model("quizzes", "Override").objects.filter(kind="total").select_related("quiz"):
        slots = row.quiz.slots.exclude(treatment="dropped")
        row.out_of = sum((slot.points * slot.pick for slot in slots), Decimal(0))
        if row.points > row.out_of:
            entries = apps.get_model("quizzes", "AuditEntry").objects.filter(
                quiz=row.quiz_id,
                enrollment=row.enrollment_id,
                summary__startswith=f"Set the score to {row.points:.2f} of ",
            )
            summary = entries.order_by("pk").values_list("summary", flat=True).last()
            row.out_of = Decimal(re.sub(".* of ", "", summary)) if summary else row.points
        row.save(update_fields=["out_of"])


class Migration(migrations.Migration):
    dependencies = [
        ("quizzes", "0003_idempotency_records"),
    ]

    operations = [
        migrations.AddField(
            model_name="accommodation",
            name="separate_sitting",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="save",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("counted", "Counted"),
                    ("stale", "Refused: newer work was already saved"),
                    ("late", "Arrived after the end"),
                    ("cleared", "Withdrawn by staff"),
                ],
                default="counted",
                max_length=7,
            ),
        ),
        migrations.RunPython(mark_separate_sittings, migrations.RunPython.noop),
        migrations.RunPython(store_score_maxima, migrations.RunPython.noop),
    ]
