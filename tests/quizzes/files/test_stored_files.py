import base64
import gzip
import hashlib
import io
import json
import random
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from quizzes.files import services
from quizzes.files.queries import read_file
from quizzes.files.responses import build_file_response
from quizzes.models import FileTombstone, StoredFile

CONTENT = random.Random(0).randbytes(2 * 2**20 + 17)


@pytest.fixture(params=["DatabaseStorage", "DirectoryStorage"])
def storage(request, settings, tmp_path, db):
    options = {"location": tmp_path} if request.param == "DirectoryStorage" else {}
    entry = {"BACKEND": f"quizzes.files.backends.{request.param}", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": entry}
    return default_storage


@pytest.mark.parametrize("content", [b"", b"x", CONTENT], ids=len)
def test_stored_content_is_read_back(storage, course, content):
    stored_file = services.store_file(io.BytesIO(content), name="C:\\work\\fit\0.R", course_id=course.pk)
    assert read_file(stored_file) == content
    assert (stored_file.name, stored_file.size) == ("fit.R", len(content))
    assert stored_file.sha256 == hashlib.sha256(content).hexdigest()
    assert not FileTombstone.objects.exists()


@pytest.mark.parametrize(
    ("content_type", "served_type", "disposition"),
    [
        ("text/html", "application/octet-stream", "attachment"),
        ("image/svg+xml", "application/octet-stream", "attachment"),
        ("application/pdf", "application/pdf", "attachment"),
        ("image/png", "image/png", "inline"),
    ],
)
def test_only_raster_images_are_served_inline(course, content_type, served_type, disposition):
    stored_file = services.store_file(b"<b>", name="a.html", course_id=course.pk, content_type=content_type)
    response = build_file_response(stored_file, inline=True)
    assert (response["Content-Type"], response.getvalue()) == (served_type, b"<b>")
    assert response["Content-Disposition"].startswith(disposition)


def test_unreferenced_file_is_deleted_after_grace_period(storage, course):
    old, new = (services.store_file(b"x", name="a", course_id=course.pk) for _ in range(2))
    StoredFile.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=2))
    services.delete_unreferenced_files()
    assert list(StoredFile.objects.all()) == [new]
    assert [storage.exists(row.storage_name) for row in (old, new)] == [False, True]


def test_file_is_exported_and_erased_with_its_owner(
    storage, student, classmate, django_capture_on_commit_callbacks
):
    own, other = (
        services.store_file(
            owner.username.encode(), name="a", course_id=owner.course_id, enrollment_id=owner.pk
        )
        for owner in (student, classmate)
    )
    call_command("export_person", "sam", stdout=(output := io.StringIO()))
    [row] = json.loads(output.getvalue())["quizzes.StoredFile"]
    assert base64.b64decode(row["content_base64"]) == b"sam"
    with django_capture_on_commit_callbacks(execute=True):
        call_command("erase_person", "sam", "--yes")
    assert [storage.exists(row.storage_name) for row in (own, other)] == [False, True]


STORE_SCRIPT = """
import random
from quizzes.files.services import store_file
from quizzes.models import Course
course = Course.objects.create(title="A")
for content in (random.Random(0).randbytes(2 * 2**20 + 17), b"", b"x"):
    store_file(content, name="a", course_id=course.pk)
"""


@pytest.mark.embedded
def test_backup_moves_files_to_another_storage(make_site, tmp_path):
    (directory := tmp_path / "files").mkdir()
    source, target = make_site("source"), make_site("target", LEASTWISE_FILE_STORAGE=str(directory))
    source.run_command("migrate")
    source.run_command("shell", "--no-imports", "-c", STORE_SCRIPT)
    source.run_command("backup", "backup")
    lines = gzip.decompress((source.directory / "backup").read_bytes()).splitlines(keepends=True)
    (target.directory / "unfinished").write_bytes(gzip.compress(b"".join(lines[:-1]), 1))
    assert "not finished" in target.run_failing_command("restore", "unfinished")
    target.run_command("restore", source.directory / "backup")
    assert {path.read_bytes() for path in directory.glob("*/*")} == {CONTENT, b"", b"x"}
