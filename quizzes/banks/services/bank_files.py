"""Import and export banks as YAML files."""

import json
from itertools import batched
from typing import Any, NamedTuple

from django.db import transaction

from engine.api import CompiledProblem, dump_bank, load_bank
from quizzes.banks.queries.catalog import build_search_fields, normalize_unicode
from quizzes.banks.services.banks import build_audited_version, ensure_personal_bank, store_problems
from quizzes.jobs.services import job_queue
from quizzes.models import Bank, Job, Problem, ProblemVersion, User

# An audit takes about 0.1 s, and the slowest over 1 s. A job must end well within its lease.
MAX_INLINE_AUDITS = 20
AUDITS_PER_JOB = 5


class BankImportResult(NamedTuple):
    bank: Bank
    added: list[Problem]
    already_there: int

    @property
    def drafts(self) -> list[Problem]:
        return [problem for problem in self.added if problem.current.is_sound is False]

    @property
    def unaudited(self) -> list[Problem]:
        return [problem for problem in self.added if problem.current.is_sound is None]

    def __str__(self) -> str:
        counts = {
            "Added": len(self.added),
            "Already there": self.already_there,
            "Kept as drafts, since they failed their check": len(self.drafts),
            "Being checked in the background": len(self.unaudited),
        }
        summary = " ".join(f"{label}: {count}." for label, count in counts.items() if count)
        return f"Imported into “{self.bank}”. {summary}".strip()


def export_bank(bank: Bank) -> str:
    """Return YAML with the latest version of each unarchived problem in `bank`."""
    return dump_bank(bank.title, _list_specs(bank))


def import_bank(user: User, data: bytes, bank: Bank | None = None, *, wait: bool = False) -> BankImportResult:
    """Atomically add the problems in `data` to `bank`, or else to the bank of `user` with the file's title.

    The audits of a large file run in jobs unless `wait` is set. Raise ProblemError, whose messages name
    the problem, the line and the field.
    """
    # Each spec is compiled once and then released: 2,000 compiled problems would slow the garbage collector.
    problem_fields: list[dict[str, Any]] = []
    title, specs = load_bank(
        data, lambda spec: problem_fields.append(build_search_fields(CompiledProblem(spec)))
    )
    bank = bank or _resolve_bank(user, normalize_unicode(title)[:200])
    fingerprints = set(map(_compute_fingerprint, _list_specs(bank))) if bank.pk else set()
    new = [
        pair
        for pair in zip(problem_fields, specs, strict=True)
        if _compute_fingerprint(pair[1]) not in fingerprints
    ]
    if wait or len(new) <= MAX_INLINE_AUDITS:
        versions = [build_audited_version(CompiledProblem(spec), spec, user) for _, spec in new]
    else:
        versions = [ProblemVersion(spec=spec, is_sound=None, author=user) for _, spec in new]
    with transaction.atomic():
        if not bank.pk:
            bank.save()
        added = store_problems(bank, [fields for fields, _ in new], versions)
        unaudited_ids = [version.pk for version in versions if version.is_sound is None]
        if unaudited_ids:
            job_queue.enqueue_job("audit_problems", {"versions": unaudited_ids})
    return BankImportResult(bank, added, len(specs) - len(added))


def run_audits(job: Job) -> None:
    version_ids = job.payload["versions"]
    chunks = ({"versions": batch} for batch in batched(version_ids, AUDITS_PER_JOB))
    if len(version_ids) > AUDITS_PER_JOB and job_queue.split_job(job, "audit_problems", chunks):
        return
    for version in ProblemVersion.objects.filter(pk__in=version_ids, is_sound=None):
        audited = build_audited_version(CompiledProblem(version.spec), version.spec, None)
        ProblemVersion.objects.filter(pk=version.pk).update(audit=audited.audit, is_sound=audited.is_sound)


def _resolve_bank(user: User, title: str) -> Bank:
    personal = ensure_personal_bank(user)
    if not title:
        return personal
    matches = (bank for bank in user.banks.order_by("pk") if normalize_unicode(bank.title) == title)
    return next(matches, None) or Bank(owner=user, title=title)


def _compute_fingerprint(spec: dict) -> str:
    return normalize_unicode(json.dumps(spec, ensure_ascii=False))


def _list_specs(bank: Bank) -> list[dict]:
    return list(bank.problems.filter(archived=False).order_by("pk").values_list("latest__spec", flat=True))
