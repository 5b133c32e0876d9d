"""Spend a student's late days on a quiz, or return them."""

from django.db import transaction

from quizzes.accounts.services import audit
from quizzes.attempts.services.lifecycle import refresh_deadlines
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.late_days import get_late_day_choices
from quizzes.models import Enrollment, Quiz


@transaction.atomic
def set_late_days(student: Enrollment, quiz: Quiz, day_count: int) -> None:
    """Make `day_count` the total of late days that `student` spends on `quiz`. Idempotent."""
    lock_row(Enrollment, student.pk)  # concurrent requests for two quizzes share one allowance
    choices = get_late_day_choices(quiz, student)
    if day_count == choices.spent_count:
        return
    if day_count not in choices.due_times:
        raise BusinessRuleError(
            choices.denial_reason
            or f"Choose from {min(choices.due_times)} to {max(choices.due_times)} late days."
        )
    row, _ = quiz.accommodations.update_or_create(enrollment=student, defaults={"late_days": day_count})
    if not (day_count or row.opens_at or row.due_at or row.closes_at or row.extra_attempts):
        row.delete()
    refresh_deadlines(quiz.attempts.filter(enrollment=student))
    summary = f"Changed the late days spent from {choices.spent_count} to {day_count}."
    audit.record_event(student, summary, about=student, quiz=quiz)
