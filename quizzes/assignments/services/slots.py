"""Edit a quiz's slots. Once a student has started, only a regrade can change their points."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.attempts.queries.attempts import select_student_attempts
from quizzes.attempts.queries.table_cells import MAX_TABLE_CELLS, count_quiz_cells
from quizzes.banks.queries.catalog import compute_total_points
from quizzes.db.locks import lock_row
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Enrollment, Problem, ProblemVersion, Quiz, Role, Slot, SlotProblem

MAX_PROBLEMS = 100
MAX_POOL_SIZE = 100


class SlotPlan(NamedTuple):
    slot: Slot  # not yet saved
    version_ids: list[int]


def has_student_work(quiz: Quiz) -> bool:
    return quiz.attempts.filter(enrollment__role=Role.STUDENT).exists()


def prepare_slot_changes(quiz: Quiz) -> None:
    """Lock `quiz` for slot changes, and delete its staff previews and regrades, which use the old slots.

    Call in a transaction. Raise `BusinessRuleError` if students have attempts.
    """
    Quiz.objects.select_for_update().get(pk=quiz.pk)
    if select_student_attempts(quiz).exists():
        raise BusinessRuleError(
            "Students have started this assignment, so its skills and points are fixed."
            if quiz.is_mastery
            else "Students have started this quiz. Use a regrade to change points or drop a problem."
        )
    if has_student_work(quiz):
        raise BusinessRuleError("This quiz's papers have been made. To change it, discard them under Paper.")
    quiz.attempts.all().delete()
    quiz.regrades.all().delete()
    # The next regrade is number 1 again, and must not collide with the current edition.
    Quiz.objects.filter(pk=quiz.pk).update(edition=0, updated_at=timezone.now())


@transaction.atomic
def add_problems(
    actor: Enrollment, quiz: Quiz, problems: Sequence[Problem], *, pick: int | None = None
) -> None:
    """Add each of `problems` as a slot or, with `pick`, all as a pool that gives each student `pick`."""
    if quiz.is_mastery:
        raise BusinessRuleError("A mastery assignment has skills, not problems.")
    prepare_slot_changes(quiz)
    store_slots(actor, build_slot_plans(quiz, problems, pick=pick, existing_slots=quiz.slots.all()))
    _check_cell_count(quiz.pk)


def build_slot_plans(
    quiz: Quiz, problems: Sequence[Problem], *, pick: int | None = None, existing_slots: Iterable[Slot] = ()
) -> list[SlotPlan]:
    """Return the unsaved slots that `add_problems` would append to `existing_slots`."""
    versions = [_require_usable_version(problem) for problem in problems]
    if pick is not None and not 1 <= pick <= len(versions) <= MAX_POOL_SIZE:
        raise BusinessRuleError(
            f"A pool holds up to {MAX_POOL_SIZE} problems, and at least as many as each student gets."
        )
    groups = [[version] for version in versions] if pick is None else [versions]
    picks = [slot.pick for slot in existing_slots]
    _check_problem_count(picks + [pick or 1] * len(groups))
    return [
        SlotPlan(
            Slot(quiz=quiz, position=position, pick=pick or 1, points=_compute_default_points(group)),
            [version.pk for version in group],
        )
        for position, group in enumerate(groups, len(picks) + 1)
    ]


def store_slots(actor: Enrollment, plans: Sequence[SlotPlan]) -> None:
    """Save `plans`. Call in a transaction, for new quizzes or after `prepare_slot_changes`."""
    Slot.objects.bulk_create(plan.slot for plan in plans)
    conventions = actor.course.conventions
    SlotProblem.objects.bulk_create(
        SlotProblem(slot=slot, version_id=pk, marking_version_id=pk, conventions=conventions)
        for slot, version_ids in plans
        for pk in version_ids
    )


@transaction.atomic
def update_slot(slot: Slot, *, points: Decimal, pick: int) -> None:
    prepare_slot_changes(slot.quiz)
    size = slot.entries.filter(retired=False).count()
    if pick > size:
        raise BusinessRuleError(f"This pool has only {size} to choose from.")
    slot.points, slot.pick = points, pick
    slot.save(update_fields=["points", "pick"])
    _check_problem_count(Slot.objects.filter(quiz=slot.quiz_id).values_list("pick", flat=True))
    _check_cell_count(slot.quiz_id)


@transaction.atomic
def move_slot(slot: Slot, offset: int) -> None:
    """Move `slot` by `offset` positions. Allowed at any time, since it affects only later attempts."""
    lock_row(Quiz, slot.quiz_id)
    slots = list(Slot.objects.filter(quiz=slot.quiz_id))
    if slot not in slots:
        raise BusinessRuleError("That problem has just been removed.")
    index = slots.index(slot)
    slots.insert(max(0, index + offset), slots.pop(index))
    _update_positions(slots)


@transaction.atomic
def remove_entry(entry: SlotProblem) -> None:
    slot, quiz = entry.slot, entry.slot.quiz
    prepare_slot_changes(quiz)
    entry.delete()
    if remaining_count := slot.entries.filter(retired=False).count():
        Slot.objects.filter(pk=slot.pk).update(pick=min(slot.pick, remaining_count))
        return
    slot.delete()
    slots = list(Slot.objects.filter(quiz=quiz))
    _update_positions(slots)
    if not slots:
        Quiz.objects.filter(pk=quiz.pk).update(published=False)


@transaction.atomic
def upgrade_to_latest_version(actor: Enrollment, entry: SlotProblem) -> None:
    """Replace `entry` with its problem's latest version for new attempts. Started attempts keep theirs."""
    quiz = lock_row(Quiz, entry.slot.quiz_id)
    version = _require_usable_version(entry.version.problem)
    if version.pk == entry.version_id or not SlotProblem.objects.filter(pk=entry.pk, retired=False).update(
        retired=True
    ):
        return
    SlotProblem.objects.create(
        slot=entry.slot, version=version, marking_version=version, conventions=entry.conventions
    )
    _check_cell_count(quiz.pk)
    if not has_student_work(quiz):
        prepare_slot_changes(quiz)
        # Points still at their default, the sum of the parts, follow the new version.
        before, after = (
            _compute_default_points([problem_version]) for problem_version in (entry.version, version)
        )
        entry.delete()
        if entry.slot.entries.count() == 1:
            Slot.objects.filter(pk=entry.slot_id, points=before).update(points=after)
    audit.record_event(actor, f"New attempts now get {version}.", quiz=quiz)


def _compute_default_points(versions: Iterable[ProblemVersion]) -> str:
    return f"{max(map(compute_total_points, versions)):.2f}"


def _require_usable_version(problem: Problem) -> ProblemVersion:
    if problem.latest is None or not problem.latest.is_sound:
        raise BusinessRuleError(f"“{problem.title}” has not passed its checks. Open it to see why.")
    return problem.latest


def _check_problem_count(picks: Iterable[int]) -> None:
    if sum(picks) > MAX_PROBLEMS:
        raise BusinessRuleError(f"A quiz can give each student up to {MAX_PROBLEMS} problems.")


def _check_cell_count(quiz_id: int) -> None:
    if (cell_count := count_quiz_cells(quiz_id)) > MAX_TABLE_CELLS:
        raise BusinessRuleError(
            f"A student would have {cell_count:,} table cells to fill in, and a quiz can have up to "
            f"{MAX_TABLE_CELLS:,}. Give each student fewer rows, or ask for fewer tables."
        )


def _update_positions(slots: list[Slot]) -> None:
    for position, slot in enumerate(slots, 1):
        slot.position = position
    Slot.objects.bulk_update(slots, ["position"])
