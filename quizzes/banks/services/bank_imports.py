"""Import a large bank file in a job, since compiling its problems takes seconds."""

from base64 import b64decode, b64encode
from typing import Any

from engine.api import ProblemError
from quizzes.banks.services.bank_files import import_bank
from quizzes.jobs.services import job_queue
from quizzes.models import Bank, Job, User
from quizzes.permissions import get_visible_banks

JOB_KIND = "import_bank"
# About 150 problems without data, which take 0.3 s to compile and store.
MAX_INLINE_IMPORT_BYTES = 50_000


def enqueue_import(user: User, content: bytes, bank: Bank | None) -> Job:
    payload = {"content": b64encode(content).decode(), "bank": bank and bank.pk}
    return job_queue.enqueue_job(JOB_KIND, payload, started_by=user, title="Import problems")


def run_import(job: Job) -> dict[str, Any]:
    """Return `errors`, or else `summary` and `bank_url`. A rerun skips the problems already added."""
    user, bank_id = job.started_by, job.payload["bank"]
    bank = get_visible_banks(user).filter(pk=bank_id).first() if user and bank_id else None
    if user is None or (bank_id and bank is None):
        return {"errors": [("", "The bank has been deleted, or is no longer shared with you.")]}
    try:
        imported = import_bank(user, b64decode(job.payload["content"]), bank)
    except ProblemError as error:
        # PostgreSQL's jsonb rejects NUL, which a message can quote from the file.
        return {"errors": [(field, message.replace("\0", "")) for field, message in error.errors]}
    return {"summary": str(imported), "bank_url": imported.bank.get_absolute_url()}
