"""Email each student their new notifications in one message, through the mail queue."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from quizzes.courses.queries import build_student_dashboard
from quizzes.db.arrays import build_id_subquery
from quizzes.enrollments.services.mail import send_email
from quizzes.jobs.services.job_queue import TemporaryJobError
from quizzes.models import Job, Notification, NotificationSettings, Role, User
from quizzes.notifications.queries.inbox import InboxItem, list_inbox_items, select_active_notifications
from quizzes.notifications.services.preferences import build_unsubscribe_token, find_email_address
from quizzes.permissions import filter_active_enrollments, get_visible_quizzes

JOB_KIND = "mail_notifications"
# An exam in progress hides marks, so a hidden notification is tried again for this long.
MAX_MAIL_AGE = timedelta(days=2)
HIDDEN_RETRY_DELAY = timedelta(hours=3)
MAX_JOB_BATCH_SIZE = 2000


@transaction.atomic
def enqueue_notification_emails() -> None:
    """Enqueue one job for each user who has a notification whose `mail_after` has passed."""
    pending = Notification.objects.filter(mail_after__lte=timezone.now())
    user_ids = list(pending.values_list("enrollment__user", flat=True).distinct()[:MAX_JOB_BATCH_SIZE])
    if not user_ids:
        return
    # Newer notifications join the message, except retries, which have a delay of their own.
    batch = Notification.objects.filter(
        Q(mail_after__lte=timezone.now()) | ~Q(kind=Notification.Kind.RETRY),
        mail_after__isnull=False,
        enrollment__user__in=user_ids,
    )
    ids_by_user: dict[int, list[int]] = {}
    for pk, user_id in batch.values_list("pk", "enrollment__user"):
        ids_by_user.setdefault(user_id, []).append(pk)
    Notification.objects.filter(
        pk__in=build_id_subquery([pk for ids in ids_by_user.values() for pk in ids])
    ).update(mail_after=None)
    Job.objects.bulk_create(
        Job(kind=JOB_KIND, payload={"user": user_id, "ids": ids}, queue=Job.MAIL_QUEUE)
        for user_id, ids in ids_by_user.items()
    )


def send_notifications(job: Job) -> None:
    user = User.objects.filter(pk=job.payload["user"], is_active=True).first()
    is_opted_out = NotificationSettings.objects.filter(user=job.payload["user"], email_enabled=False).exists()
    if user is None or is_opted_out or not settings.MAILERS:
        return
    students = list(filter_active_enrollments(user).filter(role=Role.STUDENT, course__archived=False))
    address = find_email_address(user)
    unsent = select_active_notifications(students).filter(
        pk__in=job.payload["ids"], is_mailed=False, created_at__gte=timezone.now() - MAX_MAIL_AGE
    )
    if not (address and (rows := list(unsent))):
        return
    quiz_ids, student_ids = {row.quiz_id for row in rows if row.quiz_id}, {row.enrollment_id for row in rows}
    dashboard = build_student_dashboard(
        (student, get_visible_quizzes(student).filter(pk__in=quiz_ids))
        for student in students
        if student.pk in student_ids
    )
    items = list_inbox_items(rows, students, dashboard)
    item_ids = [pk for item in items for pk in item.ids]
    hidden = unsent.exclude(pk__in=item_ids).exclude(
        kind__in=[Notification.Kind.DUE, Notification.Kind.RETRY]
    )
    hidden.update(mail_after=timezone.now() + HIDDEN_RETRY_DELAY)
    if items:
        _send_once(job, user, address, items, Notification.objects.filter(pk__in=item_ids))


def _send_once(
    job: Job, user: User, address: str, items: list[InboxItem], rows: QuerySet[Notification]
) -> None:
    """Mark `rows` as mailed before sending, so that a worker which dies cannot cause a second message."""
    if not rows.filter(is_mailed=False).update(is_mailed=True):
        return
    site_url = settings.PUBLIC_URL
    unsubscribe_url = site_url + reverse("unsubscribe", args=[build_unsubscribe_token(user)])
    context = {"user": user, "items": items, "site_url": site_url, "unsubscribe_url": unsubscribe_url}
    headers = {"Auto-Submitted": "auto-generated"}
    if site_url:
        headers |= {
            "List-Unsubscribe": f"<{unsubscribe_url}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        }
    try:
        send_email(job, address, _build_subject(items), "notifications/email.txt", context, headers)
    except TemporaryJobError:
        rows.update(is_mailed=False)
        raise


def _build_subject(items: list[InboxItem]) -> str:
    if len(items) == 1:
        return f"{items[0].notification}: {items[0].quiz or items[0].course}"
    courses = {item.course for item in items}
    return f"{len(items)} updates in {courses.pop() if len(courses) == 1 else 'your courses'}"
