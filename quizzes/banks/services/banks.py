"""Write banks and their problems. A spec that does not compile raises ProblemError and is never stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, ProtectedError, Subquery

from engine.api import CompiledProblem, DatasetFamily, audit_problem, load_builtin_specs
from quizzes.banks.queries.catalog import build_search_fields, compile_builtin
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Bank, Problem, ProblemVersion, User

AUDITED_VARIANTS = 200
# Simulation time grows with the row count, so a large data set is audited on fewer variants.
AUDITED_ROWS = 20_000


class VersionConflictError(BusinessRuleError):
    """The problem has a newer version, `latest`, than the one that was edited."""

    def __init__(self, latest: ProblemVersion) -> None:
        super().__init__(f"{latest.author or 'Someone'} saved version {latest.number} in the meantime.")
        self.latest = latest


def ensure_personal_bank(user: User) -> Bank:
    return user.banks.order_by("pk").first() or Bank.objects.create(owner=user, title="My problems")


@transaction.atomic
def save_bank(bank: Bank, shared_with: Iterable[User]) -> None:
    # The oldest bank is the default destination of copies, so it must not be one created for sharing.
    ensure_personal_bank(bank.owner)
    bank.save(force_update=bank.pk is not None)  # never re-inserts a deleted row
    bank.shared_with.set(shared_with)


def delete_bank(bank: Bank) -> None:
    try:
        bank.delete()
    except ProtectedError:
        raise BusinessRuleError(
            "Quizzes use problems from this bank. Move those to another bank first."
        ) from None


def create_problem(bank: Bank, spec: Mapping[str, Any], author: User) -> Problem:
    """Store `spec` in `bank`. A problem that fails its audit is a draft: see `latest.is_sound`."""
    compiled = CompiledProblem(spec)
    return store_problems(
        bank, [build_search_fields(compiled)], [build_audited_version(compiled, spec, author)]
    )[0]


def save_problem_version(
    problem: Problem, spec: Mapping[str, Any], author: User, *, base_version_number: int
) -> None:
    """Save `spec` as a new version of `problem`, unless it is unchanged.

    Raise `VersionConflictError` if `base_version_number` is not the latest version's number.
    """
    compiled = CompiledProblem(spec)
    version = build_audited_version(compiled, spec, author)
    with transaction.atomic():
        Problem.objects.select_for_update().get(pk=problem.pk)
        latest = problem.versions.latest("number")
        if latest.spec == spec:
            if not (latest.audit and latest.is_sound):
                latest.audit, latest.is_sound = version.audit, version.is_sound
                latest.save(update_fields=["audit", "is_sound"])
            problem.latest = latest
        elif latest.number != base_version_number:
            raise VersionConflictError(latest)
        else:
            _make_latest(problem, compiled, version, base_version_number + 1)


def clone_problem(problem: Problem, author: User) -> Problem:
    spec = problem.current.spec
    return create_problem(problem.bank, spec | {"title": f"{problem.title[:193]} (copy)"}, author)


@transaction.atomic
def copy_builtins(user: User, slugs: Sequence[str]) -> list[Problem]:
    """Return the copies that `user` has of the built-in problems `slugs`, creating any that are missing.

    They need no audit: the built-in bank passes a longer one before each release.
    """
    specs = load_builtin_specs()
    if not specs.keys() >= set(slugs):
        raise BusinessRuleError("There is no such built-in problem.")
    existing = Problem.objects.filter(bank__owner=user, builtin_slug__in=slugs, archived=False)
    copies = {
        copy.builtin_slug: copy
        for copy in existing.select_related("latest").order_by("-pk")
        if copy.current.spec == specs[copy.builtin_slug]
    }
    if new := [slug for slug in dict.fromkeys(slugs) if slug not in copies]:
        versions = [ProblemVersion(spec=specs[slug], author=user) for slug in new]
        problem_fields = [build_search_fields(compile_builtin(slug)) for slug in new]
        stored = store_problems(ensure_personal_bank(user), problem_fields, versions, new)
        copies.update(zip(new, stored, strict=True))
    return [copies[slug] for slug in slugs]


def copy_builtin(user: User, slug: str) -> Problem:
    return copy_builtins(user, [slug])[0]


def move_problem(problem: Problem, bank: Bank) -> None:
    problem.bank = bank
    problem.save(update_fields=["bank"])


def archive_problem(problem: Problem, *, archived: bool) -> None:
    problem.archived = archived
    problem.save(update_fields=["archived"])


def build_audited_version(
    compiled: CompiledProblem, spec: Mapping[str, Any], author: User | None
) -> ProblemVersion:
    """Audit `compiled` and return an unsaved version. An audit is too slow to run inside a transaction."""
    data_set = compiled.family.data_set if isinstance(compiled.family, DatasetFamily) else None
    count = min(AUDITED_VARIANTS, AUDITED_ROWS // data_set.sizes[1]) if data_set else AUDITED_VARIANTS
    # Seeded, so that the audit result is deterministic.
    report = audit_problem(compiled, count, np.random.default_rng(0))
    return ProblemVersion(spec=spec, audit=asdict(report), is_sound=not report.faults, author=author)


@transaction.atomic
def store_problems(
    bank: Bank,
    problem_fields: Sequence[Mapping[str, Any]],
    versions: Sequence[ProblemVersion],
    builtin_slugs: Sequence[str] = (),
) -> list[Problem]:
    """Bulk-create a problem for each of `versions`. `problem_fields` has each one's search fields."""
    problems = Problem.objects.bulk_create(
        Problem(bank=bank, builtin_slug=slug, **fields)
        for fields, slug in zip(problem_fields, builtin_slugs or [""] * len(problem_fields), strict=True)
    )
    for problem, version in zip(problems, versions, strict=True):
        version.problem, version.number = problem, 1
    ProblemVersion.objects.bulk_create(versions)
    first = ProblemVersion.objects.filter(problem=OuterRef("pk")).values("pk")[:1]
    bank.problems.filter(latest=None).update(latest=Subquery(first))
    for problem, version in zip(problems, versions, strict=True):
        problem.latest = version
    return problems


def _make_latest(problem: Problem, compiled: CompiledProblem, version: ProblemVersion, number: int) -> None:
    version.problem, version.number = problem, number
    version.save()
    fields = {"latest": version, **build_search_fields(compiled)}
    for name, value in fields.items():
        setattr(problem, name, value)
    problem.save(update_fields=fields)
