"""Bulk-load the marks of graded attempts as lightweight tuples for statistics."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from engine.api import Part, Verdict
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.marks import compute_part_maxima, list_effective_overrides
from quizzes.gradebook.queries.score_records import join_current_grades
from quizzes.gradebook.queries.scores import compute_part_changes, get_entries_by_id
from quizzes.models import Attempt, Override, Quiz, SlotProblem
from quizzes.models.grades import StoredMarks


class GradedAttempt(NamedTuple):
    attempt_id: int
    student_id: int
    quiz_id: int
    submitted_at: datetime
    marks: StoredMarks  # with overrides applied, and without the parts pending manual grading


class MarkingScheme(NamedTuple):
    """The marking scheme of a problem in a quiz: each part with nonzero points, and its maximum."""

    title: str
    parts: list[tuple[Part, float]]
    mistakes: Mapping[str, str]


def get_marking_schemes(quizzes: Sequence[Quiz]) -> dict[str, MarkingScheme]:
    """Return the marking schemes of `quizzes`, with the same keys as the stored marks.

    Dropped and full-credit problems are excluded, since their marks carry no information.
    """
    return {
        str(pk): _build_marking_scheme(entry)
        for pk, entry in get_entries_by_id(quizzes).items()
        if entry.slot.is_marked
    }


def _build_marking_scheme(entry: SlotProblem) -> MarkingScheme:
    problem, maxima = get_marking_problem(entry), compute_part_maxima(entry)
    parts = [(part, maxima[part.name] / 100) for part in problem.parts if maxima[part.name]]
    return MarkingScheme(problem.spec.title, parts, problem.mistakes)


def iter_graded_attempts(quizzes: Sequence[Quiz], attempts: QuerySet[Attempt]) -> Iterator[GradedAttempt]:
    if not quizzes:
        return
    overrides = Override.objects.filter(quiz__in=quizzes, item__attempt__in=attempts.values("pk"))
    changes = compute_part_changes(quizzes, list_effective_overrides(overrides))
    rows: QuerySet[Any] = join_current_grades(quizzes, attempts)
    for *head, marks, pending_part_count in (
        rows.filter(grade__marks__isnull=False)
        .values_list("pk", "enrollment", "quiz", "submitted_at", "grade__marks", "grade__parts_for_staff")
        .iterator()
    ):
        for change in changes.get(head[0], ()):
            mark = marks[str(change.entry_id)][change.part]
            # An override that raises the mark invalidates the engine's mistake diagnosis.
            mark[:] = (
                change.hundredths / 100,
                None,
                mark[2] if change.hundredths <= change.automatic_hundredths else None,
            )
        if pending_part_count:
            marks = {
                entry: {name: mark for name, mark in parts.items() if mark[1] != Verdict.FOR_STAFF}
                for entry, parts in marks.items()
            }
        yield GradedAttempt._make((*head, marks))
