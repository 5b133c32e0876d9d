"""The data steps of the migration that added separate sittings and the maxima of staff-set scores."""

from decimal import Decimal
from importlib import import_module

from django.apps import apps

from quizzes.assignments.services.quizzes import update_quiz
from quizzes.gradebook.services.overrides import override_total
from quizzes.models import Accommodation, Override
from tests.attempt_helpers import add_to_now
from tests.factories import TEXTBOOK, make_quiz
from tests.quizzes.gradebook.support import get_status_and_points, run_regrade

migration = import_module("quizzes.migrations.0004_sittings_and_score_maxima")


def test_migration_flags_only_accommodations_with_earlier_dates(instructor, student, classmate):
    moved, unmoved = (make_quiz(instructor, due_at=add_to_now(days=3)) for _ in range(2))
    Accommodation.objects.create(quiz=moved, enrollment=student, due_at=add_to_now(days=5))
    update_quiz(instructor, moved, due_at=add_to_now(days=15))
    earlier = Accommodation.objects.create(quiz=unmoved, enrollment=student, due_at=add_to_now(days=1))
    Accommodation.objects.create(quiz=unmoved, enrollment=classmate, due_at=add_to_now(days=5))

    migration.mark_separate_sittings(apps, None)

    assert list(Accommodation.objects.filter(separate_sitting=True)) == [earlier]


def test_migration_rescales_only_scores_above_maximum(instructor, student, classmate):
    quiz = make_quiz(instructor, [TEXTBOOK] * 5)
    override_total(instructor, quiz, student, Decimal("19.5"), "Oral")
    override_total(instructor, quiz, classmate, Decimal(12), "Oral")
    run_regrade(instructor, quiz, treatment="dropped")
    Override.objects.update(out_of=None)

    migration.store_score_maxima(apps, None)

    assert [get_status_and_points(quiz, enrollment)[1] for enrollment in (student, classmate)] == [15.6, 12]
