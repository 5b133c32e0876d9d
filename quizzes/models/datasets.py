from functools import lru_cache
from typing import Any

from django.db import models

from engine.api import Columns, attach_data, detach_data
from quizzes.models.fields import JSONText

# The largest data set, of 5,000 rows and 30 columns, takes 5 MiB when parsed.
MAX_CACHED_DATASETS = 16


class Dataset(models.Model):
    """An author's columns, stored once for all the variants that refer to their rows. Immutable."""

    digest = models.CharField(max_length=64, unique=True)  # from `hash_columns`
    columns = JSONText()
    # The versions with variants from it. Attempt items protect those, so a data set with none is unused.
    versions = models.ManyToManyField("ProblemVersion", related_name="+")

    def __str__(self) -> str:
        return f"Data set {self.digest[:12]}"


@lru_cache(maxsize=MAX_CACHED_DATASETS)
def load_dataset(digest: str) -> Columns:
    return Dataset.objects.values_list("columns", flat=True).get(digest=digest)


class VariantField(JSONText):
    """A variant. If it refers to a `Dataset`, its `data` is not stored, and is loaded on first access."""

    def deconstruct(self) -> Any:
        # The column is the same, and migrations and backups must see it as it is stored.
        name, _, args, kwargs = super().deconstruct()
        return name, "quizzes.models.fields.JSONText", args, kwargs

    def to_python(self, value: Any) -> Any:
        variant = super().to_python(value)
        return attach_data(variant, load_dataset) if isinstance(variant, dict) else variant

    def get_prep_value(self, value: Any) -> str:
        return super().get_prep_value(detach_data(value) if isinstance(value, dict) else value)
