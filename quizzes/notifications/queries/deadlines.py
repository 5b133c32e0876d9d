"""Find the students whose work is due soon, or can be tried again, by their own dates."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Max, Q, QuerySet

from quizzes.attempts.queries.policy import AttemptPolicy
from quizzes.gradebook.queries.class_policies import build_policy_cache, select_accommodated_dates
from quizzes.models import Accommodation, Course, Enrollment, Notification, Quiz, Role

DUE_SOON_WINDOW = timedelta(hours=48)


def select_recipients(course_id: int) -> QuerySet[Enrollment]:
    return Enrollment.objects.filter(course=course_id, role=Role.STUDENT, dropped=False, user__isnull=False)


def iter_student_policies(quiz: Quiz) -> Iterator[tuple[int, AttemptPolicy]]:
    """Yield each recipient's enrollment id and policy. Its `max_attempts` has no extra attempts."""
    get_policy = build_policy_cache([quiz])
    dates = {row[0]: row[2:] for row in select_accommodated_dates(Q(quiz=quiz))}
    for student_id, multiplier in select_recipients(quiz.course_id).values_list("pk", "time_multiplier"):
        yield student_id, get_policy(quiz.pk, multiplier, dates.get(student_id, ()))


def get_due_time(policy: AttemptPolicy) -> datetime | None:
    return policy.due_at or policy.closes_at


def build_due_key(quiz_id: int, due_at: datetime) -> str:
    """The key includes `due_at`, so that a moved date is announced again."""
    return f"{quiz_id}:{due_at.timestamp():.0f}"


def iter_due_notifications(now: datetime) -> Iterator[Notification]:
    """Yield an unsaved notification for each unsubmitted quiz that is due soon and not announced yet."""
    for quiz in _select_candidate_quizzes(now):
        due_keys = {
            student_id: build_due_key(quiz.pk, due_at)
            for student_id, policy in iter_student_policies(quiz)
            if (due_at := get_due_time(policy)) and now < due_at <= now + DUE_SOON_WINDOW
        }
        if not due_keys:
            continue
        announced = set(
            Notification.objects.filter(quiz=quiz, kind=Notification.Kind.DUE).values_list(
                "enrollment", "key"
            )
        )
        submitted = quiz.attempts.filter(submitted_at__isnull=False).values_list("enrollment", flat=True)
        finished_ids = set() if quiz.is_mastery else set(submitted)
        path = quiz.get_absolute_url()
        for student_id, key in due_keys.items():
            if student_id not in finished_ids and (student_id, key) not in announced:
                yield Notification(
                    enrollment_id=student_id, quiz_id=quiz.pk, kind=Notification.Kind.DUE, key=key, path=path
                )


def _select_candidate_quizzes(now: datetime) -> QuerySet[Quiz]:
    """Select the quizzes with a date that late days or extra time could move into the window."""
    courses = Course.objects.filter(archived=False)
    max_late_days = courses.aggregate(days=Max("late_days_per_quiz", default=0))["days"]
    window = (now - timedelta(days=max_late_days + 7), now + DUE_SOON_WINDOW)
    has_date = Q(due_at__range=window) | Q(closes_at__range=window)
    return (
        Quiz.objects.filter(has_date | Q(pk__in=Accommodation.objects.filter(has_date).values("quiz")))
        .filter(published=True, course__archived=False)
        .exclude(kind=Quiz.Kind.PRACTICE)
        .select_related("course")
    )
