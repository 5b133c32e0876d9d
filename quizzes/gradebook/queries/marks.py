"""The effective mark of each part: the engine's mark, or the override that replaces it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from engine.api import Part, Remarks, Verdict
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.banks.queries.points import allocate_hundredths
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.gradebook.queries.hundredths import divide_half_up, from_hundredths, to_hundredths
from quizzes.models import Attempt, AttemptItem, Grade, Override, SlotProblem


class PartMark(NamedTuple):
    part: Part
    points: Decimal | None  # None while a text answer awaits manual grading
    maximum: Decimal
    verdict: Verdict  # the engine's, also under an override
    mistake: str | None
    override: Override | None = None  # its `reason` is visible only to staff
    is_fixed: bool = False  # no override can change it

    @property
    def comment(self) -> str:
        """The override's comment for the student, or an empty string."""
        return self.override.comment if self.override else ""


class ItemMarks(dict[str, PartMark]):
    """The marks of one item by part name, in the problem's part order."""

    remarks: Remarks | None = None


AttemptMarks = dict[int, ItemMarks]  # by item position


def list_effective_overrides(overrides: QuerySet[Override]) -> list[Any]:
    """Return the `overrides` that are active and whose answer has not changed after a reopening.

    Each is annotated with the `attempt_id` and `entry_id` of its item.
    """
    return exclude_stale_overrides(filter_active_overrides(overrides))


def filter_active_overrides(overrides: QuerySet[Override]) -> QuerySet[Any]:
    return overrides.filter(ended_at=None).annotate(
        answers=F("item__answers"), attempt_id=F("item__attempt"), entry_id=F("item__entry")
    )


def exclude_stale_overrides(rows: Iterable[Any]) -> list[Any]:
    """Return the `rows` of `filter_active_overrides`, without part overrides whose answer changed."""
    return [row for row in rows if row.item_id is None or row.answers.get(row.part, "") == row.answer]


def compute_part_maxima(entry: SlotProblem) -> dict[str, int]:
    """Return the maximum of each part of `entry` in hundredths of a point, by part name."""
    return allocate_hundredths(entry.slot.worth, get_marking_problem(entry).parts)


def scale_override(override: Any, maximum: int) -> int:
    """Return the points of `override` scaled to `maximum`, in hundredths. A regrade can change `maximum`."""
    assert override.points is not None and override.out_of, (
        f"cannot scale an override with points={override.points}, out_of={override.out_of}"
    )
    return divide_half_up(to_hundredths(override.points) * maximum, to_hundredths(override.out_of))


def get_attempt_marks(attempt: Attempt, items: Iterable[AttemptItem]) -> AttemptMarks | None:
    """Return the marks of `attempt`, or None if it is ungraded. Select `entry__slot` with `items`."""
    return get_marks_by_attempt([attempt], items).get(attempt.pk)


def get_marks_by_attempt(
    attempts: Sequence[Attempt], items: Iterable[AttemptItem]
) -> dict[int, AttemptMarks]:
    """Return the marks of graded `attempts` by attempt id, in two queries. Select `quiz` with `attempts`."""
    editions = {attempt.pk: attempt.quiz.edition for attempt in attempts}
    stored = {
        pk: (marks, remarks)
        for pk, edition, marks, remarks in fetch_compiled(
            _build_grades_query, list(editions), list(set(editions.values()))
        )
        if edition == editions[pk]
    }
    overrides: dict[int | None, dict[str, Override]] = defaultdict(dict)
    for row in exclude_stale_overrides(fetch_compiled(_build_part_overrides_query, list(stored))):
        overrides[row.item_id][row.part] = row
    attempt_marks_by_id: dict[int, AttemptMarks] = {pk: {} for pk in stored}
    for item in items:
        if item.attempt_id in stored:
            (marks, remarks), key = stored[item.attempt_id], str(item.entry_id)
            attempt_marks_by_id[item.attempt_id][item.position] = item_marks = _build_item_marks(
                item.entry, marks[key], overrides[item.pk]
            )
            item_marks.remarks = remarks.get(key)
    return attempt_marks_by_id


def _build_grades_query(attempt_ids: list[int], editions: list[int]) -> QuerySet[Grade, Any]:
    grades = Grade.objects.filter(attempt__in=attempt_ids, edition__in=editions, superseded=False)
    return grades.values_list("attempt", "edition", "marks", "remarks")


def _build_part_overrides_query(attempt_ids: list[int]) -> QuerySet[Any]:
    return filter_active_overrides(Override.objects.filter(item__attempt__in=attempt_ids))


def _build_item_marks(
    entry: SlotProblem, stored: dict[str, list], overrides: dict[str, Override]
) -> ItemMarks:
    maxima, marks = compute_part_maxima(entry), ItemMarks()
    for part in get_marking_problem(entry).parts:
        earned, verdict, mistake = stored[part.name]
        override = overrides.get(part.name) if entry.slot.is_marked else None
        points: Decimal | None = from_hundredths(to_hundredths(earned))
        if override:
            points = from_hundredths(scale_override(override, maxima[part.name]))
        elif verdict == Verdict.FOR_STAFF and entry.slot.is_marked:
            points = None
        maximum = from_hundredths(maxima[part.name])
        is_fixed = not (maximum and entry.slot.is_marked)
        marks[part.name] = PartMark(part, points, maximum, Verdict(verdict), mistake, override, is_fixed)
    return marks
