"""Diff problem versions, and find the quizzes that use them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.db.models import Exists, Min, OuterRef, QuerySet
from pydantic import BaseModel

from engine.api import FAMILIES, format_number
from quizzes.models import Attempt, Enrollment, Problem, Quiz, Role, User

MAX_LISTED_VALUES = 40


class SettingChange(NamedTuple):
    setting: str
    before: str
    after: str


def list_quizzes_using(problem: Problem) -> QuerySet[Quiz]:
    """Return the quizzes that use `problem`, annotated with the `version_number` that new attempts get."""
    quizzes = Quiz.objects.filter(slots__entries__version__problem=problem, slots__entries__retired=False)
    return quizzes.annotate(version_number=Min("slots__entries__version__number")).order_by("-pk")


def list_editable_quizzes(user: User) -> QuerySet[Quiz]:
    """Return the quizzes that no student has started, in the courses that `user` instructs."""
    course_ids = Enrollment.objects.filter(user=user, role=Role.INSTRUCTOR, dropped=False).values("course")
    started = Attempt.objects.filter(quiz=OuterRef("pk"), enrollment__role=Role.STUDENT)
    return Quiz.objects.filter(~Exists(started), course__in=course_ids)


def diff_specs(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[SettingChange]:
    """Return the settings that differ between the specs `old` and `new`, with the editor's labels."""
    before, after = (
        dict(_iter_settings(FAMILIES[spec["family"]].spec_class.parse_fields(spec), ()))
        for spec in (old, new)
    )
    return [
        SettingChange(setting, _format_setting(before.get(setting)), _format_setting(after.get(setting)))
        for setting in after | before
        if before.get(setting) != after.get(setting)
    ]


def _iter_settings(value: Any, label_path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Yield each non-default leaf of `value` with its path of field titles, prefixed by `label_path`."""
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if (setting := getattr(value, name)) != field.default and setting not in label_path[-1:]:
                yield from _iter_settings(setting, (*label_path, field.title or name))
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _iter_settings(item, (*label_path, str(name)))
    elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
        names = [getattr(item, "name", "") or str(position) for position, item in enumerate(value, 1)]
        yield " › ".join(label_path), names
        for name, item in zip(names, value, strict=True):
            yield from _iter_settings(item, (*label_path, name))
    else:
        yield " › ".join(label_path), value


def _format_setting(value: Any) -> str:
    match value:
        case None:
            return ""
        case str() if value.startswith("data:image/"):
            return f"An image of {len(value) * 3 / 4000:.1f} kB"
        case bool():
            return "Yes" if value else "No"
        case float():
            return format_number(value)
        case list() | tuple():
            suffix = f"… ({len(value)} values)" if len(value) > MAX_LISTED_VALUES else ""
            return ", ".join(map(_format_setting, value[:MAX_LISTED_VALUES])) + suffix
    return str(value)
