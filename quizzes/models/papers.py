from django.db import models
from django.urls import reverse

from quizzes.models.accounts import User
from quizzes.models.attempts import Attempt
from quizzes.models.fields import JSONText
from quizzes.models.files import StoredFile
from quizzes.models.jobs import Job
from quizzes.models.quizzes import Quiz


class Paper(models.Model):
    """The answer fields of a printed attempt, stored so that validating a sheet renders no problem."""

    class ScanStatus(models.TextChoices):
        REVIEW = "review"
        STORED = "stored"
        UNUSED = "unused"  # scanned blank, and nobody sat it

    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True, related_name="paper")
    spaces = JSONText()  # the attributes of each answer field, in printed order
    # The blocks of its answer sheets, fixed when it is first typeset, so that printed copies stay readable.
    layout = JSONText(default=list)
    scan_status = models.CharField(max_length=6, choices=ScanStatus, blank=True)

    def __str__(self) -> str:
        return f"Paper of attempt {self.pk}"


class Printout(models.Model):
    """A PDF of papers or keys, cached for a few days."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="printouts")
    digest = models.CharField(max_length=64)  # of all that it shows, and of who asked for it
    job = models.OneToOneField(Job, models.CASCADE, related_name="printout")

    def __str__(self) -> str:
        return f"Printout {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("printout", args=[self.quiz_id, self.pk])


class PrintoutFile(models.Model):
    """The whole PDF of a printout, at index 0, or until then the PDF of one of its chunks."""

    printout = models.ForeignKey(Printout, models.CASCADE, related_name="files", db_index=False)
    index = models.PositiveIntegerField()
    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="+")

    class Meta:
        # A repeated chunk must not add its pages twice.
        constraints = [models.UniqueConstraint(fields=["printout", "index"], name="one_file_per_chunk")]

    def __str__(self) -> str:
        return f"File {self.index} of printout {self.printout_id}"


class AnswerSheet(models.Model):
    """An uploaded file of answers. It is validated first, and changes no attempt until it is confirmed."""

    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="answer_sheets")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=200)
    content = models.BinaryField(null=True)  # only until it has been read
    error = models.TextField(blank=True)  # why it could not be read
    ignored_columns = JSONText(default=list)
    confirmed = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("answer_sheet", args=[self.quiz_id, self.pk])


class SheetRow(models.Model):
    """The validation result and the pending changes of one row of an answer sheet."""

    class Outcome(models.TextChoices):
        NEW = "new"
        CHANGED = "changed"
        SAME = "same"
        EMPTY = "empty"
        FAULTY = "faulty"
        OVERTAKEN = "overtaken"  # somebody entered other answers between the check and the confirmation

    sheet = models.ForeignKey(AnswerSheet, models.CASCADE, related_name="rows")
    number = models.PositiveIntegerField()
    attempt = models.ForeignKey(Attempt, models.CASCADE, null=True, related_name="+")
    revision = models.PositiveIntegerField()  # of the attempt, when the row was checked
    outcome = models.CharField(max_length=9, choices=Outcome)
    changes = JSONText()  # {"<item position>.<part>": answer}
    notes = JSONText()  # [column, message] for each error, or for each answer that is replaced

    def __str__(self) -> str:
        return f"Row {self.number}"
