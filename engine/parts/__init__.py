"""The registry of answer types. A module of this package that defines `ANSWER_TYPE` is registered on import.

A type's markup is in `templates/web/components/problem/types/<kind>.jinja`.
"""

from importlib import import_module
from pkgutil import iter_modules

from engine.parts.base import AnswerType


def load_answer_types() -> dict[str, AnswerType]:
    """Import every module of this package, and return the `ANSWER_TYPE` objects by `kind`."""
    answer_types: dict[str, AnswerType] = {}
    for module_info in iter_modules(__path__):
        answer_type = getattr(import_module(f"{__name__}.{module_info.name}"), "ANSWER_TYPE", None)
        if answer_type and answer_types.setdefault(answer_type.kind, answer_type) is not answer_type:
            raise ValueError(f"module {module_info.name!r} registers kind {answer_type.kind!r} a second time")
    return answer_types


ANSWER_TYPES = load_answer_types()


def get_answer_type(kind: str) -> AnswerType:
    """Return the answer type of `kind`, a `Part.kind`. Raise KeyError if none is registered."""
    return ANSWER_TYPES[kind]
