"""Merge a self-declared enrollment with its roster entry."""

from collections.abc import Sequence

from django.db import IntegrityError, transaction
from django.db.models import Max, Model

from quizzes.accounts.services import audit
from quizzes.attempts.services.lifecycle import refresh_deadlines
from quizzes.enrollments.services.members import lock_roster
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt, Enrollment, LabStatus, Notification, PracticeSet, Role

IDENTITY_FIELDS = ["given_name", "family_name", "email", "username", "student_id", "lms_id"]


@transaction.atomic
def merge_enrollments(actor: Enrollment, pairs: Sequence[tuple[Enrollment, Enrollment]]) -> None:
    """Merge each (joined, listed) pair in `pairs`. The joined row is kept, so open attempts continue."""
    students = lock_roster(actor).enrollments.filter(role=Role.STUDENT, dropped=False)
    current = students.select_for_update(no_key=True).in_bulk(
        [enrollment.pk for pair in pairs for enrollment in pair]
    )
    if len(current) < 2 * len(pairs) or any(
        current[listed.pk].user_id or not current[joined.pk].self_declared for joined, listed in pairs
    ):
        raise BusinessRuleError(
            "Each student can be matched once, to someone on the list who has not joined yet."
        )
    merge_targets = {listed.pk: current[joined.pk] for joined, listed in pairs}
    _remove_duplicate_records(merge_targets)
    _move_records(merge_targets)
    for listed_id, joined in merge_targets.items():
        _copy_identity(joined, current[listed_id])
    students.filter(pk__in=merge_targets).delete()
    refresh_deadlines(Attempt.objects.filter(enrollment__in=merge_targets.values()))
    audit.record_enrollment_events(actor, "Matched to the class list.", merge_targets.values())


def _copy_identity(joined: Enrollment, listed: Enrollment) -> None:
    has_name = listed.given_name or listed.family_name
    # Even an empty identifier replaces a self-declared one, which a later import would otherwise trust.
    for field in IDENTITY_FIELDS if has_name else IDENTITY_FIELDS[2:]:
        setattr(joined, field, getattr(listed, field))
    joined.section_id = listed.section_id or joined.section_id
    joined.time_multiplier = max(joined.time_multiplier, listed.time_multiplier)
    joined.self_declared = False
    joined.save()


def _remove_duplicate_records(merge_targets: dict[int, Enrollment]) -> None:
    """Delete listed enrollments' rows that their merge target also has, and that staff cannot remove."""
    for status in LabStatus.objects.filter(enrollment__in=merge_targets):
        target_statuses = merge_targets[status.enrollment_id].lab_statuses.filter(quiz=status.quiz_id)
        if target_statuses.exists():
            if status.is_exempt:
                target_statuses.update(is_exempt=True)
            status.delete()
    for practice_set in PracticeSet.objects.filter(enrollment__in=merge_targets):
        if merge_targets[practice_set.enrollment_id].practice_sets.filter(quiz=practice_set.quiz_id).exists():
            practice_set.delete()
    for notification in Notification.objects.filter(enrollment__in=merge_targets):
        target_notifications = merge_targets[notification.enrollment_id].notifications
        if target_notifications.filter(kind=notification.kind, key=notification.key).exists():
            notification.delete()


def _move_records(merge_targets: dict[int, Enrollment]) -> None:
    """Reassign rows that reference a listed enrollment, such as paper attempts, to its merge target."""
    for relation in Enrollment._meta.related_objects:
        field = relation.field
        for record in field.model._base_manager.filter(**{f"{field.name}__in": merge_targets}).order_by("pk"):
            setattr(record, field.name, merge_targets[getattr(record, field.attname)])
            _save_moved_record(record)


def _save_moved_record(record: Model) -> None:
    if isinstance(record, Attempt) and record.retried_item:
        record.number = record.retried_item.attempt.number  # which is older, so it has moved already
    elif isinstance(record, Attempt):
        existing_attempts = Attempt.objects.filter(enrollment=record.enrollment, quiz=record.quiz_id)
        # A paper attempt without entered answers keeps number 0, if that number is unused.
        if record.number or existing_attempts.filter(number=0).exists():
            record.number = existing_attempts.aggregate(last=Max("number", default=0))["last"] + 1
    try:
        with transaction.atomic():
            record.save()
    except IntegrityError:
        raise BusinessRuleError(
            f"Both records of one student have their own {record._meta.verbose_name} for the same thing. "
            "Remove or finish one, then match them."
        ) from None
