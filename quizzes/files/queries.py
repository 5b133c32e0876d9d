"""Read stored files."""

from django.core.files import File
from django.core.files.storage import default_storage

from quizzes.models import StoredFile


def open_file(stored_file: StoredFile) -> File:
    """Return the content of `stored_file` as a seekable binary file, which the caller closes."""
    return default_storage.open(stored_file.storage_name)


def read_file(stored_file: StoredFile) -> bytes:
    with open_file(stored_file) as file:
        return file.read()
