"""Create notifications by periodic scans, so that no write on the exam or grading path pays for them."""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import OperationalError, transaction
from django.utils import timezone

from quizzes.attempts.queries.release import get_release_status
from quizzes.gradebook.queries.scores import load_quiz_snapshots
from quizzes.models import Notification, NotificationScan, Quiz, ScoreSnapshot
from quizzes.notifications.queries import changes
from quizzes.notifications.queries.changes import ScoreState
from quizzes.notifications.queries.deadlines import iter_due_notifications

logger = logging.getLogger(__name__)

# A row is visible only once its transaction commits, which is later than its timestamp.
SCAN_OVERLAP = timedelta(minutes=1)
# Lets one email collect several events, and staff undo a mistake first.
MAIL_DELAY = timedelta(minutes=10)
RETENTION = timedelta(days=90)


def scan_for_changes() -> None:
    now = timezone.now()
    last_scan = NotificationScan.objects.first()
    since = (last_scan.started_at if last_scan else now) - SCAN_OVERLAP
    for quiz_id in sorted(changes.list_changed_quiz_ids(since, now)):
        for quiz in load_quiz_snapshots(Quiz.objects.filter(pk=quiz_id)):
            try:
                _scan_quiz(quiz)
            except OperationalError:  # the database is unavailable, so the next scan must cover this one
                raise
            except Exception:
                logger.exception("Quiz %d could not be scanned for notifications, and is skipped", quiz_id)
    _save_notifications(changes.iter_final_grade_notifications(since), now)
    NotificationScan.objects.update_or_create(pk=1, defaults={"started_at": now})


def scan_for_due_work() -> None:
    now = timezone.now()
    _save_notifications(iter_due_notifications(now), now)


def delete_expired_notifications() -> None:
    Notification.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()


def _scan_quiz(quiz: Quiz) -> None:
    """Compare `quiz` with its snapshot. The first scan only records one, so an upgrade mails no old news."""
    now = timezone.now()
    snapshot = ScoreSnapshot.objects.filter(quiz=quiz).first()
    if not get_release_status(quiz).marks:
        if snapshot is None:
            ScoreSnapshot.objects.get_or_create(quiz=quiz, defaults={"scanned_at": now})
        elif snapshot.released_at:  # `scanned_at` stays, so the next release covers replies made meanwhile
            ScoreSnapshot.objects.filter(pk=snapshot.pk).update(released_at=None)
        return
    released_at = (snapshot and snapshot.released_at) or now
    since = (snapshot.scanned_at if snapshot else now) - SCAN_OVERLAP
    # Read before the scores: a mark that commits in between is then announced twice, rather than never.
    notifications = changes.list_part_notifications(quiz, since, released_at)
    scores = changes.load_class_scores(quiz)
    previous = {int(pk): ScoreState(*state) for pk, state in snapshot.scores.items()} if snapshot else {}
    if snapshot:
        explained_ids = {notification.enrollment_id for notification in notifications}
        key = f"{quiz.pk}:{now.timestamp()}"
        notifications += [
            notification
            for notification in changes.iter_score_notifications(quiz, scores, previous, released_at, key)
            if notification.kind == Notification.Kind.MARKS or notification.enrollment_id not in explained_ids
        ]
    notifications += changes.iter_practice_notifications(quiz, since)
    notifications += changes.iter_retry_notifications(quiz, scores, now)
    states = previous | {pk: state for pk, state in scores.states.items() if pk not in scores.ungraded_ids}
    fields = {
        "scanned_at": now,
        "released_at": released_at,
        "scores": {str(pk): list(state) for pk, state in states.items() if state != ScoreState()},
    }
    with transaction.atomic():
        if snapshot is None:
            ScoreSnapshot.objects.get_or_create(quiz=quiz, defaults=fields)
        elif not ScoreSnapshot.objects.filter(pk=snapshot.pk, scanned_at=snapshot.scanned_at).update(
            **fields
        ):
            return  # a concurrent scan has announced these changes
        _save_notifications(notifications, now, with_mail=snapshot is not None)


def _save_notifications(
    notifications: Iterable[Notification], now: datetime, *, with_mail: bool = True
) -> None:
    rows = list(notifications)
    has_mail = with_mail and settings.MAILERS
    for row in rows:
        row.mail_after = max(now + MAIL_DELAY, row.mail_after or now) if has_mail else None
    Notification.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)
