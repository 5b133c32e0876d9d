"""Recompute expensive analyses in a job when staff request them and the marks have changed."""

from datetime import timedelta
from hashlib import sha256
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Max, Sum
from django.utils import timezone

from quizzes.attempts.queries.release import get_release_status
from quizzes.db.locks import lock_row
from quizzes.jobs.services import job_queue
from quizzes.models import Accommodation, Analysis, Attempt, Course, Job, Override, Quiz, Role

# Marks change constantly during an exam, so a rerun waits for this multiple of the last run's duration.
COOLDOWN_FACTOR = 5
MAX_COOLDOWN = timedelta(minutes=5)


class AnalysisStatus(NamedTuple):
    analysis: Analysis
    is_current: bool

    @property
    def is_running(self) -> bool:
        return bool(self.analysis.job and self.analysis.job.is_active)

    @property
    def has_failed(self) -> bool:
        return bool(self.analysis.job and self.analysis.job.state == Job.State.FAILED)


def refresh_class_analysis(course: Course) -> AnalysisStatus:
    quizzes = [
        quiz
        for quiz in course.quizzes.filter(published=True).order_by("pk")
        if get_release_status(quiz).marks
    ]
    # Extra time and extensions affect late penalties.
    accommodation_state = Accommodation.objects.filter(quiz__in=quizzes).aggregate(
        Count("pk"), Max("updated_at")
    )
    enrollment_state = course.enrollments.filter(role=Role.STUDENT).aggregate(Count("pk"), Max("updated_at"))
    # Course percentages also follow the scheme and final grades, which are audited, and closing times.
    # The date covers the end of an extension or of paper entry.
    now = timezone.now()
    grade_state = (
        course.audit_entries.filter(quiz=None).count(),
        [quiz.pk for quiz in quizzes if quiz.closes_at and quiz.closes_at <= now],
        now.date(),
    )
    return _refresh_analysis(
        "mastery",
        course,
        None,
        _compute_fingerprint(quizzes, accommodation_state, enrollment_state, grade_state, course.time_zone),
    )


def refresh_copying_analysis(quiz: Quiz) -> AnalysisStatus:
    return _refresh_analysis("copying", quiz.course, quiz, _compute_fingerprint([quiz], with_overrides=False))


def _compute_fingerprint(quizzes: list[Quiz], *extra_state: object, with_overrides: bool = True) -> str:
    """Return a hash that changes whenever a mark in `quizzes` or a value in `extra_state` changes."""
    graded = Attempt.objects.filter(quiz__in=quizzes, state=Attempt.State.GRADED)
    overrides = Override.objects.filter(quiz__in=quizzes)
    state = (
        [(quiz.pk, quiz.edition, quiz.updated_at) for quiz in quizzes],
        graded.aggregate(Count("pk"), Sum("revision"), Sum("enrollment")),
        with_overrides and overrides.aggregate(Count("pk"), Count("ended_at")),
        extra_state,
    )
    return sha256(repr(state).encode()).hexdigest()


def _refresh_analysis(kind: str, course: Course, quiz: Quiz | None, fingerprint: str) -> AnalysisStatus:
    analysis, _ = Analysis.objects.select_related("job").get_or_create(course=course, quiz=quiz)
    if analysis.stamp != fingerprint and _can_enqueue(analysis.job):
        with transaction.atomic():
            analysis = lock_row(Analysis, analysis.pk)
            if _can_enqueue(analysis.job):
                analysis.job = job_queue.enqueue_job(kind, {"analysis": analysis.pk, "stamp": fingerprint})
                analysis.save(update_fields=["job"])
    return AnalysisStatus(analysis, analysis.stamp == fingerprint)


def _can_enqueue(last_job: Job | None) -> bool:
    if last_job is None or last_job.finished_at is None:
        return last_job is None
    duration = last_job.finished_at - last_job.created_at
    return timezone.now() >= last_job.finished_at + min(COOLDOWN_FACTOR * duration, MAX_COOLDOWN)


def get_job_analysis(job: Job) -> Analysis | None:
    """Return the analysis that `job` computes, or None if its quiz has been deleted."""
    return Analysis.objects.select_related("course").filter(pk=job.payload["analysis"]).first()


def finish_analysis(job: Job) -> None:
    fields = {"stamp": job.payload["stamp"], "finished_at": timezone.now()}
    Analysis.objects.filter(pk=job.payload["analysis"]).update(**fields)
