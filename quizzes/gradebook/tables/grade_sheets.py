"""Grades as rows for a spreadsheet. Scores and marks are read for a batch of students at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from engine.api import Verdict
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.db.arrays import build_id_subquery
from quizzes.gradebook.queries.course_grades import compute_course_grades
from quizzes.gradebook.queries.hundredths import convert_to_points
from quizzes.gradebook.queries.marks import compute_part_maxima
from quizzes.gradebook.queries.rows import SCORES_PER_GRID, iter_student_batches, list_students_by_name
from quizzes.gradebook.queries.schemes import load_grading_scheme
from quizzes.gradebook.queries.scores import (
    STATUS_LABELS,
    PartChange,
    ScoreGrid,
    ScoreStatus,
    build_score_grid,
)
from quizzes.models import Course, Enrollment, FinalGradeOverride, Grade, Quiz
from quizzes.tabular.writing import Cell

IDENTITY_HEADINGS = ["Family name", "Given name", "Student ID", "Username", "Email", "Section"]
NOT_MARKED = STATUS_LABELS[ScoreStatus.UNGRADED]
MARKS_PER_BATCH = 200_000
EXPORTED_STATUS_LABELS: dict[ScoreStatus, str] = {
    status: label for status, label in STATUS_LABELS.items() if status != ScoreStatus.MISSING
}


class ExportedStudent(NamedTuple):
    pk: int
    family_name: str
    given_name: str
    student_id: str
    username: str
    email: str
    section__name: str | None
    lms_id: str

    @property
    def identity(self) -> tuple[Cell, ...]:
        return self[1:-1]

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.family_name, self.given_name)))


class ScoreBatch(NamedTuple):
    students: list[ExportedStudent]
    grid: ScoreGrid  # its rows are in the order of `students`


def iter_score_batches(
    quizzes: Sequence[Quiz],
    students: QuerySet[Enrollment],
    zeros: bool,
    scores_per_batch: int = SCORES_PER_GRID,
    *,
    with_missing: bool = True,
) -> Iterator[ScoreBatch]:
    """Yield the scores of `students` in batches, sorted by name.

    Unstarted work is 0 once it has closed if `with_missing`, and even before that if `zeros`.
    """
    by_id = {
        row[0]: ExportedStudent._make(row)
        for row in list_students_by_name(students, *ExportedStudent._fields[3:])
    }
    for ids, rows in iter_student_batches(list(by_id), quizzes, scores_per_batch):
        grid = build_score_grid(quizzes, rows, ids, with_missing=with_missing)
        if zeros:
            grid.fill_missing_with_zero()
        yield ScoreBatch([by_id[pk] for pk in ids], grid)


def list_distinct_titles(quizzes: Sequence[Quiz]) -> list[str]:
    seen: Counter[str] = Counter()
    titles = []
    for quiz in quizzes:
        seen[quiz.title] += 1
        titles.append(quiz.title if seen[quiz.title] == 1 else f"{quiz.title} #{seen[quiz.title]}")
    return titles


def iter_score_rows(
    course: Course, quizzes: Sequence[Quiz], students: QuerySet[Enrollment], zeros: bool = False
) -> Iterator[list[Cell]]:
    """Yield a header and a row per student, one column per quiz. `quizzes` are from `load_quiz_snapshots`."""
    scheme = load_grading_scheme(course)
    headings = (
        f"{title} ({scheme.get_quiz_note(quiz)}out of {float(quiz.max_points):g})"
        for quiz, title in zip(quizzes, list_distinct_titles(quizzes), strict=True)
    )
    total_headings = ["Total", "Total out of"]
    if not scheme.is_points_only or FinalGradeOverride.objects.filter(enrollment__course=course).exists():
        category_headings = (f"{category.name} (%)" for category in scheme.categories)
        total_headings += [*category_headings, "Percent", "Letter", "Set by staff"]
    yield [*IDENTITY_HEADINGS, *headings, *total_headings]
    for batch_students, grid in iter_score_batches(quizzes, students, zeros):
        grades = compute_course_grades(scheme, grid)
        percents = np.column_stack([scores.compute_percents() for scores in grades.categories])
        for student, cells, category_cells, total in zip(
            batch_students,
            grid.list_points(EXPORTED_STATUS_LABELS),
            convert_to_points(percents[:, : len(scheme.categories)]).tolist(),
            grades.list_totals(),
            strict=True,
        ):
            total_cells = [
                total.points,
                total.out_of,
                *category_cells,
                total.percent,
                total.letter,
                "Yes" if total.overridden else None,
            ]
            yield [*student.identity, *cells, *total_cells[: len(total_headings)]]


def iter_part_rows(quiz: Quiz, students: QuerySet[Enrollment], zeros: bool = False) -> Iterator[list[Cell]]:
    """Yield a header and a row per submitted attempt, or one row for a student without any.

    Load `quiz` with `load_quiz_snapshots`.
    """
    columns = PartColumns(quiz)
    retries = quiz.attempts.filter(retry_number__gt=0).values_list("pk", "retry_number", "retry_cost")
    retry_cells = {pk: cells for pk, *cells in retries}
    retry_headings = ["Retry", "Retry cost (%)", "Points added by the retry"] if retry_cells else []
    yield [
        *IDENTITY_HEADINGS,
        "Quiz score",
        "Attempt",
        "Attempt score",
        "Days late",
        *columns.headings,
        *retry_headings,
    ]
    no_retry = [None] * len(retry_headings)
    no_marks = [None] * len(columns.headings)
    for batch_students, grid in iter_score_batches(
        [quiz], students, zeros, MARKS_PER_BATCH // (len(no_marks) or 1)
    ):
        numbers = dict(zip(grid.submitted.pk.tolist(), grid.submitted.number.tolist(), strict=True))
        marks = _load_raw_marks(quiz, numbers)
        for student, [score], attempts in zip(
            batch_students, grid.list_points(EXPORTED_STATUS_LABELS), grid.list_attempt_scores(), strict=True
        ):
            start = [*student.identity, score]
            if not attempts:
                yield [*start, None, None, None, *no_marks, *no_retry]
            for pk, points, days_late, retry_gain in attempts:
                cells = columns.build_cells(*marks[pk], grid.changes.get(pk, ())) if pk in marks else no_marks
                retry = [*retry_cells[pk], retry_gain] if pk in retry_cells else no_retry
                yield [
                    *start,
                    numbers[pk],
                    NOT_MARKED if points is None else points,
                    days_late,
                    *cells,
                    *retry,
                ]


def _load_raw_marks(quiz: Quiz, attempt_ids: Iterable[int]) -> dict[int, tuple[str, int]]:
    """Return (marks JSON, `parts_for_staff`) by attempt id. Parsed marks take several times the memory."""
    grades = Grade.objects.filter(
        attempt__in=build_id_subquery(attempt_ids), edition=quiz.edition, superseded=False
    )
    rows = grades.values_list("attempt", Cast("marks", TextField()), "parts_for_staff")
    return {pk: (marks, pending_count) for pk, marks, pending_count in rows}


class PartColumns:
    """The export columns of a quiz: one for each part of each entry."""

    def __init__(self, quiz: Quiz) -> None:
        self.headings: list[str] = []
        self.column_indices: dict[str, dict[str, int]] = {}
        self.marked_entry_ids: set[str] = set()
        for number, slot in enumerate(quiz.slots.all(), 1):
            for version, entry in enumerate(entries := slot.entries.all(), 1):
                problem, maxima = get_marking_problem(entry), compute_part_maxima(entry)
                label = f"Q{number}.{version}" if len(entries) > 1 else f"Q{number}"
                part_indices = self.column_indices[str(entry.pk)] = {}
                if entry.slot.is_marked:
                    self.marked_entry_ids.add(str(entry.pk))
                for part in problem.parts:
                    part_indices[part.name] = len(self.headings)
                    max_points = maxima[part.name] / 100
                    self.headings.append(
                        f"{label} {problem.spec.title}: {part.label} (out of {max_points:g})"
                    )

    def build_cells(self, marks: str, pending_count: int, changes: Iterable[PartChange]) -> list[Cell]:
        cells: list[Cell] = [None] * len(self.headings)
        for entry, parts in orjson.loads(marks).items():
            part_indices, may_be_pending = (
                self.column_indices[entry],
                pending_count and entry in self.marked_entry_ids,
            )
            for part, mark in parts.items():
                cells[part_indices[part]] = (
                    NOT_MARKED if may_be_pending and mark[1] == Verdict.FOR_STAFF else mark[0]
                )
        for change in changes:
            cells[self.column_indices[str(change.entry_id)][change.part]] = change.hundredths / 100
        return cells
