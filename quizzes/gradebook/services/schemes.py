"""Save a course's grading scheme, a quiz's curve and a student's final grade."""

from collections import Counter
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.schemes import GradingScheme, load_grading_scheme
from quizzes.models import Course, Enrollment, FinalGradeOverride, LetterCutoff, Quiz

MAX_CATEGORY_COUNT = 20
MAX_LETTER_COUNT = 50
MAX_WEIGHT = 1000
MAX_DROP_COUNT = 100
MAX_LATE_DAYS = 100
MAX_PERCENT = 200


def find_scheme_errors(course: Course, scheme: GradingScheme) -> dict[str, str]:
    """Return a message for each field of `scheme` that contradicts itself or the quizzes of `course`."""
    graded_ids = set(course.quizzes.exclude(kind=Quiz.Kind.PRACTICE).values_list("pk", flat=True))
    quiz_ids = [pk for category in scheme.categories for pk in category.quiz_ids]
    errors = {}
    for field, ids in (("categories", quiz_ids), ("extra_credit_quiz_ids", scheme.extra_credit_quiz_ids)):
        if unknown_ids := set(ids) - graded_ids:
            errors[field] = f"Quiz {min(unknown_ids)} is not in this course, or is a practice quiz."
    if duplicates := _list_duplicates(quiz_ids):
        errors["categories"] = f"Quiz {duplicates[0]} is listed twice. It can be in one category only."
    if duplicates := _list_duplicates(category.name.casefold() for category in scheme.categories):
        errors["categories"] = f"Two categories are named “{duplicates[0]}”."
    if scheme.categories and not any(row.weight for row in scheme.categories if not row.extra_credit):
        errors["categories"] = "Give a weight above 0 to at least one category that is not extra credit."
    if duplicates := _list_duplicates(letter for letter, _ in scheme.letters):
        errors["letters"] = f"The letter {duplicates[0]} is listed twice."
    if duplicates := _list_duplicates(float(minimum) for _, minimum in scheme.letters):
        errors["letters"] = f"Two letters start at {duplicates[0]:g}%."
    return errors


def _list_duplicates(values: Iterable[Hashable]) -> list[Any]:
    return [value for value, count in Counter(values).items() if count > 1]


@transaction.atomic
def save_grading_scheme(actor: Enrollment, scheme: GradingScheme) -> GradingScheme:
    """Replace the scheme of the course of `actor`, and return it as stored."""
    course = lock_row(Course, actor.course_id)
    if errors := find_scheme_errors(course, scheme):
        raise BusinessRuleError(" ".join(errors.values()))
    previous = load_grading_scheme(course)
    course.grade_categories.all().delete()
    for position, category in enumerate(scheme.categories):
        fields = category._asdict()
        quizzes = course.quizzes.filter(pk__in=fields.pop("quiz_ids"))
        quizzes.update(category=course.grade_categories.create(position=position, **fields))
    course.quizzes.filter(extra_credit=True).update(extra_credit=False)
    course.quizzes.filter(pk__in=scheme.extra_credit_quiz_ids).update(extra_credit=True)
    course.letter_cutoffs.all().delete()
    LetterCutoff.objects.bulk_create(LetterCutoff(course=course, **row._asdict()) for row in scheme.letters)
    course.grade_rounding, course.sends_missing_zeros = scheme.rounding, scheme.send_zeros_to_lms
    course.late_days, course.late_days_per_quiz = scheme.late_days, scheme.late_days_per_quiz
    course.save(update_fields=["grade_rounding", "sends_missing_zeros", "late_days", "late_days_per_quiz"])
    stored = load_grading_scheme(course)
    if stored != previous:
        audit.record_event(
            actor, f"Changed the grading scheme. {_describe_changes(course, previous, stored)}"
        )
    return stored


def _describe_changes(course: Course, previous: GradingScheme, current: GradingScheme) -> str:
    titles = dict(course.quizzes.values_list("pk", "title"))

    def describe_scheme(scheme: GradingScheme) -> dict[str, str]:
        return {
            "Categories": "; ".join(
                f"{row.name}, {'extra credit' if row.extra_credit else 'weight'} {float(row.weight):g}, "
                f"dropping {row.drop_lowest} ({', '.join(titles[pk] for pk in row.quiz_ids)})"
                for row in scheme.categories
            ),
            "Extra credit": ", ".join(titles[pk] for pk in scheme.extra_credit_quiz_ids),
            "Letters": ", ".join(f"{letter} from {float(minimum):g}" for letter, minimum in scheme.letters),
            "Rounding": scheme.rounding_label,
            "Late days": f"{scheme.late_days}, up to {scheme.late_days_per_quiz} a quiz",
            "Zeros to an LMS": "yes" if scheme.send_zeros_to_lms else "no",
        }

    before = describe_scheme(previous)
    changes = {label: text for label, text in describe_scheme(current).items() if text != before[label]}
    return " ".join(f"{label}: {text or 'none'}." for label, text in changes.items())


def build_curve_fields(quiz: Quiz, curve: str, points: Decimal | None) -> dict[str, object]:
    """Return the values of the fields of `quiz` that store `curve`, or raise if `points` is out of range."""
    if curve not in (Quiz.Curve.ADD, Quiz.Curve.SCALE):
        return {"curve": curve, "curve_points": None, "curve_out_of": None}
    if points is None or not 0 < points <= quiz.max_points:
        raise BusinessRuleError(f"Give a number above 0, and up to {float(quiz.max_points):g}.")
    return {"curve": curve, "curve_points": points, "curve_out_of": quiz.max_points}


@transaction.atomic
def set_curve(actor: Enrollment, quiz: Quiz, curve: str, points: Decimal | None = None) -> Quiz:
    quiz = lock_row(Quiz, quiz.pk)
    fields = build_curve_fields(quiz, curve, points)
    if any(getattr(quiz, name) != value for name, value in fields.items()):
        Quiz.objects.filter(pk=quiz.pk).update(**fields, updated_at=timezone.now())
        quiz.refresh_from_db()
        amount = f" ({quiz.curve_points} of {quiz.curve_out_of})" if quiz.curve_points else ""
        audit.record_event(actor, f"Set the curve: {quiz.get_curve_display()}{amount}.", quiz=quiz)
    return quiz


@transaction.atomic
def override_final_grade(
    actor: Enrollment, student: Enrollment, percent: Decimal | None, letter: str, reason: str
) -> FinalGradeOverride:
    """Replace the course percentage of `student`, the letter, or both. Later marks do not change them."""
    lock_row(Enrollment, student.pk)
    fields = {"percent": percent, "letter": letter, "reason": reason, "author_id": actor.user_id}
    override, _ = FinalGradeOverride.objects.update_or_create(
        enrollment=student, defaults=fields | {"created_at": timezone.now()}
    )
    audit.record_event(actor, f"Set the final grade to {override}", about=student)
    return override


@transaction.atomic
def withdraw_final_grade(actor: Enrollment, student: Enrollment) -> None:
    lock_row(Enrollment, student.pk)
    for override in FinalGradeOverride.objects.filter(enrollment=student):
        audit.record_event(actor, f"Withdrew the final grade of {override}", about=student)
        override.delete()
