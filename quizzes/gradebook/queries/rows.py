"""Build and sort gradebook rows. Score objects are built only for the students on the page."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from quizzes.accounts.queries.search import normalize_search_text
from quizzes.db.arrays import build_id_subquery
from quizzes.gradebook.queries.course_grades import CourseGrades, CourseTotal, compute_course_grades
from quizzes.gradebook.queries.schemes import GradingScheme
from quizzes.gradebook.queries.scores import (
    MISSING,
    EffectiveScore,
    ScoreGrid,
    build_score_grid,
    is_counted_in_total,
    load_quiz_snapshots,
)
from quizzes.models import Attempt, Course, Enrollment, Quiz, Role

STUDENTS_PER_BATCH = 10_000
SCORES_PER_BATCH = 10_000
# A score takes far less memory in a grid than as an object.
SCORES_PER_GRID = 300_000
UNCLOSED_NOTICE_DELAY = timedelta(days=3)


class GradebookRow(NamedTuple):
    student: Enrollment
    scores: list[tuple[Quiz, EffectiveScore]]
    total: CourseTotal


def list_gradebook_quizzes(course: Course) -> list[Quiz]:
    """Return the published quizzes of `course` and drafts with an entered paper, by date, practice last."""
    student_attempts = Attempt.objects.filter(quiz=OuterRef("pk"), enrollment__role=Role.STUDENT).exclude(
        state=Attempt.State.PRINTED
    )
    quizzes = course.quizzes.filter(Q(published=True) | Exists(student_attempts))
    return load_quiz_snapshots(
        quizzes.order_by(
            Case(When(kind=Quiz.Kind.PRACTICE, then=1), default=0),
            Coalesce("due_at", "closes_at").asc(nulls_last=True),
            "pk",
        )
    )


def list_unclosed_quizzes(scheme: GradingScheme, quizzes: Sequence[Quiz]) -> list[Quiz]:
    """Return the counted `quizzes` that are long past due but never close, so that skipping costs nothing."""
    cutoff, uncategorized = timezone.now() - UNCLOSED_NOTICE_DELAY, scheme.list_uncategorized_quizzes(quizzes)
    return [
        quiz
        for quiz in filter(is_counted_in_total, quizzes)
        if quiz.due_at
        and quiz.due_at < cutoff
        and not (quiz.closes_at or quiz.paper_only or quiz in uncategorized)
    ]


def list_students_by_name(students: QuerySet[Enrollment], *fields: str) -> list[tuple[Any, ...]]:
    """Return (id, family name, given name, *`fields`) for each of `students`, sorted by name.

    Sorts in Python, because SQLite's collation puts Álvarez after Zhou.
    """
    rows = students.values_list("pk", "family_name", "given_name", *fields)
    return sorted(rows, key=lambda row: (normalize_search_text(f"{row[1]}\t{row[2]}"), row[0]))


def list_ids_by_name(students: QuerySet[Enrollment]) -> list[int]:
    return [row[0] for row in list_students_by_name(students)]


def iter_student_batches(
    ids: Sequence[int], quizzes: Sequence[Quiz], scores_per_batch: int = SCORES_PER_BATCH
) -> Iterator[tuple[Sequence[int], QuerySet[Enrollment]]]:
    """Yield (ids, enrollments) in batches of about `scores_per_batch` scores, to bound memory use."""
    for batch in batched(ids, min(STUDENTS_PER_BATCH, scores_per_batch // (len(quizzes) or 1) + 1)):
        yield batch, Enrollment.objects.filter(pk__in=build_id_subquery(batch))


def iter_score_grids(quizzes: Sequence[Quiz], ids: Sequence[int]) -> Iterator[ScoreGrid]:
    """Yield grids that together have a row for each of `ids`, in that order."""
    for batch, students in iter_student_batches(ids, quizzes, SCORES_PER_GRID):
        yield build_score_grid(quizzes, students, batch)


def iter_course_grades(
    scheme: GradingScheme, quizzes: Sequence[Quiz], ids: Sequence[int]
) -> Iterator[CourseGrades]:
    for grid in iter_score_grids(list(filter(is_counted_in_total, quizzes)), ids):
        yield compute_course_grades(scheme, grid)


def sort_student_ids(
    scheme: GradingScheme, quizzes: Sequence[Quiz], students: QuerySet[Enrollment], sort: str
) -> list[int]:
    """Return the ids of `students` ordered by `sort`. Students without a score rank lowest.

    `sort` is "name", "total" or a quiz id, with the prefix "-" for descending order.
    """
    ids = list_ids_by_name(students)
    column, is_descending = sort.removeprefix("-"), sort.startswith("-")
    if column == "total":
        batches = (
            grades.compute_point_sums()[0] if scheme.is_points_only else grades.percents
            for grades in iter_course_grades(scheme, quizzes, ids)
        )
    elif sort_quizzes := [quiz for quiz in quizzes if str(quiz.pk) == column]:
        batches = (grid.hundredths[:, 0] for grid in iter_score_grids(sort_quizzes, ids))
    else:
        return ids[::-1] if is_descending else ids
    values = (value for batch in batches for value in np.nan_to_num(batch, nan=-np.inf).tolist())
    ranks = dict(zip(ids, values, strict=True))
    return sorted(ids, key=ranks.__getitem__, reverse=is_descending)


def build_gradebook_rows(
    scheme: GradingScheme, quizzes: Sequence[Quiz], ids: Sequence[int]
) -> list[GradebookRow]:
    students = Enrollment.objects.filter(pk__in=ids)
    grid = build_score_grid(quizzes, students, ids)
    scores, by_id = grid.build_scores(), students.select_related("section").in_bulk()
    return [
        GradebookRow(by_id[pk], [(quiz, scores.get((pk, quiz.pk), MISSING)) for quiz in quizzes], total)
        for pk, total in zip(ids, compute_course_grades(scheme, grid).list_totals(), strict=True)
    ]
