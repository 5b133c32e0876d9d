"""Store the answers that staff copied from papers. A correction adds to an attempt's history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from engine.api import Verdict
from quizzes.accounts.services import audit
from quizzes.attempts.queries.answers import FieldAnswers, group_by_position, is_same_answer
from quizzes.attempts.services.grading import enqueue_grading
from quizzes.db.bulk import update_rows
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import (
    AnswerRevision,
    Attempt,
    AttemptItem,
    Enrollment,
    Grade,
    Override,
    Paper,
    Quiz,
    Resemblance,
    ReviewRequest,
    ScannedPage,
)
from quizzes.paper_exams.queries import get_next_number, load_answer_fields, load_entered_answers
from quizzes.paper_exams.tables import CellReader, parse_staff_points


class PaperUpdate(NamedTuple):
    """The `changes` to a paper's answers, relative to `revision`."""

    revision: int
    changes: FieldAnswers


@transaction.atomic
def submit_paper(actor: Enrollment, attempt: Attempt, update: PaperUpdate) -> None:
    if store_paper_updates(actor, attempt.quiz, {attempt.pk: update}):
        raise BusinessRuleError("Somebody has entered other answers for this paper meanwhile.")
    enqueue_grading()


@transaction.atomic
def store_paper_updates(
    actor: Enrollment, quiz: Quiz, updates: Mapping[int, PaperUpdate], source: str = ""
) -> set[int]:
    """Store `updates`, keyed by attempt id, and submit their attempts for grading. Idempotent.

    Return the ids of the attempts skipped because of a revision conflict.
    """
    # Serializes this with starting an attempt, which also allocates a number, and with discarding.
    lock_row(Quiz, quiz.pk)
    attempts = list(quiz.attempts.filter(pk__in=updates).select_for_update(no_key=True).order_by("pk"))
    entered, updated_attempts, conflicting_ids = load_entered_answers(updates), [], set(updates)
    for attempt in attempts:
        revision, changes = updates[attempt.pk]
        before = entered[attempt.pk]
        is_entered = not attempt.is_printed
        if is_entered and all(is_same_answer(answer, before.get(field)) for field, answer in changes.items()):
            conflicting_ids.remove(attempt.pk)
        elif attempt.revision == revision:
            conflicting_ids.remove(attempt.pk)
            updated_attempts.append(attempt)
    changed = {attempt.pk: updates[attempt.pk].changes for attempt in updated_attempts}
    answers = [
        (group_by_position(entered[pk] | dict(changes)), pk, group_by_position(changes))
        for pk, changes in changed.items()
    ]
    rows = [(merged[position], pk, position) for merged, pk, modified in answers for position in modified]
    update_rows(AttemptItem, ["answers"], ["attempt", "position"], rows)
    Grade.objects.filter(attempt__in=changed).update(superseded=True)
    summaries = [
        (updated.enrollment_id, _describe_update(updated, changed[updated.pk], source))
        for updated in updated_attempts
    ]
    _submit_attempts(quiz, updated_attempts)
    AnswerRevision.objects.bulk_create(
        AnswerRevision(attempt=updated, revision=updated.revision, changes=changed[updated.pk])
        for updated in updated_attempts
    )
    _create_point_overrides(actor, quiz, changed)
    Paper.objects.filter(attempt__in=changed).exclude(scan_status="").update(
        scan_status=Paper.ScanStatus.STORED
    )
    audit.record_quiz_events(actor, quiz, summaries)
    return conflicting_ids


@transaction.atomic
def withdraw_paper(actor: Enrollment, attempt: Attempt, *, seen_revision: str | None = None) -> None:
    """Return the entered paper `attempt` to the printed state, keeping its saves and grades as history.

    Raise `BusinessRuleError` if `seen_revision` is given and the answers have changed since. Safe to repeat.
    """
    quiz = lock_row(Quiz, attempt.quiz_id)
    attempt = lock_row(Attempt, attempt.pk)
    if not attempt.paper_code:
        raise BusinessRuleError("Only an attempt on paper can be withdrawn.")
    if attempt.is_printed:
        return
    if seen_revision not in (None, str(attempt.revision)):
        raise BusinessRuleError(
            "Nothing was withdrawn: somebody has entered other answers for this paper meanwhile."
        )
    attempt.items.update(answers={})
    attempt.grades.update(superseded=True)
    Override.objects.filter(item__attempt=attempt, ended_at=None).update(ended_at=timezone.now())
    ReviewRequest.objects.filter(item__attempt=attempt).delete()
    Resemblance.objects.filter(Q(attempt=attempt) | Q(source=attempt)).delete()
    ScannedPage.objects.filter(attempt=attempt).update(status=ScannedPage.Status.DISCARDED)
    Paper.objects.filter(attempt=attempt).update(scan_status="")
    attempt.state, attempt.ending = Attempt.State.PRINTED, ""
    attempt.number = get_next_number(quiz, attempt.enrollment)
    attempt.saved_at = attempt.submitted_at = None
    attempt.revision += 1  # graders, forms and sheets that hold the old revision now store nothing
    attempt.save()
    attempt.saves.create(revision=attempt.revision, changes={}, outcome=AnswerRevision.Outcome.CLEARED)
    summary = f"Withdrew the answers on paper {attempt.paper_code}."
    audit.record_event(actor, summary, about=attempt.enrollment, quiz=quiz)


def _submit_attempts(quiz: Quiz, attempts: Sequence[Attempt]) -> None:
    students = [attempt.enrollment_id for attempt in attempts]
    student_attempts = quiz.attempts.filter(enrollment__in=students).values_list("enrollment")
    last_numbers, now = dict(student_attempts.annotate(last=Max("number"))), timezone.now()
    for attempt in attempts:
        attempt.number = attempt.number or last_numbers[attempt.enrollment_id] + 1
        attempt.state, attempt.ending = Attempt.State.SUBMITTED, Attempt.Ending.STAFF
        attempt.saved_at, attempt.submitted_at = now, attempt.submitted_at or now
        # A grader that has already read the old answers stores nothing once the revision has changed.
        attempt.revision += 1
    fields = ["number", "state", "ending", "saved_at", "submitted_at", "revision"]
    rows = ([*(getattr(attempt, name) for name in fields), attempt.pk] for attempt in attempts)
    update_rows(Attempt, fields, ["id"], rows)


def _create_point_overrides(actor: Enrollment, quiz: Quiz, changed: Mapping[int, FieldAnswers]) -> None:
    """Create a part override for each text answer in `changed` that was entered as points."""
    points_by_field = {
        (pk, field): points
        for pk, changes in changed.items()
        for field, answer in changes.items()
        if (points := parse_staff_points(answer)) is not None
    }
    if not points_by_field:
        return
    ids, reader = {pk for pk, _ in points_by_field}, CellReader(get_entries_by_id([quiz]))
    rows = AttemptItem.objects.filter(attempt__in=ids).values_list(
        "attempt", "position", "pk", "attempt__enrollment"
    )
    items = {(pk, position): (item_id, student_id) for pk, position, item_id, student_id in rows}
    marks = [
        Override(
            quiz=quiz,
            item_id=items[pk, answer_field.position][0],
            enrollment_id=items[pk, answer_field.position][1],
            kind=Override.Kind.PART,
            part=answer_field.part,
            points=points_by_field[pk, answer_field.field],
            out_of=maximum,
            answer=changed[pk][answer_field.field],
            verdict=Verdict.FOR_STAFF,
            author_id=actor.user_id,
        )
        for pk, answer_fields in load_answer_fields(ids).items()
        for answer_field in answer_fields
        if answer_field.answer_type.is_marked_by_staff
        and (pk, answer_field.field) in points_by_field
        and (maximum := reader.get_max_points(answer_field))
    ]
    for part in {mark.part for mark in marks}:
        replaced = [mark.item_id for mark in marks if mark.part == part]
        Override.objects.filter(item__in=replaced, part=part, ended_at=None).update(ended_at=timezone.now())
    Override.objects.bulk_create(marks)


def _describe_update(attempt: Attempt, changes: FieldAnswers, source: str) -> str:
    action = "Entered" if attempt.is_printed else f"Corrected {len(changes)} of the answers on"
    return f"{action} paper {attempt.paper_code}{source}."
