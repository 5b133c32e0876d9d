"""Create and withdraw overrides: part marks, quiz scores and excusals."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.hundredths import from_hundredths, to_hundredths
from quizzes.gradebook.queries.marks import PartMark, get_attempt_marks, scale_override
from quizzes.models import AttemptItem, Enrollment, Override, Quiz

Kind = Override.Kind


@transaction.atomic
def override_part(
    actor: Enrollment,
    item: AttemptItem,
    part: str,
    points: Decimal,
    *,
    reason: str = "",
    comment: str = "",
    replaces: int | None = None,
    applied_rubric: Mapping[str, Any] | None = None,
) -> Override:
    """Set `part` of `item` to `points`. `replaces` is the id of the override that the marker saw, if any.

    With `applied_rubric`, `points` are on the rubric's scale.
    """
    _lock_student(item.attempt.enrollment_id)
    item = AttemptItem.objects.select_related("entry__slot", "attempt__quiz", "attempt__enrollment").get(
        pk=item.pk
    )
    attempt = item.attempt
    marks = get_attempt_marks(attempt, [item])
    if marks is None:
        raise BusinessRuleError("This attempt has not been marked yet, or it has been reopened.")
    mark = marks[item.position][part]
    if mark.is_fixed:
        raise BusinessRuleError(
            "This part is worth nothing, or a regrade has given everyone the same mark for it."
        )
    if mark.override and mark.override.pk != replaces:
        raise BusinessRuleError(
            f"{mark.override.author or 'Someone'} has just given this part {mark.points} points. "
            "Save again to replace their mark."
        )
    out_of = from_hundredths(applied_rubric["out_of"]) if applied_rubric else mark.maximum
    _check_range(points, out_of)
    item.overrides.filter(part=part, ended_at=None).update(ended_at=timezone.now())
    override = item.overrides.create(
        quiz=attempt.quiz,
        enrollment=attempt.enrollment,
        kind=Kind.PART,
        part=part,
        points=points,
        out_of=out_of,
        applied_rubric=applied_rubric or {},
        answer=item.answers.get(part, ""),
        verdict=mark.verdict,
        reason=reason,
        comment=comment,
        author_id=actor.user_id,
    )
    scaled_points = from_hundredths(scale_override(override, to_hundredths(mark.maximum)))
    summary = _describe_change(item, mark, scaled_points)
    audit.record_event(actor, summary, about=attempt.enrollment, quiz=attempt.quiz)
    return override


@transaction.atomic
def override_total(
    actor: Enrollment, quiz: Quiz, student: Enrollment, points: Decimal, reason: str
) -> Override:
    """Set the score of `student` at `quiz` to `points`, regardless of late penalties and later attempts.

    A regrade scales the score with the quiz's maximum.
    """
    _check_range(points, quiz.max_points)
    audit.record_event(actor, f"Set the score to {points:.2f} of {quiz.max_points}", about=student, quiz=quiz)
    return _create_score_override(actor, quiz, student, Kind.TOTAL, points, reason)


@transaction.atomic
def excuse_student(actor: Enrollment, quiz: Quiz, student: Enrollment, reason: str) -> Override:
    audit.record_event(actor, "Excused the student", about=student, quiz=quiz)
    return _create_score_override(actor, quiz, student, Kind.EXCUSE, None, reason)


@transaction.atomic
def withdraw_override(actor: Enrollment, override: Override) -> None:
    if not Override.objects.filter(pk=override.pk, ended_at=None).update(ended_at=timezone.now()):
        raise BusinessRuleError("That has already been withdrawn or replaced.")
    if override.item:
        description = f"the mark of {override.points} for {override.part} in {_describe_item(override.item)}"
    else:
        description = "the excusal" if override.kind == Kind.EXCUSE else f"the score of {override.points}"
    audit.record_event(actor, f"Withdrew {description}", about=override.enrollment, quiz=override.quiz)


@transaction.atomic
def withdraw_score_decision(actor: Enrollment, quiz: Quiz, student: Enrollment) -> None:
    """Withdraw the staff-set score or excusal of `student` at `quiz`, if there is one."""
    _lock_student(student.pk)
    for override in student.overrides.filter(quiz=quiz, item=None, ended_at=None):
        withdraw_override(actor, override)


def _create_score_override(
    actor: Enrollment, quiz: Quiz, student: Enrollment, kind: Kind, points: Decimal | None, reason: str
) -> Override:
    """Create an override of `kind` for the whole score, ending any active staff-set score or excusal."""
    _lock_student(student.pk)
    student.overrides.filter(quiz=quiz, item=None, ended_at=None).update(ended_at=timezone.now())
    return student.overrides.create(
        quiz=quiz,
        kind=kind,
        points=points,
        out_of=None if points is None else quiz.max_points,
        reason=reason,
        author_id=actor.user_id,
    )


def _lock_student(student_id: int) -> None:
    """Lock enrollment `student_id`, to serialize changes to its overrides."""
    lock_row(Enrollment, student_id)


def _check_range(points: Decimal, maximum: Decimal) -> None:
    if not 0 <= points <= maximum:
        raise BusinessRuleError(f"Give from 0 to {maximum} points.")


def _describe_change(item: AttemptItem, mark: PartMark, points: Decimal) -> str:
    before = "" if mark.points is None else f" (it had {mark.points})"
    return f"Gave {points:.2f} of {mark.maximum} for {mark.part.label} in {_describe_item(item)}{before}"


def _describe_item(item: AttemptItem) -> str:
    return f"problem {item.position} of attempt {item.attempt.number}"
