"""Storage backends whose `save` returns only when the content would survive a power failure."""

import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage
from django.db.models import Sum
from django.db.models.functions import Length

from quizzes.models import FileChunk

CHUNK_BYTES = 2**20


def create_spool() -> IO[bytes]:
    """Return a temporary file that holds at most CHUNK_BYTES in memory. The caller closes it."""
    return SpooledTemporaryFile(CHUNK_BYTES)


class DatabaseStorage(Storage):
    """The default. Every web process and worker shares the database, so no shared disk is needed."""

    def _save(self, name: str, content: File) -> str:
        # Outside a transaction each chunk commits separately, so SQLite's other writers can proceed.
        content.seek(0)
        index, chunk = 0, content.read(CHUNK_BYTES)
        while chunk or index == 0:
            FileChunk.objects.create(storage_name=name, index=index, content=chunk)
            index, chunk = index + 1, content.read(CHUNK_BYTES)
        return name

    def _open(self, name: str, mode: str = "rb") -> File:
        """Return a seekable copy, so that a slow download holds no cursor."""
        chunks = FileChunk.objects.filter(storage_name=name)
        chunk_ids = list(chunks.order_by("index").values_list("pk", flat=True))
        if not chunk_ids:
            raise FileNotFoundError(f"no chunks have storage_name {name!r}")
        with ExitStack() as cleanup:
            spool = cleanup.enter_context(create_spool())
            for chunk_id in chunk_ids:
                content = chunks.filter(pk=chunk_id).values_list("content", flat=True).first()
                if content is None:
                    raise FileNotFoundError(f"storage_name {name!r} was deleted while it was being read")
                spool.write(content)
            cleanup.pop_all()
        spool.seek(0)
        return File(spool, name)

    def exists(self, name: str) -> bool:
        return FileChunk.objects.filter(storage_name=name).exists()

    def size(self, name: str) -> int:
        chunks = FileChunk.objects.filter(storage_name=name)
        return chunks.aggregate(size=Sum(Length("content"), default=0))["size"]

    def delete(self, name: str) -> None:
        FileChunk.objects.filter(storage_name=name).delete()


class DirectoryStorage(FileSystemStorage):
    """A directory that only its owner can read."""

    def __init__(self, **options: Any) -> None:
        super().__init__(file_permissions_mode=0o600, directory_permissions_mode=0o700, **options)

    def _save(self, name: str, content: File) -> str:
        name = super()._save(name, content)  # type: ignore[misc]
        path = Path(self.path(name))
        for synced_path in (path, path.parent, path.parent.parent):
            descriptor = os.open(synced_path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name
