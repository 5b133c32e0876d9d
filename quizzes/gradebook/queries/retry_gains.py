"""Compute what retries add to their attempts: the best retry of a problem replaces a lower result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quizzes.attempts.queries.retried_items import load_item_points
from quizzes.db.arrays import IntegerArray
from quizzes.gradebook.queries.hundredths import Hundredths, divide_half_up
from quizzes.models import Quiz

# In place of a null `Grade.original_hundredths`: REOPENED if staff ever reopened the attempt.
UNCACHED, REOPENED = -1, -2


def compute_retry_gains(
    quizzes: Sequence[Quiz],
    *,
    pks: IntegerArray,
    cells: IntegerArray,
    numbers: IntegerArray,
    retried_item_ids: IntegerArray,
    cached_originals: IntegerArray,
    hundredths: Hundredths,
    kept_percents: IntegerArray,
    changes: Mapping[int, Sequence[Any]],
) -> Hundredths:
    """Return the hundredths that each retry adds to its attempt, and NaN for each whole attempt.

    The arrays are parallel, in the order of `SubmittedAttempts`. `retried_item_ids` is 0 for a whole
    attempt, `hundredths` is after all deductions, and `kept_percents` is what the late penalty leaves.
    `changes` holds each attempt's `PartChange`s. Only the first of an item's best retries has a gain.
    """
    is_retry = retried_item_ids > 0
    gains = np.where(is_retry, 0, np.nan)
    if not is_retry.any():
        return gains
    # A retry follows its attempt, unless that is open again. Then it gains nothing.
    preceding = np.maximum.accumulate(np.where(is_retry, 0, np.arange(len(pks))))
    has_original = ~is_retry[preceding] & (cells[preceding] == cells) & (numbers[preceding] == numbers)
    retries = np.flatnonzero(is_retry & has_original & (hundredths > 0))
    retries = retries[np.argsort(-hundredths[retries], kind="stable")]
    best = retries[np.unique(retried_item_ids[retries], return_index=True)[1]]
    originals, earned = preceding[best], cached_originals[best].astype(float)
    uncached = (
        (earned < 0) | (cached_originals[originals] == REOPENED) | np.isin(pks[originals], list(changes))
    )
    if uncached.any():
        editions = np.array([quiz.edition for quiz in quizzes])[cells[best[uncached]] % len(quizzes)]
        earned[uncached] = _load_effective_points(
            dict(zip(retried_item_ids[best[uncached]].tolist(), editions.tolist(), strict=True)),
            [changes.get(pk, ()) for pk in pks[originals[uncached]].tolist()],
        )
    gains[best] = np.fmax(hundredths[best] - divide_half_up(earned * kept_percents[originals], 100), 0)
    return gains


def _load_effective_points(editions: Mapping[int, int], changes: Sequence[Sequence[Any]]) -> list[float]:
    """Return the hundredths of each item in `editions` after its attempt's `changes`, or NaN if ungraded."""
    points = load_item_points(editions)
    return [
        item.hundredths
        + sum(row.hundredths - row.automatic_hundredths for row in rows if row.entry_id == item.entry_id)
        if (item := points.get(item_id))
        else np.nan
        for item_id, rows in zip(editions, changes, strict=True)
    ]
