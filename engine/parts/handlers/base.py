"""The interface of a non-numeric part."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from engine.evaluation.context import VariantContext
from engine.types import Answer, Mark, Part, Question, Solution


class PartHandler(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...

    @property
    def label(self) -> str: ...

    @property
    def skill(self) -> str: ...

    @property
    def mistake_labels(self) -> Mapping[str, str]: ...

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> Any:
        """Return this part's random state as JSON, or None. It is stored as the variant's `drawn[name]`."""

    def get_key(self, context: VariantContext) -> Any:
        """Return the correct answer as JSON."""

    def render_question(self, context: VariantContext, part: Part) -> Question: ...

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        """Return the plain text of each selected option. Unknown values are returned unchanged."""

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        """Grade `answer`, which may be None or of any type."""

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        """Return HTML about a wrong `answer` that does not reveal the key, or ""."""

    def build_solution(self, context: VariantContext, answer: object) -> Solution: ...

    def simulate_answer(
        self, context: VariantContext, rng: np.random.Generator, has_error: bool
    ) -> Answer: ...
