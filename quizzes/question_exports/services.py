"""Make question files in a job. No foreign key refers to a file, so it expires in a day, like its job."""

import secrets
from tempfile import TemporaryFile
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from engine.api import (
    EXPORT_FORMATS,
    CompiledProblem,
    Conventions,
    ExportError,
    ExportSource,
    ProblemError,
    load_builtin_specs,
    validate_export_size,
    write_questions,
)
from quizzes.banks.queries.compiled_problems import compile_version
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.files.services import store_file
from quizzes.jobs.services import job_queue
from quizzes.models import Job, ProblemVersion, User
from quizzes.question_exports.queries import ExportEntry, ExportSelection

JOB_KIND = "export_questions"
MAX_ACTIVE_EXPORTS = 3  # for each user
MAX_SEED = 999_999_999


@transaction.atomic
def request_export(
    user: User, selection: ExportSelection, *, format_name: str, count: int, seed: int | None
) -> Job:
    try:
        validate_export_size(len(selection.entries), count)
    except ExportError as error:
        raise BusinessRuleError(str(error)) from error
    lock_row(User, user.pk)
    if Job.objects.filter(kind=JOB_KIND, started_by=user, state__in=Job.ACTIVE).count() >= MAX_ACTIVE_EXPORTS:
        raise BusinessRuleError(f"You have {MAX_ACTIVE_EXPORTS} exports in progress. Wait for one to finish.")
    payload = {
        **selection._asdict(),
        "format": format_name,
        "count": count,
        "seed": secrets.randbelow(MAX_SEED) if seed is None else seed,
    }
    return job_queue.enqueue_job(JOB_KIND, payload, started_by=user, title=f"Export {selection.title}"[:300])


def run_export(job: Job) -> dict[str, Any]:
    payload, sources, notes = job.payload, [], []
    for entry in payload["entries"]:
        try:
            problem = _compile_entry(entry)
        except ProblemVersion.DoesNotExist:
            notes.append("A problem that has since been deleted was left out.")
        except ProblemError as error:
            notes.append(f"A problem that has an error was left out: {error}")
        else:
            if entry.get("is_surplus") and not EXPORT_FORMATS[payload["format"]].has_pools:
                notes.append(
                    f"“{problem.spec.title}” was left out: Canvas cannot draw whole problems from a pool."
                )
            else:
                sources.append(ExportSource(problem, entry.get("points"), entry.get("pool", "")))
    with TemporaryFile() as file:
        try:
            report = write_questions(
                file,
                sources,
                title=payload["title"],
                format_name=payload["format"],
                count=payload["count"],
                seed=payload["seed"],
            )
        except ExportError as error:
            raise BusinessRuleError(" ".join([str(error), *notes])) from error
        stem = slugify(payload["title"], allow_unicode=True)[:100] or "questions"
        name = f"{stem}-{payload['format']}.{EXPORT_FORMATS[payload['format']].extension}"
        stored_file = store_file(file, name=name, course_id=None)
    return {"file_id": stored_file.pk, "variant_count": report.variant_count, "notes": notes + report.notes}


def _compile_entry(entry: ExportEntry) -> CompiledProblem:
    conventions = Conventions(**entry["conventions"])
    if "builtin_slug" in entry:
        return CompiledProblem(load_builtin_specs()[entry["builtin_slug"]], conventions)
    return compile_version(entry["version_id"], conventions)
