"""Builds options whose wording does not reveal which is correct."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parsing.numbers import parse_number
from engine.parts.handlers.choices.base import (
    Misconception,
    VariantDependent,
    resolve_value,
    select_first_per_group,
    shuffle_items,
)
from engine.parts.handlers.choices.selection import OptionDefinition, SingleChoiceHandler
from engine.quantities import Array


@dataclass(frozen=True, kw_only=True)
class _CompoundChoiceHandler(SingleChoiceHandler):
    halves: tuple[Sequence[OptionDefinition], Sequence[OptionDefinition]]

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> list[str]:
        openings, endings = (
            select_first_per_group(
                claim for claim in shuffle_items(half, rng) if resolve_value(claim.when, context)
            )
            for half in self.halves
        )
        return shuffle_items(
            (f"{opening.name}+{ending.name}" for opening in openings for ending in endings), rng
        )


def build_compound_choice(
    name: str, openings: Sequence[OptionDefinition], endings: Sequence[OptionDefinition], **settings: Any
) -> SingleChoiceHandler:
    """Build a choice whose options join one of `openings` to one of `endings`, and are true if both are.

    A variant samples one clause per group and shows every pairing, so that no option is distinctive.
    """
    claims = [_join_clauses(opening, ending) for opening in openings for ending in endings]
    mistakes = tuple(h.mistake for h in (*openings, *endings) if isinstance(h.mistake, Misconception))
    return _CompoundChoiceHandler(
        name, claims=claims, halves=(openings, endings), mistakes=mistakes, **settings
    )


def build_opposite_clauses(
    test: Callable[[VariantContext], bool], mistake: Misconception, **texts: str
) -> list[OptionDefinition]:
    """Return two opposite clauses: the first of `texts` is true where `test` holds, the second elsewhere."""
    first, second = texts.items()
    return [
        OptionDefinition(*first, test, mistake=mistake),
        OptionDefinition(*second, lambda s: not test(s), mistake=mistake),
    ]


def build_true_clause(name: str, text: str) -> OptionDefinition:
    """Return a clause that is always true."""
    return OptionDefinition(name, text, True, group="right")


def build_false_clause(
    name: str, text: str, mistake: VariantDependent[Misconception], when: VariantDependent[bool] = True
) -> OptionDefinition:
    """Return a clause that is always false."""
    return OptionDefinition(name, text, mistake=mistake, when=when, group="wrong")


def _join_clauses(opening: OptionDefinition, ending: OptionDefinition) -> OptionDefinition:
    return OptionDefinition(
        f"{opening.name}+{ending.name}",
        f"{opening.text} {ending.text}",
        lambda context: resolve_value(opening.true, context) and resolve_value(ending.true, context),
        mistake=lambda context: resolve_value(
            (ending if resolve_value(opening.true, context) else opening).mistake, context
        ),
    )


def build_fact_options(
    name: str, true: str, false: str, why: str, mistake: Misconception | None = None
) -> list[OptionDefinition]:
    """Return a true option and its false counterpart, of which at most one is displayed."""
    return [
        OptionDefinition(f"{name}_right", true, True, why=why, group=name),
        OptionDefinition(f"{name}_wrong", false, why=why, mistake=mistake, group=name),
    ]


def build_given_predicate(name: str, value: object) -> Callable[[VariantContext], bool]:
    return lambda context: context.given[name] == value


def parse_submitted_proportions(context: VariantContext, part: str, rows: int) -> Array:
    """Return (rows,): the proportions submitted for `part`. A cell that is missing, 0 or above 1 is NaN."""
    cells = context.answers.get(part)
    if not isinstance(cells, list) or len(cells) != rows or not all(isinstance(cell, str) for cell in cells):
        return np.full(rows, np.nan)
    number_format = context.family.conventions.number_format
    parsed = [parse_number(cell, number_format=number_format, proportion=True).value for cell in cells]
    return np.array([value if value and abs(value) <= 1 else np.nan for value in parsed])


def parse_submitted_proportion(context: VariantContext, part: str) -> float:
    """Return the proportion, or its upper bound, submitted for `part`. Return NaN unless it is in (0, 1)."""
    text, number_format = context.answers.get(part), context.family.conventions.number_format
    if not isinstance(text, str):
        return np.nan
    value = parse_number(text, number_format=number_format, proportion=True, upper_bound=True).value
    return value if value and 0 < value < 1 else np.nan


def find_unique_maximum(values: Array, names: Sequence[str]) -> str | None:
    """Return the name of the maximum of `values`, (len(names),), or None on a tie or a NaN."""
    return names[int(values.argmax())] if (values == values.max()).sum() == 1 else None
