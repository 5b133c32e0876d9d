"""Queries for answers that need manual grading, and attempts whose grading failed."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import batched
from typing import NamedTuple

from django.db.models import Count, Exists, Func, OuterRef, Q, QuerySet, Subquery

from engine.api import Verdict
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.marks import compute_part_maxima, list_effective_overrides
from quizzes.gradebook.queries.score_records import join_current_grades
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.gradebook.queries.student_filters import build_student_filter
from quizzes.models import Attempt, AttemptItem, Enrollment, Grade, Override, Quiz, Slot, SlotProblem

MAX_FREQUENT_COMMENTS = 8
IDS_PER_QUERY = 10_000


class ManualGradingGroup(NamedTuple):
    """Pending answers to one part: free text, or numbers that were unreadable when the attempt expired."""

    entry: SlotProblem
    part: str
    verdict: str
    attempt_ids: list[int]

    @property
    def title(self) -> str:
        problem = get_marking_problem(self.entry)
        return f"{problem.spec.title}: {next(part.label for part in problem.parts if part.name == self.part)}"


class FrequentComment(NamedTuple):
    comment: str
    points: Decimal
    use_count: int


def list_manual_grading_groups(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment]
) -> list[ManualGradingGroup]:
    student_attempts = Attempt.objects.filter(build_student_filter(students, students.count(), quizzes))
    attempts = join_current_grades(quizzes, student_attempts).filter(_build_pending_filter())
    rows = list(attempts.order_by("pk").values_list("pk", "ending", "grade__marks"))
    overridden_parts = {
        (row.attempt_id, row.entry_id, row.part)
        for ids in batched((pk for pk, _, _ in rows), IDS_PER_QUERY)
        for row in list_effective_overrides(Override.objects.filter(item__attempt__in=ids))
    }
    groups = defaultdict(list)
    for pk, ending, marks in rows:
        pending_verdicts = (
            {Verdict.FOR_STAFF, Verdict.UNREADABLE}
            if ending == Attempt.Ending.EXPIRY
            else {Verdict.FOR_STAFF}
        )
        for entry_id, parts in marks.items():
            for part, (_, verdict, _) in parts.items():
                if verdict in pending_verdicts and (pk, int(entry_id), part) not in overridden_parts:
                    groups[int(entry_id), part, verdict].append(pk)
    entries = get_entries_by_id(quizzes)
    return [
        ManualGradingGroup(entries[entry_id], part, verdict, attempt_ids)
        for (entry_id, part, verdict), attempt_ids in sorted(groups.items())
        if entries[entry_id].slot.is_marked and compute_part_maxima(entries[entry_id])[part]
    ]


def _build_pending_filter() -> Q:
    """Return a filter for attempts that may need manual grading, to avoid loading the others' marks."""
    texts_marked = Override.objects.filter(
        item__attempt=OuterRef("pk"),
        item__entry__slot__treatment=Slot.Treatment.MARKED,
        item__entry__slot__points__gt=0,
        verdict=Verdict.FOR_STAFF,
        ended_at=None,
    ).values(count=Func("pk", function="COUNT"))
    was_reopened = Exists(Grade.objects.filter(attempt=OuterRef("pk"), superseded=True))
    has_text = Q(grade__parts_for_staff__gt=0) & (
        Q(grade__parts_for_staff__gt=Subquery(texts_marked)) | was_reopened
    )
    return has_text | Q(ending=Attempt.Ending.EXPIRY, grade__marks__contains=f'"{Verdict.UNREADABLE}"')


def get_failed_attempts(students: QuerySet[Enrollment]) -> QuerySet[Attempt]:
    return Attempt.objects.filter(state=Attempt.State.FAULT, enrollment__in=students)


def list_frequent_comments(
    item: AttemptItem, part: str, maximum: Decimal, students: QuerySet[Enrollment]
) -> list[FrequentComment]:
    """Return the most frequent override comments for `part` of the entry of `item`, with their points."""
    overrides = Override.objects.filter(
        item__entry=item.entry_id, part=part, out_of=maximum, enrollment__in=students, ended_at=None
    )
    comment_counts = overrides.exclude(comment="").values_list("comment", "points").annotate(uses=Count("pk"))
    return [
        FrequentComment(*row) for row in comment_counts.order_by("-uses", "comment")[:MAX_FREQUENT_COMMENTS]
    ]
