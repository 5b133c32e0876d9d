"""A point picked on a plot. The answer is its value. On paper, a few of the points have letters."""

from engine.parts.choice import ChoiceType
from engine.types import AnswerKind


class PointType(ChoiceType):
    kind = AnswerKind.POINT


ANSWER_TYPE = PointType()
