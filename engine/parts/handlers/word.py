"""Marks a word or short phrase against a list."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import ClassVar, NamedTuple

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.base import (
    BLANK,
    CORRECT,
    UNREADABLE,
    BaseOptionPart,
    Misconception,
    VariantDependent,
    build_partial_mark,
    resolve_value,
)
from engine.types import AnswerKind, Mark, Part, Question, Solution, Verdict

MAX_LENGTH = 200
# One letter changes the meaning of a short word (Type I, Type II) or of a prefix (symmetric, asymmetric).
_MIN_MISSPELT_LENGTH = 8
_EXACT_PREFIX_LENGTH = 3
_ARTICLES = ("a", "an", "the")
_NOT_EQUAL = re.compile(r"≠|!=|=/=")
_SIGN_SPELLINGS = str.maketrans({"−": "-", "≤": "<=", "≥": ">="})
_TOKEN = re.compile(
    r"(?:(?<!\w)-)?\d*[.,]?\d+|[^\W\d_]+|[+<>=%¬~]"
    r"|(?<!\w)-(?!\w)|(?<!\w)!(?=\w)|[*/](?=\s*\d)"  # signs here, and punctuation elsewhere
)


class WordEntry(NamedTuple):
    """Phrases that mean the same. Each is a template."""

    phrases: Sequence[str]
    is_correct: VariantDependent[bool]
    mistake: Misconception | None = None


def split_phrase(text: str) -> list[str]:
    """Return the words, numbers and signs of `text`, without case, accents or a leading article."""
    letters = "".join(
        character
        for character in unicodedata.normalize("NFKD", _NOT_EQUAL.sub("<>", text.casefold()))
        if unicodedata.category(character) not in ("Mn", "Cf")
    )
    tokens = _TOKEN.findall(letters.translate(_SIGN_SPELLINGS))
    return tokens[1:] if len(tokens) > 1 and tokens[0] in _ARTICLES else tokens


def _is_misspelling(submitted: str, expected: str) -> bool:
    """Return whether one letter of the word `expected` is changed, added, left out or transposed."""
    start = len(commonprefix([submitted, expected]))  # noqa: RUF071 (these are not paths)
    if len(expected) < _MIN_MISSPELT_LENGTH or start < _EXACT_PREFIX_LENGTH or not expected.isalpha():
        return False
    left, right = submitted[start:], expected[start:]
    return right in (left[1:], left[1::-1] + left[2:]) or right[1:] in (left, left[1:])


def _is_near_match(submitted: list[str], expected: list[str]) -> bool:
    if len(submitted) != len(expected):
        return False
    differences = [pair for pair in zip(submitted, expected, strict=True) if pair[0] != pair[1]]
    return len(differences) == 1 and _is_misspelling(*differences[0])


@dataclass(frozen=True, kw_only=True)
class WordHandler(BaseOptionPart):
    kind: ClassVar[AnswerKind] = AnswerKind.WORD
    entries: Sequence[WordEntry]
    exact_spelling: bool = False
    # Returns the first phrase of the entry that the student's earlier answers imply, if any.
    follows: Callable[[VariantContext], str | None] | None = None

    @property
    def mistake_labels(self) -> Mapping[str, str]:
        return {entry.mistake.name: entry.mistake.label for entry in self.entries if entry.mistake}

    def get_key(self, context: VariantContext) -> str:
        entry = next(entry for entry in self.entries if resolve_value(entry.is_correct, context))
        return self._render_plain(context, entry.phrases[0])

    def list_phrases(self, context: VariantContext) -> list[str]:
        """Return every right and wrong phrase that the part knows."""
        return [self._render_plain(context, phrase) for entry in self.entries for phrase in entry.phrases]

    def render_question(self, context: VariantContext, part: Part) -> Question:
        instruction = "Type one word or a short phrase." + " Spelling counts." * self.exact_spelling
        return Question(part, self._render_inline(context, self.prompt), precision=instruction)

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        return selections

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        if not answer or (isinstance(answer, str) and answer.isspace()):
            return BLANK
        if not isinstance(answer, str) or len(answer) > MAX_LENGTH or not split_phrase(answer):
            return UNREADABLE
        entry = self._find_entry(context, answer)
        if entry and resolve_value(entry.is_correct, context):
            return CORRECT
        if entry and self.follows and self.follows(context) == entry.phrases[0]:
            return Mark(Verdict.FOLLOW_THROUGH, 1.0)
        return build_partial_mark(0, entry.mistake.name if entry and entry.mistake else None)

    def _find_entry(self, context: VariantContext, answer: str) -> WordEntry | None:
        """Return the entry that `answer` spells. A misspelling of both a right and a wrong one is wrong."""
        submitted = split_phrase(answer)
        candidates = [
            (
                resolve_value(entry.is_correct, context),
                split_phrase(self._render_plain(context, phrase)),
                entry,
            )
            for entry in self.entries
            for phrase in entry.phrases
        ]
        candidates.sort(key=lambda candidate: not candidate[0])
        for _, expected, entry in candidates:
            if "".join(expected) == "".join(submitted):
                return entry
        near_entries = [entry for _, expected, entry in candidates if _is_near_match(submitted, expected)]
        return near_entries[-1] if near_entries and not self.exact_spelling else None

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        name = self.mark_answer(context, answer).mistake
        mistakes = (entry.mistake for entry in self.entries if entry.mistake and entry.mistake.name == name)
        return "".join(self._render_block(context, mistake.feedback) for mistake in mistakes)

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        return Solution(
            self.get_key(context),
            self._render_block(context, self.working),
            self.render_feedback(context, answer),
        )

    def simulate_answer(self, context: VariantContext, rng: np.random.Generator, has_error: bool) -> str:
        phrases = [
            phrase
            for entry in self.entries
            if resolve_value(entry.is_correct, context) != has_error
            for phrase in entry.phrases
        ]
        return self._render_plain(context, phrases[rng.integers(len(phrases))]) if phrases else "not sure"
