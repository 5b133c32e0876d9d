"""Search problems in users' banks and in the built-in bank."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import orjson

from engine.api import SKILLS, CompiledProblem, Conventions, load_builtin_specs
from quizzes.models import Problem, ProblemVersion


def build_search_fields(compiled: CompiledProblem) -> dict[str, Any]:
    """Return the fields that a problem row denormalizes from its latest version, `compiled`."""
    spec = compiled.spec
    skills = spec.skills or {part.skill for part in compiled.parts}
    return {
        "title": spec.title,
        "family": spec.family,
        "difficulty": spec.difficulty,
        "skills": [skill for skill in SKILLS if skill in skills],
        "tags": list(spec.tags),
    }


# Holds the built-in bank under several conventions. A scan that is longer than the cache would never hit.
@lru_cache(maxsize=1024)
def _compile_cached(spec: bytes, conventions: Conventions) -> CompiledProblem:
    return CompiledProblem(orjson.loads(spec), conventions)


def compile_builtin_spec(spec: Mapping[str, Any], conventions: Mapping[str, Any]) -> CompiledProblem:
    """Return the cached problem for `spec`, which is a built-in one of this or an earlier release."""
    return _compile_cached(orjson.dumps(spec), Conventions(**conventions))


def compile_builtin(slug: str) -> CompiledProblem:
    return compile_builtin_spec(load_builtin_specs()[slug], {})


@cache
def get_builtin_problems() -> Mapping[str, Problem]:
    """Return the built-in problems by slug, as unsaved rows that are searched and listed like stored ones."""
    return {
        slug: Problem(builtin_slug=slug, **build_search_fields(compile_builtin(slug)))
        for slug in load_builtin_specs()
    }


def compute_total_points(version: ProblemVersion) -> float:
    """Return the sum of the part points of `version`, which does not depend on conventions."""
    matching_slugs = (slug for slug, spec in load_builtin_specs().items() if spec == version.spec)
    slug = next(matching_slugs, None)
    problem = compile_builtin(slug) if slug else CompiledProblem(version.spec)
    return sum(part.points for part in problem.parts)


def normalize_unicode(text: str) -> str:
    """Return `text` in NFC, so that precomposed and combining accents compare equal."""
    return unicodedata.normalize("NFC", text)


def search_problems(
    problems: Iterable[Problem],
    words: str = "",
    skill: str = "",
    difficulty: int | None = None,
    tag: str = "",
) -> list[Problem]:
    """Return the `problems` that match every filter. Done in Python: SQLite case-folds only ASCII."""
    search_terms = normalize_unicode(words).casefold().split()
    return [
        problem
        for problem in problems
        if (not skill or skill in problem.skills)
        and (not difficulty or difficulty == problem.difficulty)
        and (not tag or tag in problem.tags)
        and all(word in _build_search_text(problem) for word in search_terms)
    ]


def _build_search_text(problem: Problem) -> str:
    return normalize_unicode(
        " ".join([problem.title, problem.family, *problem.tags, *problem.skill_labels])
    ).casefold()
