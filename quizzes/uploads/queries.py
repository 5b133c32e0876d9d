"""Read the files that students have uploaded."""

from pathlib import PurePosixPath

from django.db.models import QuerySet

from engine.api import UploadHandler, UploadLimits, parse_file_references
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.models import Attempt, AttemptItem, SlotProblem, Upload


def find_upload_limits(entry: SlotProblem, part: str) -> UploadLimits | None:
    """Return the limits that students are shown for `part`, or None if it takes no files."""
    handler = get_displayed_problem(entry).handlers.get(part)
    return handler.limits if isinstance(handler, UploadHandler) else None


def list_submitted_uploads(item: AttemptItem, part: str) -> list[Upload]:
    """Return the uploads that the submitted answer to `part` names, in its order.

    A client can save any text as its answer, so only this part's counted uploads resolve, up to its limit.
    """
    limits = find_upload_limits(item.entry, part)
    tokens = dict.fromkeys(reference.token for reference in parse_file_references(item.answers.get(part)))
    if not (limits and tokens):
        return []
    uploads = item.uploads.filter(part=part, is_counted=True, token__in=tokens).select_related("file")
    by_token = {upload.token: upload for upload in uploads}
    return [by_token[token] for token in tokens if token in by_token][: limits.max_files]


def select_attempt_uploads(attempt: Attempt) -> QuerySet[Upload]:
    """Select every upload of `attempt`, newest first, with the replaced, removed and late ones."""
    uploads = Upload.objects.filter(item__attempt=attempt).select_related("file", "item")
    return uploads.defer("item__variant", "item__replaced").order_by("-pk")


def build_anonymous_name(upload: Upload) -> str:
    return f"file-{upload.pk}{PurePosixPath(upload.file.name).suffix}"
