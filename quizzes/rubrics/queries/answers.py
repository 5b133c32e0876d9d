"""The marked and unmarked answers to a rubric's part."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from django.db.models import QuerySet

from engine.api import Verdict
from quizzes.gradebook.queries.hundredths import from_hundredths, to_hundredths
from quizzes.gradebook.queries.marking_queue import list_manual_grading_groups
from quizzes.gradebook.queries.marks import exclude_stale_overrides, filter_active_overrides, scale_override
from quizzes.models import Attempt, AttemptItem, Enrollment, Override, Rubric, SlotProblem
from quizzes.rubrics.queries.rubrics import get_item_ids, reapply_rubric, scale_total


class MarkingRow(NamedTuple):
    attempt_id: int
    entry_id: int
    student_id: int
    points: Decimal | None = None  # None until it is marked
    item_ids: list[str] | None = None  # None unless the rubric gave the points
    author_id: int | None = None


class MarkChange(NamedTuple):
    before: Decimal
    after: Decimal
    answer_count: int


class RubricPreview(NamedTuple):
    changes: list[MarkChange]
    reworded_count: int  # answers whose items change, with the same points
    unchanged_count: int
    typed_count: int  # answers that were marked without the rubric

    @property
    def raised_count(self) -> int:
        return sum(change.answer_count for change in self.changes if change.after > change.before)

    @property
    def lowered_count(self) -> int:
        return sum(change.answer_count for change in self.changes if change.after < change.before)


def select_entries(rubric: Rubric) -> QuerySet[SlotProblem]:
    return SlotProblem.objects.filter(slot=rubric.slot_id, version__problem=rubric.problem_id)


def select_active_marks(rubric: Rubric) -> QuerySet[Override]:
    return Override.objects.filter(
        quiz=rubric.slot.quiz_id,
        item__entry__in=list(select_entries(rubric).values_list("pk", flat=True)),
        part=rubric.part,
        verdict=Verdict.FOR_STAFF,
        ended_at=None,
    )


def list_unmarked_rows(rubric: Rubric, students: QuerySet[Enrollment]) -> list[MarkingRow]:
    entry_ids = set(select_entries(rubric).values_list("pk", flat=True))
    student_ids = dict(Attempt.objects.filter(quiz=rubric.slot.quiz_id).values_list("pk", "enrollment"))
    return [
        MarkingRow(attempt_id, group.entry.pk, student_ids[attempt_id])
        for group in list_manual_grading_groups([rubric.slot.quiz], students)
        if group.entry.pk in entry_ids and (group.part, group.verdict) == (rubric.part, Verdict.FOR_STAFF)
        for attempt_id in group.attempt_ids
        if attempt_id in student_ids
    ]


def list_marked_rows(rubric: Rubric, students: QuerySet[Enrollment], maximum: Decimal) -> list[MarkingRow]:
    """Return the marked answers of `students`, with their points in a part worth `maximum`."""
    marks = select_active_marks(rubric).filter(item__attempt__state=Attempt.State.GRADED)
    rows = filter_active_overrides(marks).values_list(
        *("attempt_id", "entry_id", "enrollment_id", "author_id", "item_id", "part", "answer", "answers"),
        *("points", "out_of", "applied_rubric"),
        named=True,
    )
    student_ids, maximum_hundredths = set(students.values_list("pk", flat=True)), to_hundredths(maximum)
    return [
        MarkingRow(
            row.attempt_id,
            row.entry_id,
            row.enrollment_id,
            from_hundredths(scale_override(row, maximum_hundredths)),
            get_item_ids(row.applied_rubric) if row.applied_rubric else None,
            row.author_id,
        )
        for row in exclude_stale_overrides(rows)
        if row.enrollment_id in student_ids
    ]


def find_previous_item(
    actor: Enrollment, rubric: Rubric, item: AttemptItem, students: QuerySet[Enrollment]
) -> AttemptItem | None:
    """Return the item that `actor` marked before `item`, or their last one if they have not marked `item`."""
    marks = select_active_marks(rubric).filter(author=actor.user_id, enrollment__in=students)
    if own_mark_id := marks.filter(item=item).values_list("pk", flat=True).first():
        marks = marks.filter(pk__lt=own_mark_id)
    previous = marks.order_by("-pk").values("item")[:1]
    return AttemptItem.objects.filter(pk__in=previous).only("attempt", "entry").first()


def preview_rubric_change(edited: Rubric, maximum: Decimal) -> RubricPreview:
    """Return what saving `edited` would do to the marks of a part worth `maximum`."""
    changes: Counter[tuple[Decimal, Decimal]] = Counter()
    reworded_count = unchanged_count = typed_count = 0
    for applied in select_active_marks(edited).values_list("applied_rubric", flat=True):
        if not applied:
            typed_count += 1
            continue
        reapplied = reapply_rubric(edited, applied)
        before, after = scale_total(applied, maximum), scale_total(reapplied, maximum)
        if before != after:
            changes[before, after] += 1
        elif applied != reapplied:
            reworded_count += 1
        else:
            unchanged_count += 1
    rows = [MarkChange(*points, count) for points, count in sorted(changes.items())]
    return RubricPreview(rows, reworded_count, unchanged_count, typed_count)
