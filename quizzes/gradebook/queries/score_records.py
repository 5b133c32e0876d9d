"""Load the inputs of scores: attempts with their grades, overrides, and due date accommodations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Exists,
    F,
    FilteredRelation,
    Func,
    OuterRef,
    PositiveIntegerField,
    Q,
    QuerySet,
)
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from engine.api import Answer, Answers
from quizzes.db.arrays import BooleanToInteger, ToHundredths, aggregate_columns
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.gradebook.queries.lateness import PAST_DUE, get_due_date_accommodations
from quizzes.gradebook.queries.marks import filter_active_overrides
from quizzes.gradebook.queries.pending_scans import select_pending_pages
from quizzes.gradebook.queries.retry_gains import REOPENED, UNCACHED
from quizzes.gradebook.queries.student_filters import build_student_filter
from quizzes.models import Attempt, Enrollment, Override, Quiz


class ReopenedFlag(Func):
    template = f"CASE WHEN %(expressions)s IS NULL THEN {UNCACHED} ELSE {REOPENED} END"
    output_field = PositiveIntegerField()


ATTEMPT_COLUMNS = (
    *("enrollment", "quiz", "number", "pk"),
    BooleanToInteger(Exact(F("state"), Attempt.State.OPEN.value)),
    ToHundredths("grade__points"),
    Coalesce("grade__parts_for_staff", 1),  # an attempt without a grade is also pending
    BooleanToInteger(PAST_DUE),
    Coalesce("retried_item", 0, output_field=BigIntegerField()),
    "retry_cost",
    Coalesce("grade__original_hundredths", ReopenedFlag("reopened_until")),
    BooleanToInteger(Exact(F("state"), Attempt.State.PRINTED.value)),
)


class OverrideRecord(NamedTuple):
    """The override fields that a score needs. A course can have thousands, so no models are built."""

    kind: str
    enrollment_id: int
    quiz_id: int
    points: Decimal | None
    out_of: Decimal | None
    item_id: int | None
    attempt_id: int | None
    entry_id: int | None
    part: str
    answer: Answer
    answers: Answers | None


class ScoreInputs(NamedTuple):
    student_filter: Q
    attempts: Iterable[Any]  # ATTEMPT_COLUMNS, `aggregate_columns`
    overrides: Iterable[tuple[Any, ...]]  # the fields of Decision
    accommodations: Iterable[tuple[Any, ...]]  # from `select_accommodated_dates`


def load_class_score_inputs(
    quizzes: Sequence[Quiz], students: QuerySet[Enrollment], student_count: int
) -> ScoreInputs:
    student_filter = build_student_filter(students, student_count, quizzes)
    condition = student_filter & Q(quiz__in=[quiz.pk for quiz in quizzes])
    attempts = _select_attempt_columns(join_current_grades(quizzes, Attempt.objects.filter(student_filter)))
    return ScoreInputs(
        student_filter, attempts, _build_overrides_query(condition), get_due_date_accommodations(condition)
    )


def load_student_score_inputs(quiz: Quiz, student: Enrollment) -> ScoreInputs:
    """Load the score inputs of `student` at `quiz`. Uses prepared queries: a whole class calls at once."""
    return ScoreInputs(
        Q(enrollment=student),
        fetch_compiled(_build_student_attempts_query, quiz, student, quiz.edition),
        fetch_compiled(_build_student_overrides_query, quiz, student),
        fetch_compiled(_build_student_accommodation_query, quiz, student),
    )


def join_current_grades(quizzes: Sequence[Quiz], attempts: QuerySet[Attempt]) -> QuerySet[Any]:
    """Return the `attempts` at `quizzes`, each left-joined to the `grade` of its quiz's edition."""
    return _join_grade(
        attempts.filter(quiz__in=[quiz.pk for quiz in quizzes]), _build_edition_filter(quizzes)
    )


def _select_attempt_columns(attempts: QuerySet[Any]) -> QuerySet[Any, Any]:
    is_scanned = Exists(select_pending_pages().filter(attempt=OuterRef("pk")))
    return aggregate_columns(attempts.filter(~Q(state=Attempt.State.PRINTED) | is_scanned), ATTEMPT_COLUMNS)


def _build_student_attempts_query(quiz: Quiz, student: Enrollment, edition: int) -> QuerySet[Any, Any]:
    attempts = Attempt.objects.filter(quiz=quiz, enrollment=student)
    return _select_attempt_columns(_join_grade(attempts, Q(grades__edition=edition)))


def _build_student_overrides_query(quiz: Quiz, student: Enrollment) -> QuerySet[Any, Any]:
    return _build_overrides_query(Q(quiz=quiz, enrollment=student))


def _build_overrides_query(condition: Q) -> QuerySet[Any, Any]:
    return filter_active_overrides(Override.objects.filter(condition)).values_list(*OverrideRecord._fields)


def _build_student_accommodation_query(quiz: Quiz, student: Enrollment) -> QuerySet[Any, Any]:
    return get_due_date_accommodations(Q(quiz=quiz, enrollment=student))


def _join_grade(attempts: QuerySet[Attempt], edition_filter: Q) -> QuerySet[Any]:
    return attempts.annotate(
        grade=FilteredRelation("grades", condition=Q(grades__superseded=False) & edition_filter)
    )


def _build_edition_filter(quizzes: Sequence[Quiz]) -> Q:
    by_edition = defaultdict(list)
    for quiz in quizzes:
        by_edition[quiz.edition].append(quiz.pk)
    conditions = (Q(quiz__in=ids, grades__edition=edition) for edition, ids in by_edition.items())
    return Q(*conditions, _connector=Q.OR)
