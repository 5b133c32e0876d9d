"""Build each student's practice set in a job, and start its exercises."""

from itertools import batched
from random import SystemRandom

from django.db import transaction
from django.urls import reverse

from quizzes.accounts.services import audit
from quizzes.attempts.queries.practice_availability import get_available_problems
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Exercise, Job, PracticeSet, Quiz, Role
from quizzes.practice import services as practice
from quizzes.practice_sets.queries import JOB_KIND, compute_targets, find_latest_job

STUDENTS_PER_CHUNK = 100

_random = SystemRandom()


@transaction.atomic
def enqueue_practice_sets(actor: Enrollment, quiz: Quiz) -> Job:
    """Return the active job that builds or updates the sets of `quiz`, or enqueue one."""
    lock_row(Quiz, quiz.pk)
    if (job := find_latest_job(quiz)) and job.is_active:
        return job
    if not quiz.attempts.filter(state=Attempt.State.GRADED, enrollment__role=Role.STUDENT).exists():
        raise BusinessRuleError("Nobody's work has been marked yet, so there are no mistakes to practise.")
    audit.record_event(actor, "Gave each student a practice set.", quiz=quiz)
    return job_queue.enqueue_job(
        JOB_KIND,
        {"quiz": quiz.pk},
        course_id=actor.course_id,
        started_by=actor.user,
        title=f"Practice sets after “{quiz.title}”",
        link=reverse("practice_sets", args=[quiz.pk]),
    )


def run_practice_sets(job: Job) -> None:
    students = Enrollment.objects.filter(course=job.course_id, role=Role.STUDENT, dropped=False)
    batches = batched(students.order_by("pk").values_list("pk", flat=True), STUDENTS_PER_CHUNK)
    job_queue.split_job(job, "practice_sets_chunk", (job.payload | {"students": ids} for ids in batches))


def run_practice_sets_chunk(job: Job) -> None:
    quiz_id, student_ids = job.payload["quiz"], job.payload["students"]
    targets = compute_targets(quiz_id, student_ids)
    with transaction.atomic():
        sets = PracticeSet.objects.filter(quiz=quiz_id, enrollment__in=student_ids)
        sets.exclude(enrollment__in=targets).delete()
        PracticeSet.objects.bulk_create(
            (
                PracticeSet(quiz_id=quiz_id, enrollment_id=pk, targets=list(map(list, student_targets)))
                for pk, student_targets in targets.items()
            ),
            update_conflicts=True,
            unique_fields=["quiz", "enrollment"],
            update_fields=["targets"],
        )


def start_targeted_exercise(
    quiz: Quiz, student: Enrollment, skill: str, mistake: str, *, after: Exercise | None = None
) -> Exercise:
    """Return an unfinished exercise in `skill`, preferring a problem that can expose `mistake`."""
    practice.reject_during_exam(student)
    if not (problems := get_available_problems(student).get(skill)):
        raise BusinessRuleError("There is nothing to practise in that skill just now. Come back later.")
    slugs = (
        [slug for slug, problem in problems.items() if mistake in problem.part_mistake_labels]
        or [slug for slug, problem in problems.items() if mistake in problem.mistakes.values()]
        or list(problems)
    )
    slug = _random.choice(slugs)
    exercise = practice.build_exercise(student, skill, slug, problems[slug], quiz=quiz, mistake=mistake)
    return practice.store_exercise(exercise, after=after)
