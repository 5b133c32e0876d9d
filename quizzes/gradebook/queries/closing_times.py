"""Compute when each student's missing work starts to count as 0."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

import numpy as np
from django.db.models import Max, Min, Q, QuerySet
from numpy.typing import NDArray

from quizzes.gradebook.queries.class_policies import (
    AccommodatedDates,
    build_policy_cache,
    select_accommodated_dates,
)
from quizzes.gradebook.queries.pending_scans import find_quizzes_with_unassigned_scans
from quizzes.models import Attempt, Enrollment, Quiz

# A paper that is not entered may belong to a student who sat the exam, so it waits for data entry to end.
PAPER_ENTRY_TIMEOUT = timedelta(days=7)


def compute_closing_times(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], ids: Sequence[int]
) -> NDArray[np.float64]:
    """Return POSIX timestamps of shape (len(`ids`), len(`quizzes`)), with infinity for never."""
    times = np.full((len(ids), len(quizzes)), np.inf)
    columns = {
        quiz.pk: column
        for column, quiz in enumerate(quizzes)
        if quiz.published and quiz.kind != Quiz.Kind.PRACTICE
    }
    if not columns:
        return times
    rows = {student_id: row for row, student_id in enumerate(ids)}

    get_policy = build_policy_cache(quizzes)

    @cache
    def compute_time(quiz_id: int, multiplier: Decimal | int, dates: AccommodatedDates = ()) -> float:
        policy = get_policy(quiz_id, multiplier, dates)
        return policy.closes_at.timestamp() if policy.closes_at else -np.inf if policy.paper_only else np.inf

    @cache
    def compute_row(multiplier: Decimal | int) -> list[float]:
        return [compute_time(quiz.pk, multiplier) if quiz.pk in columns else np.inf for quiz in quizzes]

    times[:] = compute_row(1)
    multipliers = dict(students.exclude(time_multiplier=1).values_list("pk", "time_multiplier"))
    for student_id in multipliers.keys() & rows:
        times[rows[student_id]] = compute_row(multipliers[student_id])
    for student_id, quiz_id, *dates in select_accommodated_dates(Q(enrollment__in=students.values("pk"))):
        if student_id in rows and quiz_id in columns:
            time = compute_time(quiz_id, multipliers.get(student_id, 1), tuple(dates))
            times[rows[student_id], columns[quiz_id]] = time

    is_on_paper = np.tile([quiz.paper_only for quiz in quizzes], (len(ids), 1))
    printed = Attempt.objects.filter(
        quiz__in=list(columns), state=Attempt.State.PRINTED, quiz__paper_only=False
    )
    paper_quiz_ids = {quiz.pk for quiz in quizzes if quiz.paper_only and quiz.pk in columns}
    for student_id, quiz_id in printed.values_list("enrollment", "quiz"):
        paper_quiz_ids.add(quiz_id)
        if student_id in rows:
            is_on_paper[rows[student_id], columns[quiz_id]] = True
    for column in np.flatnonzero(is_on_paper.any(axis=0)).tolist():
        paper_rows = is_on_paper[:, column]
        times[paper_rows, column] = times[paper_rows, column].clip(_get_entry_end_time(quizzes[column]))
    for quiz_id in find_quizzes_with_unassigned_scans(paper_quiz_ids) if paper_quiz_ids else ():
        times[:, columns[quiz_id]] = np.inf
    return times


def _get_entry_end_time(quiz: Quiz) -> float:
    """Return the POSIX timestamp after which a paper of `quiz` that is not entered counts as missing."""
    entered = quiz.attempts.filter(ending=Attempt.Ending.STAFF)
    # Each student's first paper, so that a resit does not withdraw the zeros of those who were absent.
    first_entries = entered.values("enrollment").annotate(first=Min("submitted_at"))
    entered_at: datetime | None = first_entries.aggregate(last=Max("first"))["last"]
    if entered_at is None:
        return np.inf
    return (entered_at if quiz.marks_released else entered_at + PAPER_ENTRY_TIMEOUT).timestamp()
