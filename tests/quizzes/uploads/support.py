"""A quiz with an upload part and a written part."""

from django.core.files.base import ContentFile

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.uploads.queries import find_upload_limits
from quizzes.uploads.services import add_upload
from tests import factories

FILE_PART = {
    "name": "code",
    "kind": "file",
    "prompt": "Upload your script.",
    "max_files": 2,
    "max_megabytes": 1,
}
TEXT_PART = {"name": "why", "kind": "text", "prompt": "What does the slope tell you?"}
PROJECT = factories.TEXTBOOK | {"parts": ["slope", FILE_PART, TEXT_PART]}


def make_project(instructor, **fields):
    """Create a quiz of 12 points: 4 for each of "slope", "code" and "why"."""
    return factories.make_quiz(instructor, [PROJECT], points=12, **fields)


def upload_file(attempt, name="fit.R", content=b"lm(y ~ x)"):
    item = attempt.items.get()
    limits = find_upload_limits(item.entry, "code")
    add_upload(item, "code", limits, ContentFile(content, name), revision=attempt.revision)
    return item.uploads.latest("pk")


def submit_project(quiz, student, name="fit.R", content=b"lm(y ~ x)"):
    attempt = start_attempt(quiz, student)
    upload_file(attempt, name, content)
    submit_attempt(attempt, {"1.slope": "0.6", "1.why": "y rises with x"})
    factories.run_jobs()
    attempt.refresh_from_db()
    return attempt
