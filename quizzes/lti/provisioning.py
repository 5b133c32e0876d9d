"""Provision the account, course and enrollment for a launch.

A launch signs in to an account only through an identity that created it or that its signed-in owner
connected. An email or ID from the LMS can only claim an enrollment that has no user.
"""

import secrets
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from quizzes import permissions
from quizzes.accounts.queries.users import is_email_taken
from quizzes.accounts.services import audit
from quizzes.courses import services as course_services
from quizzes.db.locks import lock_row
from quizzes.enrollments.services.members import lock_roster, update_enrollment
from quizzes.enrollments.services.merging import IDENTITY_FIELDS
from quizzes.enrollments.services.registration import claim_enrollment
from quizzes.enrollments.tables import RosterPerson, get_identity_keys, read_people
from quizzes.enrollments.tables.students import MAX_FIELD_LENGTHS
from quizzes.exceptions import BusinessRuleError
from quizzes.lti import roster, sections, staff
from quizzes.lti.claims import LaunchClaims
from quizzes.models import Enrollment, LtiIdentity, LtiLink, LtiMember, LtiPlatform, Role, User


def find_account(platform: LtiPlatform, launch: LaunchClaims) -> User | None:
    user = User.objects.filter(
        lti_identities__platform=platform, lti_identities__subject=launch.subject
    ).first()
    if user and not user.is_active:
        raise BusinessRuleError("Your Leastwise account has been deactivated. Ask the site's administrator.")
    return user


def list_unconnected_accounts(platform: LtiPlatform) -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(lti_identities__platform=platform)


def should_prompt_for_account(platform: LtiPlatform, link: LtiLink | None, launch: LaunchClaims) -> bool:
    """Return whether the user of `launch` may have an account. This never justifies connecting one."""
    person = _build_roster_person(launch)
    identity_filter = Q(email=person.email) | Q(proven_email=person.email) if person.email else Q(pk=None)
    if link and person.student_id:
        identity_filter |= Q(enrollments__course=link.course_id, enrollments__student_id=person.student_id)
    return launch.role != Role.STUDENT or list_unconnected_accounts(platform).filter(identity_filter).exists()


def find_enrolled_user_id(link: LtiLink | None, launch: LaunchClaims) -> int | None:
    enrollment = link and (_find_bound_enrollment(link, launch) or _find_roster_enrollment(link, launch)[0])
    return enrollment.user_id if enrollment else None


def connect_account(platform: LtiPlatform, launch: LaunchClaims, user: User | None) -> User:
    """Connect the launch's identity to `user`, or to a new account if None. Call inside a transaction."""
    lock_row(LtiPlatform, platform.pk)  # concurrent launches must create only one account
    if connected := find_account(platform, launch):
        return connected
    if user is None:
        person = _build_roster_person(launch)
        user = User.objects.create_user(
            f"{slugify(str(person))[:40] or 'lms'}-{secrets.token_hex(4)}",
            email="" if is_email_taken(person.email, User()) else person.email,
            first_name=person.given_name,
            last_name=person.family_name,
        )
    LtiIdentity.objects.create(platform=platform, subject=launch.subject, user=user)
    return user


def list_connectable_enrollments(user: User) -> QuerySet[Enrollment]:
    enrollments = permissions.filter_active_enrollments(user).filter(
        role=Role.INSTRUCTOR, course__lti_link=None
    )
    return enrollments.filter(course__archived=False).order_by("-course_id")


@transaction.atomic
def connect_course(platform: LtiPlatform, launch: LaunchClaims, actor: Enrollment) -> LtiLink:
    """Link the LMS context of `launch` to the course of `actor`. Raise if it is already linked."""
    link, is_new = platform.links.get_or_create(
        deployment_id=launch.deployment_id, context_id=launch.context_id, defaults={"course": actor.course}
    )
    if not is_new:
        raise BusinessRuleError("This course has just been connected. Open it from your LMS again.")
    audit.record_event(actor, f"Connected the course to {platform}.")
    return link


@transaction.atomic
def create_course(platform: LtiPlatform, launch: LaunchClaims, user: User, **settings: Any) -> LtiLink:
    enrollment = course_services.create_course(user, open_to_join=False, **settings)
    return connect_course(platform, launch, enrollment)


@transaction.atomic
def disconnect_course(actor: Enrollment, link: LtiLink) -> None:
    audit.record_event(actor, f"Disconnected the course from {link.platform}.")
    link.delete()


@transaction.atomic
def provision_enrollment(link: LtiLink, launch: LaunchClaims, user: User) -> Enrollment:
    assert launch.role, "launch.role is None"
    enrollment = _find_bound_enrollment(link, launch)
    if enrollment is None or enrollment.user_id != user.pk:
        enrollment = _claim_or_create_enrollment(link, launch, user)
    member, _ = LtiMember.objects.get_or_create(
        enrollment=enrollment, defaults={"link": link, "subject": launch.subject, "role": enrollment.role}
    )
    if enrollment.dropped and member.is_suspended and launch.role != Role.STUDENT:
        staff.reinstate_enrollment(link, enrollment)
    if enrollment.dropped:
        raise BusinessRuleError(
            "You are no longer on this course's staff. If the LMS only shows you as a student, switch back "
            "to your own role. Otherwise ask an instructor to restore you as a student under People."
            if member.is_suspended
            else "You were dropped from this course in Leastwise. Ask your instructor to restore you."
        )
    has_new_role = member.role != launch.role
    if has_new_role:
        _sync_role(enrollment, launch.role)
    if has_new_role or member.has_left or member.is_suspended or enrollment.is_staff:
        link.members.filter(pk=member.pk).update(
            role=launch.role,
            has_left=False,
            is_suspended=False,
            launched_at=timezone.now() if enrollment.is_staff else None,
        )
    if has_new_role or sections.has_group_changes(member, launch):
        lock_roster(enrollment)
        sections.sync_sections(link, {launch.subject: launch})
    if enrollment.is_instructor:
        staff.grant_teaching(link.platform, user)
    _refresh_link(link, launch)
    if enrollment.is_instructor:
        roster.sync_if_stale(enrollment, link)
    return enrollment


def _claim_or_create_enrollment(link: LtiLink, launch: LaunchClaims, user: User) -> Enrollment:
    lock_roster(Enrollment(course=link.course))
    enrollments = link.course.enrollments
    matched_enrollment, is_ambiguous = _find_bound_enrollment(link, launch), False
    existing_enrollment = enrollments.filter(user=user).first()
    if (
        existing_enrollment
        and link.members.filter(enrollment=existing_enrollment).exclude(subject=launch.subject).exists()
    ):
        raise BusinessRuleError(
            "Your account holds the place of another person in the LMS. Ask your instructor."
        )
    if matched_enrollment is None and (existing_enrollment is None or existing_enrollment.self_declared):
        matched_enrollment, is_ambiguous = _find_roster_enrollment(link, launch)
    if matched_enrollment and matched_enrollment.dropped:
        return matched_enrollment
    details = {
        name: value for name, value in asdict(_build_roster_person(launch)).items() if name in IDENTITY_FIELDS
    }
    if matched_enrollment and matched_enrollment.user_id is None:
        claim_enrollment(matched_enrollment, user)
    elif matched_enrollment and matched_enrollment != existing_enrollment:
        raise BusinessRuleError(
            "Another Leastwise account holds your place in this course. Sign in to that one, or ask your "
            "instructor to disconnect it under People and then open this link again."
        )
    elif existing_enrollment is None:
        # An ambiguous match is marked self-declared, so that staff resolve it under "Match them".
        enrollment = enrollments.create(
            user=user, role=launch.role or Role.STUDENT, self_declared=is_ambiguous, **details
        )
        audit.record_event(enrollment, f"Joined from {link.platform} as {enrollment.role}.", about=enrollment)
    elif existing_enrollment.self_declared and not is_ambiguous:  # LMS details replace self-declared ones
        enrollments.filter(pk=existing_enrollment.pk).update(
            self_declared=False, updated_at=timezone.now(), **details
        )
    LtiLink.objects.filter(pk=link.pk).update(check_at=timezone.now())
    return enrollments.get(user=user)


def _find_bound_enrollment(link: LtiLink, launch: LaunchClaims) -> Enrollment | None:
    return link.course.enrollments.filter(lti_member__subject=launch.subject).first()


def _find_roster_enrollment(link: LtiLink, launch: LaunchClaims) -> tuple[Enrollment | None, bool]:
    """Return the enrollment that matches the identifiers of `launch`, and whether that is ambiguous."""
    keys = set(get_identity_keys(_build_roster_person(launch)))
    unbound_enrollments = link.course.enrollments.filter(lti_member=None, self_declared=False)
    if launch.role != Role.STUDENT:
        candidates = [
            enrollment
            for enrollment in unbound_enrollments.filter(role=launch.role)
            if keys & set(get_identity_keys(enrollment))
        ]
        return (candidates[0] if len(candidates) == 1 else None), False
    [line] = roster.match_members(link, [launch])
    if line.outcome != "skip":
        return line.enrollment, False
    dropped = (
        enrollment
        for enrollment in unbound_enrollments.filter(dropped=True)
        if keys & set(get_identity_keys(enrollment))
    )
    return next(dropped, None), True


def _sync_role(enrollment: Enrollment, role: Role) -> None:
    if enrollment.is_staff and role == Role.STUDENT:
        # Moodle's "Switch role to" sends the same claims, and must not demote an instructor.
        raise BusinessRuleError(
            "The LMS says that you are a student, but you are on this course's staff in Leastwise. "
            "Switch back to your own role, or ask an instructor to change yours under People."
        )
    if enrollment.role != role:
        update_enrollment(enrollment, enrollment, role=role)
        enrollment.role = role
        staff.revoke_teaching(enrollment)


def _refresh_link(link: LtiLink, launch: LaunchClaims) -> None:
    launch_values = {
        "title": launch.context_title,
        "members_url": launch.members_url,
        "columns_url": launch.columns_url,
    }
    changed = {name: value for name, value in launch_values.items() if value and value != getattr(link, name)}
    for name, value in changed.items():
        setattr(link, name, value)
    link.save(update_fields=changed)


def _build_roster_person(launch: LaunchClaims) -> RosterPerson:
    [person] = read_people(roster.build_sheet([launch]))
    for field, max_length in MAX_FIELD_LENGTHS.items():
        setattr(person, field, getattr(person, field)[:max_length])
    return person
