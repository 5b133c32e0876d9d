"""Find the solutions that would reveal a key that is the same in every attempt."""

import re
from functools import lru_cache
from html import unescape

import numpy as np

from engine.api import CompiledProblem, Solution, Variant, get_answer_type
from quizzes.attempts.queries.release import find_repeating_parts

SAMPLE_SIZE = 4
PRINT_TOLERANCE = 0.005  # relative: a number printed to three significant digits

_TAG = re.compile(r"<[^>]*>")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,\u2009\u202f](?=\d{3})")


@lru_cache(maxsize=512)
def find_revealing_parts(problem: CompiledProblem) -> frozenset[str]:
    """Return the repeating parts of `problem`, and those whose solution is derived from or prints one."""
    repeating = find_repeating_parts(problem)
    varying_parts = {part.name for part in problem.parts} - repeating
    if not (repeating and varying_parts):
        return repeating
    fields = {field for name in repeating & problem.numeric.keys() for field in problem.numeric[name].fields}
    revealing = {
        name for name in varying_parts & problem.numeric.keys() if fields & problem.graph.get_ancestors(name)
    }
    # An authored solution, or a shared step, can print a key that no formula of the part names.
    variants = problem.generate_variants(SAMPLE_SIZE, np.random.default_rng(0))
    samples = [(variant, problem.build_explanation(variant, {}).solutions) for variant in variants]
    for part in problem.parts:
        if part.name in repeating and not get_answer_type(part.kind).is_marked_by_staff:
            revealing |= {
                name
                for name in varying_parts
                if all(
                    _contains_key(problem, variant, part.name, solutions[part.name], solutions[name])
                    for variant, solutions in samples
                )
            }
    return repeating | revealing


@lru_cache(maxsize=512)
def get_repeating_keys(problem: CompiledProblem) -> frozenset[tuple[str, str]]:
    """Return the name and key of each part of `problem` whose key is the same in every attempt."""
    if not (names := find_repeating_parts(problem)):
        return frozenset()
    [variant] = problem.generate_variants(1, np.random.default_rng(0))
    solutions = problem.build_explanation(variant, {}).solutions
    return frozenset((name, solutions[name].key_text) for name in names)


def _contains_key(
    problem: CompiledProblem,
    variant: Variant,
    secret_part: str,
    secret_solution: Solution,
    solution: Solution,
) -> bool:
    """Return whether `solution` contains the key of `secret_part`, which `secret_solution` solves."""
    text = f"{solution.key_text} {unescape(_TAG.sub(' ', solution.working_html))}"
    if secret_part not in problem.numeric:
        return bool(secret_solution.key_text) and secret_solution.key_text in text
    printed_numbers = np.array(_NUMBER.findall(_THOUSANDS_SEPARATOR.sub("", text)), dtype=float)
    keys = np.abs(np.ravel(variant["key"][secret_part]))
    return bool(np.isclose(printed_numbers[:, None], keys, rtol=PRINT_TOLERANCE, atol=0).any())
