"""Build a user's due dates as an iCalendar feed (RFC 5545)."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from django.utils import timezone
from icalendar import Calendar, Event

from quizzes.attempts.queries.policy import AttemptPolicy, build_attempt_policy
from quizzes.models import Accommodation, Quiz, User
from quizzes.notifications.queries.deadlines import get_due_time
from quizzes.permissions import filter_active_enrollments

REFRESH_INTERVAL = timedelta(hours=1)
# An exam with a longer window is shown at its end, like homework, so that it does not fill whole days.
MAX_EXAM_DURATION = timedelta(hours=12)


def build_calendar(user: User, site_url: str) -> bytes:
    """Return an event for each published, dated quiz in the current courses of `user`, by their own dates."""
    enrollments = {
        row.course_id: row for row in filter_active_enrollments(user).filter(course__archived=False)
    }
    accommodations = {
        row.quiz_id: row for row in Accommodation.objects.filter(enrollment__in=enrollments.values())
    }
    calendar = Calendar()
    calendar.add("prodid", "-//Leastwise//Due dates//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "Leastwise")
    calendar.add("refresh-interval", REFRESH_INTERVAL, {"VALUE": "DURATION"})
    quizzes = Quiz.objects.filter(course__in=enrollments, published=True).select_related("course")
    for quiz in quizzes.order_by("pk"):
        multiplier = float(enrollments[quiz.course_id].time_multiplier)
        policy = build_attempt_policy(quiz, multiplier, accommodations.get(quiz.pk))
        if due_at := get_due_time(policy):
            calendar.add_component(_build_event(quiz, policy, due_at, site_url))
    return bytes(calendar.to_ical())


def _build_event(quiz: Quiz, policy: AttemptPolicy, due_at: datetime, site_url: str) -> Event:
    event, url = Event(), site_url + quiz.get_absolute_url()
    event.add("uid", f"quiz-{quiz.pk}@{urlsplit(site_url).hostname}")
    event.add("dtstamp", timezone.now())
    opens_at = policy.opens_at
    if quiz.kind == Quiz.Kind.EXAM and opens_at and timedelta() < due_at - opens_at <= MAX_EXAM_DURATION:
        prefix = ""
        event.add("dtstart", opens_at.astimezone(UTC))
        event.add("dtend", due_at.astimezone(UTC))
    else:
        prefix = "Due: " if policy.due_at else "Closes: "
        event.add("dtstart", due_at.astimezone(UTC))
    event.add("summary", _clean_text(f"{prefix}{quiz.title} ({quiz.course.title})"))
    event.add("description", url)
    event.add("url", url)
    return event


def _clean_text(text: str) -> str:
    """RFC 5545 has no escape for control characters, and icalendar reads a backslash and N as a newline."""
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text).replace("\\N", "\\\N{WORD JOINER}N")
