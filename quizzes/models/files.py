from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from quizzes.models.courses import Course, Enrollment


class StoredFile(models.Model):
    """An immutable file in the default storage. It is deleted when no foreign key refers to it."""

    # Null for a file made from a bank, which belongs to no course.
    course = models.ForeignKey(Course, models.CASCADE, null=True, related_name="stored_files")
    # The person whose data the file is: it is in their export, and is erased with them.
    enrollment = models.ForeignKey(Enrollment, models.CASCADE, null=True, related_name="stored_files")
    name = models.CharField(max_length=200)  # for downloads; untrusted text
    content_type = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    storage_name = models.CharField(max_length=200)  # random, so the storage holds no names
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class FileChunk(models.Model):
    """Part of a file's content in `DatabaseStorage`."""

    storage_name = models.CharField(max_length=200)
    index = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["storage_name", "index"], name="one_chunk_per_index")]

    def __str__(self) -> str:
        return f"Chunk {self.index} of {self.storage_name}"


class FileTombstone(models.Model):
    """Content to delete from the storage, which may not take part in database transactions."""

    storage_name = models.CharField(max_length=200)
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.storage_name


@receiver(post_delete, sender=StoredFile)
def create_tombstone(instance: StoredFile, **_: Any) -> None:
    FileTombstone.objects.create(storage_name=instance.storage_name)
