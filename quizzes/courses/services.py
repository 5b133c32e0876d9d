"""Create, update and copy courses."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import prefetch_related_objects
from django.forms import model_to_dict

from engine.api import load_course_outline
from quizzes.accounts.services import audit
from quizzes.assignments.services.quizzes import DATE_FIELDS, build_quiz
from quizzes.assignments.services.slots import SlotPlan, build_slot_plans, store_slots
from quizzes.banks.services.banks import copy_builtins
from quizzes.models import (
    Course,
    Enrollment,
    LetterCutoff,
    PracticeProblem,
    Quiz,
    Role,
    Slot,
    SlotProblem,
    User,
)
from quizzes.models.courses import new_code
from quizzes.rubrics.services.rubrics import copy_rubrics

UNCOPIED_QUIZ_FIELDS = (
    "id",
    "course",
    "published",
    "paper_only",
    "edition",
    "clarification_revision",
    "marks_released",
    "solutions_released",
    "category",
    "curve",
    "curve_points",
    "curve_out_of",
)
COPIED_COURSE_FIELDS = ("time_zone", "grade_rounding", "late_days", "late_days_per_quiz")


@transaction.atomic
def create_course(user: User, *, ready_made: bool = False, **settings: Any) -> Enrollment:
    """Create a course with `user` as its instructor, and return that enrollment."""
    enrollment = Enrollment.objects.create(
        course=Course.objects.create(**settings),
        user=user,
        role=Role.INSTRUCTOR,
        given_name=user.first_name,
        family_name=user.last_name,
        username=user.username,
        email=user.email,
    )
    if ready_made:
        add_builtin_quizzes(enrollment)
    return enrollment


@transaction.atomic
def update_course(actor: Enrollment, **settings: Any) -> None:
    """Update the course of `actor`. New conventions apply to quizzes that no student has started."""
    Course.objects.filter(pk=actor.course_id).update(**settings)
    course = Course.objects.get(pk=actor.course_id)
    unstarted_quizzes = course.quizzes.exclude(attempts__enrollment__role=Role.STUDENT)
    SlotProblem.objects.filter(slot__quiz__in=unstarted_quizzes).update(conventions=course.conventions)
    if course.time_zone != actor.course.time_zone:
        audit.record_event(actor, f"Changed the time zone to {course.time_zone}.")


def renew_join_code(actor: Enrollment) -> None:
    update_course(actor, join_code=new_code())


@transaction.atomic
def add_builtin_quizzes(actor: Enrollment) -> list[Quiz]:
    """Add the built-in practice sets, homework and mock exam as drafts, and return them."""
    assert actor.user, f"enrollment {actor.pk} has no user"
    outline = load_course_outline()
    slugs = [slug for plan in outline for slug in plan.problems]
    copies = dict(zip(slugs, copy_builtins(actor.user, slugs), strict=True))
    quizzes = Quiz.objects.bulk_create(
        build_quiz(actor, plan.title, plan.kind, time_limit=plan.time_limit) for plan in outline
    )
    slots = []
    for quiz, plan in zip(quizzes, outline, strict=True):
        slots += build_slot_plans(quiz, [copies[slug] for slug in plan.problems])
    store_slots(actor, slots)
    return quizzes


@transaction.atomic
def copy_course(actor: Enrollment, *, title: str, term: str, shift: timedelta) -> Enrollment:
    """Copy the settings, scheme and quizzes, with dates moved by `shift`. Return the new instructor."""
    assert actor.user, f"enrollment {actor.pk} has no user"
    source_course = actor.course
    copied_settings: dict[str, Any] = (
        model_to_dict(source_course, COPIED_COURSE_FIELDS) | source_course.conventions
    )
    new_enrollment = create_course(actor.user, title=title, term=term, **copied_settings)
    PracticeProblem.objects.bulk_create(
        PracticeProblem(course=new_enrollment.course, problem_id=pk)
        for pk in source_course.practice_problems.values_list("problem", flat=True)
    )
    quizzes = list(source_course.quizzes.order_by("pk"))
    copies = _copy_quizzes(new_enrollment, quizzes, shift)
    _copy_grading_scheme(source_course, new_enrollment.course, dict(zip(quizzes, copies, strict=True)))
    return new_enrollment


@transaction.atomic
def copy_quiz(actor: Enrollment, quiz: Quiz, **changes: Any) -> Quiz:
    return _copy_quizzes(actor, [quiz], timedelta(), category_id=quiz.category_id, **changes)[0]


def _copy_grading_scheme(source: Course, target: Course, quiz_copies: Mapping[Quiz, Quiz]) -> None:
    """Copy the categories and letters of `source` to `target`, and categorize the values of `quiz_copies`."""
    for category in source.grade_categories.all():
        category_copy = target.grade_categories.create(**model_to_dict(category, exclude=("id", "course")))
        quiz_ids = [copy.pk for quiz, copy in quiz_copies.items() if quiz.category_id == category.pk]
        target.quizzes.filter(pk__in=quiz_ids).update(category=category_copy)
    LetterCutoff.objects.bulk_create(
        LetterCutoff(course=target, **fields) for fields in source.letter_cutoffs.values("letter", "minimum")
    )


def _copy_quizzes(actor: Enrollment, quizzes: Sequence[Quiz], shift: timedelta, **changes: Any) -> list[Quiz]:
    """Copy `quizzes` as drafts into the course of `actor`, with corrected keys and no dropped slots."""

    def shift_timestamp(timestamp: datetime | None) -> datetime | None:
        # Add in the course's time zone, so that 09:00 stays 09:00 across a DST transition.
        return timestamp and timestamp.astimezone(actor.course.zone) + shift

    def build_draft(quiz: Quiz) -> Quiz:
        fields = model_to_dict(quiz, exclude=UNCOPIED_QUIZ_FIELDS)
        fields |= {name: shift_timestamp(getattr(quiz, name)) for name in DATE_FIELDS}
        # Earlier students know the old code, and no code at all would let anyone start.
        fields["access_code"] = quiz.access_code and new_code()
        return Quiz(course=actor.course, **fields | changes)

    prefetch_related_objects(quizzes, "slots__entries")
    copies = Quiz.objects.bulk_create(map(build_draft, quizzes))
    slots = [
        SlotPlan(
            Slot(quiz=copy, position=position, pick=slot.pick, points=slot.points, skill=slot.skill),
            [entry.marking_version_id for entry in slot.entries.all() if not entry.retired],
        )
        for quiz, copy in zip(quizzes, copies, strict=True)
        for position, slot in enumerate(_list_undropped_slots(quiz), 1)
    ]
    store_slots(actor, slots)
    source_slots = (slot for quiz in quizzes for slot in _list_undropped_slots(quiz))
    copy_rubrics({source: plan.slot for source, plan in zip(source_slots, slots, strict=True)})
    return copies


def _list_undropped_slots(quiz: Quiz) -> list[Slot]:
    return [slot for slot in quiz.slots.all() if slot.treatment != Slot.Treatment.DROPPED]
