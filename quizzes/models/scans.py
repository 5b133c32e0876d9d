from django.db import models
from django.urls import reverse

from quizzes.models.accounts import User
from quizzes.models.attempts import Attempt
from quizzes.models.fields import JSONText
from quizzes.models.files import StoredFile
from quizzes.models.jobs import Job
from quizzes.models.quizzes import Quiz


class ScanUpload(models.Model):
    """An uploaded PDF or image of filled papers. One job reads all the files of a request."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="scan_uploads")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=200)
    file = models.ForeignKey(StoredFile, models.SET_NULL, null=True, related_name="+")  # until it is read
    error = models.TextField(blank=True)  # why it could not be opened
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="scan_uploads")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ScannedPage(models.Model):
    """One page of an upload, with what the reader found on it."""

    class Status(models.TextChoices):
        MATCHED = "matched"
        UNMATCHED = "unmatched"  # waits for staff to identify or discard it
        BLANK = "blank"
        COPY = "copy"  # the same image as a matched page
        DISCARDED = "discarded"

    upload = models.ForeignKey(ScanUpload, models.CASCADE, related_name="pages", db_index=False)
    index = models.PositiveIntegerField()
    status = models.CharField(max_length=9, choices=Status)
    attempt = models.ForeignKey(Attempt, models.CASCADE, null=True, related_name="scanned_pages")
    label = models.CharField(max_length=5, blank=True)  # as printed: "A1" or "Q3"
    image = models.ForeignKey(StoredFile, models.CASCADE, null=True, related_name="+")
    is_aligned = models.BooleanField(default=False)  # `image` is straightened, so it can be cropped
    readings = JSONText(default=dict)  # {block name: [value, doubt]}
    note = models.CharField(max_length=200, blank=True)  # why it is unmatched

    class Meta:
        # A repeated job must not store a page twice.
        constraints = [models.UniqueConstraint(fields=["upload", "index"], name="one_scan_per_page")]

    def __str__(self) -> str:
        return f"Page {self.index + 1}"

    def get_absolute_url(self) -> str:
        return reverse("scanned_page_image", args=[self.pk])
