"""Send email from jobs, so that a slow server blocks no request. Links are built on sending, not stored."""

from collections.abc import Iterable
from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone

from quizzes.accounts.services import throttle
from quizzes.accounts.services.users import build_reset_path
from quizzes.enrollments.services.registration import build_link_path, list_unclaimed_enrollments
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.models import Enrollment, Job, User

# Greylisting and sending quotas last from minutes to hours.
MIN_RETRY_DELAY = timedelta(seconds=5)
MAX_RETRY_DELAY = timedelta(minutes=15)
DELIVERY_TIMEOUT = timedelta(days=1)


class RawHeaderEmail(EmailMessage):
    """Send `headers` unfolded. Python would MIME-encode a long List-Unsubscribe URL, which hides it."""

    def message(self, **options: Any) -> Any:
        message: Any = super().message(**options)
        message.policy = message.policy.clone(refold_source="none")
        for name, value in self.extra_headers.items():
            del message[name]
            message.set_raw(name, value)
        return message


def enqueue_reset_email(email: str, site_url: str) -> None:
    """Enqueue reset emails for `email`. The outcome does not reveal whether an account exists."""
    limit = throttle.RateLimit(f"reset {email.lower()}", max_hits=3, window_seconds=900)
    throttle.check_limits(limit)
    throttle.record_hit(limit)
    for user in User.objects.filter(email__iexact=email, is_active=True):
        if user.has_usable_password():
            job_queue.enqueue_job(
                "mail_reset_link", {"user": user.pk, "site": site_url}, queue=Job.MAIL_QUEUE
            )


def send_reset_link(job: Job) -> None:
    for user in User.objects.filter(pk=job.payload["user"]):
        context = {"user": user, "link": job.payload["site"] + build_reset_path(user)}
        send_email(job, user.email, "Choose a new Leastwise password", "accounts/reset_email.txt", context)


@transaction.atomic
def enqueue_link_emails(enrollments: Iterable[Enrollment], site_url: str) -> int:
    """Enqueue one job per email, so that a retry resends no other. Return the number enqueued."""
    if not settings.MAILERS:
        raise BusinessRuleError("This site has no mail server. Download the links instead.")
    payloads = {
        enrollment.pk: {"seat": enrollment.pk, "course": enrollment.course_id, "site": site_url}
        for enrollment in enrollments
        if enrollment.email
    }
    # The new messages supersede any that were not delivered.
    unsent_jobs = Job.objects.filter(kind="mail_seat_link", state__in=[Job.State.QUEUED, Job.State.FAILED])
    superseded_ids = [
        pk for pk, payload in unsent_jobs.values_list("pk", "payload") if payload["seat"] in payloads
    ]
    unsent_jobs.filter(pk__in=superseded_ids).delete()
    Job.objects.bulk_create(
        Job(kind="mail_seat_link", payload=payload, queue=Job.MAIL_QUEUE) for payload in payloads.values()
    )
    return len(payloads)


def get_next_job_id() -> int | None:
    """Return the id of the next due mail job. A password reset goes first, and notifications last."""
    due_ids = (
        job_queue.get_due_jobs()
        .filter(queue=Job.MAIL_QUEUE)
        .order_by("available_at")
        .values_list("pk", flat=True)
    )
    return (
        due_ids.filter(kind="mail_reset_link").first()
        or due_ids.filter(kind="mail_seat_link").first()
        or due_ids.first()
    )


def send_enrollment_link(job: Job) -> None:
    for enrollment in list_unclaimed_enrollments().filter(pk=job.payload["seat"]).select_related("course"):
        context = {"enrollment": enrollment, "link": job.payload["site"] + build_link_path(enrollment)}
        send_email(
            job,
            enrollment.email,
            f"Join {enrollment.course.title} on Leastwise",
            "enrollments/link_email.txt",
            context,
        )


def send_email(
    job: Job,
    recipient: str,
    subject: str,
    template: str,
    context: dict[str, Any],
    headers: dict[str, str] | None = None,
) -> None:
    body = render_to_string(template, context)
    # The server's reply text is not stored, since it may quote the address.
    try:
        RawHeaderEmail(" ".join(subject.split()), body, to=[recipient], headers=headers).send()
    except SMTPRecipientsRefused as error:
        raise _build_reply_error(job, "address", min(code for code, _ in error.recipients.values())) from None
    except SMTPResponseException as error:
        raise _build_reply_error(job, "message", error.smtp_code) from None
    except OSError as error:
        raise _build_retry_error(job, f"The mail server cannot be reached ({error}).") from None


def _build_reply_error(job: Job, rejected_part: str, reply_code: int) -> Exception:
    """An SMTP `reply_code` from 500 is permanent, and any lower one is temporary."""
    if reply_code >= 500:
        return BusinessRuleError(f"The mail server refused the {rejected_part} (code {reply_code}).")
    return _build_retry_error(job, f"The mail server deferred the {rejected_part} (code {reply_code}).")


def _build_retry_error(job: Job, message: str) -> Exception:
    """Back off exponentially: each delay is the age of `job`, within the limits."""
    age = timezone.now() - job.created_at
    if age >= DELIVERY_TIMEOUT:
        return BusinessRuleError(f"{message} It was tried for a day.")
    return job_queue.TemporaryJobError(message, min(max(age, MIN_RETRY_DELAY), MAX_RETRY_DELAY))
