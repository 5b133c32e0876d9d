"""Select the problem versions that an export holds."""

from typing import Any, NamedTuple, NotRequired, TypedDict

from engine.api import Conventions, load_builtin_specs
from quizzes.models import Bank, Job, Problem, Quiz, Slot, StoredFile


class ExportEntry(TypedDict):
    """One problem in a job's payload. It has either `version_id` or `builtin_slug`."""

    conventions: dict[str, Any]
    version_id: NotRequired[int]
    builtin_slug: NotRequired[str]
    points: NotRequired[float]
    pool: NotRequired[str]
    is_surplus: NotRequired[bool]  # beyond the number that a student gets from its pool


class ExportSelection(NamedTuple):
    title: str
    url: str  # of the page that shows what is exported
    entries: list[ExportEntry]


def select_problem(problem: Problem, conventions: Conventions) -> ExportSelection:
    return ExportSelection(
        problem.title, problem.get_absolute_url(), _list_entries([problem.latest_id], conventions)
    )


def select_builtin(slug: str, conventions: Conventions) -> ExportSelection:
    entry = ExportEntry(builtin_slug=slug, conventions=conventions._asdict())
    url = Problem(builtin_slug=slug).get_absolute_url()
    return ExportSelection(load_builtin_specs()[slug]["title"], url, [entry])


def select_bank(bank: Bank, conventions: Conventions) -> ExportSelection:
    version_ids = bank.problems.filter(archived=False).order_by("pk").values_list("latest", flat=True)
    return ExportSelection(bank.title, bank.get_absolute_url(), _list_entries(list(version_ids), conventions))


def _list_entries(version_ids: list[int | None], conventions: Conventions) -> list[ExportEntry]:
    return [ExportEntry(version_id=pk, conventions=conventions._asdict()) for pk in version_ids if pk]


def select_quiz(quiz: Quiz) -> ExportSelection:
    """Select what a new attempt can get, in the version that marks it, which has any correction."""
    entries = []
    slots = quiz.slots.exclude(treatment=Slot.Treatment.DROPPED).prefetch_related("entries")
    for number, slot in enumerate(slots, 1):
        current = [entry for entry in slot.entries.all() if not entry.retired]
        pool = f"Pool {number}, pick {slot.pick}" if len(current) > slot.pick else ""
        entries += [
            ExportEntry(
                version_id=entry.marking_version_id,
                conventions=entry.conventions,
                points=float(slot.points),
                pool=pool,
                is_surplus=index >= slot.pick,
            )
            for index, entry in enumerate(current)
        ]
    return ExportSelection(quiz.title, quiz.get_absolute_url(), entries)


def get_export_file(job: Job) -> StoredFile | None:
    """Return the file of the export `job`, or None if it is unfinished or has expired."""
    return StoredFile.objects.filter(pk=job.result.get("file_id"), course=None).first()
