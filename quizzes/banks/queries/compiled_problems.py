"""Stored problems, compiled for the engine."""

from functools import lru_cache

from engine.api import CompiledProblem, Conventions, Part
from quizzes.models import ProblemVersion, SlotProblem


@lru_cache(maxsize=512)
def compile_version(version_id: int, conventions: Conventions) -> CompiledProblem:
    spec = ProblemVersion.objects.values_list("spec", flat=True).get(pk=version_id)
    return CompiledProblem(spec, conventions)


def get_displayed_problem(entry: SlotProblem) -> CompiledProblem:
    return compile_version(entry.version_id, Conventions(**entry.conventions))


def get_marking_problem(entry: SlotProblem) -> CompiledProblem:
    return compile_version(entry.marking_version_id, Conventions(**entry.conventions))


def list_answerable_parts(problem: CompiledProblem) -> tuple[Part, ...]:
    """Return everything that has an input on the card: the marked parts, then the optional steps."""
    return problem.parts + problem.steps
