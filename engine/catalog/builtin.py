"""The built-in problems and the built-in course outline."""

from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import yaml


class OutlineQuiz(NamedTuple):
    title: str
    kind: Literal["practice", "homework", "exam"]
    problems: list[str]  # slugs
    time_limit: int | None = None  # minutes


def load_content(name: str) -> Any:
    """Parse the packaged file `content/<name>.yaml`."""
    source = files("engine").joinpath("content", f"{name}.yaml").read_bytes()
    return yaml.load(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def load_builtin_specs() -> dict[str, dict[str, Any]]:
    """Return the specs by slug, in teaching order, which is the order of the file names in `problems/`.

    The result is cached, so callers must not mutate it.
    """
    specs: dict[str, dict[str, Any]] = {}
    for name in sorted(path.name for path in files("engine").joinpath("content", "problems").iterdir()):
        if name.endswith(".yaml"):
            file_specs = load_content(f"problems/{name.removesuffix('.yaml')}")
            if duplicates := specs.keys() & file_specs.keys():
                raise ValueError(f"{name} repeats the slugs {sorted(duplicates)}")
            specs |= file_specs
    return specs


def load_course_outline() -> list[OutlineQuiz]:
    return [OutlineQuiz(**quiz) for quiz in load_content("course")]
