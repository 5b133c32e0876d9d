"""Precompute each student's mastery, so that a class report does not read every mark."""

from collections.abc import Sequence
from itertools import batched
from math import isnan

from django.db.models import QuerySet
from django.utils import timezone

from quizzes.analytics.queries.progress import compute_progress_by_student, list_released_quizzes
from quizzes.analytics.services import analyses
from quizzes.db.bulk import update_rows
from quizzes.gradebook.queries.rows import iter_course_grades
from quizzes.gradebook.queries.schemes import load_grading_scheme
from quizzes.jobs.services import job_queue
from quizzes.models import Course, Enrollment, Job, Mastery, Quiz, Role

STUDENTS_PER_CHUNK = 200


def store_mastery(quizzes: Sequence[Quiz], students: QuerySet[Enrollment]) -> None:
    """Upsert a `Mastery` row for each of `students`. `quizzes` must come from `list_released_quizzes`."""
    progress = compute_progress_by_student(quizzes, students)
    rows = [
        Mastery(
            enrollment_id=pk,
            levels={skill: [round(mean, 6), count] for skill, (mean, count) in progress[pk].levels.items()},
            mistakes=[list(mistake) for mistake in progress[pk].mistakes],
            scores=[[score.quiz.pk, float(score.points)] for score in progress[pk].scores],
        )
        for pk in students.order_by("pk").values_list("pk", flat=True)
    ]
    Mastery.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["enrollment"],
        update_fields=["levels", "mistakes", "scores"],
    )


def _store_course_percents(course: Course, quizzes: Sequence[Quiz], ids: Sequence[int]) -> None:
    rows = [
        (None if isnan(hundredths) else hundredths / 100, pk)
        for grades in iter_course_grades(load_grading_scheme(course), quizzes, ids)
        for pk, hundredths in zip(grades.grid.student_ids, grades.percents.tolist(), strict=True)
    ]
    update_rows(Mastery, ["course_percent"], ["enrollment"], rows)


def run_class_analysis(job: Job) -> None:
    if analysis := analyses.get_job_analysis(job):
        ids = list(analysis.course.enrollments.filter(role=Role.STUDENT).values_list("pk", flat=True))
        chunks = (job.payload | {"students": batch} for batch in batched(ids, STUDENTS_PER_CHUNK))
        if not job_queue.split_job(job, "mastery_chunk", chunks):
            analyses.finish_analysis(job)


def run_mastery_chunk(job: Job) -> None:
    if analysis := analyses.get_job_analysis(job):
        started_at, quizzes = timezone.now(), list_released_quizzes(analysis.course)
        students = Enrollment.objects.filter(pk__in=job.payload["students"])
        store_mastery(quizzes, students)
        _store_course_percents(analysis.course, quizzes, job.payload["students"])
        # Recompute the rows that a concurrent practice submission wrote, which may be overwritten.
        if updated_ids := set(
            students.filter(exercises__marked_at__gte=started_at).values_list("pk", flat=True)
        ):
            store_mastery(quizzes, students.filter(pk__in=updated_ids))
