"""Admit or refuse a student under a quiz's lab rules, and apply staff's exceptions."""

from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.lab.networks import is_in_networks
from quizzes.models import Attempt, Enrollment, LabStatus, Quiz

# A refused page retries its save, so a repeated refusal is not written every time.
REFUSAL_WRITE_INTERVAL = timedelta(seconds=30)

Refusal = LabStatus.Refusal


class LabClient(NamedTuple):
    """What a request shows of the machine that sent it."""

    address: str
    browser: str  # a digest that identifies the browser
    is_seb: bool


def admit_student(
    quiz: Quiz, student: Enrollment, client: LabClient, attempt: Attempt | None
) -> Refusal | None:
    """Return why `client` may not work on the open `attempt`, or start one if it is None, and record it."""
    status, _ = quiz.lab_statuses.get_or_create(enrollment=student)
    row, now = LabStatus.objects.filter(pk=status.pk), timezone.now()
    refusal = None if status.is_exempt else _find_refusal(quiz, status, client, attempt)
    if refusal is None:
        # The first browser's saves say nothing about a second one that was refused.
        if (
            status.refusal
            and not status.admitted_at
            and (status.is_exempt or status.refusal != Refusal.BROWSER)
        ):
            row.update(admitted_at=now)
    elif client.browser != status.revoked_browser and (
        status.refusal != refusal
        or status.admitted_at
        or (status.refused_at and status.refused_at < now - REFUSAL_WRITE_INTERVAL)
    ):
        row.update(refusal=refusal, refused_address=client.address, refused_at=now, admitted_at=None)
    return refusal


def _find_refusal(
    quiz: Quiz, status: LabStatus, client: LabClient, attempt: Attempt | None
) -> Refusal | None:
    if quiz.allowed_networks and not is_in_networks(client.address, quiz.allowed_networks):
        return Refusal.NETWORK
    if quiz.requires_seb and not client.is_seb:
        return Refusal.SEB
    if quiz.one_browser and attempt and not _bind_browser(status, attempt, client.browser):
        return Refusal.BROWSER
    return None


def _bind_browser(status: LabStatus, attempt: Attempt, browser: str) -> bool:
    """Make `browser` the one that works on `attempt`, unless another is. Return whether it is now."""
    if (status.attempt_id, status.browser) == (attempt.pk, browser):
        return True
    with transaction.atomic():
        status = LabStatus.objects.select_for_update().get(pk=status.pk)
        if status.attempt_id != attempt.pk:
            status.attempt, status.browser, status.revoked_browser = attempt, "", ""
        if not status.browser and browser != status.revoked_browser:
            status.browser = browser
            status.admitted_at = status.admitted_at or timezone.now()
            status.save()
        return status.browser == browser


@transaction.atomic
def move_student(
    actor: Enrollment, quiz: Quiz, student: Enrollment, *, seen_browser: str | None = None
) -> None:
    """Shut out the browser that holds the attempt of `student`, and admit the next that asks.

    If no browser holds it, admit the one that was shut out before, too. `seen_browser` is the holder that the
    caller's page showed, so that two invigilators do not undo one another.
    """
    status = quiz.lab_statuses.select_for_update().filter(enrollment=student).first()
    if status is None or not quiz.one_browser:
        raise BusinessRuleError(f"{student} is not tied to a browser.")
    if seen_browser not in (None, status.browser[:8]):
        raise BusinessRuleError(f"{student} has been moved meanwhile.")
    status.revoked_browser, status.browser = status.browser, ""
    status.save()
    audit.record_event(actor, "Moved to another browser.", about=student, quiz=quiz)


@transaction.atomic
def set_exemption(actor: Enrollment, quiz: Quiz, student: Enrollment, is_exempt: bool) -> None:
    status, _ = quiz.lab_statuses.get_or_create(enrollment=student)
    if LabStatus.objects.filter(pk=status.pk).exclude(is_exempt=is_exempt).update(is_exempt=is_exempt):
        summary = "Exempted from the lab rules." if is_exempt else "Ended the exemption from the lab rules."
        audit.record_event(actor, summary, about=student, quiz=quiz)
