"""Enrollment and section updates. `actor` is the enrollment of the instructor who makes them."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.assignments.services.quizzes import set_time_multiplier
from quizzes.db.locks import lock_row
from quizzes.enrollments.tables import FIELD_LABELS, get_identity_keys
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Course, Enrollment, LtiMember, Role, Section


def lock_roster(enrollment: Enrollment) -> Course:
    """Lock and return the course of `enrollment`.

    Otherwise two imports could add one student twice, and two instructors could each remove the other.
    """
    return lock_row(Course, enrollment.course_id)


@transaction.atomic
def add_enrollment(actor: Enrollment, **details: Any) -> Enrollment:
    sections = details.pop("assisted_sections", [])
    enrollment = Enrollment(course=lock_roster(actor), **details)
    _reject_duplicate(enrollment)
    enrollment.save()
    enrollment.assisted_sections.set(sections)
    audit.record_event(actor, f"Added to the course as {enrollment.role}.", about=enrollment)
    return enrollment


@transaction.atomic
def update_enrollment(actor: Enrollment, enrollment: Enrollment, **changes: Any) -> None:
    """Apply `changes`, which holds only the modified fields, to `enrollment`."""
    lock_roster(actor)
    enrollment = lock_row(Enrollment, enrollment.pk)
    if "role" in changes:
        _check_role(enrollment, changes["role"])
        audit.record_event(
            actor, f"Changed the role from {enrollment.role} to {changes['role']}.", about=enrollment
        )
    if (sections := changes.pop("assisted_sections", None)) is not None:
        enrollment.assisted_sections.set(sections)
        names = ", ".join(map(str, sections)) or "the whole course"
        audit.record_event(actor, f"Set to assist with {names}.", about=enrollment)
    multiplier = changes.pop("time_multiplier", None)
    for name, value in changes.items():
        setattr(enrollment, name, value)
    if changes.keys() & {"role", "email"}:  # earlier links were for another recipient or role
        enrollment.link_serial += 1
    if changes.keys() & {"email", "username", "student_id"}:
        _reject_duplicate(enrollment)
    enrollment.save()
    if multiplier:
        set_time_multiplier(actor, enrollment, multiplier)


@transaction.atomic
def drop_enrollment(actor: Enrollment, enrollment: Enrollment) -> None:
    lock_roster(actor)
    _require_other_instructor(lock_row(Enrollment, enrollment.pk))
    drop_enrollments(actor, [enrollment])


def drop_enrollments(actor: Enrollment, enrollments: Collection[Enrollment]) -> None:
    """Mark `enrollments` as dropped. Their attempts are kept, and count again after a restore."""
    queryset = Enrollment.objects.filter(pk__in=[enrollment.pk for enrollment in enrollments])
    queryset.update(dropped=True, link_serial=F("link_serial") + 1, updated_at=timezone.now())
    audit.record_enrollment_events(actor, "Dropped from the course.", enrollments)


@transaction.atomic
def restore_enrollment(actor: Enrollment, enrollment: Enrollment) -> None:
    Enrollment.objects.filter(pk=enrollment.pk).update(dropped=False, updated_at=timezone.now())
    audit.record_event(actor, "Restored to the course.", about=enrollment)


@transaction.atomic
def renew_link(actor: Enrollment, enrollment: Enrollment) -> None:
    """Invalidate the links of `enrollment` and detach its user. The account and attempts are kept."""
    lock_roster(actor)
    enrollment = lock_row(Enrollment, enrollment.pk)
    if enrollment.user_id:
        _require_other_instructor(enrollment)
        audit.record_event(actor, "Disconnected from their account.", about=enrollment)
        if get_identity_keys(enrollment):  # the LMS binding may be wrong too; the identifiers will rebind it
            LtiMember.objects.filter(enrollment=enrollment).delete()
    enrollment.user = None
    enrollment.link_serial += 1
    enrollment.save()


def add_section(actor: Enrollment, name: str) -> None:
    _reject_duplicate_section_name(actor, name)
    actor.course.sections.get_or_create(name=name)


def rename_section(actor: Enrollment, section: Section, name: str) -> None:
    _reject_duplicate_section_name(actor, name, excluded_section=section)
    section.name = name
    section.save(update_fields=["name"])


@transaction.atomic
def delete_section(actor: Enrollment, section: Section) -> None:
    if section.assistants.filter(role=Role.ASSISTANT).exists():
        # With no section left, an assistant would see the whole course.
        raise BusinessRuleError(f"Take the assistants off {section} first, including any who were dropped.")
    section.students.update(section=None, updated_at=timezone.now())
    section.delete()
    audit.record_event(actor, f"Deleted the section {section}.")


def _check_role(enrollment: Enrollment, role: str) -> None:
    if role != Role.INSTRUCTOR:
        _require_other_instructor(enrollment)
    if enrollment.is_staff == (role == Role.STUDENT) and enrollment.attempts.exists():
        raise BusinessRuleError(
            f"{enrollment} has started quizzes here. Attempts by staff are previews, so this change would "
            "alter which attempts count. Add them as a new person, with another account."
        )


def _require_other_instructor(enrollment: Enrollment) -> None:
    instructors = enrollment.course.enrollments.filter(
        role=Role.INSTRUCTOR, dropped=False, user__is_active=True
    )
    if enrollment.is_instructor and not instructors.exclude(pk=enrollment.pk).exists():
        raise BusinessRuleError("A course needs an instructor. Add another, and wait until they have joined.")


def _reject_duplicate(enrollment: Enrollment) -> None:
    if enrollment.self_declared:
        return
    keys = set(get_identity_keys(enrollment))
    for other in enrollment.course.enrollments.filter(self_declared=False).exclude(pk=enrollment.pk):
        for name, _ in keys.intersection(get_identity_keys(other)):
            raise BusinessRuleError(
                f"{FIELD_LABELS[name]} is the same as that of {other}{', who was dropped' * other.dropped}."
            )


def _reject_duplicate_section_name(
    actor: Enrollment, name: str, excluded_section: Section | None = None
) -> None:
    if any(
        other.name.casefold() == name.casefold()
        for other in actor.course.sections.all()
        if other != excluded_section
    ):
        raise BusinessRuleError(f"There is already a section called {name}.")
