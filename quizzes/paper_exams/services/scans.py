"""Accept scans, store the answers of papers that are clear, and apply what staff decide on the others."""

from collections.abc import Collection, Mapping, Sequence

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.attempts.services.grading import enqueue_grading
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.files.services import store_file
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Job, Paper, Quiz, ScannedPage, ScanUpload
from quizzes.paper_exams.scanned_papers import ScannedPaper, load_scanned_papers
from quizzes.paper_exams.services.paper_entry import PaperUpdate, store_paper_updates
from quizzes.paper_exams.tables import CellReader

MAX_UPLOAD_BYTES = 250 * 2**20
MAX_UPLOAD_PAGES = 3000

PageStatus, ScanStatus = ScannedPage.Status, Paper.ScanStatus


def upload_scans(actor: Enrollment, quiz: Quiz, files: Sequence[File]) -> Job:
    """Store `files` without opening them, and enqueue the job that reads them."""
    if not quiz.papers.exists():
        raise BusinessRuleError("This quiz has no papers yet. Make and print them first.")
    stored_files = [store_file(file, name=file.name or "", course_id=quiz.course_id) for file in files]
    with transaction.atomic():
        job = _enqueue_scan_job(actor, quiz, "scans", {})
        ScanUpload.objects.bulk_create(
            ScanUpload(quiz=quiz, author=actor.user, name=file.name, file=file, job=job)
            for file in stored_files
        )
    return job


@transaction.atomic
def identify_page(actor: Enrollment, page: ScannedPage, attempt: Attempt, label: str) -> None:
    """Match the unmatched `page` to the page `label` of the paper `attempt`, and enqueue its reading."""
    unmatched = ScannedPage.objects.filter(pk=page.pk, status=PageStatus.UNMATCHED)
    if not unmatched.update(status=PageStatus.MATCHED, attempt=attempt, label=label, note=""):
        raise BusinessRuleError("Somebody has dealt with this page meanwhile.")
    _enqueue_scan_job(actor, attempt.quiz, "scan_page", {"page": page.pk})
    summary = f"Identified a scan as page {label} of paper {attempt.paper_code}."
    audit.record_event(actor, summary, quiz=attempt.quiz)


@transaction.atomic
def discard_unmatched_pages(pages: QuerySet[ScannedPage]) -> None:
    unmatched = pages.filter(status=PageStatus.UNMATCHED)
    record_scan_change(set(unmatched.values_list("upload__quiz", flat=True)))
    unmatched.update(status=PageStatus.DISCARDED)


def record_scan_change(quiz_ids: Collection[int]) -> None:
    """Report the scores of `quiz_ids` as changed, since a scan in review suspends zeros for missing work."""
    Quiz.objects.filter(pk__in=quiz_ids).update(updated_at=timezone.now())


@transaction.atomic
def keep_page(actor: Enrollment, attempt: Attempt, page_id: int) -> None:
    """Keep the scan `page_id` of a repeated page of `attempt`, and discard its other scans."""
    lock_row(Quiz, attempt.quiz_id)
    matched = attempt.scanned_pages.filter(status=PageStatus.MATCHED)
    if (page := matched.filter(pk=page_id).first()) is None:
        raise BusinessRuleError("Somebody has chosen another scan of this page meanwhile.")
    matched.filter(label=page.label).exclude(pk=page.pk).update(status=PageStatus.DISCARDED)
    store_clear_papers(actor, attempt.quiz, [attempt.pk])


@transaction.atomic
def discard_paper_scans(actor: Enrollment, attempt: Attempt, page_ids: Collection[int]) -> None:
    """Discard the pages `page_ids` of `attempt`, and end its review. Answers that are stored stay."""
    quiz, attempt = lock_row(Quiz, attempt.quiz_id), lock_row(Attempt, attempt.pk)
    attempt.scanned_pages.filter(pk__in=page_ids).update(status=PageStatus.DISCARDED)
    Paper.objects.filter(attempt=attempt).update(scan_status="")
    audit.record_event(actor, f"Discarded the scans of paper {attempt.paper_code}.", quiz=quiz)
    store_clear_papers(actor, quiz, [attempt.pk])


@transaction.atomic
def store_clear_papers(actor: Enrollment, quiz: Quiz, attempt_ids: Collection[int]) -> None:
    """Store the scanned answers of each of `attempt_ids` that has no doubt. Queue the rest for review."""
    lock_row(Quiz, quiz.pk)
    record_scan_change([quiz.pk])
    attempts = quiz.papers.filter(pk__in=attempt_ids).select_related("enrollment")
    updates, ids_by_status = {}, {status: list[int]() for status in ScanStatus}
    for paper in load_scanned_papers(attempts, CellReader(get_entries_by_id([quiz]))):
        attempt = paper.attempt
        if not paper.pages:
            continue
        if paper.needs_review:
            is_unused_spare = attempt.enrollment.is_staff and paper.is_blank
            ids_by_status[ScanStatus.UNUSED if is_unused_spare else ScanStatus.REVIEW].append(attempt.pk)
        else:
            changes, _ = paper.diff_answers({answer.block.name: answer.text for answer in paper.answers})
            updates[attempt.pk] = PaperUpdate(attempt.revision, changes)
            ids_by_status[ScanStatus.STORED].append(attempt.pk)
    if updates:
        # The quiz's lock, which every entry takes, rules out a revision conflict.
        store_paper_updates(actor, quiz, updates, " from a scan")
        enqueue_grading()
    for status, ids in ids_by_status.items():
        Paper.objects.filter(attempt__in=ids).update(scan_status=status)


@transaction.atomic
def store_reviewed_paper(actor: Enrollment, paper: ScannedPaper, texts: Mapping[str, str]) -> dict[str, str]:
    """Store `paper` with `texts` for its doubtful blocks, by name, or else return errors by column."""
    attempt = paper.attempt
    quiz = lock_row(Quiz, attempt.quiz_id)
    if attempt.enrollment.is_staff or paper.repeated_pages:
        raise BusinessRuleError("First name this paper's student, and choose one scan of each page.")
    changes, errors = paper.diff_answers(
        {answer.block.name: answer.text for answer in paper.answers} | dict(texts)
    )
    if errors:
        return errors
    page_count = attempt.scanned_pages.filter(status=PageStatus.MATCHED).count()
    update = {attempt.pk: PaperUpdate(attempt.revision, changes)}
    if page_count != len(paper.all_pages) or store_paper_updates(actor, quiz, update, " from a scan"):
        raise BusinessRuleError("This paper has changed meanwhile. Look at it again.")
    Paper.objects.filter(attempt=attempt).update(scan_status=ScanStatus.STORED)
    enqueue_grading()
    return {}


@transaction.atomic
def set_blank_papers_unused(actor: Enrollment, quiz: Quiz, attempts: QuerySet[Attempt]) -> int:
    """Take those of `attempts` that were scanned blank out of the review, unentered. Return their count."""
    lock_row(Quiz, quiz.pk)
    waiting = attempts.filter(paper__scan_status=ScanStatus.REVIEW, state=Attempt.State.PRINTED)
    papers = load_scanned_papers(waiting, CellReader(get_entries_by_id([quiz])))
    blank = [paper.attempt for paper in papers if paper.is_blank]
    Paper.objects.filter(attempt__in=blank).update(scan_status=ScanStatus.UNUSED)
    audit.record_quiz_events(
        actor,
        quiz,
        [
            (attempt.enrollment_id, f"Set blank paper {attempt.paper_code} aside as not sat.")
            for attempt in blank
        ],
    )
    return len(blank)


def _enqueue_scan_job(actor: Enrollment, quiz: Quiz, kind: str, payload: dict[str, int]) -> Job:
    return job_queue.enqueue_job(
        kind,
        {"quiz": quiz.pk, **payload},
        course_id=quiz.course_id,
        started_by=actor.user,
        title=f"Read scans for {quiz.title}",
        link=quiz.get_paper_url() + "scans/",
    )
