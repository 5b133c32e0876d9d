"""Serve stored files. The caller checks permissions."""

from django.http import FileResponse, Http404

from quizzes.files.queries import open_file
from quizzes.models import StoredFile

IMAGE_TYPES = {"image/png", "image/jpeg", "image/webp"}  # formats that cannot hold a script
DECLARED_TYPES = {*IMAGE_TYPES, "application/pdf", "application/zip"}


def build_file_response(stored_file: StoredFile, *, name: str = "", inline: bool = False) -> FileResponse:
    """Stream `stored_file` as a download called `name`. With `inline`, IMAGE_TYPES suit an <img>."""
    try:
        file = open_file(stored_file)
    except FileNotFoundError as error:  # deleted since its row was read
        raise Http404 from error
    content_type = stored_file.content_type
    return FileResponse(
        file,
        as_attachment=not (inline and content_type in IMAGE_TYPES),
        filename=name or stored_file.name,
        content_type=content_type if content_type in DECLARED_TYPES else "application/octet-stream",
        headers={"Content-Security-Policy": "sandbox; default-src 'none'"},
    )
