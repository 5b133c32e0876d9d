"""The permission table's fixture set, extended to the size of a course at the end of its term."""

from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from benchmarks import data
from quizzes.accounts.services import audit
from quizzes.gradebook.queries.schemes import GradingScheme, LetterMinimum, WeightedCategory
from quizzes.gradebook.services import overrides
from quizzes.gradebook.services.schemes import save_grading_scheme
from quizzes.models import (
    Accommodation,
    Attempt,
    AttemptItem,
    Enrollment,
    Quiz,
    ReviewRequest,
    Slot,
    SlotProblem,
)
from tests import factories
from tests.permissions.roles import make_fixture_set

HOMEWORK_COUNT = 29
DISTINCT_ATTEMPT_COUNT = 200
WRITTEN = {"title": "Justify a model", "family": "model-comparison", "parts": ["best_model", "justification"]}


@transaction.atomic
def build_large_fixture_set(size: int) -> SimpleNamespace:
    """Build a course of `size` students and 30 submitted quizzes. The quiz in the URLs has 10 problems."""
    fixture_set = make_fixture_set()
    students = data.add_students(fixture_set.course, size - 2)
    _extend_quiz(fixture_set)
    data.add_graded_attempts(fixture_set.quiz, students, DISTINCT_ATTEMPT_COUNT)
    for week in range(HOMEWORK_COUNT):
        # The first homework is overdue, and the last needs manual grading.
        due_at = timezone.now() + timedelta(days=-1 if week == 0 else week)
        specs = [data.EXAM[week % len(data.EXAM)], WRITTEN if week == HOMEWORK_COUNT - 1 else data.SIX_PARTS]
        quiz = factories.make_quiz(
            fixture_set.instructor, specs, title=f"Homework {week + 1}", due_at=due_at, late_penalty=10
        )
        participants = [
            enrollment for enrollment in students if data.rng.random() < (0.1 if week == 0 else 0.9)
        ]
        data.add_graded_attempts(quiz, [fixture_set.student, *participants], DISTINCT_ATTEMPT_COUNT)
    _add_exceptions(fixture_set, students)
    _add_grading_scheme(fixture_set, students)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    return fixture_set


def _add_grading_scheme(fixture_set: SimpleNamespace, students: list[Enrollment]) -> None:
    """Add weights, drops and letters. Every student spends late days on one homework."""
    homework = fixture_set.course.quizzes.exclude(pk=fixture_set.quiz.pk)
    homework.update(closes_at=F("due_at") + timedelta(hours=12))
    ids = list(homework.values_list("pk", flat=True))
    categories = [
        WeightedCategory("Homework", Decimal(40), 3, ids),
        WeightedCategory("Exam", Decimal(60), 0, [fixture_set.quiz.pk]),
    ]
    letters = [LetterMinimum(*pair) for pair in zip("ABCDF", map(Decimal, (90, 80, 70, 60, 0)), strict=True)]
    save_grading_scheme(fixture_set.instructor, GradingScheme(categories, letters, late_days=3))
    Accommodation.objects.bulk_create(
        Accommodation(quiz_id=ids[index % len(ids)], enrollment=student, late_days=1 + index % 2)
        for index, student in enumerate(students)
    )


def _extend_quiz(fixture_set: SimpleNamespace) -> None:
    for position, spec in enumerate(data.EXAM[1:], 2):
        version = factories.make_version(fixture_set.instructor.user, spec)
        slot = Slot.objects.create(quiz=fixture_set.quiz, position=position, points=4)
        SlotProblem.objects.create(
            slot=slot, version=version, marking_version=version, conventions=fixture_set.course.conventions
        )
    fixture_set.attempt.delete()
    fixture_set.attempt = factories.create_graded_attempt(
        fixture_set.quiz, fixture_set.student, slip_rate=data.ERROR_RATE
    )
    fixture_set.item = fixture_set.attempt.items.get(position=1)


def _add_exceptions(fixture_set: SimpleNamespace, students: list[Enrollment]) -> None:
    quiz: Quiz = fixture_set.quiz
    Enrollment.objects.filter(pk__in=[enrollment.pk for enrollment in students[::25]]).update(
        time_multiplier=1.5
    )
    Accommodation.objects.bulk_create(
        Accommodation(quiz=quiz, enrollment=enrollment, extra_attempts=1) for enrollment in students[::30]
    )
    attempts = Attempt.objects.filter(quiz=quiz, enrollment__in=students[::40])
    for item in AttemptItem.objects.filter(attempt__in=attempts, position=1):
        overrides.override_part(fixture_set.instructor, item, "slope", Decimal("0.5"))
        ReviewRequest.objects.create(item=item, part="sse", message="I kept two decimals throughout.")
    audit.record_enrollment_events(fixture_set.instructor, "Added to the class list.", students)
