"""Store files, and delete those that nothing refers to."""

import hashlib
import secrets
from datetime import timedelta
from io import BytesIO
from itertools import batched
from pathlib import PurePosixPath
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils import timezone

from quizzes.models import FileTombstone, StoredFile

# How long a new file may wait for the row that refers to it.
GRACE_PERIOD = timedelta(hours=24)
MAX_NAME_LENGTH = 200
DELETE_BATCH_SIZE = 500


def store_file(
    content: bytes | IO[bytes] | File,
    *,
    name: str,
    course_id: int | None,
    enrollment_id: int | None = None,
    content_type: str = "application/octet-stream",
) -> StoredFile:
    """Store all of `content`, which is bytes or a seekable file. Refer to the result within GRACE_PERIOD."""
    file = File(BytesIO(content) if isinstance(content, bytes) else content)
    digest, size = hashlib.sha256(), 0
    for chunk in file.chunks():
        digest.update(chunk)
        size += len(chunk)
    token = secrets.token_hex(16)
    # If this process dies before the row exists, the tombstone removes the content.
    tombstone = FileTombstone.objects.create(
        storage_name=f"{token[:2]}/{token}", due_at=timezone.now() + GRACE_PERIOD
    )
    file.seek(0)
    storage_name = default_storage.save(tombstone.storage_name, file)
    with transaction.atomic(savepoint=False):
        tombstone.delete()
        return StoredFile.objects.create(
            course_id=course_id,
            enrollment_id=enrollment_id,
            name=clean_file_name(name),
            content_type=content_type,
            size=size,
            sha256=digest.hexdigest(),
            storage_name=storage_name,
        )


def clean_file_name(name: str) -> str:
    """Return `name` without directories or unprintable characters, cut to length before its extension."""
    path = PurePosixPath("".join(filter(str.isprintable, name.replace("\\", "/"))).strip())
    suffix = path.suffix[:20]
    return path.stem[: MAX_NAME_LENGTH - len(suffix)] + suffix or "file"


def delete_unreferenced_files() -> None:
    """Delete the files older than GRACE_PERIOD that no foreign key of any model refers to."""
    files: QuerySet = StoredFile.objects.filter(created_at__lt=timezone.now() - GRACE_PERIOD)
    relation: Any
    for relation in get_candidate_relations_to_delete(files.model._meta):
        references = relation.related_model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
        files = files.filter(~Exists(references))
    for file_ids in batched(list(files.values_list("pk", flat=True)), DELETE_BATCH_SIZE):
        files.filter(pk__in=file_ids).delete()
    purge_deleted_content()


def purge_deleted_content() -> None:
    """Remove the content of deleted files from the storage. Call it after their deletion has committed."""
    for tombstone in FileTombstone.objects.filter(due_at__lte=timezone.now()):
        default_storage.delete(tombstone.storage_name)
        tombstone.delete()
