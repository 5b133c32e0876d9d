"""Flatten a family's JSON schema into the form that controls are built from."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from engine.api import FAMILIES, FILE_TYPES, SCENARIOS, SKILLS
from quizzes.models import Problem

_SKILLS = {"enum": list(SKILLS), "labels": {name: skill.label for name, skill in SKILLS.items()}}
_SCENARIOS = {
    name: f"{scenario.x.name} and {scenario.y.name}".capitalize()
    + " (units in tens or hundreds)" * (not scenario.has_everyday_units)
    for name, scenario in sorted(SCENARIOS.items(), key=lambda item: not item[1].has_everyday_units)
}
_FILE_TYPES = {name: f"{name.title()} ({', '.join(extensions)})" for name, extensions in FILE_TYPES.items()}

# Settings whose choices the engine validates in code, so its schema cannot list them.
CHOICES: Mapping[str, Mapping[str, Any]] = {
    "skill": _SKILLS,
    "skills": {"items": _SKILLS},
    "file_types": {"items": {"enum": list(_FILE_TYPES), "labels": _FILE_TYPES}},
    "scenario": {
        "enum": list(_SCENARIOS),
        "labels": _SCENARIOS,
        "blank": "A different one for each student",
        "description": "",
    },
    "method": {
        "title": "Students work",
        "blank": "As suits the data",
        "labels": {
            "hand": "By hand, rounding at each step",
            "software": "With software, copying its results",
        },
        "description": "Left to suit the data, up to 10 rows are worked by hand, and more with software: "
        "R, Python, Excel or a calculator.",
    },
    "difficulty": {
        "enum": Problem.Difficulty.values,
        "labels": dict(Problem.Difficulty.choices),
        "description": "",
    },
}


@cache
def build_family_schema(family: str) -> Mapping[str, Any]:
    schema = FAMILIES[family].spec_class.model_json_schema()
    return _flatten_schema(schema, schema.get("$defs", {})) | {"title": ""}


def _flatten_schema(schema: Mapping[str, Any], models: Mapping[str, Any]) -> dict[str, Any]:
    """Inline each `$ref` from `models`, and drop null alternatives, since any control can be empty."""
    flat = dict(schema)
    if reference := flat.pop("$ref", ""):
        # A model's docstring is for programmers.
        flat = models[reference.rpartition("/")[2]] | {"description": ""} | flat
    if "anyOf" in flat:
        options = [
            _flatten_schema(option, models) for option in flat.pop("anyOf") if option.get("type") != "null"
        ]
        return (options[0] if len(options) == 1 else {"anyOf": options}) | flat
    if "items" in flat:
        flat["items"] = _flatten_schema(flat["items"], models)
    if "prefixItems" in flat:
        flat["prefixItems"] = [_flatten_schema(item, models) for item in flat["prefixItems"]]
    if "properties" in flat:
        flat["properties"] = {
            name: {**_flatten_schema(setting, models), **CHOICES.get(name, {})}
            for name, setting in flat["properties"].items()
        }
    return flat
