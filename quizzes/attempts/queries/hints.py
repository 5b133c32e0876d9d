"""The cost of the hints that a student has opened."""

from collections.abc import Mapping, Sequence

from engine.api import Mark, Part, get_answer_type
from quizzes.models import Quiz


def get_hint_cost(quiz: Quiz, part: Part) -> int:
    """Return the percent that a hint deducts from `part`. It is 0 for a part that has no automatic mark."""
    return 0 if get_answer_type(part.kind).is_marked_by_staff else quiz.hint_cost


def deduct_hint_costs(marks: dict[str, Mark], hint_costs: Mapping[str, Sequence[int]]) -> dict[str, Mark]:
    """Return `marks` with each part's credit reduced by the sum of its `hint_costs`, in percent."""
    return marks | {
        name: marks[name]._replace(credit=marks[name].credit * max(0, 100 - sum(costs)) / 100)
        for name, costs in hint_costs.items()
        if name in marks
    }
