"""Choices in which some options are figures. Such an option is named by its letter alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.selection import (
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
    _SelectionHandler,
)
from engine.types import Part, Question


@dataclass(frozen=True, kw_only=True)
class _FigureOptions(_SelectionHandler):
    figures: Mapping[str, Callable[[VariantContext], str]]  # by option name; each gives HTML
    noun: str = "Plot"

    def _get_displayed_options(self, context: VariantContext) -> dict[str, OptionDefinition]:
        displayed = super()._get_displayed_options(context)
        for value, claim in displayed.items():
            if claim.name in self.figures:
                name = f"{self.noun} {value.upper()}"
                displayed[value] = replace(claim, text=f"{name}: {claim.text}" if claim.text else name)
        return displayed

    def render_question(self, context: VariantContext, part: Part) -> Question:
        question = super().render_question(context, part)
        claims = super()._get_displayed_options(context).values()
        options = (
            option._replace(
                html=self._render_block(context, claim.text) + self.figures[claim.name](context),
                text=f"{self.noun} {option.value.upper()}",
                is_figure=True,
            )
            if claim.name in self.figures
            else option
            for option, claim in zip(question.options, claims, strict=True)
        )
        return question._replace(options=tuple(options))


@dataclass(frozen=True, kw_only=True)
class SingleFigureChoiceHandler(_FigureOptions, SingleChoiceHandler):
    pass


@dataclass(frozen=True, kw_only=True)
class MultipleFigureChoiceHandler(_FigureOptions, MultipleChoiceHandler):
    pass
