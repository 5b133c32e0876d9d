"""Scores as flat records, one for each student and quiz, in an order that paging can resume."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.db.models import QuerySet

from quizzes.gradebook.queries.rows import iter_student_batches
from quizzes.gradebook.queries.score_changes import (
    filter_changed_students,
    get_score_change_times,
    list_students_with_closings,
)
from quizzes.gradebook.queries.scores import (
    MISSING,
    Scores,
    compute_effective_scores,
    compute_released_scores,
)
from quizzes.models import Enrollment, Quiz

IDENTITY_FIELDS = ("pk", "username", "student_id", "email", "given_name", "family_name", "section__name")


class GradeRecord(NamedTuple):
    username: str | None
    quiz: str
    points: Decimal | None
    max_points: Decimal
    status: str
    attempts: int
    late: bool
    overridden: bool
    quiz_id: int
    enrollment_id: int
    student_id: str | None
    email: str | None
    given_name: str
    family_name: str
    section: str | None


def iter_grade_records(
    actor: Enrollment,
    quizzes: Sequence[Quiz],
    students: QuerySet[Enrollment],
    *,
    since: datetime | None = None,
) -> Iterator[GradeRecord]:
    """Yield the scores that `actor` may see, ordered by student and then by quiz.

    Load `quizzes` with `load_quiz_snapshots`, and `students` with `get_visible_students`.
    """
    columns = sorted((quiz.pk, quiz.title, quiz.max_points) for quiz in quizzes)
    closed_ids = list_students_with_closings(quizzes, students, since) if since else []
    if since:
        students = filter_changed_students(quizzes, students, since)
    ids = sorted({*closed_ids, *students.values_list("pk", flat=True)}) if quizzes else []
    for _, batch in iter_student_batches(ids, quizzes):
        scores = _get_visible_scores(actor, quizzes, batch)
        times = get_score_change_times(quizzes, batch) if since else {}
        for pk, username, student_id, email, given_name, family_name, section in batch.order_by(
            "pk"
        ).values_list(*IDENTITY_FIELDS):
            identity = (pk, student_id or None, email or None, given_name, family_name, section)
            for quiz_id, title, max_points in columns:
                if since and times[pk, quiz_id] < since:
                    continue
                score = scores.get((pk, quiz_id), MISSING)
                yield GradeRecord(
                    username or None,
                    title,
                    score.points,
                    max_points,
                    score.status,
                    score.attempt_count,
                    score.is_late,
                    score.overridden,
                    quiz_id,
                    *identity,
                )


def _get_visible_scores(actor: Enrollment, quizzes: Sequence[Quiz], students: QuerySet[Enrollment]) -> Scores:
    if actor.is_staff:
        return compute_effective_scores(quizzes, students, with_missing=True)
    return {(actor.pk, quiz_id): score for quiz_id, score in compute_released_scores(quizzes, actor).items()}
