"""The stored files in a backup. Each is its content in base64 chunks, then a line that names it."""

import logging
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from quizzes.files.backends import CHUNK_BYTES, create_spool

logger = logging.getLogger(__name__)


def iter_file_lines(storage_names: Iterable[str]) -> Iterator[dict[str, Any]]:
    for storage_name in storage_names:
        try:
            file = default_storage.open(storage_name)
        except FileNotFoundError:
            # A storage outside the database has no snapshot, so an erasure can overtake the backup.
            logger.warning("The storage has no file %s, so the backup lacks its content.", storage_name)
            yield {"missing_file": storage_name}
            continue
        with file:
            yield from ({"chunk": chunk} for chunk in file.chunks(CHUNK_BYTES))
        yield {"file": storage_name}


def restore_files(lines: Iterable[dict[str, Any]]) -> int:
    """Write the files in `lines` to the default storage. Return the number of files that `lines` names."""
    file_count = 0
    with create_spool() as spool:
        for line in lines:
            if "chunk" in line:
                spool.write(b64decode(line["chunk"]))
                continue
            file_count += 1
            # The storage may be that of the installation which made the backup. Its files are immutable.
            if "file" in line and not _has_complete_file(line["file"], spool.tell()):
                default_storage.delete(line["file"])
                spool.seek(0)
                default_storage.save(line["file"], File(spool))
            spool.seek(0)
            spool.truncate()
    return file_count


def _has_complete_file(storage_name: str, size: int) -> bool:
    return default_storage.exists(storage_name) and default_storage.size(storage_name) == size
