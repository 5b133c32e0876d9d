"""Email that has not been delivered to the mail server."""

from typing import NamedTuple

from django.db.models import QuerySet

from quizzes.models import Course, Enrollment, Job


class MailBacklog(NamedTuple):
    message_count: int
    error: str  # of the latest temporary failure, or empty


def get_mail_backlog(course: Course | None = None) -> MailBacklog:
    """Summarise the messages of `course`, or of the whole site, that are still to be sent."""
    pending_jobs = _filter_mail_jobs(course).filter(state__in=Job.ACTIVE)
    errors = list(pending_jobs.order_by("-available_at").values_list("error", flat=True))
    return MailBacklog(len(errors), next(filter(None, errors), ""))


def list_failed_links(course: Course) -> list[tuple[Enrollment, str]]:
    """Return each enrollment that has not joined and whose link could not be emailed, with the error."""
    failed_jobs = _filter_mail_jobs(course).filter(state=Job.State.FAILED)
    errors = {payload["seat"]: error for payload, error in failed_jobs.values_list("payload", "error")}
    enrollments = course.enrollments.filter(pk__in=errors, user=None, dropped=False)
    return [(enrollment, errors[enrollment.pk]) for enrollment in enrollments.order_by("family_name", "pk")]


def _filter_mail_jobs(course: Course | None) -> QuerySet[Job]:
    mail_jobs = Job.objects.filter(queue=Job.MAIL_QUEUE)
    return mail_jobs.filter(payload__course=course.pk) if course else mail_jobs
