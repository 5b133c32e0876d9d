"""Validate an uploaded answer sheet and, once it is confirmed, store and grade it in chunks."""

from datetime import timedelta
from itertools import batched, islice
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from quizzes.attempts.services import grading
from quizzes.db.bulk import insert_rows
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.models import AnswerSheet, Attempt, Enrollment, Job, Quiz, SheetRow
from quizzes.paper_exams.queries import get_job_actor
from quizzes.paper_exams.services.paper_entry import PaperUpdate, store_paper_updates
from quizzes.paper_exams.tables import CheckedRow, check_sheet
from quizzes.permissions import get_visible_students
from quizzes.tabular.reading import MAX_BYTES, TableError

# Keeps each transaction short, so that a student's save never waits long for SQLite's write lock.
ITEMS_PER_CHUNK = 500
MAX_ERRORS_IN_RESULT = 1000
RETENTION_PERIOD = timedelta(days=14)

Outcome = SheetRow.Outcome


@transaction.atomic
def upload_sheet(
    actor: Enrollment,
    quiz: Quiz,
    name: str,
    content: bytes,
    *,
    apply: bool = False,
    skip_faulty: bool = False,
) -> AnswerSheet:
    """Store `content` and enqueue its validation.

    With `apply`, the job also stores the answers, provided that all rows are valid or `skip_faulty` is set.
    """
    if len(content) > MAX_BYTES:
        raise BusinessRuleError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    if not quiz.papers.exists():
        raise BusinessRuleError("This quiz has no papers yet. Make and print them first.")
    sheet = quiz.answer_sheets.create(author=actor.user, name=name[:200], content=content)
    _enqueue_sheet_job(actor, sheet, apply=apply, skip_faulty=skip_faulty)
    return sheet


@transaction.atomic
def confirm_sheet(actor: Enrollment, sheet: AnswerSheet) -> None:
    """Enqueue a job that stores and grades the valid rows of `sheet`. Idempotent."""
    if not sheet.confirmed and not is_checked(sheet):
        raise BusinessRuleError("This sheet has not been checked.")
    if AnswerSheet.objects.filter(pk=sheet.pk, confirmed=False).update(confirmed=True):
        _enqueue_sheet_job(actor, sheet, apply=True, skip_faulty=True)


def is_checked(sheet: AnswerSheet) -> bool:
    """Return whether `sheet` was validated without a file error and has no active job."""
    is_read = AnswerSheet.objects.filter(pk=sheet.pk, content__isnull=True, error="").exists()
    return is_read and not (sheet.job and sheet.job.is_active)


def count_outcomes(sheet: AnswerSheet) -> dict[str, int]:
    counted = sheet.rows.values_list("outcome").annotate(count=Count("pk"))
    return dict.fromkeys(Outcome.values, 0) | dict(counted)


def delete_expired_sheets() -> None:
    """Delete sheets older than `RETENTION_PERIOD`. Their stored answers remain in each attempt's history."""
    AnswerSheet.objects.filter(created_at__lt=timezone.now() - RETENTION_PERIOD).only("pk").delete()


def run_sheet(job: Job) -> dict[str, Any] | None:
    actor, sheet = _load_actor_and_sheet(job)
    if sheet.content is not None:
        _validate_sheet(actor, sheet, bytes(sheet.content))
    if sheet.error:
        raise BusinessRuleError(sheet.error)
    result = _build_job_result(sheet)
    if not job.payload["apply"]:
        return result
    if (invalid_count := result["counts"][Outcome.FAULTY]) and not job.payload["skip_faulty"]:
        Job.objects.filter(pk=job.pk).update(result=result)
        raise BusinessRuleError(f"Nothing was stored, because {invalid_count} of the rows cannot be used.")
    AnswerSheet.objects.filter(pk=sheet.pk).update(confirmed=True)
    ids = list(sheet.rows.filter(outcome__in=[Outcome.NEW, Outcome.CHANGED]).values_list("pk", flat=True))
    chunk_size = max(1, ITEMS_PER_CHUNK // sheet.quiz.problem_count)
    chunks = ({"sheet": sheet.pk, "rows": batch} for batch in batched(ids, chunk_size))
    return None if job_queue.split_job(job, "sheet_chunk", chunks) else result | {"stored": True}


def run_sheet_chunk(job: Job) -> None:
    actor, sheet = _load_actor_and_sheet(job)
    rows = sheet.rows.filter(pk__in=job.payload["rows"])
    # The assistant's sections may have changed since validation.
    allowed = rows.filter(attempt__enrollment__in=get_visible_students(actor, with_dropped=True))
    updates = {row.attempt_id: PaperUpdate(row.revision, row.changes) for row in allowed if row.attempt_id}
    with transaction.atomic():
        stored = updates.keys() - store_paper_updates(actor, sheet.quiz, updates, " from an answer sheet")
        rows.exclude(attempt__in=stored).update(outcome=Outcome.OVERTAKEN)
    # Graded here, so that thousands of papers cannot delay a running exam in the grading queue.
    waiting = Attempt.objects.filter(pk__in=stored, state=Attempt.State.SUBMITTED)
    if not grading.grade_attempts(
        sheet.quiz_id, sheet.quiz.edition, dict(waiting.values_list("pk", "revision"))
    ):
        grading.enqueue_grading()


def _enqueue_sheet_job(actor: Enrollment, sheet: AnswerSheet, *, apply: bool, skip_faulty: bool) -> None:
    sheet.job = job_queue.enqueue_job(
        "sheet",
        {"sheet": sheet.pk, "apply": apply, "skip_faulty": skip_faulty},
        course_id=actor.course_id,
        started_by=actor.user,
        title=f"{'Mark' if apply else 'Check'} an answer sheet for {sheet.quiz.title}",
        link=sheet.get_absolute_url(),
    )
    sheet.save(update_fields=["job"])


def _load_actor_and_sheet(job: Job) -> tuple[Enrollment, AnswerSheet]:
    sheet = AnswerSheet.objects.select_related("quiz").filter(pk=job.payload["sheet"]).first()
    if sheet is None:
        raise BusinessRuleError("This sheet has been deleted. Upload it again.")
    return get_job_actor(job, sheet.quiz), sheet


def _validate_sheet(actor: Enrollment, sheet: AnswerSheet, content: bytes) -> None:
    rows: list[CheckedRow] = []
    try:
        rows, sheet.ignored_columns = check_sheet(
            sheet.quiz, get_visible_students(actor, with_dropped=True), content
        )
    except TableError as error:
        sheet.error = str(error)
    stored = [
        (
            sheet.pk,
            row.number,
            *(row.paper[:2] if row.paper else (None, 0)),
            row.outcome.value,
            orjson.dumps(row.changes).decode(),
            orjson.dumps(row.notes).decode(),
        )
        for row in rows
    ]
    unread = AnswerSheet.objects.filter(pk=sheet.pk, content__isnull=False)
    with transaction.atomic():
        if unread.update(content=None, error=sheet.error, ignored_columns=sheet.ignored_columns):
            insert_rows(
                SheetRow, ["sheet", "number", "attempt", "revision", "outcome", "changes", "notes"], stored
            )


def _build_job_result(sheet: AnswerSheet) -> dict[str, Any]:
    invalid_rows = sheet.rows.filter(outcome=Outcome.FAULTY).order_by("number")[:MAX_ERRORS_IN_RESULT]
    errors = (
        {"row": number, "column": column and f"Q{column}", "message": message}
        for number, notes in invalid_rows.values_list("number", "notes")
        for column, message in notes
    )
    return {
        "stored": False,
        "counts": count_outcomes(sheet),
        "faults": list(islice(errors, MAX_ERRORS_IN_RESULT)),
        "ignored_columns": sheet.ignored_columns,
    }
