"""Select the notifications that a student may see now and that still hold, for Home and for email."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from quizzes.attempts.queries.practice_availability import list_running_exams
from quizzes.attempts.queries.release import get_retry_limit
from quizzes.attempts.queries.visibility import get_visibility
from quizzes.courses.queries import QuizDashboard, StudentQuizStatus
from quizzes.gradebook.queries.released_grades import compute_released_grades
from quizzes.gradebook.queries.retry_offers import RetryOffer, iter_retryable_attempts
from quizzes.gradebook.queries.schemes import load_grading_scheme
from quizzes.gradebook.queries.scores import ScoreStatus
from quizzes.models import Attempt, Course, Enrollment, Notification, Quiz
from quizzes.notifications.queries.deadlines import build_due_key

Kind = Notification.Kind
MAX_AGE = timedelta(days=30)

RetryOffers = Mapping[int, tuple[Attempt, Sequence[RetryOffer]]]  # by quiz id


class InboxItem(NamedTuple):
    ids: list[int]  # of its notification, and of the older ones that it supersedes
    notification: Notification
    course: Course
    quiz: Quiz | None
    path: str
    detail: str
    dates: Sequence[tuple[str, datetime]] = ()  # each with its verb

    @property
    def reveals_marks(self) -> bool:
        return self.notification.kind == Kind.SCORE


def select_active_notifications(students: Collection[Enrollment]) -> QuerySet[Notification]:
    return Notification.objects.filter(
        enrollment__in=students, dismissed_at=None, created_at__gte=timezone.now() - MAX_AGE
    ).order_by("-pk")


def list_inbox_items(
    notifications: Iterable[Notification], students: Sequence[Enrollment], dashboard: QuizDashboard
) -> list[InboxItem]:
    """Return the items for `notifications`, which are newest first, with due work at the top.

    `students` are the enrollments of one user, and `dashboard` covers the quizzes of `notifications`.
    """
    students_by_id = {student.pk: student for student in students}
    statuses = {status.quiz.pk: status for group in vars(dashboard).values() for status in group}
    list_exams = cache(lambda: list_running_exams(students[0]))

    @cache
    def can_see_marks(student: Enrollment, quiz: Quiz) -> bool:
        return get_visibility(student, quiz, exams=list_exams()).marks

    @cache
    def get_offers(student: Enrollment) -> RetryOffers:
        return {attempt.quiz_id: (attempt, offers) for attempt, offers in iter_retryable_attempts(student)}

    items: dict[tuple[object, ...], InboxItem] = {}
    for row in notifications:
        student, status = students_by_id[row.enrollment_id], statuses.get(row.quiz_id or 0)
        item = InboxItem([row.pk], row, student.course, status.quiz if status else None, row.path, row.detail)
        valid_item: InboxItem | None
        if row.kind == Kind.FINAL:
            valid_item = item if _can_see_final_grade(student) else None
        elif status and row.kind == Kind.DUE:
            valid_item = _complete_due_item(item, status)
        elif not (status and can_see_marks(student, status.quiz)):
            valid_item = None
        elif row.kind == Kind.RETRY:
            is_open = not status.policy.get_start_denial_reason(timezone.now(), 0)
            offers = get_offers(student) if is_open and get_retry_limit(status.quiz) else {}
            valid_item = _complete_retry_item(item, status, offers)
        else:
            valid_item = item
        if valid_item:
            key = (row.enrollment_id, row.quiz_id, row.kind, row.path)
            if (newest := items.setdefault(key, valid_item)) is not valid_item:
                newest.ids.append(row.pk)
    due_items = [item for item in items.values() if item.notification.kind == Kind.DUE]
    other_items = [item for item in items.values() if item.notification.kind != Kind.DUE]
    return sorted(due_items, key=lambda item: item.dates[-1][1]) + other_items


def _can_see_final_grade(student: Enrollment) -> bool:
    return compute_released_grades(load_grading_scheme(student.course), student).grades.overridden[0]


def _complete_due_item(item: InboxItem, status: StudentQuizStatus) -> InboxItem | None:
    """Return `item` with its dates, or None if the work is done or its date has passed or moved."""
    now, due_at, policy = timezone.now(), status.next_date, status.policy
    is_unsubmitted = status.score.status in (ScoreStatus.MISSING, ScoreStatus.IN_PROGRESS)
    if not (due_at and now < due_at and (is_unsubmitted or status.has_skills_left)):
        return None
    if item.notification.key != build_due_key(status.quiz.pk, due_at):
        return None
    opening = [("Opens", policy.opens_at)] if policy.opens_at and now < policy.opens_at else []
    return item._replace(dates=[*opening, ("Due" if policy.due_at else "Closes", due_at)])


def _complete_retry_item(item: InboxItem, status: StudentQuizStatus, offers: RetryOffers) -> InboxItem | None:
    """Return `item` with what can be tried again, or None if no try can gain points."""
    quiz, score, policy = status.quiz, status.score, status.policy
    if status.open_attempt or score.overridden or score.points is None or score.points >= quiz.max_points:
        return None
    if policy.due_at and not status.is_overdue:
        item = item._replace(dates=[("Due", policy.due_at)])
    elif policy.closes_at:
        item = item._replace(dates=[("Closes", policy.closes_at)])
    if quiz.pk in offers:
        attempt, problem_offers = offers[quiz.pk]
        positions = [str(offer.item.position) for offer in problem_offers]
        return item._replace(
            path=f"{attempt.get_absolute_url()}#problem-{positions[0]}",
            detail=f"Problem{'s' if positions[1:] else ''} {', '.join(positions)}, on new data",
        )
    if not status.can_start or quiz.counted == Quiz.Counted.FIRST:
        return None
    if policy.max_attempts is None:
        return item._replace(detail="Attempts are unlimited")
    remaining_count = policy.max_attempts - score.attempt_count
    return item._replace(detail=f"{remaining_count} attempt{'s' if remaining_count > 1 else ''} left")
