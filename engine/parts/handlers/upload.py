"""Uploaded files, which staff mark."""

from dataclasses import dataclass
from typing import ClassVar

from engine.evaluation.context import VariantContext
from engine.parts.file import UploadLimits, parse_file_references
from engine.parts.handlers.choices import ShortTextHandler
from engine.types import AnswerKind, Part, Question


@dataclass(frozen=True, kw_only=True)
class UploadHandler(ShortTextHandler):
    kind: ClassVar[AnswerKind] = AnswerKind.FILE
    limits: UploadLimits

    def render_question(self, context: VariantContext, part: Part) -> Question:
        return super().render_question(context, part)._replace(precision=self.limits.describe())

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        return [file.label for text in selections for file in parse_file_references(text)] or selections
