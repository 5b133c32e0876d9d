"""Mark submitted attempts in batches, from their stored variants and answers."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import orjson
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from engine.api import INVALID_VARIANT_ERRORS, Answers, CompiledProblem, Mark, Remarks, Variant, Verdict
from quizzes.attempts.queries.hints import deduct_hint_costs
from quizzes.attempts.queries.item_batches import read_item_batches
from quizzes.attempts.queries.retried_items import load_item_points
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.banks.queries.points import allocate_hundredths
from quizzes.db.bulk import insert_rows, update_rows
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.db.locks import lock_shared
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, AttemptItem, Grade, Job, Quiz, SlotProblem
from quizzes.models.grades import StoredMarks

logger = logging.getLogger(__name__)

BATCH_SIZE = 200
BACKLOG_THRESHOLD = 10  # ungraded attempts at the time of the next submission
BACKLOG_DELAY_SECONDS = 2


@dataclass(slots=True)
class MarkingResult:
    """An attempt's marks, and the answer revision that they were computed from."""

    revision: int
    marks: StoredMarks = field(default_factory=dict)
    remarks: dict[str, Remarks] = field(default_factory=dict)
    parts_for_staff: int = 0

    @property
    def points(self) -> float:
        return sum(mark[0] for parts in self.marks.values() for mark in parts.values())


@transaction.atomic(savepoint=False)
def enqueue_grading(*, may_delay: bool = False) -> None:
    """Enqueue a grading job unless one is queued. Call in the transaction that submits an attempt.

    If `may_delay` and there is a backlog, delay the job to collect a larger batch, which halves the
    cost per attempt.
    """
    if not job_queue.lock_queued_job("grade"):
        has_backlog = may_delay and len(fetch_compiled(_select_backlog_ids)) == BACKLOG_THRESHOLD
        job_queue.enqueue_job(
            "grade", queue=Job.Queue.URGENT, delay=BACKLOG_DELAY_SECONDS if has_backlog else 0
        )


def _select_backlog_ids() -> QuerySet[Attempt, int]:
    # Ordered by an index; otherwise a generic query plan would scan the table for the first few rows.
    unmarked = Attempt.objects.filter(state=Attempt.State.SUBMITTED).order_by("deadline")
    return unmarked.values_list("pk", flat=True)[:BACKLOG_THRESHOLD]


def list_quiz_entries(quiz_id: int) -> list[SlotProblem]:
    return list(SlotProblem.objects.filter(slot__quiz=quiz_id).select_related("slot"))


def mark_attempts(revisions: Mapping[int, int], entries: Iterable[SlotProblem]) -> dict[int, MarkingResult]:
    """Mark the attempts in `revisions` (revision by attempt id). Return the results by attempt id.

    `entries` supply the marking version, points and treatment.
    """
    entries_by_id = {entry.pk: entry for entry in entries}
    marked = {pk: MarkingResult(revision) for pk, revision in revisions.items()}
    for entry_id, attempt_ids, variants, answers, hint_costs in read_item_batches(
        AttemptItem.objects.filter(attempt__in=revisions)
    ):
        entry, entry_key = entries_by_id[entry_id], str(entry_id)
        problem = get_marking_problem(entry)
        shares = allocate_hundredths(entry.slot.worth, problem.parts)
        is_marked = entry.slot.is_marked
        mark_batch = CompiledProblem.mark_answers if is_marked else _mark_uncounted
        remarks: list[Remarks] = [{} for _ in attempt_ids]
        results = zip(attempt_ids, mark_batch(problem, variants, answers, remarks), remarks, strict=True)
        for attempt_id, engine_marks, item_remarks in results:
            costs = hint_costs.get(attempt_id)
            marks = deduct_hint_costs(engine_marks, costs) if costs else engine_marks
            marked[attempt_id].remarks[entry_key] = item_remarks
            marked[attempt_id].marks[entry_key] = {
                part: [round(shares[part] * (credit if is_marked else 1)) / 100, verdict, mistake]
                for part, (verdict, credit, _, mistake) in marks.items()
            }
            if is_marked:
                marked[attempt_id].parts_for_staff += [mark[0] for mark in marks.values()].count(
                    Verdict.FOR_STAFF
                )
    return marked


def _mark_uncounted(
    problem: CompiledProblem,
    variants: Sequence[Variant],
    answers: Sequence[Answers],
    remarks: Sequence[Remarks],
) -> list[dict[str, Mark]]:
    """Mark a problem whose verdicts change no points. A variant that cannot be marked counts as blank."""
    try:
        return problem.mark_answers(variants, answers, remarks)
    except INVALID_VARIANT_ERRORS:
        if len(variants) == 1:
            return [{part.name: Mark(Verdict.BLANK, 0.0) for part in problem.parts}]
    rows = zip(variants, answers, remarks, strict=True)
    return [
        _mark_uncounted(problem, [variant], [item_answers], [item_remarks])[0]
        for variant, item_answers, item_remarks in rows
    ]


def store_grades(
    marked: Mapping[int, MarkingResult], edition: int, expected_state: Attempt.State
) -> list[int]:
    """Insert the grades in `marked` for `edition`. Call in a transaction.

    Skip attempts whose revision changed, that are not in `expected_state`, or that already have a grade.
    Return the ids of the unchanged attempts.
    """
    locked = Attempt.objects.filter(pk__in=marked).select_for_update(no_key=True).order_by("pk")
    rows = list(locked.values_list("pk", "state", "revision", "retried_item"))
    unchanged_ids = [
        pk
        for pk, current_state, revision, _ in rows
        if current_state == expected_state and revision == marked[pk].revision
    ]
    current_grades = Grade.objects.filter(attempt__in=unchanged_ids, edition=edition, superseded=False)
    graded_ids = set(current_grades.values_list("attempt", flat=True))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    insert_rows(
        Grade,
        ["attempt", "edition", "points", "marks", "remarks", "parts_for_staff", "superseded", "created_at"],
        (
            (
                pk,
                edition,
                f"{result.points:.2f}",
                orjson.dumps(result.marks).decode(),
                orjson.dumps(result.remarks).decode(),
                result.parts_for_staff,
                False,
                now,
            )
            for pk in unchanged_ids
            if pk not in graded_ids and (result := marked[pk])
        ),
    )
    if retried_item_ids := {pk: item_id for pk, _, _, item_id in rows if item_id}:
        _cache_original_points(retried_item_ids, edition)
    return unchanged_ids


def _cache_original_points(retried_item_ids: Mapping[int, int], edition: int) -> None:
    """Set `original_hundredths` on the grades of the retries in `retried_item_ids` (by attempt id)."""
    points = load_item_points(dict.fromkeys(retried_item_ids.values(), edition))
    rows = [
        (points[item_id].hundredths, pk, edition)
        for pk, item_id in retried_item_ids.items()
        if item_id in points
    ]
    update_rows(Grade, ["original_hundredths"], ["attempt", "edition"], rows)


def lock_edition(quiz_id: int, edition: int) -> bool:
    """Take a shared lock on the quiz until the transaction ends. Return False if `edition` is stale."""
    return lock_shared(Quiz, id=quiz_id, edition=edition)


def grade_submitted(job: Job | None = None) -> None:
    """Grade up to `BATCH_SIZE` submitted attempts of any quiz, and enqueue a job for any remainder."""
    submitted = Attempt.objects.filter(state=Attempt.State.SUBMITTED)
    batch = list(submitted.values_list("quiz", "quiz__edition", "pk", "revision")[:BATCH_SIZE])
    revisions_by_quiz: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for quiz_id, edition, pk, revision in batch:
        revisions_by_quiz[quiz_id, edition][pk] = revision
    all_stored = [grade_attempts(*quiz, revisions) for quiz, revisions in revisions_by_quiz.items()]
    if len(batch) == BATCH_SIZE or not all(all_stored):
        enqueue_grading()


def grade_attempts(quiz_id: int, edition: int, revisions: dict[int, int]) -> bool:
    """Mark the attempts in `revisions` and store their grades.

    Return False if a regrade replaced `edition` meanwhile, so that they must be marked again.
    """
    marked = mark_or_flag(revisions, list_quiz_entries(quiz_id))
    with transaction.atomic():
        if not lock_edition(quiz_id, edition):
            return False
        stored_ids = store_grades(marked, edition, Attempt.State.SUBMITTED)
        Attempt.objects.filter(pk__in=stored_ids).update(state=Attempt.State.GRADED)
    return True


def mark_or_flag(revisions: dict[int, int], entries: Sequence[SlotProblem]) -> dict[int, MarkingResult]:
    """Mark the attempts in `revisions`, isolating failures.

    An attempt that raises an exception is set to `State.FAULT`, which staff see, and blocks no
    other.
    """
    try:
        return mark_attempts(revisions, entries)
    except DatabaseError:
        raise
    except Exception:
        if len(revisions) > 1:
            single_results = (mark_or_flag({pk: revision}, entries) for pk, revision in revisions.items())
            return {pk: marked for result in single_results for pk, marked in result.items()}
        [(pk, revision)] = revisions.items()
        logger.exception("Attempt %d could not be marked", pk)
        failed_attempts = Attempt.objects.filter(pk=pk, revision=revision, state=Attempt.State.SUBMITTED)
        failed_attempts.update(state=Attempt.State.FAULT)
        return {}
