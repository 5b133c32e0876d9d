"""Preview, apply and undo a regrade.

The preview writes all grades to an inactive edition. Applying and undoing only switch the quiz's
edition, after grading the attempts submitted in the meantime.
"""

from contextlib import suppress
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from engine.api import INVALID_VARIANT_ERRORS
from quizzes.accounts.services import audit
from quizzes.attempts.services import grading
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Grade, Job, Quiz, Regrade, Role, SlotProblem
from quizzes.models.regrades import MarkingRules
from quizzes.regrades.queries.comparison import (
    RegradeComparison,
    RegradeScoreChange,
    compare_scores,
    count_directions,
    list_low_staff_marks,
)
from quizzes.regrades.services import marking_rules

# Large enough to amortize NumPy's overhead, and small enough to bound memory use.
ATTEMPTS_PER_CHUNK = 5000
ITEMS_PER_CHUNK = 20_000
GRADES_PER_WRITE = 2000  # so that a student's save never waits long for SQLite
MAX_ITEMS_IN_REQUEST = 2000  # a preview with more ungraded items is refreshed by a job

State = Regrade.State


@transaction.atomic
def create_regrade(
    actor: Enrollment,
    quiz: Quiz,
    rules: MarkingRules | None = None,
    *,
    never_lower: bool = False,
    reason: str = "",
    apply: bool = False,
) -> Regrade:
    """Create a regrade and enqueue its preview. With `apply`, the job also applies it.

    If `rules` is None, regrade by the current rules.
    """
    quiz = Quiz.objects.select_for_update(no_key=True).get(pk=quiz.pk)
    if quiz.is_mastery:
        raise BusinessRuleError("A mastery assignment cannot be regraded. Set a student's score instead.")
    before = marking_rules.get_current_rules(quiz.pk)
    rules = rules or before
    marking_rules.check_rules(quiz.pk, rules, never_lower=never_lower)
    for stale in quiz.regrades.filter(state=State.PREVIEW).defer("changes"):
        discard_regrade(stale)
    regrade = Regrade.objects.create(
        quiz=quiz,
        edition=(quiz.regrades.aggregate(last=Max("edition"))["last"] or 0) + 1,
        base_edition=quiz.edition,
        before=before,
        after=rules,
        never_lower=never_lower,
        reason=reason,
        author=actor.user,
    )
    _enqueue_regrade_job(actor, regrade, "regrade", "Regrade", apply=apply)
    return regrade


@transaction.atomic
def apply_regrade(actor: Enrollment, regrade: Regrade) -> Job:
    regrade = _lock_regrade(regrade)
    if not _is_applicable(regrade):
        raise BusinessRuleError("The grades have changed since this preview. Start a new regrade.")
    if regrade.job and regrade.job.state != Job.State.DONE:
        raise BusinessRuleError("Its last step has not finished.")
    return _enqueue_regrade_job(actor, regrade, "regrade_switch", "Apply the regrade of", undo=False)


@transaction.atomic
def undo_regrade(actor: Enrollment, regrade: Regrade) -> Job:
    regrade = _lock_regrade(regrade)
    if regrade.quiz.edition != regrade.edition:
        raise BusinessRuleError("Only the regrade that is in force can be undone.")
    return _enqueue_regrade_job(actor, regrade, "regrade_switch", "Undo the regrade of", undo=True)


@transaction.atomic
def discard_regrade(regrade: Regrade) -> None:
    regrade = _lock_regrade(regrade)
    if regrade.state != State.PREVIEW:
        raise BusinessRuleError("Only a regrade that was never applied can be discarded.")
    Regrade.objects.filter(pk=regrade.pk).update(state=State.DISCARDED, changes=[])
    if regrade.job:
        job_queue.cancel_job(regrade.job)
    job_queue.enqueue_job("regrade_discard", {"regrade": regrade.pk})


def get_comparison(actor: Enrollment, regrade: Regrade) -> RegradeComparison:
    """Return what `regrade` does to scores: as of now while it can be applied, and otherwise as it did.

    Attempts submitted since the preview are graded first, by a job above `MAX_ITEMS_IN_REQUEST` items.
    """
    before, after = _build_quizzes(regrade)
    is_idle = regrade.job is None or regrade.job.state == Job.State.DONE
    if is_idle and _is_applicable(regrade):
        is_updated = False
        if (
            _get_attempts_without_grade(regrade.quiz, regrade.edition).count() * after.problem_count
            <= MAX_ITEMS_IN_REQUEST
        ):
            with suppress(*INVALID_VARIANT_ERRORS):  # the job then fails on it too, and reports the cause
                _update_comparison(regrade, before, after)
                is_updated = True
        if not is_updated:
            _restart_preview(actor, regrade)
    maxima = float(before.max_points), float(after.max_points)
    is_current = is_idle and (_is_applicable(regrade) or regrade.quiz.edition == regrade.edition)
    return RegradeComparison(
        *maxima,
        changes=[RegradeScoreChange(pk, old, new, *maxima) for pk, old, new in regrade.changes],
        low_staff_marks=list_low_staff_marks(before, after, _get_students(regrade)) if is_current else [],
    )


def require_same_decreases(actor: Enrollment, regrade: Regrade, seen_digest: str) -> None:
    """Raise `BusinessRuleError` if the scores that `regrade` lowers no longer match `seen_digest`."""
    if get_comparison(actor, regrade).decreases_digest != seen_digest:
        raise BusinessRuleError(
            "Nothing was applied: work or marks have changed since you opened the preview, "
            "and so have the scores that fall. Look at it again."
        )


def run_preview(job: Job) -> dict[str, Any] | None:
    regrade = _load_job_regrade(job)
    ids = list(_get_attempts_without_grade(regrade.quiz, regrade.edition).values_list("pk", flat=True))
    chunk_size = _compute_chunk_size(regrade.quiz)
    chunks = (ids[start : start + chunk_size] for start in range(0, len(ids), chunk_size))
    if job_queue.split_job(
        job, "regrade_chunk", ({"regrade": regrade.pk, "attempts": chunk} for chunk in chunks)
    ):
        return None
    _mark_failed_attempts(regrade)
    summary = _update_comparison(regrade, *_build_quizzes(regrade))
    if job.payload["apply"]:
        _switch_edition(job, regrade, undo=False)
    return summary


def run_chunk(job: Job) -> None:
    regrade = _load_job_regrade(job)
    attempts = Attempt.objects.filter(pk__in=job.payload["attempts"])
    _mark_attempts(regrade, dict(attempts.values_list("pk", "revision")), undo=False)


def run_switch(job: Job) -> None:
    regrade = _load_job_regrade(job)
    if not job.payload["undo"] and _is_applicable(regrade):
        _update_comparison(regrade, *_build_quizzes(regrade))
    _backfill_grades(regrade, undo=job.payload["undo"])
    _switch_edition(job, regrade, undo=job.payload["undo"])


def run_discard(job: Job) -> None:
    regrade = Regrade.objects.filter(pk=job.payload["regrade"]).first()
    if regrade is None:  # the quiz was rearranged meanwhile
        return
    discarded_grades = Grade.objects.filter(attempt__quiz=regrade.quiz_id, edition=regrade.edition)
    while batch := list(discarded_grades.values_list("pk", flat=True)[:GRADES_PER_WRITE]):
        Grade.objects.filter(pk__in=batch).delete()


def _enqueue_regrade_job(actor: Enrollment, regrade: Regrade, kind: str, verb: str, **payload: bool) -> Job:
    regrade.job = job_queue.enqueue_job(
        kind,
        {"regrade": regrade.pk, **payload},
        course_id=actor.course_id,
        started_by=actor.user,
        title=f"{verb} {regrade.quiz.title}",
        link=regrade.get_absolute_url(),
    )
    regrade.save(update_fields=["job"])
    return regrade.job


def _lock_regrade(regrade: Regrade) -> Regrade:
    """Lock the quiz of `regrade`, which serializes all changes to its editions, and reload `regrade`."""
    Quiz.objects.select_for_update(no_key=True).get(pk=regrade.quiz_id)
    return Regrade.objects.defer("changes").select_related("quiz__course", "job").get(pk=regrade.pk)


def _load_job_regrade(job: Job) -> Regrade:
    regrade = Regrade.objects.defer("changes").select_related("quiz__course").get(pk=job.payload["regrade"])
    if regrade.state == State.DISCARDED:
        raise BusinessRuleError("This regrade was discarded.")
    return regrade


def _compute_chunk_size(quiz: Quiz) -> int:
    problem_count = sum(slot.pick for slot in quiz.slots.all()) or 1
    return max(1, min(ATTEMPTS_PER_CHUNK, ITEMS_PER_CHUNK // problem_count))


def _get_attempts_without_grade(
    quiz: Quiz, edition: int, state: Attempt.State = Attempt.State.GRADED
) -> QuerySet[Attempt]:
    grades = Grade.objects.filter(attempt=OuterRef("pk"), edition=edition, superseded=False)
    return quiz.attempts.filter(~Exists(grades), state=state).order_by("pk")


def _get_target_edition(regrade: Regrade, undo: bool) -> tuple[int, list[SlotProblem]]:
    edition, rules = (regrade.base_edition, regrade.before) if undo else (regrade.edition, regrade.after)
    return edition, marking_rules.build_entries_with_rules(regrade.quiz_id, rules)


def _mark_attempts(regrade: Regrade, revisions: dict[int, int], *, undo: bool) -> None:
    edition, entries = _get_target_edition(regrade, undo)
    # The earlier rules may be those under which an attempt could not be marked.
    marked = (grading.mark_or_flag if undo else grading.mark_attempts)(revisions, entries)
    if regrade.never_lower and not undo:
        earlier = Grade.objects.filter(attempt__in=marked, edition=regrade.base_edition, superseded=False)
        for pk, old_marks in earlier.values_list("attempt", "marks"):
            for entry, parts in marked[pk].marks.items():
                for part, old in old_marks.get(entry, {}).items():
                    if part in parts:
                        parts[part] = max(parts[part], old, key=lambda mark: mark[0])
    for batch in batched(marked.items(), GRADES_PER_WRITE):
        with transaction.atomic():
            grading.store_grades(dict(batch), edition, Attempt.State.GRADED)


def _backfill_grades(regrade: Regrade, *, undo: bool) -> None:
    ungraded = _get_attempts_without_grade(regrade.quiz, regrade.base_edition if undo else regrade.edition)
    chunk_size = _compute_chunk_size(regrade.quiz)
    last_id = 0
    while revisions := dict(ungraded.filter(pk__gt=last_id).values_list("pk", "revision")[:chunk_size]):
        _mark_attempts(regrade, revisions, undo=undo)
        last_id = max(revisions)


def _mark_failed_attempts(regrade: Regrade) -> None:
    """Mark the attempts whose marking failed, so that the preview shows those that the regrade repairs."""
    failed = _get_attempts_without_grade(regrade.quiz, regrade.edition, Attempt.State.FAULT)
    if revisions := dict(failed.values_list("pk", "revision")):
        marked = grading.mark_or_flag(revisions, _get_target_edition(regrade, undo=False)[1])
        with transaction.atomic():
            grading.store_grades(marked, regrade.edition, Attempt.State.FAULT)


def _update_comparison(regrade: Regrade, before: Quiz, after: Quiz) -> dict[str, int]:
    """Mark what the new edition lacks, store how scores change, and return the count of each direction."""
    _backfill_grades(regrade, undo=False)
    changes, unchanged = compare_scores(before, after, _get_students(regrade))
    rows = [list(change[:3]) for change in changes]
    if (rows, unchanged) != (regrade.changes, regrade.unchanged):
        regrade.changes, regrade.unchanged = rows, unchanged
        # Once it is applied or discarded, a slower request must not overwrite the record.
        Regrade.objects.filter(pk=regrade.pk, state=regrade.state).update(changes=rows, unchanged=unchanged)
    return count_directions(changes) | {"unchanged": unchanged}


@transaction.atomic
def _restart_preview(actor: Enrollment, regrade: Regrade) -> None:
    if _lock_regrade(regrade).job_id == regrade.job_id:  # otherwise another request has started a job
        _enqueue_regrade_job(actor, regrade, "regrade", "Regrade", apply=False)


def _is_applicable(regrade: Regrade) -> bool:
    return regrade.state in (State.PREVIEW, State.UNDONE) and regrade.quiz.edition == regrade.base_edition


def _build_quizzes(regrade: Regrade) -> tuple[Quiz, Quiz]:
    """Return the quiz under the rules and edition from before `regrade`, and under those from after."""
    return (
        marking_rules.build_quiz_with_rules(regrade.quiz_id, regrade.before, regrade.base_edition),
        marking_rules.build_quiz_with_rules(regrade.quiz_id, regrade.after, regrade.edition),
    )


def _get_students(regrade: Regrade) -> QuerySet[Enrollment]:
    return regrade.quiz.course.enrollments.filter(role=Role.STUDENT, dropped=False)


@transaction.atomic
def _switch_edition(job: Job, regrade: Regrade, *, undo: bool) -> None:
    regrade = _lock_regrade(regrade)
    quiz = regrade.quiz
    edition, entries = _get_target_edition(regrade, undo)
    if quiz.edition == edition:
        return
    if regrade.state == State.DISCARDED or quiz.edition not in (regrade.base_edition, regrade.edition):
        raise BusinessRuleError("The grades have changed since this preview. Start a new regrade.")
    if not job_queue.has_lease(job):
        return
    # Graders wait on the lock that this holds, so after this no attempt lacks a grade.
    _backfill_grades(regrade, undo=undo)
    marking_rules.save_rules(entries)
    Quiz.objects.filter(pk=quiz.pk).update(edition=edition, updated_at=timezone.now())
    Regrade.objects.filter(pk=regrade.pk).update(state=State.UNDONE if undo else State.APPLIED)
    if undo:
        _get_attempts_without_grade(quiz, edition).update(state=Attempt.State.FAULT)
    if quiz.attempts.filter(state=Attempt.State.FAULT).update(state=Attempt.State.SUBMITTED):
        grading.enqueue_grading()
    changes = "; ".join(marking_rules.describe_changes(quiz.pk, regrade.before, regrade.after))
    summary = f"{'Undid' if undo else 'Applied'} regrade {regrade.edition} ({changes or 'no rule changed'})."
    # Unsaved instance: the job's author may have left the course or been erased.
    actor = Enrollment(course=quiz.course, user_id=job.started_by_id)
    audit.record_event(actor, f"{summary} {regrade.reason}".strip(), quiz=quiz)
