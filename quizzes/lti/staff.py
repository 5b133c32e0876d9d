"""Keep staff rights no wider than the LMS's."""

from collections.abc import Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from pydantic import ValidationError

from quizzes.accounts.services import audit
from quizzes.enrollments.services.members import lock_roster, update_enrollment
from quizzes.exceptions import BusinessRuleError
from quizzes.lti.claims import MEMBERSHIP_ROLE_PREFIX, LaunchClaims, MemberClaims
from quizzes.lti.connection import LmsError, add_query, open_connector
from quizzes.lti.membership import fetch_members
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import Enrollment, LtiIdentity, LtiLink, LtiMember, LtiPlatform, Role, User

UNLISTED_ACCESS_DURATION = timedelta(hours=12)
MOODLE_ADMINISTRATOR_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator"


def is_non_editing_teacher(platform: LtiPlatform, link: LtiLink | None, launch: LaunchClaims) -> bool:
    """Return whether `launch` claims the Instructor role for a Moodle user who may not edit the course.

    Only Moodle's membership list separates the two. Deep linking already requires the right to edit.
    """
    if get_vendor(platform) != Vendor.MOODLE or launch.role != Role.INSTRUCTOR:
        return False
    if launch.is_deep_linking or MOODLE_ADMINISTRATOR_ROLE in launch.roles:
        return False
    advice = "Its administrator must turn on the service Names and Role Provisioning for Leastwise."
    if launch.members_url:
        url = add_query(launch.members_url, role=f"{MEMBERSHIP_ROLE_PREFIX}#Instructor")
        try:
            with open_connector(platform) as lms:
                listed = fetch_members(lms, url).get(launch.subject)
            return listed is None or listed.role != Role.INSTRUCTOR
        except (LmsError, BusinessRuleError) as error:
            advice = f"{error} Try again in a moment."
        except ValidationError:
            advice = "Its answer does not follow the LTI specification."
    member = link.members.filter(subject=launch.subject).first() if link else None
    if member is None and (launch.members_url or link is None):
        raise BusinessRuleError(f"{platform} did not confirm your role in the course. {advice}")
    return member is None or member.role != Role.INSTRUCTOR or member.is_suspended


def grant_teaching(platform: LtiPlatform, user: User) -> None:
    if not user.can_teach:
        User.objects.filter(pk=user.pk).update(can_teach=True)
        platform.identities.filter(user=user).update(granted_teaching=True)


def revoke_teaching(enrollment: Enrollment) -> None:
    """Clear `can_teach` if a launch granted it to the user of `enrollment`, who now instructs no course."""
    instructed = Enrollment.objects.filter(user=enrollment.user_id, role=Role.INSTRUCTOR, dropped=False)
    grants = LtiIdentity.objects.filter(user=enrollment.user_id, granted_teaching=True)
    if enrollment.user_id and not instructed.exists() and grants.update(granted_teaching=False):
        User.objects.filter(pk=enrollment.user_id).update(can_teach=False)


def sync_staff(link: LtiLink, listed_members: Mapping[str, MemberClaims]) -> None:
    """Suspend or demote staff according to `listed_members`. Call with the roster locked."""
    is_moodle = get_vendor(link.platform) == Vendor.MOODLE
    lost_roles: dict[LtiMember, Role | None] = {}
    for member in _filter_active_staff(link):
        listed = listed_members.get(member.subject)
        if listed is None and member.is_suspended:  # an instructor restored them
            continue
        if listed is None:
            expires_at = member.launched_at and member.launched_at + UNLISTED_ACCESS_DURATION
            if member.was_listed or expires_at is None or expires_at < timezone.now():
                lost_roles[member] = None
            continue
        if not member.was_listed:
            link.members.filter(pk=member.pk).update(was_listed=True, is_suspended=False)
        # Moodle lists a non-editing teacher as a Learner.
        role = Role.ASSISTANT if is_moodle and listed.role == Role.STUDENT else listed.role
        if member.role != Role.STUDENT and role in (None, Role.STUDENT):
            lost_roles[member] = None
        elif member.role == Role.INSTRUCTOR and role == Role.ASSISTANT:
            lost_roles[member] = Role.ASSISTANT
    instructors = link.course.enrollments.filter(role=Role.INSTRUCTOR, dropped=False, user__is_active=True)
    # An LMS can list nobody once the term ends, and the course must keep an instructor.
    has_other_instructor = instructors.exclude(lti_member__in=list(lost_roles)).exists()
    for member, role in lost_roles.items():
        if member.enrollment.is_instructor and not has_other_instructor:
            continue
        if role:
            _demote_instructor(link, member)
        else:
            _suspend_member(link, member)


@transaction.atomic
def suspend_former_assistant(link: LtiLink, launch: LaunchClaims) -> None:
    """Suspend an assistant who launches as a student. Moodle's membership list cannot show that change."""
    members = _filter_active_staff(link).filter(
        subject=launch.subject, role=Role.ASSISTANT, enrollment__role=Role.ASSISTANT
    )
    if launch.role == Role.STUDENT and (member := members.first()):
        lock_roster(member.enrollment)
        _suspend_member(link, member)


def reinstate_enrollment(link: LtiLink, enrollment: Enrollment) -> None:
    Enrollment.objects.filter(pk=enrollment.pk).update(dropped=False, updated_at=timezone.now())
    enrollment.dropped = False
    audit.record_event(enrollment, f"Rejoined from {link.platform}.", about=enrollment)


def _filter_active_staff(link: LtiLink) -> QuerySet[LtiMember]:
    members = link.members.filter(enrollment__dropped=False).exclude(enrollment__role=Role.STUDENT)
    return members.select_related("enrollment").order_by("pk")


def _demote_instructor(link: LtiLink, member: LtiMember) -> None:
    if member.enrollment.is_instructor:
        update_enrollment(Enrollment(course=link.course), member.enrollment, role=Role.ASSISTANT)
    link.members.filter(pk=member.pk).update(role=Role.ASSISTANT)
    revoke_teaching(member.enrollment)


def _suspend_member(link: LtiLink, member: LtiMember) -> None:
    Enrollment.objects.filter(pk=member.enrollment_id).update(
        dropped=True, link_serial=F("link_serial") + 1, updated_at=timezone.now()
    )
    summary = f"Dropped, as they are no longer on the staff in {link.platform}."
    audit.record_event(Enrollment(course=link.course), summary, about=member.enrollment)
    link.members.filter(pk=member.pk).update(is_suspended=True, was_listed=False)
    revoke_teaching(member.enrollment)
