"""Build the items of an attempt, each with a newly generated variant."""

from collections import deque
from itertools import groupby
from operator import attrgetter
from random import SystemRandom
from weakref import WeakKeyDictionary

import numpy as np
from django.db.models import QuerySet

from engine.api import CompiledProblem, Variant
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.banks.services.datasets import store_datasets
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import Attempt, AttemptItem, Quiz, SlotProblem

INITIAL_BATCH_SIZE, MAX_BATCH_SIZE = 16, 128
# Bounds a problem's buffer to about 3 MiB, and the time that a request spends on filling it.
MAX_BUFFERED_NUMBERS = 100_000

# Generating a batch costs little more than one variant, so each process buffers the remainder.
_variant_buffers: WeakKeyDictionary[CompiledProblem, deque[Variant]] = WeakKeyDictionary()
_batch_sizes: WeakKeyDictionary[CompiledProblem, int] = WeakKeyDictionary()
_random = SystemRandom()


def get_fresh_variant(problem: CompiledProblem) -> Variant:
    buffer = _variant_buffers.setdefault(problem, deque())
    try:
        return buffer.pop()
    except IndexError:
        # Batches grow with demand, so that a rarely used problem holds little memory.
        batch_size = min(
            _batch_sizes.get(problem, INITIAL_BATCH_SIZE),
            MAX_BUFFERED_NUMBERS // problem.generator.calibration.size + 1,
        )
        _batch_sizes[problem] = min(2 * batch_size, MAX_BATCH_SIZE)
        # Seeded from OS entropy, so no id predicts a variant.
        first, *rest = problem.generate_variants(batch_size, np.random.default_rng())
        buffer.extend(rest)
        return first


def build_attempt_items(quiz: Quiz, attempt: Attempt) -> list[AttemptItem]:
    """Return unsaved items of `quiz` for `attempt`, and store the data sets that they reference."""
    pools = groupby(fetch_compiled(_select_active_entries, quiz), attrgetter("slot"))
    entries = [entry for slot, pool in pools for entry in _random.sample(list(pool), slot.pick)]
    if quiz.shuffle:
        _random.shuffle(entries)
    items = [
        AttemptItem(
            attempt=attempt,
            entry=entry,
            position=position,
            variant=get_fresh_variant(get_displayed_problem(entry)),
        )
        for position, entry in enumerate(entries, 1)
    ]
    store_datasets(items)
    return items


def _select_active_entries(quiz: Quiz) -> QuerySet[SlotProblem]:
    entries = SlotProblem.objects.filter(slot__quiz=quiz, retired=False).select_related("slot")
    return entries.order_by("slot__position", "slot")
