"""The job that builds a printout: its chunks typeset a few papers each, and it merges their PDFs."""

from itertools import batched
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import transaction
from django.utils.text import slugify

from quizzes.exceptions import BusinessRuleError
from quizzes.files.queries import read_file
from quizzes.files.services import store_file
from quizzes.jobs.services import job_queue
from quizzes.models import Job, Printout, StoredFile
from quizzes.paper_exams.services.printouts import fix_sheet_layouts, get_pdf
from quizzes.paper_exams.typesetting.document import TypesettingError, merge_pdfs
from quizzes.paper_exams.typesetting.papers import typeset_papers

ITEMS_PER_CHUNK = 200  # Typst needs about 1.2 MB for each


def run_printout(job: Job) -> dict[str, Any] | None:
    printout, ids = _load_printout(job.pk), job.payload["papers"]
    batches = batched(ids, max(1, ITEMS_PER_CHUNK // (printout.quiz.problem_count or 1)))
    chunks = (job.payload | {"papers": batch, "index": index} for index, batch in enumerate(batches, 1))
    if job_queue.split_job(job, "printout_chunk", chunks):
        return None
    chunk_files = printout.files.filter(index__gt=0)
    if not get_pdf(printout):
        with TemporaryFile() as output:
            merge_pdfs(
                (read_file(row.file) for row in chunk_files.select_related("file").order_by("index")), output
            )
            _store_pdf(printout, 0, output)
    StoredFile.objects.filter(pk__in=list(chunk_files.values_list("file", flat=True))).delete()
    return {"papers": len(ids)}


def run_printout_chunk(job: Job) -> None:
    printout = _load_printout(job.parent_id)
    existing_ids = set(printout.quiz.papers.filter(pk__in=job.payload["papers"]).values_list("pk", flat=True))
    if not (ids := [pk for pk in job.payload["papers"] if pk in existing_ids]):
        return
    fix_sheet_layouts(printout.quiz, ids)
    try:
        content = typeset_papers(printout.quiz, ids, job.payload["page_size"], keys=job.payload["keys"])
    except TypesettingError as error:
        raise BusinessRuleError(f"The papers could not be typeset: {error}") from error
    _store_pdf(printout, job.payload["index"], content)


def _load_printout(job_id: int | None) -> Printout:
    printout = Printout.objects.select_related("quiz__course", "job").filter(job=job_id).first()
    if printout is None:
        raise BusinessRuleError("These papers have been discarded, or the PDF has expired. Ask for it again.")
    return printout


def _store_pdf(printout: Printout, index: int, content: bytes | IO[bytes]) -> None:
    quiz, contents = printout.quiz, "keys" if printout.job.payload["keys"] else "papers"
    name = f"{slugify(quiz.title, allow_unicode=True)[:100]}-{contents}.pdf"
    file = store_file(content, name=name, course_id=quiz.course_id, content_type="application/pdf")
    with transaction.atomic():
        _load_printout(printout.job_id).files.get_or_create(index=index, defaults={"file": file})
