"""Synchronise enrollments with the LMS's membership list, by the rules of a roster import."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from quizzes.enrollments.services.members import drop_enrollments, lock_roster
from quizzes.enrollments.services.rosters import RosterImportLine, build_import_plan, import_roster
from quizzes.enrollments.tables import RosterSheet, get_identity_keys
from quizzes.enrollments.tables.students import has_common_identifier_field, normalize_name
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.lti import sections, staff
from quizzes.lti.claims import TEST_USER_ROLE, MemberClaims
from quizzes.lti.connection import add_query, connect_to_lms
from quizzes.lti.membership import fetch_members
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import Enrollment, Job, LtiLink, LtiMember, Role
from quizzes.tabular.reading import NumberedRow

FIELDS = ["name", "given_name", "family_name", "email", "student_id", "lms_id", "username"]
SYNC_INTERVAL = timedelta(hours=1)
MAX_NOTES = 200


@transaction.atomic
def start_sync(actor: Enrollment, link: LtiLink) -> None:
    if not link.members_url:
        raise BusinessRuleError(f"{link.platform} does not share this course's class list.")
    lock_roster(actor)
    if not actor.course.jobs.filter(kind="lti_roster", state__in=Job.ACTIVE).exists():
        job_queue.enqueue_job(
            "lti_roster",
            {"link": link.pk, "seat": actor.pk},
            course=actor.course,
            started_by=actor.user,
            title=f"Fetch the class list from {link.platform}",
            link=link.get_absolute_url(),
        )


def sync_if_stale(actor: Enrollment, link: LtiLink) -> None:
    if link.members_url and (link.synced_at is None or link.synced_at < timezone.now() - SYNC_INTERVAL):
        start_sync(actor, link)


@transaction.atomic
def schedule_due_syncs() -> None:
    """Enqueue a sync for each due link, so that departed staff lose access even if nobody launches."""
    now = timezone.now()
    links = LtiLink.objects.filter(sync_due_at__lte=now, platform__enabled=True, course__archived=False)
    for link_id in links.exclude(members_url="").exclude(synced_at=None).values_list("pk", flat=True):
        if links.filter(pk=link_id).update(sync_due_at=now + SYNC_INTERVAL):
            job_queue.enqueue_job("lti_roster", {"link": link_id})


def run_sync(job: Job) -> dict[str, Any]:
    """Sync for the instructor `seat` in the payload. A periodic sync has none, and stores its error."""
    link = LtiLink.objects.filter(pk=job.payload["link"]).select_related("course", "platform").first()
    if "seat" in job.payload:
        actor = Enrollment.objects.filter(pk=job.payload["seat"]).first()
        if link is None or actor is None:
            raise BusinessRuleError("The course is no longer connected to the LMS.")
        return _sync_members(job, actor, link)
    try:
        return _sync_members(job, Enrollment(course=link.course), link) if link else {}
    except BusinessRuleError as error:
        LtiLink.objects.filter(pk=job.payload["link"]).update(sync_error=str(error))
        return {}


def _sync_members(job: Job, actor: Enrollment, link: LtiLink) -> dict[str, int]:
    url = link.members_url
    if get_vendor(link.platform) == Vendor.CANVAS:
        # Canvas includes custom parameters only for a resource link, and accepts the context id as one.
        url = add_query(url, rlid=link.context_id)
    with connect_to_lms(link.platform, job) as lms:
        members = fetch_members(lms, url)
    return _import_members(actor, link, members)


def list_departed_members(link: LtiLink) -> QuerySet[Enrollment]:
    """Return the students whom the LMS no longer lists."""
    enrollments = link.course.enrollments.filter(lti_member__has_left=True, dropped=False)
    return enrollments.filter(role=Role.STUDENT).order_by("family_name", "given_name", "pk")


@transaction.atomic
def drop_departed_members(actor: Enrollment, link: LtiLink, selected_ids: set[str]) -> None:
    lock_roster(actor)
    drop_enrollments(
        actor, [person for person in list_departed_members(link) if str(person.pk) in selected_ids]
    )


def build_sheet(members: Sequence[MemberClaims]) -> RosterSheet:
    rows = []
    for number, member in enumerate(members, 1):
        cells = [getattr(member, field) for field in FIELDS]
        if not any(cells[3:]):  # an LMS may share nothing but its own id
            cells[-1] = f"lms:{member.subject}"[:254]
        rows.append(NumberedRow(number, cells))
    return RosterSheet(FIELDS, 0, rows, {field: index for index, field in enumerate(FIELDS)}, [])


def match_members(link: LtiLink, members: Sequence[MemberClaims]) -> list[RosterImportLine]:
    """Return an import line for each of `members`, skipping any that would break the one-to-one mapping."""
    subjects_by_enrollment = dict(link.members.values_list("enrollment", "subject"))
    bound_subjects = set(subjects_by_enrollment.values())
    if get_vendor(link.platform) == Vendor.BLACKBOARD:
        _resolve_external_keys(link, members)
    plan = build_import_plan(link.course, build_sheet(members))
    unclaimed = {
        normalize_name(enrollment): enrollment
        for enrollment in plan.absent
        if enrollment.pk not in subjects_by_enrollment and normalize_name(enrollment)
    }
    for member, line in zip(members, plan.lines, strict=True):
        bound_subject = line.enrollment and subjects_by_enrollment.get(line.enrollment.pk)
        same_name_enrollment = unclaimed.get(normalize_name(line.person))
        if member.subject in bound_subjects:
            if bound_subject != member.subject:
                line.outcome, line.reason = "skip", ""
        elif bound_subject:
            line.outcome, line.reason = "skip", f"Fits {line.enrollment}, who is another person in the LMS."
        elif (
            line.outcome == "add"
            and same_name_enrollment
            and not has_common_identifier_field(same_name_enrollment, line.person)
        ):
            line.outcome = "skip"
            line.reason = (
                "A student of this name is listed. If it is them, give them the LMS's email address."
            )
    return plan.lines


@transaction.atomic
def _import_members(actor: Enrollment, link: LtiLink, members: dict[str, MemberClaims]) -> dict[str, int]:
    lock_roster(actor)
    bound_subjects = dict(link.members.values_list("subject", "pk"))
    staff_subjects = set(
        link.members.exclude(enrollment__role=Role.STUDENT).values_list("subject", flat=True)
    )
    students = [
        lms_member
        for lms_member in members.values()
        if lms_member.role == Role.STUDENT
        and TEST_USER_ROLE not in lms_member.roles
        and lms_member.subject not in staff_subjects
    ]
    students.sort(
        key=lambda lms_member: lms_member.subject not in bound_subjects
    )  # bound members win identifier conflicts
    matched_lines = match_members(link, students)
    skipped = {index for index, line in enumerate(matched_lines) if line.outcome == "skip"}
    plan = import_roster(actor, build_sheet(students), excluded_indexes=skipped)
    LtiMember.objects.bulk_create(
        LtiMember(link=link, enrollment=line.enrollment, subject=student.subject, role=Role.STUDENT)
        for index, (student, line) in enumerate(zip(students, plan.lines, strict=True))
        if line.enrollment and index not in skipped and student.subject not in bound_subjects
    )
    link.members.update(has_left=False)
    link.members.filter(
        pk__in=[pk for subject, pk in bound_subjects.items() if subject not in members]
    ).update(has_left=True)
    staff.sync_staff(link, members)
    sections.sync_sections(link, members)
    notes = [
        f"{students[index]}: {matched_lines[index].reason}"
        for index in sorted(skipped)
        if matched_lines[index].reason
    ]
    now = timezone.now()
    LtiLink.objects.filter(pk=link.pk).update(
        synced_at=now,
        sync_due_at=now + SYNC_INTERVAL,
        sync_error="",
        sync_notes=notes[:MAX_NOTES],
        check_at=now,
    )
    return plan.counts | {"listed": len(students), "skip": len(notes)}


def _resolve_external_keys(link: LtiLink, members: Sequence[MemberClaims]) -> None:
    """Copy identifiers to `members` from the enrollments that their `sourced_id` names.

    Blackboard's external key is often the username, and sometimes the student id. Numbers can coincide,
    so a match by student id also needs the same name.
    """
    enrollments = link.course.enrollments.filter(role=Role.STUDENT, self_declared=False)
    by_key = {key: enrollment for enrollment in enrollments for key in get_identity_keys(enrollment)}
    for member in members:
        key = member.sourced_id.lower()
        if enrollment := by_key.get(("username", key)):
            member.username = member.username or enrollment.username
        enrollment = by_key.get(("student_id", key.lstrip("0")))
        if enrollment and normalize_name(enrollment) == normalize_name(member):
            member.student_id = member.student_id or enrollment.student_id
