"""Compare a quiz's scores under two editions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import StrEnum
from hashlib import sha256
from math import isnan
from typing import Any, NamedTuple

from django.db.models import QuerySet

from engine.api import Verdict
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.hundredths import from_hundredths, to_hundredths
from quizzes.gradebook.queries.marks import list_effective_overrides, scale_override
from quizzes.gradebook.queries.rows import iter_student_batches
from quizzes.gradebook.queries.scores import (
    build_score_grid,
    compute_attempt_based_scores,
    compute_part_changes,
    get_entries_by_id,
)
from quizzes.models import Enrollment, Override, Quiz

ROUNDING_ERROR = 0.005  # of a score, in points


class ChangeDirection(StrEnum):
    """How one score changes. Previews list them in this order."""

    FELL = "fell"
    UNMARKED = "unmarked"
    MARKED = "marked"
    ROSE = "rose"
    RESCALED = "rescaled"  # other points, the same percentage


class RegradeScoreChange(NamedTuple):
    """A score before and after a regrade. None means unmarked."""

    enrollment_id: int
    before: float | None
    after: float | None
    max_before: float
    max_after: float

    @property
    def percent_before(self) -> float | None:
        return _compute_percent(self.before, self.max_before)

    @property
    def percent_after(self) -> float | None:
        return _compute_percent(self.after, self.max_after)

    @property
    def point_change(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def percent_change(self) -> float:
        if self.percent_before is None or self.percent_after is None:
            return 0
        return self.percent_after - self.percent_before

    @property
    def direction(self) -> ChangeDirection | None:
        """Return None if the score is unchanged. Scores out of different maxima compare by percentage."""
        if (self.before is None) != (self.after is None):
            return ChangeDirection.MARKED if self.before is None else ChangeDirection.UNMARKED
        tolerance = 0.0
        if self.max_before != self.max_after and self.max_before and self.max_after:
            tolerance = 100 * ROUNDING_ERROR * (1 / self.max_before + 1 / self.max_after)
        if abs(self.percent_change) > tolerance:
            return ChangeDirection.ROSE if self.percent_change > 0 else ChangeDirection.FELL
        return None if self.before == self.after else ChangeDirection.RESCALED


class LowStaffMark(NamedTuple):
    """A mark or score set by staff that a regrade leaves below the automatic one."""

    enrollment_id: int
    attempt_id: int | None  # None for a whole score
    label: str
    staff_points: Decimal
    automatic_points: Decimal


class RegradeComparison(NamedTuple):
    max_before: float
    max_after: float
    changes: list[RegradeScoreChange]
    low_staff_marks: list[LowStaffMark]

    @property
    def counts(self) -> dict[str, int]:
        return count_directions(self.changes)

    @property
    def decreases_digest(self) -> str:
        """Return a short hash of the scores that fall."""
        decreases = [change for change in self.changes if change.direction == ChangeDirection.FELL]
        return sha256(repr(decreases).encode()).hexdigest()[:16]


def compare_scores(
    before: Quiz, after: Quiz, students: QuerySet[Enrollment]
) -> tuple[list[RegradeScoreChange], int]:
    """Return the scores of `students` that change, largest decrease first, and the count of the others."""
    maxima = float(before.max_points), float(after.max_points)
    scores = []
    for ids, batch in iter_student_batches(list(students.values_list("pk", flat=True)), [before]):
        columns = (
            [None if isnan(hundredths) else hundredths / 100 for hundredths in grid.hundredths[:, 0].tolist()]
            for grid in (build_score_grid([quiz], batch, ids, with_missing=False) for quiz in (before, after))
        )
        scores += [
            RegradeScoreChange(pk, old, new, *maxima)
            for pk, old, new in zip(ids, *columns, strict=True)
            if old is not None or new is not None
        ]
    ranks = {direction: rank for rank, direction in enumerate(ChangeDirection)}
    changes = sorted(
        (ranks[direction], score.percent_change, score) for score in scores if (direction := score.direction)
    )
    return [score for _, _, score in changes], len(scores) - len(changes)


def count_directions(changes: Iterable[RegradeScoreChange]) -> dict[str, int]:
    counts = Counter(change.direction for change in changes)
    return {direction.value: counts[direction] for direction in ChangeDirection}


def list_low_staff_marks(before: Quiz, after: Quiz, students: QuerySet[Enrollment]) -> list[LowStaffMark]:
    """Return the overrides that the change from `before` to `after` leaves below the automatic mark."""
    overrides = Override.objects.filter(quiz=after, enrollment__in=students).order_by("enrollment", "pk")
    # The engine gives text answers 0 points, so their overrides cannot be below the automatic mark.
    rows = list_effective_overrides(overrides.exclude(verdict=Verdict.FOR_STAFF))
    return [*_find_low_scores(before, after, rows), *_find_low_part_marks(before, after, rows)]


def _find_low_scores(before: Quiz, after: Quiz, overrides: list[Override]) -> Iterator[LowStaffMark]:
    set_scores = {row.enrollment_id: row for row in overrides if row.kind == Override.Kind.TOTAL}
    if not set_scores:
        return
    students = Enrollment.objects.filter(pk__in=set_scores)
    old_scores, new_scores = (compute_attempt_based_scores(quiz, students) for quiz in (before, after))
    maxima = float(before.max_points), float(after.max_points)
    for pk, automatic in new_scores.items():
        row, old = set_scores[pk], old_scores.get(pk)
        staff = scale_override(row, to_hundredths(after.max_points)) if row.points else 0
        change = RegradeScoreChange(pk, old and old / 100, automatic / 100, *maxima)
        if staff < automatic and change.direction in (ChangeDirection.ROSE, ChangeDirection.MARKED):
            yield LowStaffMark(pk, None, "The whole score", *map(from_hundredths, (staff, automatic)))


def _find_low_part_marks(before: Quiz, after: Quiz, overrides: list[Any]) -> Iterator[LowStaffMark]:
    enrollment_ids = {row.attempt_id: row.enrollment_id for row in overrides if row.item_id}
    old_changes, entries = compute_part_changes([before], overrides), get_entries_by_id([after])
    for attempt_id, changes in compute_part_changes([after], overrides).items():
        old_by_part = {(old.entry_id, old.part): old for old in old_changes.get(attempt_id, ())}
        for new in changes:
            old = old_by_part.get((new.entry_id, new.part))
            # Staff who lowered a mark on purpose had already seen the automatic one above theirs.
            if new.hundredths < new.automatic_hundredths and not (
                old and old.hundredths < old.automatic_hundredths
            ):
                problem = get_marking_problem(entries[new.entry_id])
                label = next(part.label for part in problem.parts if part.name == new.part)
                points = map(from_hundredths, (new.hundredths, new.automatic_hundredths))
                yield LowStaffMark(
                    enrollment_ids[attempt_id], attempt_id, f"{problem.spec.title}: {label}", *points
                )


def _compute_percent(points: float | None, maximum: float) -> float | None:
    return 100 * points / maximum if points is not None and maximum else None
