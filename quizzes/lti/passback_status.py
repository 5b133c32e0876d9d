"""The grade passback status of each student's score."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import QuerySet

from quizzes.gradebook.queries.scores import MISSING, EffectiveScore
from quizzes.lti.grade_passback import compute_passback_scores, is_sendable
from quizzes.lti.score_sending import compute_retry_time
from quizzes.models import Enrollment, LtiColumn, LtiScore, Quiz

# Fetched as tuples, since a large course has thousands of rows.
SCORE_FIELDS = [
    "member",
    "points",
    "out_of",
    "state",
    "tries",
    "tried_at",
    "error",
    "is_different",
    "lms_points",
]


class PassbackState(NamedTuple):
    label: str
    tone: str = ""  # CSS modifier of its tag


FAILED = PassbackState("Failed", "bad")
RETRYING = PassbackState("Trying again", "warn")
DIFFERENT = PassbackState("Different in the LMS", "warn")
UNKNOWN = PassbackState("Not found in the LMS", "warn")
WAITING = PassbackState("Waiting", "accent")
PAUSED = PassbackState("Paused")
HELD = PassbackState("Held until release")
SENT = PassbackState("Sent", "good")
NO_SCORE = PassbackState("No score")
STATES = [FAILED, RETRYING, DIFFERENT, UNKNOWN, WAITING, PAUSED, HELD, SENT, NO_SCORE]  # most urgent first


class PassbackStatus(NamedTuple):
    student_id: int
    state: PassbackState
    score: EffectiveScore
    sent_points: Decimal | None = None  # what the LMS has
    timestamp: datetime | None = None  # when it was sent, or will be tried again
    error: str = ""

    @property
    def is_different(self) -> bool:
        return self.state == DIFFERENT


def list_passback_statuses(
    columns: Sequence[LtiColumn], quizzes: Sequence[Quiz], students: QuerySet[Enrollment]
) -> dict[int, list[PassbackStatus]]:
    """Return statuses by column id, ordered by student name. `quizzes` are the columns' pinned quizzes."""
    quizzes_by_id = {quiz.pk: quiz for quiz in quizzes}
    scores = compute_passback_scores(list(quizzes), students)
    student_rows = list(
        students.order_by("family_name", "given_name", "pk").values_list(
            "pk", "lti_member", "lti_member__has_left"
        )
    )
    statuses_by_column = {}
    for column in columns:
        quiz = quizzes_by_id[column.quiz_id]
        blocking_state = HELD if not is_sendable(quiz) else PAUSED if column.paused else None
        rows = {row.member: row for row in column.scores.values_list(*SCORE_FIELDS, named=True)}
        maximum = quiz.max_points
        statuses_by_column[column.pk] = [
            _build_passback_status(
                student,
                scores.get((student, quiz.pk), MISSING),
                maximum,
                rows.get(member),
                UNKNOWN if member is None or has_left else blocking_state,
            )
            for student, member, has_left in student_rows
        ]
    return statuses_by_column


def _build_passback_status(
    student: int, score: EffectiveScore, maximum: Decimal, row: Any, blocking_state: PassbackState | None
) -> PassbackStatus:
    if row is None:
        return PassbackStatus(student, NO_SCORE if score.points is None else blocking_state or WAITING, score)
    is_current = row.points == score.points and (row.points is None or row.out_of == maximum)
    if row.state == LtiScore.State.SENT:
        if row.is_different and is_current:
            return PassbackStatus(student, DIFFERENT, score, row.lms_points)
        if row.points is None and is_current:
            return PassbackStatus(student, NO_SCORE, score)
        return PassbackStatus(
            student,
            SENT if is_current else blocking_state or WAITING,
            score,
            row.lms_points if row.is_different else row.points,
            row.tried_at,
        )
    if blocking_state or not (is_current and row.tries):
        return PassbackStatus(student, blocking_state or WAITING, score)
    if row.state == LtiScore.State.FAILED:
        return PassbackStatus(student, FAILED, score, error=row.error)
    return PassbackStatus(student, RETRYING, score, timestamp=compute_retry_time(row), error=row.error)
