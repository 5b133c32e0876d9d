"""Create, update and delete quizzes and accommodations."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import transaction

from quizzes.accounts.services import audit
from quizzes.assignments.services.slots import prepare_slot_changes
from quizzes.attempts.queries.attempts import select_student_attempts
from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.attempts.services.lifecycle import refresh_deadlines
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Accommodation, Enrollment, Quiz

PRESETS: dict[str, dict[str, Any]] = {
    Quiz.Kind.PRACTICE: {"max_attempts": None, "checks": 3, "hints": True},
    Quiz.Kind.HOMEWORK: {"max_attempts": 2, "checks": 2, "hints": True},
    Quiz.Kind.EXAM: {
        "time_limit": 60,
        "shuffle": True,
        "marks_release": Quiz.Release.AFTER_CLOSE,
        "solutions_release": Quiz.Release.AFTER_CLOSE,
    },
    Quiz.Kind.MASTERY: {"max_attempts": None, "hints": True},
}
# A mastery assignment keeps its preset for these, since it has no attempts in the usual sense.
ATTEMPT_SETTINGS = (
    *("kind", "time_limit", "max_attempts", "counted", "access_code", "shuffle", "checks", "hint_cost"),
    *("retries", "retry_cost", "marks_release", "solutions_release"),
)
MASTERY_SETTINGS = ("mastery_percent", "mastery_problem_count")
DATE_FIELDS = ("opens_at", "due_at", "closes_at")
ACCOMMODATION_DEFAULTS = dict.fromkeys(DATE_FIELDS) | {"separate_sitting": False, "extra_attempts": 0}


def build_quiz(actor: Enrollment, title: str, kind: str, **settings: Any) -> Quiz:
    """Return an unsaved quiz with the presets of `kind`, overridden by `settings`."""
    return Quiz(course=actor.course, title=title, kind=kind, **PRESETS[kind] | settings)


def create_quiz(actor: Enrollment, title: str, kind: str, **settings: Any) -> Quiz:
    """Create a quiz. Homework joins the category of the course's other homework, if there is exactly one."""
    quiz, preset = build_quiz(actor, title, kind, **settings), build_quiz(actor, title, kind)
    _validate_mastery_settings(
        preset, {name: value for name, value in settings.items() if getattr(preset, name) != value}
    )
    if kind not in (Quiz.Kind.EXAM, Quiz.Kind.PRACTICE):
        categories = actor.course.grade_categories.filter(quizzes__kind=kind, extra_credit=False).distinct()
        quiz.category = categories[0] if len(categories) == 1 else None
    quiz.save()
    return quiz


@transaction.atomic
def update_quiz(actor: Enrollment, quiz: Quiz, **settings: Any) -> Quiz:
    """Write only the `settings` that differ, so that a concurrent regrade's edition is not overwritten."""
    quiz = lock_row(Quiz, quiz.pk)
    changes = {name: value for name, value in settings.items() if getattr(quiz, name) != value}
    if not changes:
        return quiz
    if changes.get("published") and not quiz.slots.exists():
        raise BusinessRuleError(f"Add a {'skill' if quiz.is_mastery else 'problem'} before you publish.")
    _validate_mastery_settings(quiz, changes)
    if changes.get("published") is False and select_student_attempts(quiz).exists():
        raise BusinessRuleError(
            "Students have started this quiz, so it stays published. Set a closing time to end it."
        )
    for name, value in changes.items():
        setattr(quiz, name, value)
    if changes.keys() & DATE_FIELDS:
        _validate_accommodation_dates(quiz)
    quiz.save(update_fields=[*changes, "updated_at"])
    refresh_deadlines(quiz.attempts.all())
    audit.record_event(actor, f"Changed the quiz: {_describe_changes(actor, quiz, changes)}.", quiz=quiz)
    return quiz


@transaction.atomic
def delete_quiz(actor: Enrollment, quiz: Quiz) -> None:
    if select_student_attempts(quiz).exists() or quiz.overrides.exists():
        raise BusinessRuleError("This quiz holds students' work or grades, so it cannot be deleted.")
    prepare_slot_changes(quiz)
    audit.record_event(actor, f"Deleted the quiz “{quiz.title}”.")
    quiz.delete()


@transaction.atomic
def set_accommodation(actor: Enrollment, quiz: Quiz, student: Enrollment, **fields: Any) -> None:
    """Replace the accommodation of `student` in `quiz`, or delete it if every field has its default.

    The late days that the student has spent stay, unless `fields` has a number for `late_days`.
    """
    lock_row(Enrollment, student.pk)  # the student may be spending late days
    defaults: dict[str, Any] = ACCOMMODATION_DEFAULTS | {"late_days": 0}
    previous = quiz.accommodations.filter(enrollment=student).values(*defaults).first() or defaults
    fields = ACCOMMODATION_DEFAULTS | fields
    fields["separate_sitting"] &= any(fields[name] for name in DATE_FIELDS)
    if fields.get("late_days") is None:
        fields["late_days"] = previous["late_days"]
    if fields == previous:
        return
    row, _ = Accommodation.objects.update_or_create(quiz=quiz, enrollment=student, defaults=fields)
    if fields == defaults:
        row.delete()
    refresh_deadlines(quiz.attempts.filter(enrollment=student))
    description = _describe_changes(actor, row, {name: value for name, value in fields.items() if value})
    summary = f"Set an accommodation: {description}." if description else "Removed an accommodation."
    audit.record_event(actor, summary, about=student, quiz=quiz)


@transaction.atomic
def set_time_multiplier(actor: Enrollment, student: Enrollment, multiplier: Decimal) -> None:
    if multiplier == student.time_multiplier:
        return
    student.time_multiplier = multiplier
    student.save(update_fields=["time_multiplier", "updated_at"])
    refresh_deadlines(student.attempts.all())
    audit.record_event(actor, f"Set the time multiplier to {float(multiplier):g}.", about=student)


def _validate_mastery_settings(quiz: Quiz, changes: Mapping[str, Any]) -> None:
    if changes.get("kind") == Quiz.Kind.MASTERY:
        raise BusinessRuleError("A quiz cannot become a mastery assignment. Make a new one.")
    if not quiz.is_mastery:
        return
    if names := [name for name in ATTEMPT_SETTINGS if name in changes]:
        raise BusinessRuleError(
            f"These settings cannot be changed in a mastery assignment: {', '.join(names)}."
        )
    if quiz.pk and changes.keys() & MASTERY_SETTINGS and select_student_attempts(quiz).exists():
        raise BusinessRuleError("Students have started this assignment, so its level is fixed.")


def _validate_accommodation_dates(quiz: Quiz) -> None:
    """Raise `BusinessRuleError` if the dates of `quiz` contradict those of a student's accommodation."""
    for accommodation in quiz.accommodations.filter(enrollment__dropped=False).select_related("enrollment"):
        if conflict := build_attempt_policy(quiz, 1, accommodation).find_date_conflict():
            raise BusinessRuleError(
                f"{accommodation.enrollment} has an accommodation, and with these dates {conflict[1]}. "
                "Change their accommodation first."
            )


def _describe_changes(actor: Enrollment, row: Quiz | Accommodation, changes: Mapping[str, Any]) -> str:
    def describe_change(name: str, value: Any) -> str:
        label = getattr(row._meta.get_field(name), "verbose_name", name)
        if name in ("access_code", "instructions"):
            return f"{label} changed"
        if isinstance(value, datetime):
            return f"{label} {value.astimezone(actor.course.zone):%Y-%m-%d %H:%M %Z}"
        if isinstance(value, bool):
            return f"{label} {'yes' if value else 'no'}"
        if display := getattr(row, f"get_{name}_display", None):
            return f"{label} “{display()}”"
        return f"{label} {'none' if value is None else value}"

    return "; ".join(describe_change(name, value) for name, value in changes.items())
