"""Compute effective scores, the single calculation behind every page, export, API route and LMS.

Every function reads the edition of the `Quiz` objects passed to it, so a regrade that commits between
two calls cannot mix old and new marks.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone
from numpy.typing import NDArray

from engine.api import Verdict
from quizzes.attempts.queries.release import get_release_status
from quizzes.db.arrays import IntegerArray, build_id_subquery, map_keys, parse_integer_columns
from quizzes.gradebook.queries.closing_times import compute_closing_times
from quizzes.gradebook.queries.curves import apply_curve
from quizzes.gradebook.queries.hundredths import Hundredths, convert_to_points, divide_half_up, to_hundredths
from quizzes.gradebook.queries.lateness import compute_days_late
from quizzes.gradebook.queries.marks import compute_part_maxima, exclude_stale_overrides, scale_override
from quizzes.gradebook.queries.retry_gains import compute_retry_gains
from quizzes.gradebook.queries.score_records import (
    ATTEMPT_COLUMNS,
    OverrideRecord,
    ScoreInputs,
    load_class_score_inputs,
    load_student_score_inputs,
)
from quizzes.models import Attempt, Enrollment, Grade, Override, Quiz, SlotProblem


class ScoreStatus(StrEnum):
    MISSING = "missing"  # not started: no points until it has closed for the student, and then 0
    IN_PROGRESS = "in_progress"
    UNGRADED = "ungraded"  # grading or the review of a scan is pending, or grading failed
    GRADED = "graded"
    EXCUSED = "excused"
    WITHHELD = "withheld"  # only in what a student sees: the marks are not released


STATUS_LABELS = {
    ScoreStatus.MISSING: "Missing",
    ScoreStatus.IN_PROGRESS: "In progress",
    ScoreStatus.UNGRADED: "Not marked yet",
    ScoreStatus.GRADED: "Marked",
    ScoreStatus.EXCUSED: "Excused",
    ScoreStatus.WITHHELD: "Not released yet",
}


class AttemptScore(NamedTuple):
    attempt_id: int
    points: Decimal | None  # after overrides, a retry's cost and the late penalty; None until fully marked
    days_late: int = 0
    retry_gain: Decimal | None = None  # what a retry adds to its attempt; None for a whole attempt

    @property
    def is_retry(self) -> bool:
        return self.retry_gain is not None


class EffectiveScore(NamedTuple):
    status: ScoreStatus
    points: Decimal | None = None
    attempts: Sequence[AttemptScore] = ()  # submitted attempts, oldest first, each followed by its retries
    overridden: bool = False  # staff set the total, or excused the student

    @property
    def label(self) -> str:
        is_unstarted = self.status == ScoreStatus.MISSING and self.points is None
        return "Not started" if is_unstarted else STATUS_LABELS[self.status]

    @property
    def attempt_count(self) -> int:
        return sum(not attempt.is_retry for attempt in self.attempts)

    @property
    def has_retries(self) -> bool:
        return self.attempt_count < len(self.attempts)

    @property
    def is_late(self) -> bool:
        """Whether an attempt, or a retry that adds points, was late."""
        return not self.overridden and any(row.days_late and row.retry_gain != 0 for row in self.attempts)

    @property
    def is_waiting(self) -> bool:
        """Whether an attempt is still unmarked, in which case `points` may change."""
        return not self.overridden and any(attempt.points is None for attempt in self.attempts)


class PartChange(NamedTuple):
    entry_id: int
    part: str
    hundredths: int
    automatic_hundredths: int
    was_waiting: bool


MISSING = EffectiveScore(ScoreStatus.MISSING)
STATUSES = tuple(ScoreStatus)
STATUS_CODES = {status: code for code, status in enumerate(STATUSES)}

Scores = dict[tuple[int, int], EffectiveScore]


class SubmittedAttempts(NamedTuple):
    """Submitted attempts as parallel arrays, sorted by grid cell, attempt number and id."""

    cell: IntegerArray  # row-major index into the grid
    pk: IntegerArray
    number: IntegerArray
    hundredths: Hundredths
    days_late: IntegerArray
    retry_gains: Hundredths  # NaN for a whole attempt


@dataclass
class ScoreGrid:
    """Scores as arrays, with a row for each student and a column for each quiz."""

    student_ids: Sequence[int]
    quizzes: Sequence[Quiz]
    submitted: SubmittedAttempts
    changes: Mapping[int, list[PartChange]]  # by attempt id
    status: NDArray[np.int8]  # values of `STATUS_CODES`
    hundredths: Hundredths
    overridden: NDArray[np.bool_]

    def has_status(self, status: ScoreStatus) -> NDArray[np.bool_]:
        return self.status == STATUS_CODES[status]

    def get_pending_mask(self) -> NDArray[np.bool_]:
        """Return a boolean array of shape (students, quizzes) of `EffectiveScore.is_waiting`."""
        unmarked = np.zeros_like(self.overridden)
        unmarked.put(self.submitted.cell[np.isnan(self.submitted.hundredths)], True)
        return unmarked & ~self.overridden

    def fill_missing_with_zero(self) -> None:
        """Set each MISSING score to a graded 0."""
        missing = self.has_status(ScoreStatus.MISSING)
        self.status[missing], self.hundredths[missing] = STATUS_CODES[ScoreStatus.GRADED], 0

    def count_closed_work_as_zero(self, students: QuerySet[Enrollment]) -> None:
        """Give 0 points to each MISSING score that has closed for its student, who is one of `students`."""
        has_closed = (
            compute_closing_times(self.quizzes, students, self.student_ids) <= timezone.now().timestamp()
        )
        self.hundredths[self.has_status(ScoreStatus.MISSING) & has_closed] = 0

    def list_points(self, status_labels: Mapping[ScoreStatus, Any]) -> list[list[Any]]:
        """Return each row's Decimal points. A cell without points has its `status_labels` entry or None."""
        points = convert_to_points(self.hundredths)
        for status, label in status_labels.items():
            points[self.has_status(status) & np.isnan(self.hundredths)] = label
        return points.tolist()

    def list_attempt_scores(self) -> list[Sequence[AttemptScore]]:
        """Return the submitted attempts of each cell, in row-major order."""
        cell, pks, _, hundredths, days, gains = self.submitted
        fields = pks.tolist(), convert_to_points(hundredths), days.tolist(), convert_to_points(gains)
        attempt_scores = list(map(AttemptScore, *fields, strict=False))
        bounds = cell.searchsorted(np.arange(self.status.size + 1)).tolist()
        return [attempt_scores[start:end] or () for start, end in pairwise(bounds)]

    def build_scores(self) -> Scores:
        """Return the scores by (enrollment id, quiz id), omitting those that equal `MISSING`."""
        missing = STATUS_CODES[ScoreStatus.MISSING]
        return {
            pair: EffectiveScore(STATUSES[code], points, attempts, overridden)
            for pair, code, points, attempts, overridden in zip(
                product(self.student_ids, [quiz.pk for quiz in self.quizzes]),
                self.status.ravel().tolist(),
                convert_to_points(self.hundredths.ravel()),
                self.list_attempt_scores(),
                self.overridden.ravel().tolist(),
                strict=True,
            )
            if code != missing or points is not None
        }


def load_quiz_snapshots(quizzes: QuerySet[Quiz]) -> list[Quiz]:
    """Load `quizzes` with the slots and entries of their editions, retrying after a concurrent regrade."""
    while True:
        loaded = list(quizzes.select_related("course").prefetch_related("slots__entries"))
        if {(quiz.pk, quiz.edition) for quiz in loaded} == set(quizzes.values_list("pk", "edition")):
            return loaded


def get_entries_by_id(quizzes: Sequence[Quiz]) -> dict[int, SlotProblem]:
    prefetch_related_objects(quizzes, "slots__entries")
    return {entry.pk: entry for quiz in quizzes for slot in quiz.slots.all() for entry in slot.entries.all()}


def build_score_grid(
    quizzes: Sequence[Quiz],
    students: QuerySet[Enrollment],
    ids: Sequence[int] | None = None,
    *,
    with_missing: bool = True,
) -> ScoreGrid:
    """Return a grid with a row for each of `ids`, which are ids of `students`.

    With `with_missing`, work that closed unstarted has 0 points, and `ids` defaults to all `students`.
    Without it, `ids` defaults to those who have an attempt or a score override.
    """
    if ids is None and with_missing:
        ids = list(students.values_list("pk", flat=True))
    grid = _compute_score_grid(quizzes, load_class_score_inputs(quizzes, students, len(ids or ())), ids)
    if with_missing:
        grid.count_closed_work_as_zero(students)
    return grid


def _compute_score_grid(quizzes: Sequence[Quiz], inputs: ScoreInputs, ids: Sequence[int] | None) -> ScoreGrid:
    columns = {quiz.pk: column for column, quiz in enumerate(quizzes)}
    student, quiz_id, number, pk, is_open, earned, pending_counts, is_past_due, *other_columns = (
        parse_integer_columns(inputs.attempts, len(ATTEMPT_COLUMNS))
    )
    retried_item, retry_cost, cached_original, is_in_review = other_columns
    overrides = exclude_stale_overrides(map(OverrideRecord._make, inputs.overrides))
    decisions = [decision for decision in overrides if decision.kind != Override.Kind.PART]
    past_due = set(quiz_id[is_past_due == 1].tolist())
    lateness = (
        compute_days_late(quizzes, inputs.student_filter, inputs.accommodations, past_due) if len(pk) else {}
    )

    if ids is None:
        ids = sorted({*student.tolist(), *(decision.enrollment_id for decision in decisions)})
    rows = {student_id: row for row, student_id in enumerate(ids)}
    row, column = map_keys(student, rows, -1), map_keys(quiz_id, columns)
    cell, days = row * len(quizzes) + column, map_keys(pk, lateness)
    changes = compute_part_changes(quizzes, overrides)
    marked = _apply_part_changes(pk, earned, pending_counts, changes)
    penalty = np.array([quiz.late_penalty for quiz in quizzes])[column]
    kept_percents = np.maximum(0, 100 - days * penalty)
    hundredths = divide_half_up(divide_half_up(marked * (100 - retry_cost), 100) * kept_percents, 100)
    indices = np.flatnonzero((row >= 0) & (is_open == 0) & (is_in_review == 0))
    indices = indices[np.lexsort((pk[indices], number[indices], cell[indices]))]
    retry_gains = compute_retry_gains(
        quizzes,
        pks=pk[indices],
        cells=cell[indices],
        numbers=number[indices],
        cached_originals=cached_original[indices],
        retried_item_ids=retried_item[indices],
        hundredths=hundredths[indices],
        kept_percents=kept_percents[indices],
        changes=changes,
    )
    submitted = SubmittedAttempts(
        cell[indices], pk[indices], number[indices], hundredths[indices], days[indices], retry_gains
    )

    shape = len(ids), len(quizzes)
    status = np.full(shape, STATUS_CODES[ScoreStatus.MISSING], np.int8)
    grid = ScoreGrid(ids, quizzes, submitted, changes, status, np.full(shape, np.nan), np.zeros(shape, bool))
    cells, counted = _aggregate_attempts(quizzes, submitted)
    status.put(cell[(row >= 0) & (is_in_review == 1)], STATUS_CODES[ScoreStatus.UNGRADED])
    status.put(cell[(row >= 0) & (is_in_review == 0)], STATUS_CODES[ScoreStatus.IN_PROGRESS])
    status.put(
        cells,
        np.where(np.isnan(counted), STATUS_CODES[ScoreStatus.UNGRADED], STATUS_CODES[ScoreStatus.GRADED]),
    )
    grid.hundredths.put(cells, counted)
    curved_columns = [index for index, quiz in enumerate(quizzes) if quiz.curve != Quiz.Curve.NONE]
    if curved_columns or any(decision.points for decision in decisions):
        prefetch_related_objects(quizzes, "slots")
    for index in curved_columns:
        grid.hundredths[:, index] = apply_curve(quizzes[index], grid.hundredths[:, index])
    for decision in decisions:
        if decision.enrollment_id in rows:
            cell_index = rows[decision.enrollment_id], columns[decision.quiz_id]
            status[cell_index] = STATUS_CODES[
                ScoreStatus.EXCUSED if decision.kind == Override.Kind.EXCUSE else ScoreStatus.GRADED
            ]
            grid.hundredths[cell_index] = _scale_set_score(decision, quizzes[cell_index[1]])
            grid.overridden[cell_index] = True
    return grid


def _scale_set_score(decision: OverrideRecord, quiz: Quiz) -> float:
    """Return the same share of the current maximum of `quiz`, in hundredths, or NaN for an excusal."""
    if decision.points is None:
        return np.nan
    return scale_override(decision, to_hundredths(quiz.max_points)) if decision.points else 0


def compute_effective_scores(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], *, with_missing: bool = False
) -> Scores:
    """Return the scores by (enrollment id, quiz id). Only `with_missing` includes missing work's 0."""
    return build_score_grid(quizzes, students, with_missing=with_missing).build_scores()


def compute_attempt_based_scores(quiz: Quiz, students: QuerySet[Enrollment]) -> dict[int, int]:
    """Return each marked score in hundredths by enrollment id, ignoring staff-set scores and excusals."""
    grid = build_score_grid([quiz], students, with_missing=False)
    rows, scores = _aggregate_attempts([quiz], grid.submitted)
    scores = apply_curve(quiz, scores)
    return {
        grid.student_ids[row]: int(score)
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
        if not np.isnan(score)
    }


def compute_effective_score(quiz: Quiz, student: Enrollment) -> EffectiveScore:
    inputs = load_student_score_inputs(quiz, student)
    grid = _compute_score_grid([quiz], inputs, [student.pk])
    if grid.has_status(ScoreStatus.MISSING).any():  # building the queryset would slow every review page
        grid.count_closed_work_as_zero(Enrollment.objects.filter(pk=student.pk))
    return grid.build_scores().get((student.pk, quiz.pk), MISSING)


def get_score_decision(attempt: Attempt) -> EffectiveScore | None:
    """Return the score that replaces the marks of `attempt`, if staff set one or excused its student."""
    score = compute_effective_score(attempt.quiz, attempt.enrollment)
    return score if score.overridden else None


def compute_attempt_score(attempt: Attempt) -> AttemptScore:
    attempt_scores = compute_effective_score(attempt.quiz, attempt.enrollment).attempts
    return next(
        (score for score in attempt_scores if score.attempt_id == attempt.pk), AttemptScore(attempt.pk, None)
    )


def compute_released_scores(quizzes: Sequence[Quiz], student: Enrollment) -> dict[int, EffectiveScore]:
    """Return the scores of `student` by quiz id, with unreleased points redacted."""
    scores = build_score_grid(quizzes, Enrollment.objects.filter(pk=student.pk), [student.pk]).build_scores()
    return {
        quiz.pk: redact_unreleased_score(quiz, scores.get((student.pk, quiz.pk), MISSING)) for quiz in quizzes
    }


def redact_unreleased_score(quiz: Quiz, score: EffectiveScore) -> EffectiveScore:
    if (score.attempts or score.points is not None) and not get_release_status(quiz).marks:
        status = (
            score.status
            if score.status in (ScoreStatus.EXCUSED, ScoreStatus.MISSING)
            else ScoreStatus.WITHHELD
        )
        return EffectiveScore(
            status,
            None,
            [
                attempt._replace(points=None, retry_gain=attempt.retry_gain and Decimal(0))
                for attempt in score.attempts
            ],
        )
    return score


def is_counted_in_total(quiz: Quiz) -> bool:
    return quiz.kind != Quiz.Kind.PRACTICE


def compute_part_changes(quizzes: Sequence[Quiz], overrides: Iterable[Any]) -> dict[int, list[PartChange]]:
    """Return the part changes made by the effective `overrides`, by graded attempt id."""
    by_attempt = defaultdict(list)
    for row in overrides:
        if row.item_id:
            by_attempt[row.attempt_id].append(row)
    if not by_attempt:
        return {}
    entries, editions = get_entries_by_id(quizzes), {quiz.pk: quiz.edition for quiz in quizzes}
    grades = Grade.objects.filter(
        attempt__in=build_id_subquery(by_attempt), edition__in=set(editions.values()), superseded=False
    )
    maxima, changes = {}, defaultdict(list)
    for attempt_id, edition, marks in grades.values_list("attempt", "edition", "marks").iterator():
        for row in by_attempt[attempt_id]:
            entry_id = row.entry_id
            if edition != editions[row.quiz_id] or not entries[entry_id].slot.is_marked:
                continue
            if entry_id not in maxima:
                maxima[entry_id] = compute_part_maxima(entries[entry_id])
            if row.part not in maxima[entry_id]:  # the problem was replaced after a reopening
                continue
            earned, verdict, _ = marks[str(entry_id)][row.part]
            override_hundredths = scale_override(row, maxima[entry_id][row.part])
            changes[attempt_id].append(
                PartChange(
                    entry_id,
                    row.part,
                    override_hundredths,
                    to_hundredths(earned),
                    verdict == Verdict.FOR_STAFF,
                )
            )
    return changes


def _apply_part_changes(
    pks: IntegerArray,
    earned: IntegerArray,
    pending_counts: IntegerArray,
    changes: Mapping[int, list[PartChange]],
) -> Hundredths:
    """Return each attempt's hundredths after `changes`, or NaN if any part awaits manual grading."""
    gained = {
        pk: sum(change.hundredths - change.automatic_hundredths for change in attempt_changes)
        for pk, attempt_changes in changes.items()
    }
    resolved_counts = {
        pk: sum(change.was_waiting for change in attempt_changes) for pk, attempt_changes in changes.items()
    }
    return np.where(pending_counts > map_keys(pks, resolved_counts), np.nan, earned + map_keys(pks, gained))


def _aggregate_attempts(
    quizzes: Sequence[Quiz], attempts: SubmittedAttempts
) -> tuple[IntegerArray, Hundredths]:
    """Return the cell indices of `attempts` and each cell's score under its quiz's counting rule.

    An attempt includes the gains of its retries. An unmarked attempt makes the score NaN only if it could
    lower the score.
    """
    whole = np.flatnonzero(np.isnan(attempts.retry_gains))
    cells, first, count = np.unique(attempts.cell[whole], return_index=True, return_counts=True)
    hundredths = attempts.hundredths[whole] + np.add.reduceat(np.nan_to_num(attempts.retry_gains), whole)
    by_rule = {
        Quiz.Counted.FIRST.value: hundredths[first],
        Quiz.Counted.LATEST.value: hundredths[first + count - 1],
        Quiz.Counted.BEST.value: np.fmax.reduceat(hundredths, first),
        Quiz.Counted.AVERAGE.value: divide_half_up(np.add.reduceat(hundredths, first), count.astype(float)),
    }
    rules = np.array([list(by_rule).index(quiz.counted) for quiz in quizzes], int)
    return cells, rules[cells % len(quizzes)].choose(list(by_rule.values()))
