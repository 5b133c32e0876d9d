"""Read the automatic points of items that were retried."""

from collections.abc import Mapping
from typing import NamedTuple

from quizzes.db.arrays import build_id_subquery
from quizzes.models import AttemptItem, Grade


class ItemPoints(NamedTuple):
    entry_id: int
    hundredths: int


def load_item_points(editions: Mapping[int, int]) -> dict[int, ItemPoints]:
    """Return the points of each item in `editions` (edition by item id) that has a grade in it."""
    items = AttemptItem.objects.filter(pk__in=build_id_subquery(editions))
    grades = Grade.objects.filter(
        attempt__in=items.values("attempt"), edition__in=set(editions.values()), superseded=False
    )
    marks = {(pk, edition): row for pk, edition, row in grades.values_list("attempt", "edition", "marks")}
    return {
        pk: ItemPoints(entry_id, round(100 * sum(mark[0] for mark in parts.values())))
        for pk, attempt_id, entry_id in items.values_list("pk", "attempt", "entry")
        if (parts := marks.get((attempt_id, editions[pk]), {}).get(str(entry_id)))
    }
