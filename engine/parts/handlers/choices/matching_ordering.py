"""Matching and ordering."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import ClassVar, NamedTuple

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.base import (
    LETTERS,
    BaseOptionPart,
    VariantDependent,
    append_reason,
    build_partial_mark,
    parse_selections,
    render_html_list,
    resolve_value,
    select_by_names,
    select_first_per_group,
    shuffle_items,
)
from engine.types import AnswerKind, Mark, Part, Question, Solution, Verdict


class MatchingPair(NamedTuple):
    """A row and its match. Rows may share a match, and a pair with no `left` is a distractor."""

    name: str
    left: str
    right: str
    why: str = ""
    group: str = ""  # at most one of a group is used, because their matches would suit each other


@dataclass(frozen=True, kw_only=True)
class MatchingHandler(BaseOptionPart):
    """Credit is the fraction of rows matched correctly."""

    kind: ClassVar[AnswerKind] = AnswerKind.MATCHING
    pairs: VariantDependent[Sequence[MatchingPair]]
    size: int | None = None  # the row count; None for all
    spare: int | None = None  # the distractor count; None for all remaining options
    shuffle_rows: bool = True  # otherwise they are in the order of their names

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> dict[str, list[str]]:
        pairs = select_first_per_group(shuffle_items(resolve_value(self.pairs, context), rng))
        rows = [pair for pair in pairs if pair.left][: self.size]
        needed = {pair.right: pair.name for pair in rows}
        unused = {pair.right: pair.name for pair in pairs if pair.right not in needed}
        options = [*needed.values(), *list(unused.values())[: self.spare]]
        names = [pair.name for pair in rows]
        return {"rows": names if self.shuffle_rows else sorted(names), "options": shuffle_items(options, rng)}

    def get_key(self, context: VariantContext) -> list[str]:
        rows, options = self._get_layout(context)
        return [LETTERS[options.index(row.right)] for row in rows]

    def render_question(self, context: VariantContext, part: Part) -> Question:
        rows, options = self._get_layout(context)
        return Question(
            part,
            self._render_inline(context, self.prompt),
            options=tuple(
                self._build_option(context, LETTERS[index], text) for index, text in enumerate(options)
            ),
            rows=tuple(self._render_inline(context, row.left) for row in rows),
        )

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        rows, options = self._get_layout(context)
        indexes = parse_selections(answer, LETTERS[: len(options)], len(rows))
        if isinstance(indexes, Mark):
            return indexes
        correct_count = sum(
            p is not None and options[p] == row.right for row, p in zip(rows, indexes, strict=True)
        )
        return build_partial_mark(correct_count / len(rows))

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        mark, rows = self.mark_answer(context, answer), len(self._get_generated(context)["rows"])
        if mark.verdict is not Verdict.INCORRECT:
            return ""
        return f"<p>You matched {round(mark.credit * rows)} of the {rows} rows correctly.</p>"

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        rows, _ = self._get_layout(context)
        key = " · ".join(
            f"{self._render_plain(context, row.left)} → {self._render_plain(context, row.right)}"
            for row in rows
        )
        matched = (
            append_reason(
                f"{self._render_inline(context, row.left)} → "
                f"<strong>{self._render_inline(context, row.right)}</strong>",
                self._render_inline(context, row.why),
            )
            for row in rows
        )
        working = self._render_block(context, self.working) + render_html_list("ul", matched)
        return Solution(key, working, self.render_feedback(context, answer))

    def simulate_answer(
        self, context: VariantContext, rng: np.random.Generator, has_error: bool
    ) -> list[str]:
        answer = self.get_key(context)
        if has_error:
            row, count = rng.integers(len(answer)), len(self._get_generated(context)["options"])
            answer[row] = LETTERS[(LETTERS.index(answer[row]) + 1) % count]
        return answer

    def _get_layout(self, context: VariantContext) -> tuple[list[MatchingPair], list[str]]:
        pairs, drawn = resolve_value(self.pairs, context), self._get_generated(context)
        return select_by_names(pairs, drawn["rows"]), [
            pair.right for pair in select_by_names(pairs, drawn["options"])
        ]


class OrderingStep(NamedTuple):
    name: str
    text: str
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class OrderingHandler(BaseOptionPart):
    """Credit is Kendall's tau between the answer and the key, with a minimum of 0."""

    kind: ClassVar[AnswerKind] = AnswerKind.ORDERING
    steps: VariantDependent[Sequence[OrderingStep]]  # in the right order

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> list[str]:
        return shuffle_items((step.name for step in resolve_value(self.steps, context)), rng)

    def get_key(self, context: VariantContext) -> list[str]:
        names = self._get_generated(context)
        return [LETTERS[names.index(step.name)] for step in self._list_ordered_steps(context)]

    def render_question(self, context: VariantContext, part: Part) -> Question:
        texts = {step.name: step.text for step in self._list_ordered_steps(context)}
        options = (
            self._build_option(context, LETTERS[i], texts[name])
            for i, name in enumerate(self._get_generated(context))
        )
        return Question(part, self._render_inline(context, self.prompt), options=tuple(options))

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        key = self.get_key(context)
        indexes = parse_selections(answer, key, len(key))
        if isinstance(indexes, Mark):
            return indexes
        # A step that is used twice counts where it first appears.
        ranks = [index for index in dict.fromkeys(indexes) if index is not None]
        agreement = sum(1 if first < second else -1 for first, second in combinations(ranks, 2))
        return build_partial_mark(agreement / comb(len(key), 2))

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        if self.mark_answer(context, answer).verdict is not Verdict.INCORRECT:
            return ""
        return "<p>Use each step once, and check that it relies only on the steps before it.</p>"

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        steps = self._list_ordered_steps(context)
        letters = [letter.upper() for letter in self.get_key(context)]
        lines = (
            append_reason(
                f"<strong>{letter}:</strong> {self._render_inline(context, step.text)}",
                self._render_inline(context, step.why),
            )
            for letter, step in zip(letters, steps, strict=True)
        )
        working = self._render_block(context, self.working) + render_html_list("ol", lines)
        return Solution(", ".join(letters), working, self.render_feedback(context, answer))

    def simulate_answer(
        self, context: VariantContext, rng: np.random.Generator, has_error: bool
    ) -> list[str]:
        answer = self.get_key(context)
        return [*answer[1:], answer[0]] if has_error else answer

    def _list_ordered_steps(self, context: VariantContext) -> list[OrderingStep]:
        shown = self._get_generated(context)
        return [step for step in resolve_value(self.steps, context) if step.name in shown]
