"""The late days that a student has left, and how many they can have on one quiz."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Sum
from django.utils import timezone

from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.models import Accommodation, Enrollment, Quiz


class LateDayChoices(NamedTuple):
    spent_count: int  # on this quiz
    remaining_count: int  # in the course
    due_times: dict[int, datetime]  # by each number of days that the student may choose
    denial_reason: str = ""


def count_remaining_late_days(student: Enrollment) -> int:
    spent_count = student.accommodations.aggregate(total=Sum("late_days", default=0))["total"]
    return max(0, student.course.late_days - spent_count)


def accepts_late_days(quiz: Quiz) -> bool:
    is_homework = quiz.kind not in (Quiz.Kind.EXAM, Quiz.Kind.PRACTICE) and not quiz.paper_only
    return bool(quiz.course.late_days and is_homework and (quiz.due_at or quiz.closes_at))


def get_late_day_choices(quiz: Quiz, student: Enrollment) -> LateDayChoices:
    """Return the choices of `student`. A day that has begun stays spent, and a closed quiz stays closed."""
    accommodation = quiz.accommodations.filter(enrollment=student).first() or Accommodation()
    spent_count, remaining_count = accommodation.late_days, count_remaining_late_days(student)
    accommodation.late_days = 0
    policy = build_attempt_policy(quiz, float(student.time_multiplier), accommodation)
    now, zone = timezone.now(), quiz.course.zone
    closes_at = policy.add_late_days(spent_count, zone).closes_at
    if not accepts_late_days(quiz):
        return LateDayChoices(spent_count, remaining_count, {}, "Late days cannot be used on this quiz.")
    if closes_at and closes_at <= now:
        return LateDayChoices(
            spent_count, remaining_count, {}, "This quiz has closed, so its late days cannot change."
        )
    if quiz.solutions_released:
        return LateDayChoices(
            spent_count, remaining_count, {}, "The solutions are out, so its late days cannot change."
        )
    max_count = max(spent_count, min(quiz.course.late_days_per_quiz, spent_count + remaining_count))
    due_times = {}
    for day_count in range(max_count + 1):
        extended = policy.add_late_days(day_count, zone)
        due_at = extended.due_at or extended.closes_at
        if due_at and (day_count >= spent_count or now < due_at):
            due_times[day_count] = due_at
    return LateDayChoices(spent_count, remaining_count, due_times)
