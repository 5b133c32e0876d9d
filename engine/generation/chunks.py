"""Generates the seeded sequence of variants that commands and exports share."""

from collections.abc import Iterator

import numpy as np

from engine.problem import CompiledProblem
from engine.types import Variant

_NUMBERS_PER_CHUNK = 100_000


def iter_variant_chunks(problem: CompiledProblem, count: int, seed: int | None) -> Iterator[list[Variant]]:
    """Yield `count` variants of `problem` in lists of bounded size. The size affects what `seed` gives."""
    rng, step = np.random.default_rng(seed), _NUMBERS_PER_CHUNK // problem.generator.calibration.size + 1
    for start in range(0, count, step):
        yield problem.generate_variants(min(step, count - start), rng)
