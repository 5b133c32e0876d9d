"""Erase one person's data. Their actions on other people's records remain, anonymised."""

from django.db import transaction
from django.db.models import Max, QuerySet

from quizzes.accounts.queries.personal_data import SPARE_PAPER, DataSubject, iter_owned_querysets
from quizzes.exceptions import BusinessRuleError
from quizzes.files.services import purge_deleted_content
from quizzes.models import (
    Attempt,
    AuditEntry,
    Bank,
    Course,
    Enrollment,
    LtiIdentity,
    LtiLaunch,
    LtiLink,
    Printout,
    PrintoutFile,
    Regrade,
    Role,
    ScoreSnapshot,
    StoredFile,
    User,
)


@transaction.atomic
def erase_person(person: DataSubject, successor: User | None = None) -> None:
    """Erase `person`. `successor` receives their banks, and courses that have no other instructor."""
    _assign_to_successor(person, successor)
    course_ids_by_enrollment = dict(person.enrollments.values_list("pk", "course"))
    for regrade in Regrade.objects.filter(
        quiz__course__in=course_ids_by_enrollment.values()
    ).select_for_update(of=["self"]):
        regrade.changes = [change for change in regrade.changes if change[0] not in course_ids_by_enrollment]
        regrade.save(update_fields=["changes"])
    snapshots = ScoreSnapshot.objects.filter(quiz__course__in=course_ids_by_enrollment.values())
    for snapshot in snapshots.select_for_update(of=["self"]):
        snapshot.scores = {
            pk: state for pk, state in snapshot.scores.items() if int(pk) not in course_ids_by_enrollment
        }
        snapshot.save(update_fields=["scores"])
    _clear_lms_references(person, set(course_ids_by_enrollment.values()))
    # A class's PDF names the person. It can be made again.
    pdfs = PrintoutFile.objects.filter(printout__quiz__attempts__enrollment__in=person.enrollments)
    StoredFile.objects.filter(pk__in=list(pdfs.values_list("file", flat=True))).delete()
    Printout.objects.filter(quiz__attempts__enrollment__in=person.enrollments).delete()
    _transfer_spare_papers(person)
    for rows in iter_owned_querysets(person):
        rows.delete()
    transaction.on_commit(purge_deleted_content)
    AuditEntry.objects.bulk_create(
        AuditEntry(course_id=course_id, summary="One person's data was erased on request.")
        for course_id in set(course_ids_by_enrollment.values()) or [None]
    )


def _transfer_spare_papers(person: DataSubject) -> None:
    """Give the spare papers of `person` to other staff, since students may have sat them."""
    staff = Enrollment.objects.exclude(role=Role.STUDENT).exclude(pk__in=person.enrollments)
    for spare in Attempt.objects.filter(SPARE_PAPER, enrollment__in=person.enrollments):
        spare.enrollment = staff.filter(course__quizzes=spare.quiz_id).earliest("dropped", "pk")
        attempts = spare.enrollment.attempts.filter(quiz=spare.quiz_id)
        spare.number = attempts.aggregate(last=Max("number", default=0))["last"] + 1
        spare.save(update_fields=["enrollment", "number"])


def _clear_lms_references(person: DataSubject, course_ids: set[int]) -> None:
    LtiLink.objects.filter(course__in=course_ids).update(sync_notes=[])
    subjects = set(LtiIdentity.objects.filter(user__in=person.accounts).values_list("subject", flat=True))
    pending_launch_ids = [row.pk for row in LtiLaunch.objects.all() if row.claims.get("sub") in subjects]
    LtiLaunch.objects.filter(pk__in=pending_launch_ids).update(claims={})


def _assign_to_successor(person: DataSubject, successor: User | None) -> None:
    banks = Bank.objects.filter(owner__in=person.accounts)
    banks.filter(problems=None).delete()
    courses = _list_solely_taught_courses(person)
    if not (banks or courses):
        return
    if successor is None or successor in person.accounts:
        titles = ", ".join(f"“{row}”" for row in [*courses, *banks])
        raise BusinessRuleError(f"Somebody must take over {titles}. Name their account with --successor.")
    User.objects.filter(pk=successor.pk).update(can_teach=True)
    banks.update(owner=successor)
    instructor_fields = {"role": Role.INSTRUCTOR, "dropped": False}
    identity = {
        "given_name": successor.first_name,
        "family_name": successor.last_name,
        "username": successor.username,
    }
    for course in courses:
        course.enrollments.update_or_create(
            user=successor, defaults=instructor_fields, create_defaults=instructor_fields | identity
        )


def _list_solely_taught_courses(person: DataSubject) -> QuerySet[Course]:
    instructors = Enrollment.objects.filter(role=Role.INSTRUCTOR, dropped=False, user__isnull=False)
    return Course.objects.filter(enrollments__in=instructors.filter(pk__in=person.enrollments)).exclude(
        enrollments__in=instructors.exclude(pk__in=person.enrollments)
    )
