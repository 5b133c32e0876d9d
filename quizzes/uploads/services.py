"""Add and remove the files of a part. Each change is a save in the attempt's log, made under its lock."""

import secrets
from datetime import timedelta
from pathlib import PurePosixPath

from django.core.files import File
from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from engine.api import (
    FileReference,
    UploadLimits,
    format_file_references,
    format_file_size,
    parse_file_references,
)
from quizzes.attempts.queries.answers import build_field_name, get_saved_answers
from quizzes.attempts.services.merging import SaveOrigin
from quizzes.attempts.services.saving import append_save, can_accept_answers, lock_attempt
from quizzes.exceptions import BusinessRuleError
from quizzes.files.services import clean_file_name, store_file
from quizzes.models import AnswerRevision, Attempt, AttemptItem, StoredFile, Upload

Outcome = AnswerRevision.Outcome

# For each part of an attempt, with the files that were replaced or removed.
MAX_UPLOAD_COUNT = 100
MAX_TOTAL_MEGABYTES = 500
# A file that arrives within this time of the end is kept for staff, though it does not count.
LATE_UPLOAD_WINDOW = timedelta(hours=1)


def check_upload(item: AttemptItem, part: str, limits: UploadLimits, name: str, size: int) -> None:
    """Raise BusinessRuleError if a file of `name` and `size` bytes cannot be stored for `part`."""
    name, attempt = clean_file_name(name), item.attempt
    if PurePosixPath(name).suffix.lower() not in map(str.lower, limits.extensions):
        raise BusinessRuleError(
            f"“{name}” is not a type that this part takes: {', '.join(limits.extensions)}."
        )
    if size > limits.max_bytes:
        raise BusinessRuleError(f"“{name}” is larger than the limit of {limits.max_megabytes} MB.")
    if not size:
        raise BusinessRuleError(f"“{name}” is empty. Save it, then choose it again.")
    ended_at = attempt.submitted_at or attempt.deadline
    if attempt.paper_code or (ended_at and ended_at < timezone.now() - LATE_UPLOAD_WINDOW):
        raise BusinessRuleError("This attempt has ended.")
    usage = item.uploads.filter(part=part).aggregate(count=Count("pk"), size=Sum("file__size", default=0))
    if usage["count"] >= MAX_UPLOAD_COUNT or usage["size"] + size > MAX_TOTAL_MEGABYTES * 2**20:
        raise BusinessRuleError(
            f"A part takes {MAX_UPLOAD_COUNT} uploads and {MAX_TOTAL_MEGABYTES} MB in all, counting "
            "the files that you replaced. Your saved files still count."
        )


def add_upload(
    item: AttemptItem, part: str, limits: UploadLimits, file: File, *, revision: int, request_key: str = ""
) -> bool:
    """Store `file` in the answer to `part`, and return after the commit. Return whether it counts.

    It replaces a file of the same name, or the only file that `limits` allow. `revision` is that of the
    sender's page. A retry with the same `request_key` changes nothing.
    """
    assert file.name is not None, "file.name must be set"
    check_upload(item, part, limits, file.name, file.size)
    # Stored outside the transaction, so that a large file holds no lock.
    stored_file = store_file(
        file,
        name=file.name,
        course_id=item.attempt.enrollment.course_id,
        enrollment_id=item.attempt.enrollment_id,
    )
    try:
        upload = _attach_file(item, part, limits, stored_file, revision, request_key)
    except BusinessRuleError:
        stored_file.delete()
        raise
    if upload.file_id != stored_file.pk:
        stored_file.delete()
    return upload.is_counted


@transaction.atomic
def _attach_file(
    item: AttemptItem,
    part: str,
    limits: UploadLimits,
    stored_file: StoredFile,
    revision: int,
    request_key: str,
) -> Upload:
    """Return the new upload of `stored_file`, or the earlier one that it duplicates."""
    attempt = lock_attempt(item.attempt)
    uploads, references = item.uploads.filter(part=part), _list_references(attempt, item, part)
    if request_key and (retried := uploads.filter(request_key=request_key).first()):
        return retried
    current_uploads = uploads.filter(token__in=[reference.token for reference in references])
    if duplicate := current_uploads.filter(
        file__name=stored_file.name, file__sha256=stored_file.sha256
    ).first():
        return duplicate
    outcome = _get_outcome(attempt, item, revision)
    is_counted = outcome == Outcome.COUNTED
    kept = [reference for reference in references if reference.name != stored_file.name]
    if limits.max_files == 1:
        kept = []
    if is_counted and len(kept) >= limits.max_files:
        raise BusinessRuleError(f"This part takes {limits.max_files} files. Remove one, then add this one.")
    upload = item.uploads.create(
        part=part,
        file=stored_file,
        token=secrets.token_hex(8),
        request_key=request_key,
        is_counted=is_counted,
    )
    added = FileReference(stored_file.name, format_file_size(stored_file.size), upload.token)
    field = build_field_name(item.position, part)
    if is_counted:
        append_save(attempt, {field: format_file_references([*kept, added])}, SaveOrigin(attempt.revision))
    else:
        changes = {field: format_file_references([added])}
        attempt.saves.create(revision=attempt.revision, changes=changes, outcome=outcome)
    return upload


@transaction.atomic
def remove_upload(item: AttemptItem, part: str, token: str) -> None:
    """Take the file `token` out of the answer to `part`. It stays in the attempt's history. Idempotent."""
    attempt = lock_attempt(item.attempt)
    references = _list_references(attempt, item, part)
    kept = [reference for reference in references if reference.token != token]
    if kept == references:
        return
    if not can_accept_answers(attempt):
        raise BusinessRuleError("This attempt has ended.")
    changes = {build_field_name(item.position, part): format_file_references(kept)}
    append_save(attempt, changes, SaveOrigin(attempt.revision))


def _list_references(attempt: Attempt, item: AttemptItem, part: str) -> list[FileReference]:
    return parse_file_references(get_saved_answers(attempt)[item.position].get(part))


def _get_outcome(attempt: Attempt, item: AttemptItem, revision: int) -> AnswerRevision.Outcome:
    if not can_accept_answers(attempt):
        return Outcome.LATE
    # Read again, since staff may have replaced the problem while the file was arriving.
    if revision < attempt.reissued_revision and attempt.items.exclude(replaced=[]).contains(item):
        return Outcome.STALE
    return Outcome.COUNTED
