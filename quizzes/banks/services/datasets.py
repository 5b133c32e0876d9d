"""Store the data sets that variants refer to, and delete those that no problem version uses."""

from collections.abc import Iterable
from typing import Any, cast

from django.db import transaction
from django.db.models import QuerySet

from engine.api import DataSet, DatasetFamily
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import AttemptItem, Dataset


def store_datasets(items: Iterable[AttemptItem]) -> None:
    """Store each data set that a variant in `items` refers to. Call before `items` are saved."""
    referring = (item for item in items if "dataset" in item.variant)
    # Sorted, so that concurrent transactions cannot deadlock on the unique digest.
    for item in sorted(referring, key=lambda item: item.variant["dataset"]["id"]):
        if not fetch_compiled(_list_linked_datasets, item.variant["dataset"]["id"], item.entry.version_id):
            family = get_displayed_problem(item.entry).family
            _store_dataset(cast(DataSet, cast(DatasetFamily[Any], family).data_set), item.entry.version_id)


def _list_linked_datasets(digest: str, version_id: int) -> QuerySet[Dataset, int]:
    return Dataset.objects.filter(digest=digest, versions=version_id).values_list("pk", flat=True)


@transaction.atomic
def _store_dataset(data_set: DataSet, version_id: int) -> None:
    # The lock stops `delete_unused_datasets` from deleting a row that is about to be linked.
    rows = Dataset.objects.select_for_update(no_key=True).only("pk")
    dataset, _ = rows.get_or_create(digest=data_set.id, defaults={"columns": data_set.all_columns})
    dataset.versions.add(version_id)


@transaction.atomic
def delete_unused_datasets() -> None:
    unused = Dataset.objects.filter(versions=None).only("pk")
    locked_ids = [dataset.pk for dataset in unused.select_for_update(of=["self"])]
    # Filtered again, since a row may have been linked while this waited for its lock.
    unused.filter(pk__in=locked_ids).delete()
