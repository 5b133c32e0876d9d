"""Find a part's rubric, and compute the points that it gives. All points are in hundredths."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple, TypedDict

from engine.api import Part, get_answer_type
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.hundredths import divide_half_up, from_hundredths, to_hundredths
from quizzes.gradebook.queries.marks import compute_part_maxima
from quizzes.models import Rubric, SlotProblem


class RubricItem(TypedDict):
    id: str
    description: str
    hundredths: int


class AppliedRubric(TypedDict):
    """What an override stores, so that students and the history read the rubric as it was applied."""

    items: list[RubricItem]
    is_deductive: bool
    adjustment: int  # for this answer alone
    total: int
    out_of: int


class StaffMarkedPart(NamedTuple):
    """A written or uploaded part of a quiz."""

    entry: SlotProblem
    part: Part

    @property
    def title(self) -> str:
        return f"{get_marking_problem(self.entry).spec.title}: {self.part.label}"

    @property
    def maximum(self) -> Decimal:
        return from_hundredths(compute_part_maxima(self.entry)[self.part.name])


def list_staff_marked_parts(entry: SlotProblem) -> list[StaffMarkedPart]:
    parts = get_marking_problem(entry).parts
    return [StaffMarkedPart(entry, part) for part in parts if get_answer_type(part.kind).is_marked_by_staff]


def get_rubric(entry: SlotProblem, part: str) -> Rubric:
    """Return the rubric of `part`, or an unsaved empty one. An empty one has the scale of the part."""
    key = {"slot": entry.slot, "problem_id": entry.version.problem_id, "part": part}
    rubric = Rubric.objects.filter(**key).first() or Rubric(**key)
    if not rubric.items:
        rubric.out_of = from_hundredths(compute_part_maxima(entry)[part] or 100)
    return rubric


def apply_rubric(rubric: Rubric, item_ids: Collection[str], adjustment: int = 0) -> AppliedRubric:
    """Return the mark that the items `item_ids` of `rubric` give, limited to the range of its scale."""
    items = [item for item in rubric.items if item["id"] in item_ids]
    item_sum, out_of = sum(item["hundredths"] for item in items), to_hundredths(rubric.out_of)
    total = (out_of - item_sum if rubric.is_deductive else item_sum) + adjustment
    return AppliedRubric(
        items=items,
        is_deductive=rubric.is_deductive,
        adjustment=adjustment,
        total=min(max(total, 0), out_of),
        out_of=out_of,
    )


def reapply_rubric(rubric: Rubric, applied: AppliedRubric) -> AppliedRubric:
    """Return what the selection in `applied` gives under `rubric`. The adjustment keeps its proportion."""
    adjustment = divide_half_up(applied["adjustment"] * to_hundredths(rubric.out_of), applied["out_of"])
    return apply_rubric(rubric, get_item_ids(applied), adjustment)


def get_item_ids(applied: AppliedRubric) -> list[str]:
    return [item["id"] for item in applied["items"]]


def scale_total(applied: AppliedRubric, maximum: Decimal) -> Decimal:
    """Return the points that `applied` earns in a part worth `maximum`."""
    return from_hundredths(divide_half_up(applied["total"] * to_hundredths(maximum), applied["out_of"]))
