"""The job that reads uploaded scans: its chunks read a few pages each, and it stores the clear papers."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from django.db import transaction
from django.db.models import Count

from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.files.queries import open_file, read_file
from quizzes.files.services import store_file
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Job, Paper, Quiz, ScannedPage, ScanUpload, StoredFile
from quizzes.paper_exams.queries import get_job_actor, get_scannable_papers, load_sheet_layouts
from quizzes.paper_exams.scanning import decoder
from quizzes.paper_exams.scanning.alignment import AlignedPage, align_page, encode_jpeg, is_blank_page
from quizzes.paper_exams.scanning.marks import read_blocks
from quizzes.paper_exams.services.scans import MAX_UPLOAD_PAGES, record_scan_change, store_clear_papers

PAGES_PER_CHUNK = 150  # each chunk fetches its whole files from the storage
PAPERS_PER_TRANSACTION = 50

Status = ScannedPage.Status


def run_scans(job: Job) -> dict[str, Any] | None:
    actor, quiz = _load_actor_and_quiz(job)
    uploads = job.scan_uploads.order_by("pk")
    if not job.chunks.exists():
        chunks = (
            {"quiz": quiz.pk, "pages": batch}
            for batch in batched(_list_pages(list(uploads)), PAGES_PER_CHUNK)
        )
        if job_queue.split_job(job, "scans_chunk", chunks):
            return None
    pages = ScannedPage.objects.filter(upload__job=job)
    matched = pages.filter(status=Status.MATCHED)
    # Further pages of questions do not reopen a paper that staff have reviewed.
    # A copy counts if the job that read the original stopped before it stored the paper.
    unprocessed = pages.filter(status__in=[Status.MATCHED, Status.COPY], attempt__paper__scan_status="")
    changed = matched.filter(label__startswith="A") | unprocessed
    for attempt_ids in batched(set(changed.values_list("attempt", flat=True)), PAPERS_PER_TRANSACTION):
        store_clear_papers(actor, quiz, attempt_ids)
    record_scan_change([quiz.pk])
    StoredFile.objects.filter(pk__in=list(uploads.values_list("file", flat=True))).delete()
    errors = [f"“{upload}”: {upload.error}" for upload in uploads.exclude(error="")]
    if not pages.exists():
        raise BusinessRuleError(" ".join(errors[:5]) or "These scans have been discarded.")
    page_counts = dict.fromkeys(Status.values, 0) | dict(
        pages.values_list("status").annotate(count=Count("pk"))
    )
    papers = Paper.objects.filter(attempt__in=matched.values("attempt"))
    return {
        "matched_pages": page_counts[Status.MATCHED] + page_counts[Status.COPY],
        "unmatched_pages": page_counts[Status.UNMATCHED]
        + page_counts[Status.BLANK]
        + page_counts[Status.DISCARDED],
        "blank_pages": page_counts[Status.BLANK],
        "stored_papers": papers.filter(scan_status=Paper.ScanStatus.STORED).count(),
        "papers_to_review": papers.filter(scan_status=Paper.ScanStatus.REVIEW).count(),
        "file_errors": errors,
    }


def run_scans_chunk(job: Job) -> None:
    actor, quiz = _load_actor_and_quiz(job)
    uploads = quiz.scan_uploads.filter(file__isnull=False).in_bulk({pk for pk, _ in job.payload["pages"]})
    finished = set(ScannedPage.objects.filter(upload__in=uploads).values_list("upload", "index"))
    pending = [
        (pk, index) for pk, index in job.payload["pages"] if pk in uploads and (pk, index) not in finished
    ]
    papers = get_scannable_papers(actor, quiz)
    with _copy_to_disk(uploads.values()) as paths:
        images = decoder.iter_pages([(paths[pk], index) for pk, index in pending])
        for (pk, index), image in zip(pending, images, strict=True):
            page = ScannedPage(upload=uploads[pk], index=index, status=Status.UNMATCHED)
            if image is None:
                page.note = "The page is damaged or too large, and cannot be shown."
                _save_page(quiz, page, b"")
                continue
            aligned = align_page(image)
            if not (aligned.is_aligned or aligned.page_id) and is_blank_page(image):
                page.status = Status.BLANK
                _save_page(quiz, page, b"")
                continue
            code = (
                aligned.page_id.paper_code if aligned.page_id and aligned.page_id.quiz_id == quiz.pk else None
            )
            _match_page(page, aligned, papers.filter(paper_code=code).first() if code else None)
            _save_page(quiz, page, encode_jpeg(aligned.image))


def run_identified_page(job: Job) -> None:
    """Read a page that staff have identified, from its stored image."""
    actor, quiz = _load_actor_and_quiz(job)
    page = ScannedPage.objects.select_related("image", "attempt").filter(pk=job.payload["page"]).first()
    if page is None or page.attempt is None:
        return
    if page.image_id:
        StoredFile.objects.filter(pk=page.image_id).update(enrollment=_get_student_id(page))
    if page.image and page.is_aligned:
        image = cv2.imdecode(np.frombuffer(read_file(page.image), np.uint8), cv2.IMREAD_GRAYSCALE)
        assert image is not None, f"the stored image of page {page.pk} is not a JPEG"
        ScannedPage.objects.filter(pk=page.pk).update(
            readings=_read_sheet(page.attempt.pk, page.label, image)
        )
    if page.label.startswith("A") or not page.attempt.paper.scan_status:
        store_clear_papers(actor, quiz, [page.attempt.pk])


def _load_actor_and_quiz(job: Job) -> tuple[Enrollment, Quiz]:
    quiz = Quiz.objects.filter(pk=job.payload["quiz"]).first()
    if quiz is None:
        raise BusinessRuleError("The quiz has been deleted.")
    return get_job_actor(job, quiz), quiz


def _list_pages(uploads: list[ScanUpload]) -> list[tuple[int, int]]:
    """Return (upload id, page index) for each page of `uploads`, and record why any file is not read."""
    uploads = [upload for upload in uploads if upload.file_id]
    with _copy_to_disk(uploads) as paths:
        counts = decoder.count_pages(list(paths.values()))
    pages: list[tuple[int, int]] = []
    for upload, (count, error) in zip(uploads, counts, strict=True):
        upload.error = error
        if len(pages) + count > MAX_UPLOAD_PAGES:
            upload.error = f"It has {count:,} pages, and one upload can have {MAX_UPLOAD_PAGES:,}. Split it."
        else:
            pages += ((upload.pk, index) for index in range(count))
    ScanUpload.objects.bulk_update(uploads, ["error"])
    return pages


@contextmanager
def _copy_to_disk(uploads: Iterable[ScanUpload]) -> Iterator[dict[int, Path]]:
    """Yield a temporary path for each of `uploads`, by id."""
    with TemporaryDirectory() as directory:
        paths = {}
        for upload in uploads:
            assert upload.file, f"upload {upload.pk} has no file"
            paths[upload.pk] = path = Path(directory, str(upload.pk))
            with open_file(upload.file) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        yield paths


def _match_page(page: ScannedPage, aligned: AlignedPage, attempt: Attempt | None) -> None:
    page.is_aligned = aligned.is_aligned
    if aligned.page_id is None:
        page.note = (
            "Its QR code could not be read." if aligned.is_aligned else "No whole page was found in it."
        )
    elif attempt is None:
        page.note = (
            f"Paper {aligned.page_id.paper_code} belongs to another quiz or section, or was discarded."
        )
    else:
        page.status, page.attempt, page.label = Status.MATCHED, attempt, aligned.page_id.label
        page.readings = _read_sheet(attempt.pk, page.label, aligned.image) if aligned.is_aligned else {}


def _read_sheet(attempt_id: int, label: str, image: np.ndarray) -> dict[str, list[str]]:
    layout = load_sheet_layouts([attempt_id])[attempt_id] if label.startswith("A") else []
    readings = read_blocks(image, [block for block in layout if block.page == label])
    return {name: list(map(str, reading)) for name, reading in readings.items()}


def _get_student_id(page: ScannedPage) -> int | None:
    """Return the id of the enrollment that wrote `page`. That of a spare is unknown until it is assigned."""
    return page.attempt.enrollment_id if page.attempt and not page.attempt.enrollment.is_staff else None


def _save_page(quiz: Quiz, page: ScannedPage, jpeg: bytes) -> None:
    with transaction.atomic():
        if page.attempt:
            lock_row(Attempt, page.attempt.pk)  # or two workers could each miss the other's copy
            copies = page.attempt.scanned_pages.filter(
                status=Status.MATCHED, image__sha256=hashlib.sha256(jpeg).hexdigest()
            )
            if copies.exists():
                page.status, jpeg = Status.COPY, b""
        if jpeg:
            page.image = store_file(
                jpeg,
                name=f"{page.attempt.paper_code}-{page.label}.jpg" if page.attempt else "page.jpg",
                course_id=quiz.course_id,
                enrollment_id=_get_student_id(page),
                content_type="image/jpeg",
            )
        ScannedPage.objects.bulk_create([page], ignore_conflicts=True)
