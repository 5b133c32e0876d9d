"""Count the cells of answer tables, each of which is a field of the form that submits an attempt."""

from collections import defaultdict

import numpy as np

from engine.api import CompiledProblem
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.models import Slot, SlotProblem

# Two residual tables of 5,000 rows. DATA_UPLOAD_MAX_NUMBER_FIELDS and MAX_DRAFT_BYTES leave room for them.
MAX_TABLE_CELLS = 30_000
_SAMPLE_VARIANT_COUNT = 8


def count_quiz_cells(quiz_id: int) -> int:
    """Return the cell count of an attempt that gets the largest problems of each pool."""
    counts_by_slot: dict[Slot, list[int]] = defaultdict(list)
    for entry in SlotProblem.objects.filter(slot__quiz=quiz_id, retired=False).select_related("slot"):
        counts_by_slot[entry.slot].append(_count_problem_cells(get_displayed_problem(entry)))
    return sum(sum(sorted(counts)[-slot.pick :]) for slot, counts in counts_by_slot.items())


def _count_problem_cells(problem: CompiledProblem) -> int:
    """Return the largest count in a sample of variants, scaled to the largest sample of a data set."""
    table_names = [name for name, part in problem.numeric.items() if part.quantity.columns]
    if not table_names:
        return 0
    data_set = getattr(problem.family, "data_set", None)
    counts = [0]
    for variant in problem.family.sample(1 if data_set else _SAMPLE_VARIANT_COUNT, np.random.default_rng(0)):
        exact_values = problem.compute_exact_values(variant)
        scale = data_set.sizes[1] / exact_values["n"].item() if data_set else 1
        counts.append(round(scale * sum(exact_values[name].size for name in table_names)))
    return max(counts)
