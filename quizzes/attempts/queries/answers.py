"""An attempt's answers, rebuilt from its saves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import orjson
from django.db.models import QuerySet

from engine.api import Answer
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import AnswerRevision, Attempt

# Answers by `build_field_name`.
FieldAnswers = Mapping[str, Answer]


class LoggedSave(NamedTuple):
    """A counted save. An attempt has hundreds, so they are loaded as tuples, not model instances."""

    revision: int
    changes: FieldAnswers
    tab: str
    edits: int


def build_field_name(position: int, part: str) -> str:
    return f"{position}.{part}"


def list_counted_saves(attempt: Attempt, *, after_revision: int = 0) -> list[LoggedSave]:
    """Return the counted saves after revision `after_revision`, up to that of `attempt`, oldest first."""
    return [
        LoggedSave(*row)
        for row in fetch_compiled(_select_counted_saves, attempt, after_revision, attempt.revision)
    ]


def _select_counted_saves(
    attempt: Attempt, after_revision: int, last_revision: int
) -> QuerySet[AnswerRevision, Any]:
    saves = AnswerRevision.objects.filter(attempt=attempt, outcome=AnswerRevision.Outcome.COUNTED)
    return (
        saves.filter(revision__gt=after_revision, revision__lte=last_revision)
        .order_by("revision")
        .values_list(*LoggedSave._fields)
    )


def replay_saves(saves: Iterable[LoggedSave]) -> dict[str, Answer]:
    return {field: answer for save in saves for field, answer in save.changes.items()}


def group_by_position(fields: FieldAnswers) -> dict[int, dict[str, Answer]]:
    answers: dict[int, dict[str, Answer]] = defaultdict(dict)
    for field, answer in fields.items():
        position, _, part = field.partition(".")
        answers[int(position)][part] = answer
    return answers


def get_saved_answers(attempt: Attempt) -> dict[int, dict[str, Answer]]:
    """Return the latest counted answer to each part of `attempt`, by item position."""
    return group_by_position(replay_saves(list_counted_saves(attempt)) if attempt.revision else {})


def compute_json_size(fields: FieldAnswers) -> int:
    return len(orjson.dumps(fields))


def to_answer_list(answer: Answer | None) -> list[str]:
    return [answer] if isinstance(answer, str) else answer or []


def is_blank(answer: Answer | None) -> bool:
    return not any(text.strip() for text in to_answer_list(answer))


def is_same_answer(first: Answer | None, second: Answer | None) -> bool:
    return first == second or (is_blank(first) and is_blank(second))
