"""Modification times of scores, for clients that synchronize incrementally."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from quizzes.gradebook.queries.closing_times import compute_closing_times
from quizzes.gradebook.queries.score_records import join_current_grades
from quizzes.models import Accommodation, Attempt, AuditEntry, Enrollment, Override, Quiz


def get_score_change_times(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment]
) -> dict[tuple[int, int], datetime]:
    """Return the last change time of any input of each score, by (enrollment id, quiz id).

    The time is an upper bound on when the score last changed.
    """
    times = {
        (student, quiz.pk): max(updated_at, quiz.updated_at)
        for student, updated_at in students.values_list("pk", "updated_at")
        for quiz in quizzes
    }
    condition = Q(quiz__in=quizzes, enrollment__in=students.values("pk"))
    for rows, time in _list_score_sources(quizzes):
        for student, quiz_id, latest in (
            rows.filter(condition).values_list("enrollment", "quiz").annotate(at=Max(time))
        ):
            times[student, quiz_id] = max(latest, times.get((student, quiz_id), latest))
    # Missing work becomes 0 without a write.
    ids = list({student for student, _ in times})
    closing_times = compute_closing_times(quizzes, students, ids)
    for row, column in np.argwhere(closing_times <= timezone.now().timestamp()).tolist():
        key = ids[row], quizzes[column].pk
        times[key] = max(times[key], datetime.fromtimestamp(closing_times[row, column], UTC))
    return times


def filter_changed_students(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], since: datetime
) -> QuerySet[Enrollment]:
    """Return the `students` for whom any input of a score was written at or after `since`."""
    if any(quiz.updated_at >= since for quiz in quizzes):
        return students
    change_conditions = (
        Q(pk__in=rows.values("enrollment")) for rows in _list_sources_changed_since(quizzes, since)
    )
    return students.filter(Q(Q(updated_at__gte=since), *change_conditions, _connector=Q.OR))


def list_students_with_closings(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], since: datetime
) -> list[int]:
    """Return the ids of the `students` for whom any of `quizzes` has closed at or after `since`."""
    ids = np.array(students.values_list("pk", flat=True), int)
    times = compute_closing_times(quizzes, students, ids.tolist())
    return ids[((since.timestamp() <= times) & (times <= timezone.now().timestamp())).any(axis=1)].tolist()


def filter_changed_attempts(
    quizzes: Sequence[Quiz], attempts: QuerySet[Attempt], since: datetime
) -> QuerySet[Attempt]:
    """Return the `attempts` of scores that changed at or after `since`, by `get_score_change_times`."""
    same_score = Q(enrollment=OuterRef("enrollment"), quiz=OuterRef("quiz"))
    change_conditions = (
        Exists(rows.filter(same_score)) for rows in _list_sources_changed_since(quizzes, since)
    )
    edited = Q(quiz__updated_at__gte=since) | Q(enrollment__updated_at__gte=since)
    # Filtering by student first avoids the correlated subqueries for most attempts.
    students = filter_changed_students(quizzes, Enrollment.objects.all(), since)
    return attempts.filter(enrollment__in=students).filter(Q(edited, *change_conditions, _connector=Q.OR))


def _list_sources_changed_since(quizzes: Sequence[Quiz], since: datetime) -> list[QuerySet]:
    return [
        rows.alias(at=time).filter(quiz__in=quizzes, at__gte=since)
        for rows, time in _list_score_sources(quizzes)
    ]


def _list_score_sources(quizzes: Sequence[Quiz]) -> list[tuple[QuerySet, F | Coalesce]]:
    """Return a (queryset, write time expression) pair for each table that scores depend on."""
    return [
        (
            join_current_grades(quizzes, Attempt.objects.all()),
            Coalesce("grade__created_at", "submitted_at", "started_at"),
        ),
        (Override.objects.all(), Coalesce("ended_at", "created_at")),
        (Accommodation.objects.all(), F("updated_at")),
        # A reopening, added time or a removed accommodation is recorded only in the audit log.
        (AuditEntry.objects.all(), F("created_at")),
    ]
