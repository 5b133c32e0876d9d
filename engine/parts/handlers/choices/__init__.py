"""Handlers for choice, matching, ordering and short-text parts."""

from engine.parts.handlers.choices.base import Misconception
from engine.parts.handlers.choices.matching_ordering import (
    MatchingHandler,
    MatchingPair,
    OrderingHandler,
    OrderingStep,
)
from engine.parts.handlers.choices.selection import (
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.short_text import ShortTextHandler

__all__ = [
    "MatchingHandler",
    "MatchingPair",
    "Misconception",
    "MultipleChoiceHandler",
    "OptionDefinition",
    "OrderingHandler",
    "OrderingStep",
    "ShortTextHandler",
    "SingleChoiceHandler",
]
