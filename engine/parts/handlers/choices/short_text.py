"""A short text, which staff mark."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.base import BLANK, UNREADABLE, BaseOptionPart
from engine.types import AnswerKind, Mark, Part, Question, Solution, Verdict


@dataclass(frozen=True, kw_only=True)
class ShortTextHandler(BaseOptionPart):
    """Its `working` is the model answer, for the marker and later for the student."""

    kind: ClassVar[AnswerKind] = AnswerKind.TEXT

    def get_key(self, context: VariantContext) -> None:
        return None

    def render_question(self, context: VariantContext, part: Part) -> Question:
        return Question(part, self._render_inline(context, self.prompt))

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        if isinstance(answer, str) and answer.strip():
            return Mark(Verdict.FOR_STAFF, 0.0)
        return UNREADABLE if answer and not isinstance(answer, str) else BLANK

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        return Solution("Marked by staff", self._render_block(context, self.working))

    def simulate_answer(self, context: VariantContext, rng: np.random.Generator, has_error: bool) -> str:
        model = "" if has_error else self._render_plain(context, self.working)
        return model or "I am not sure how to explain this."
