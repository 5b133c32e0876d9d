"""Generate a quiz's papers: for each student an attempt with a code, which counts once it is entered.

Until then its number is 0, so it does not affect the numbering of online attempts. Only a second unentered
paper of one enrollment has a higher number.
"""

import secrets
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.assignments.services.quizzes import update_quiz
from quizzes.attempts.queries.attempts import select_student_attempts
from quizzes.attempts.services.item_builder import build_attempt_items
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, AttemptItem, Enrollment, Job, Paper, Quiz, Role, StoredFile
from quizzes.models.courses import CODE_ALPHABET
from quizzes.paper_exams.queries import (
    build_answer_fields,
    filter_students_without_papers,
    get_next_number,
    get_spare_papers,
)

ITEMS_PER_CHUNK = 500
MAX_SPARE_PAPERS = 500

_LETTERS = "".join(filter(str.isalpha, CODE_ALPHABET))
_DIGITS = "".join(filter(str.isdigit, CODE_ALPHABET))
# A code of this pattern spells no word, and no spreadsheet parses it as a number or a date.
_CODE_ALPHABETS = (_LETTERS, _DIGITS, _LETTERS, _LETTERS, _DIGITS, _LETTERS)


@transaction.atomic
def create_papers(
    actor: Enrollment, quiz: Quiz, students: QuerySet[Enrollment], *, paper_only: bool | None = None
) -> Job:
    """Enqueue a job that generates a paper for each of `students` who has none.

    `paper_only`, unless None, sets whether `quiz` is closed to online attempts.
    """
    if quiz.is_mastery:
        raise BusinessRuleError("A mastery assignment cannot be sat on paper.")
    if not quiz.slots.exists():
        raise BusinessRuleError("This quiz has no problems yet.")
    if not (actor.is_instructor or quiz.papers.exists()):
        raise BusinessRuleError(
            "An instructor makes the first papers, because that fixes the quiz's problems."
        )
    ids = list(
        filter_students_without_papers(quiz, students.filter(dropped=False)).values_list("pk", flat=True)
    )
    if not ids:
        raise BusinessRuleError("All of these students have a paper already.")
    if paper_only is not None:
        update_quiz(actor, quiz, paper_only=paper_only)
    audit.record_event(actor, f"Made papers for {len(ids)} student{'s' * (len(ids) > 1)}.", quiz=quiz)
    return _enqueue_generation(actor, quiz, ids)


@transaction.atomic
def create_resit_papers(actor: Enrollment, quiz: Quiz, students: QuerySet[Enrollment]) -> Job:
    """Enqueue a job that generates a further paper for each of `students` who has no unentered one."""
    waiting = quiz.papers.filter(state=Attempt.State.PRINTED).values("enrollment")
    ids = list(students.filter(dropped=False).exclude(pk__in=waiting).values_list("pk", flat=True))
    if not ids:
        raise BusinessRuleError(
            "All of these students have a paper that has not been entered. They can sit that."
        )
    audit.record_event(actor, f"Made resit papers for {len(ids)} student{'s' * (len(ids) > 1)}.", quiz=quiz)
    return _enqueue_generation(actor, quiz, ids)


@transaction.atomic
def create_spare_papers(actor: Enrollment, quiz: Quiz, count: int) -> Job:
    """Enqueue a job that generates `count` papers that name no student."""
    if not quiz.papers.exists():
        raise BusinessRuleError("Make the class's papers first.")
    if get_spare_papers(quiz).count() + count > MAX_SPARE_PAPERS:
        raise BusinessRuleError(f"A quiz can have {MAX_SPARE_PAPERS} unused spare papers at most.")
    audit.record_event(actor, f"Made {count} spare paper{'s' * (count > 1)}.", quiz=quiz)
    return _enqueue_generation(actor, quiz, [actor.pk] * count)


@transaction.atomic
def assign_paper(actor: Enrollment, attempt: Attempt, student: Enrollment, seen_owner_id: int) -> None:
    """Give the unentered paper `attempt`, a spare or that of `seen_owner_id`, to `student`. Idempotent."""
    quiz, attempt = lock_row(Quiz, attempt.quiz_id), lock_row(Attempt, attempt.pk)
    if attempt.enrollment_id == student.pk:
        return
    if not attempt.enrollment.is_staff and attempt.enrollment_id != seen_owner_id:
        raise BusinessRuleError(
            f"Paper {attempt.paper_code} has been given to {attempt.enrollment} meanwhile."
        )
    if not attempt.is_printed:
        raise BusinessRuleError(f"Paper {attempt.paper_code} has been entered. Withdraw its answers first.")
    attempt.enrollment, attempt.number = student, get_next_number(quiz, student)
    attempt.save(update_fields=["enrollment", "number"])
    StoredFile.objects.filter(pk__in=attempt.scanned_pages.values("image")).update(enrollment=student)
    audit.record_event(actor, f"Assigned paper {attempt.paper_code}.", about=student, quiz=quiz)


def _enqueue_generation(actor: Enrollment, quiz: Quiz, enrollment_ids: list[int]) -> Job:
    """Enqueue a paper for each of `enrollment_ids`. Each id of a member of staff stands for one spare."""
    return job_queue.enqueue_job(
        "papers",
        {"quiz": quiz.pk, "students": enrollment_ids},
        course_id=actor.course_id,
        started_by=actor.user,
        title=f"Make papers for {quiz.title}",
        link=quiz.get_paper_url(),
    )


@transaction.atomic
def discard_papers(actor: Enrollment, quiz: Quiz) -> None:
    """Delete the papers of `quiz` so that it can be edited. Printed copies can then never be graded."""
    quiz = lock_row(Quiz, quiz.pk)
    papers = quiz.papers
    if papers.exclude(state=Attempt.State.PRINTED).exists():
        raise BusinessRuleError(
            "Answers have been entered, so the papers stay. Use a regrade to correct the quiz."
        )
    for job in get_paper_jobs(quiz).filter(state__in=Job.ACTIVE):
        job_queue.cancel_job(job)
    for uploads in quiz.answer_sheets, quiz.scan_uploads, quiz.printouts:
        uploads.only("pk").delete()
    withdrawn = papers.filter(revision__gt=0)  # these have saves, grades and overrides
    quiz.overrides.filter(item__attempt__in=withdrawn).delete()
    withdrawn.delete()
    ids = list(papers.values_list("pk", flat=True))  # as a subquery, PostgreSQL can plan it badly
    items, paper_rows = AttemptItem.objects.filter(attempt__in=ids), Paper.objects.filter(attempt__in=ids)
    # Nothing else refers to an unentered paper, and `delete` would load each item to find that out.
    for rows in items, paper_rows, Attempt.objects.filter(pk__in=ids):
        rows._raw_delete(rows.db)
    # An exam that was only on paper must not open in browsers while it is being corrected.
    stays_published = quiz.published and (not quiz.paper_only or select_student_attempts(quiz).exists())
    update_quiz(actor, quiz, paper_only=False, published=stays_published)
    # A running chunk detects the new `updated_at`, retries, and stops because it was cancelled.
    Quiz.objects.filter(pk=quiz.pk).update(updated_at=timezone.now())
    audit.record_event(actor, "Discarded the papers.", quiz=quiz)


def get_paper_jobs(quiz: Quiz) -> QuerySet[Job]:
    return Job.objects.filter(course=quiz.course_id, kind="papers", link=quiz.get_paper_url())


def run_generation(job: Job) -> dict[str, Any] | None:
    quiz, ids = _load_job_quiz(job), job.payload["students"]
    chunk_size = max(1, ITEMS_PER_CHUNK // (quiz.problem_count or 1))
    chunks = ({"quiz": quiz.pk, "students": batch} for batch in batched(ids, chunk_size))
    return None if job_queue.split_job(job, "papers_chunk", chunks) else {"papers": len(ids)}


def run_generation_chunk(job: Job) -> None:
    while job_queue.has_lease(job) and not _generate_chunk(job, _load_job_quiz(job)):
        pass


def _load_job_quiz(job: Job) -> Quiz:
    quiz = Quiz.objects.filter(pk=job.payload["quiz"]).first()
    if quiz is None or not quiz.slots.exists():
        raise BusinessRuleError("The quiz or its problems have been deleted.")
    return quiz


def _generate_chunk(job: Job, quiz: Quiz) -> bool:
    """Create the papers of chunk `job`. Return False if `quiz` changed during variant generation."""
    assert job.parent, f"chunk job {job.pk} has no parent"
    owners, generated = Enrollment.objects.in_bulk(job.payload["students"]), []
    for owner in filter(None, map(owners.get, job.payload["students"])):
        # Papers of one job share `started_at`, which the print filter selects by.
        attempt = Attempt(
            quiz=quiz,
            enrollment=owner,
            number=0,
            state=Attempt.State.PRINTED,
            started_at=job.parent.created_at,
        )
        items = build_attempt_items(quiz, attempt)
        generated.append(
            (attempt, items, [list(field) for item in items for field in build_answer_fields(item)])
        )
    with transaction.atomic():
        if not Quiz.objects.select_for_update(no_key=True).filter(pk=quiz.pk, updated_at=quiz.updated_at):
            return False
        # The emptied payload is committed with the papers, so a repeated chunk creates none.
        if not Job.objects.filter(pk=job.pk, payload=job.payload).update(
            payload=job.payload | {"students": []}
        ):
            return True
        has_unused_paper = set(
            quiz.papers.filter(Q(state=Attempt.State.PRINTED) | Q(started_at__gte=job.parent.created_at))
            .filter(enrollment__in=owners, enrollment__role=Role.STUDENT)
            .values_list("enrollment", flat=True)
        )
        new_papers = [paper for paper in generated if paper[0].enrollment_id not in has_unused_paper]
        spares = [attempt for attempt, _, _ in new_papers if attempt.enrollment.is_staff]
        if spares:
            last_number = (
                spares[0].enrollment.attempts.filter(quiz=quiz).aggregate(last=Max("number", default=0))
            )
            for number, spare in enumerate(spares, last_number["last"] + 1):
                spare.number = number
        for (attempt, _, _), code in zip(
            new_papers, _generate_unique_codes(quiz, len(new_papers)), strict=True
        ):
            attempt.paper_code = code
        Attempt.objects.bulk_create(attempt for attempt, _, _ in new_papers)
        AttemptItem.objects.bulk_create(item for _, items, _ in new_papers for item in items)
        Paper.objects.bulk_create(
            Paper(attempt=attempt, spaces=answer_fields) for attempt, _, answer_fields in new_papers
        )
    return True


def _generate_unique_codes(quiz: Quiz, count: int) -> set[str]:
    codes: set[str] = set()
    while len(codes) < count:
        codes |= {"".join(map(secrets.choice, _CODE_ALPHABETS)) for _ in range(count - len(codes))}
        codes -= set(quiz.attempts.filter(paper_code__in=codes).values_list("paper_code", flat=True))
    return codes
