"""Request, cache and expire PDFs of papers and keys. `typesetting/jobs.py` builds them."""

import hashlib
import math
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache

import numpy as np
import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from engine.api import CompiledProblem, get_answer_type
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.db.bulk import update_rows
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.jobs.services import job_queue
from quizzes.models import Attempt, Enrollment, Job, Paper, Printout, Quiz, StoredFile
from quizzes.paper_exams.queries import list_ids_in_print_order, load_answer_fields
from quizzes.paper_exams.sheet_layout import build_sheet_layout

RETENTION_PERIOD = timedelta(days=7)
DIGIT_COUNTS = (8, 11, 14)  # the columns that a number grid can have
SAMPLE_SIZE = 20

_PRINTED_FIELDS = ("given_name", "family_name", "student_id", "section__name", "time_multiplier")


@transaction.atomic
def request_printout(
    actor: Enrollment, quiz: Quiz, papers: QuerySet[Attempt], *, page_size: str, keys: bool = False
) -> Printout:
    """Return the printout of `papers`, or of their keys. Enqueue its job, unless an equal one is cached."""
    quiz, ids = lock_row(Quiz, quiz.pk), list_ids_in_print_order(papers)
    if not ids:
        raise BusinessRuleError("No paper has been made for these students.")
    owners = list(
        papers.order_by("pk").values_list("pk", *(f"enrollment__{name}" for name in _PRINTED_FIELDS))
    )
    contents = [
        actor.pk,
        page_size,
        keys,
        quiz.updated_at,
        quiz.edition,
        quiz.course.title,
        quiz.course.term,
        owners,
    ]
    digest = hashlib.sha256(orjson.dumps(contents, default=str)).hexdigest()
    usable = quiz.printouts.filter(digest=digest, job__state__in=[*Job.ACTIVE, Job.State.DONE])
    if printout := usable.select_related("job").first():
        return printout
    job = job_queue.enqueue_job(
        "printout",
        {"papers": ids, "page_size": page_size, "keys": keys},
        course_id=quiz.course_id,
        started_by=actor.user,
        title=f"Make a PDF of {len(ids)} {'key' if keys else 'paper'}{'s' * (len(ids) > 1)} for {quiz.title}",
    )
    printout = quiz.printouts.create(digest=digest, job=job)
    job.link = printout.get_absolute_url()
    job.save(update_fields=["link"])
    return printout


def get_pdf(printout: Printout) -> StoredFile | None:
    """Return the finished PDF of `printout`, if there is one."""
    row = printout.files.filter(index=0).select_related("file").first()
    return row.file if row else None


def delete_expired_printouts() -> None:
    Printout.objects.filter(job__created_at__lt=timezone.now() - RETENTION_PERIOD).delete()


def fix_sheet_layouts(quiz: Quiz, attempt_ids: Sequence[int]) -> None:
    """Lay out the answer sheets of those papers in `attempt_ids` that have never been typeset."""
    with transaction.atomic():
        papers = Paper.objects.filter(attempt__in=attempt_ids).select_for_update(no_key=True).order_by("pk")
        new_ids = [pk for pk, layout in papers.values_list("pk", "layout") if not layout]
        if new_ids:
            digit_count = compute_digit_count(quiz)
            rows = [
                ([list(block) for block in build_sheet_layout(fields, digit_count)], pk)
                for pk, fields in load_answer_fields(new_ids).items()
            ]
            update_rows(Paper, ["layout"], ["attempt"], rows)


def compute_digit_count(quiz: Quiz) -> int:
    """Return the columns of every number grid of `quiz`, from a sample, so that it hints at no key."""
    problems = (get_displayed_problem(entry) for entry in get_entries_by_id([quiz]).values())
    needed_count = max(map(_count_key_characters, problems), default=0)
    return next((count for count in DIGIT_COUNTS if count >= needed_count), DIGIT_COUNTS[0])


@lru_cache(maxsize=64)  # every chunk of a printout asks
def _count_key_characters(problem: CompiledProblem) -> int:
    """Return the digits and point that most keys of `problem` need, at the stated precision."""
    names = [part.name for part in problem.parts if get_answer_type(part.kind).is_numeric]
    counts = []
    for variant in problem.generate_variants(SAMPLE_SIZE, np.random.default_rng(0)) if names else ():
        precision = problem.family.get_precision(variant)
        lengths = [0]
        for name in names:
            # A tiny p-value is bubbled as a bound.
            values = np.abs(np.array(variant["key"][name], float).ravel())
            for value in values[
                values >= (1e-3 if problem.numeric[name].quantity.is_p_value else 1e-9)
            ].tolist():
                exponent = math.floor(math.log10(value))
                digits = precision.get_significant_digits(name)
                decimals = max(0, digits - 1 - exponent) if digits else precision.digits
                lengths.append(max(exponent + 1, 0) + decimals + bool(decimals))
        counts.append(max(lengths))
    return int(np.quantile(counts, 0.9, method="lower")) if counts else 0
