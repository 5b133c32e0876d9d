"""Resolves a spec's `family` and `parts` to their declarations."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from engine.authored import extend_family
from engine.families import FAMILIES
from engine.families.base import Family
from engine.parts.handlers.base import PartHandler
from engine.quantities import Quantity
from engine.types import Conventions, ProblemError


def build_family(spec: object, conventions: Conventions) -> Family[Any]:
    if not isinstance(spec, Mapping):
        raise ProblemError(("", "A problem is a mapping with at least a title and a family."))
    name = spec.get("family")
    if not isinstance(name, str) or name not in FAMILIES:
        cause = "this is required" if name is None else f"there is no family {name!r}"
        raise ProblemError(("family", f"{cause}; choose from {', '.join(FAMILIES)}"))
    return extend_family(FAMILIES[name](FAMILIES[name].spec_class.parse_fields(spec), conventions))


def select_parts(
    declared: Sequence[Quantity | PartHandler], names: Sequence[str]
) -> dict[str, Quantity | PartHandler]:
    available = {part.name: part for part in declared if part.label}
    for index, name in enumerate(names):
        if name not in available:
            suggestion = "".join(
                f" Did you mean {close}?" for close in get_close_matches(name, available, n=1)
            )
            message = f"there is no part {name!r}.{suggestion} The parts are {', '.join(available)}"
            raise ProblemError((f"parts.{index}", message))
        if name in names[:index]:
            raise ProblemError((f"parts.{index}", f"{name} is asked twice"))
    if not names:
        raise ProblemError(("parts", "ask at least one part"))
    return {name: available[name] for name in names}
