"""Queries for the staff page that monitors each student's progress through a quiz."""

from collections.abc import Sequence

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from quizzes.models import AnswerRevision, Attempt, Enrollment, Quiz, SlotProblem

State = Attempt.State
StudentQuerySet = QuerySet[Enrollment]


def select_monitored_attempts(quiz: Quiz, students: StudentQuerySet) -> QuerySet[Attempt]:
    return quiz.attempts.filter(enrollment__in=students.values("pk")).exclude(state=State.PRINTED)


def group_by_stage(quiz: Quiz, students: StudentQuerySet) -> dict[str, StudentQuerySet]:
    attempts = quiz.attempts.exclude(state=State.PRINTED)
    has_started = Q(pk__in=attempts.values("enrollment"))
    is_in_progress = Q(pk__in=attempts.filter(state=State.OPEN).values("enrollment"))
    return {
        "Not started": students.filter(~has_started),
        "In progress": students.filter(is_in_progress),
        "Submitted": students.filter(has_started & ~is_in_progress),
    }


def list_attempt_rows(quiz: Quiz, students: Sequence[Enrollment]) -> list[tuple[Enrollment, Attempt | None]]:
    """Return a row for each attempt of `students` at `quiz`, and for each student without any.

    Each attempt has the boolean annotation has_late_saves.
    """
    late_saves = AnswerRevision.objects.filter(attempt=OuterRef("pk"), outcome=AnswerRevision.Outcome.LATE)
    attempts = quiz.attempts.filter(enrollment__in=students).exclude(state=State.PRINTED)
    attempts_by_student: dict[int, list[Attempt | None]] = {}
    for attempt in attempts.annotate(has_late_saves=Exists(late_saves)).order_by("-number", "-retry_number"):
        attempts_by_student.setdefault(attempt.enrollment_id, []).append(attempt)
    return [
        (student, attempt)
        for student in students
        for attempt in attempts_by_student.get(student.pk) or [None]
    ]


def select_outdated_entries(quiz: Quiz, students: StudentQuerySet) -> QuerySet[SlotProblem]:
    """Return the retired entries of `quiz` that are in open attempts of `students`.

    Each has the annotation `open_attempt_count`.
    """
    open_attempts = select_monitored_attempts(quiz, students).filter(state=State.OPEN)
    outdated = SlotProblem.objects.filter(slot__quiz=quiz, retired=True, items__attempt__in=open_attempts)
    return outdated.annotate(open_attempt_count=Count("items")).select_related("version")
