"""Base class and helpers for parts with options.

A variant stores the names of its entries in display order, and the browser sees only the letter of each
index. So entries may be reworded or added, but never renamed or removed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from string import ascii_lowercase
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.evaluation.context import VariantContext
from engine.text import Html, render, render_inline, render_plain
from engine.types import Mark, Option, Part, Question, Verdict

# A constant, or a function of the variant's context.
type VariantDependent[T] = T | Callable[[VariantContext], T]

LETTERS = ascii_lowercase
BLANK = Mark(Verdict.BLANK, 0.0)
UNREADABLE = Mark(Verdict.UNREADABLE, 0.0)
CORRECT = Mark(Verdict.CORRECT, 1.0)


class Misconception(NamedTuple):
    name: str  # its id in marks and reports
    label: str  # short plain text
    feedback: str  # says what is wrong with the idea, without saying which option is right


@dataclass(frozen=True)
class BaseOptionPart:
    """Base of the non-numeric handlers. Every text is a Markdown template with maths and placeholders."""

    name: str
    _: KW_ONLY
    label: str
    skill: str
    prompt: VariantDependent[str]
    working: VariantDependent[str] = ""
    verbatim: bool = False  # an author's own text, which is not put into the course's notation

    @property
    def mistake_labels(self) -> Mapping[str, str]:
        return {}

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> Any:
        return None

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        return ""

    def render_question(self, context: VariantContext, part: Part) -> Question:
        raise NotImplementedError

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        words = {option.value: option.text for option in self.render_question(context, part).options}
        return [words.get(selection, selection) for selection in selections]

    def _get_generated(self, context: VariantContext) -> Any:
        # A variant written by hand has no record of its options.
        return context.drawn.get(self.name) or self.generate_options(context, np.random.default_rng(0))

    def _render_block(self, context: VariantContext, text: VariantDependent[str]) -> Html:
        template = resolve_value(text, context)
        return render(template, context) if self.verbatim else context.render(template)

    def _render_inline(self, context: VariantContext, text: VariantDependent[str], **overrides: Any) -> Html:
        template = resolve_value(text, context)
        return (
            render_inline(template, context)
            if self.verbatim
            else context.render_inline(template, **overrides)
        )

    def _render_plain(self, context: VariantContext, text: VariantDependent[str], **overrides: Any) -> str:
        template = resolve_value(text, context)
        return (
            render_plain(template, context) if self.verbatim else context.render_plain(template, **overrides)
        )

    def _build_option(self, context: VariantContext, value: str, template: str, **overrides: Any) -> Option:
        return Option(
            value,
            self._render_inline(context, template, **overrides),
            self._render_plain(context, template, **overrides),
        )


class GroupedEntry(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def group(self) -> str: ...


def resolve_value[T](value: VariantDependent[T], context: VariantContext) -> T:
    return value(context) if callable(value) else value


def shuffle_items[T](items: Iterable[T], rng: np.random.Generator) -> list[T]:
    mixed: Any = list(items)
    rng.shuffle(mixed)
    return mixed


def select_first_per_group[E: GroupedEntry](entries: Iterable[E]) -> list[E]:
    first: dict[str, E] = {}
    for entry in entries:
        first.setdefault(entry.group or entry.name, entry)
    return list(first.values())


def select_by_names[E: GroupedEntry](entries: Iterable[E], names: Iterable[str]) -> list[E]:
    by_name = {entry.name: entry for entry in entries}
    return [by_name[name] for name in names]


def parse_selections(
    answer: object, values: Sequence[str], length: int | None = None
) -> list[int | None] | Mark:
    """Return the index in `values` of each selection (None for a gap), or a blank or unreadable mark."""
    if length == 1 and isinstance(answer, str) and answer in (listed := list(values)):
        return [listed.index(answer)]  # fast path for browser input, which needs no normalization
    selections = [] if answer is None else [answer] if isinstance(answer, str) else answer
    if not isinstance(selections, list | tuple) or not all(
        isinstance(selection, str) for selection in selections
    ):
        return UNREADABLE
    selections = [selection.strip().casefold() for selection in selections]
    if not any(selections):
        return BLANK
    index_by_value = {value.casefold(): index for index, value in enumerate(values)}
    if length not in (None, len(selections)) or any(
        selection and selection not in index_by_value for selection in selections
    ):
        return UNREADABLE
    return [index_by_value.get(selection) for selection in selections]


def build_partial_mark(share: float, mistake: str | None = None) -> Mark:
    return CORRECT if share >= 1 else Mark(Verdict.INCORRECT, max(share, 0.0), mistake=mistake)


def render_html_list(tag: str, items: Iterable[str]) -> str:
    return f"<{tag}>{''.join(f'<li>{item}</li>' for item in items)}</{tag}>"


def append_reason(html: str, reason: str) -> str:
    return f"{html}<br><em>{reason}</em>" if reason else html
