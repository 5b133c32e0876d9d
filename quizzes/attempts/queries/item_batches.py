"""Read items in batches that are bounded in bytes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length

from engine.api import Answers, Variant, attach_data
from quizzes.models import AttemptItem
from quizzes.models.datasets import load_dataset

# Of stored JSON. The engine separately bounds the rows that it reads from a data set.
MAX_BATCH_BYTES = 4 * 2**20


class ItemBatch(NamedTuple):
    """Items of one entry, as parallel sequences."""

    entry_id: int
    attempt_ids: Sequence[int]
    variants: Sequence[Variant]
    answers: Sequence[Answers]
    hint_costs: Mapping[int, Mapping[str, Sequence[int]]]  # by attempt id, for the items that have any


def read_item_batches(items: QuerySet[AttemptItem]) -> Iterator[ItemBatch]:
    # Read as text and parsed one entry at a time, since parsing multiplies the size by ten.
    text_columns = [Cast(column, TextField()) for column in ("variant", "answers", "hint_costs")]
    for batch in _split_by_size(items):
        rows_by_entry = defaultdict(list)
        for row in batch.values_list("entry", "attempt", *text_columns):
            rows_by_entry[row[0]].append(row)
        for entry_id, rows in rows_by_entry.items():
            _, attempt_ids, variant_texts, answer_texts, _ = zip(*rows, strict=True)
            variants = [attach_data(orjson.loads(text), load_dataset) for text in variant_texts]
            hint_costs = {row[1]: orjson.loads(row[4]) for row in rows if row[4] != "{}"}
            yield ItemBatch(
                entry_id, attempt_ids, variants, list(map(orjson.loads, answer_texts)), hint_costs
            )


def _split_by_size(items: QuerySet[AttemptItem]) -> list[QuerySet[AttemptItem]]:
    """Split `items` into querysets with at most `MAX_BATCH_BYTES` of variants and answers, or one item.

    Items of one entry stay together, so that each problem is marked in few passes.
    """
    sizes = items.order_by("entry", "pk").values_list("pk", Length("variant") + Length("answers"))
    batches: list[list[int]] = []
    batch_bytes = 0
    for item_id, byte_count in sizes:
        if not batches or batch_bytes + byte_count > MAX_BATCH_BYTES:
            batches.append([])
            batch_bytes = 0
        batches[-1].append(item_id)
        batch_bytes += byte_count
    return [items] if len(batches) == 1 else [AttemptItem.objects.filter(pk__in=ids) for ids in batches]
