from django.db import models
from django.urls import reverse

from quizzes.models.attempts import AttemptItem
from quizzes.models.files import StoredFile


class Upload(models.Model):
    """A file that a student sent for one part. It counts while the part's answer names its `token`."""

    item = models.ForeignKey(AttemptItem, models.CASCADE, related_name="uploads")
    part = models.CharField(max_length=60)
    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="+")
    token = models.CharField(max_length=16, unique=True)  # random, since students can write their answers
    request_key = models.CharField(max_length=40, blank=True)  # shared by the retries of one request
    is_counted = models.BooleanField(default=True)  # False if it came after the end, or for replaced data

    def __str__(self) -> str:
        return f"Upload {self.token}"

    def get_absolute_url(self) -> str:
        return reverse("download_upload", args=[self.token])

    @property
    def is_submitted(self) -> bool:
        return self.token in self.item.answers.get(self.part, "")
