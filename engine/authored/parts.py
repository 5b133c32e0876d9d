"""Compiles custom parts to the quantities and part handlers that families use."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np

from engine.authored.expression_parts import build_expression_handler
from engine.authored.figures.compiler import FigureCompiler
from engine.authored.steps import StepCompiler
from engine.authored.worked_solutions import build_equation_template, render_column_table
from engine.evaluation.context import VariantContext
from engine.parsing.formulas import FormulaNode, build_operation
from engine.parsing.numbers import parse_number
from engine.parts.file import FILE_TYPES, UploadLimits
from engine.parts.handlers.base import PartHandler
from engine.parts.handlers.choices import (
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    ShortTextHandler,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.figure_options import (
    MultipleFigureChoiceHandler,
    SingleFigureChoiceHandler,
)
from engine.parts.handlers.upload import UploadHandler
from engine.parts.handlers.word import WordEntry, WordHandler, split_phrase
from engine.quantities import Mistake, Quantity
from engine.specs import (
    ChoicePart,
    CustomPartSpec,
    ExpressionPart,
    FilePart,
    FormulaPart,
    OptionSpec,
    PointPart,
    StepSpec,
    WordAnswer,
    WordPart,
)
from engine.text import render
from engine.types import ProblemError

_DEFAULT_SKILL = "interpretation"


class CustomPartBuilder:
    def __init__(self, steps: StepCompiler, figures: FigureCompiler, skills: Sequence[str]) -> None:
        self._steps = steps
        self._figures = figures
        self._skill = skills[0] if skills else _DEFAULT_SKILL
        self.templates: dict[str, str] = {}  # the parts' templates, by field path

    def declare_step(self, step: StepSpec) -> Quantity:
        return self._steps.build_quantity(step.name, working=self._build_working(step.name))

    def declare_part(self, part: CustomPartSpec, field: str) -> Quantity | PartHandler:
        self.templates[f"{field}.solution"] = part.solution
        label = part.label or part.name[0].upper() + part.name[1:].replace("_", " ")
        common: dict[str, Any] = {"label": label, "skill": part.skill or self._skill, "prompt": part.prompt}
        if isinstance(part, FormulaPart):
            return self._declare_number_part(part, field, common)
        if isinstance(part, ChoicePart):
            return self._declare_choice_part(part, field, common)
        if isinstance(part, ExpressionPart):
            for index, wrong in enumerate(part.mistakes):
                self.templates[f"{field}.mistakes.{index}.feedback"] = wrong.feedback
            return build_expression_handler(part, field, self._steps, common)
        if isinstance(part, PointPart):
            return self._figures.declare_point_part(part, field, common)
        if isinstance(part, WordPart):
            return self._declare_word_part(part, field, common)
        if isinstance(part, FilePart):
            extensions = tuple(chain(*(FILE_TYPES[name] for name in dict.fromkeys(part.file_types))))
            limits = UploadLimits(extensions, part.max_files, part.max_megabytes)
            return UploadHandler(part.name, limits=limits, working=part.solution, verbatim=True, **common)
        return ShortTextHandler(part.name, working=part.solution, verbatim=True, **common)

    def _build_working(self, name: str, solution: str = "") -> Callable[[VariantContext], str]:
        template = solution or build_equation_template(name, self._steps)
        if not self._steps.formulas[name].is_column:
            return partial(render, template)
        return lambda context: render(template, context) + render_column_table(name, context)

    def _declare_number_part(self, part: FormulaPart, field: str, common: Mapping[str, Any]) -> Quantity:
        self.templates[f"{field}.unit"] = part.unit
        formula = self._steps.formulas[part.name]
        mistakes = []
        for index, wrong in enumerate(part.mistakes):
            field_path = f"{field}.mistakes.{index}"
            self.templates[f"{field_path}.feedback"] = wrong.feedback
            route = self._steps.parse_expression(wrong.formula, f"{field_path}.formula")
            if route.is_column != formula.is_column:
                shape = "a column" if formula.is_column else "one number"
                raise ProblemError(
                    (f"{field_path}.formula", f"it must give {shape}, as the right formula does")
                )
            label = wrong.label or f"Worked out {wrong.formula}"[:80]
            name = f"{part.name}_mistake_{index + 1}"
            mistakes.append(Mistake(name, label, self._steps.compile_last_operation(route), wrong.feedback))
        return self._steps.build_quantity(
            part.name,
            unit=part.unit,
            working=self._build_working(part.name, part.solution),
            mistakes=tuple(mistakes),
            proportion=part.proportion,
            is_p_value=part.p_value,
            bounds=(0 if part.p_value else -math.inf, 1 if part.proportion or part.p_value else math.inf),
            columns=(common["label"],) if formula.is_column else (),
            **common,
        )

    def _declare_choice_part(self, part: ChoicePart, field: str, common: Mapping[str, Any]) -> PartHandler:
        claims, tests = [], {}
        for index, option in enumerate(part.options):
            field_path = f"{field}.options.{index}"
            self.templates |= {f"{field_path}.text": option.text, f"{field_path}.feedback": option.feedback}
            name = str(index + 1)
            true: bool | Callable[[VariantContext], bool] = option.correct
            if option.correct_if:
                tests[name] = self._parse_option_condition(option, f"{field_path}.correct_if")
                true = _build_predicate(self._steps.register_hidden_step(tests[name]))
            label = f"Chose “{option.text[:60] or option.figure}”"
            mistake = Misconception(f"{part.name}_option_{name}", label, option.feedback)
            is_named = option.feedback and not option.correct
            claims.append(
                OptionDefinition(
                    name, option.text, true, why=option.feedback, mistake=mistake if is_named else None
                )
            )
        if not any(option.correct for option in part.options):
            if not tests:
                raise ProblemError((f"{field}.options", "mark at least one option as correct"))
            any_condition = reduce(partial(build_operation, "or"), tests.values())
            self._steps.conditions[f"an option of {part.name} is correct"] = any_condition
        settings: dict[str, Any] = {
            "claims": claims,
            "shuffle": part.shuffle,
            "working": part.solution,
            **common,
        }
        figure_settings = self._figures.build_option_settings(part, field)
        settings |= figure_settings
        if part.several:
            multiple_class = MultipleFigureChoiceHandler if figure_settings else MultipleChoiceHandler
            return multiple_class(part.name, verbatim=True, **settings)
        single_class = SingleFigureChoiceHandler if figure_settings else SingleChoiceHandler
        return single_class(
            part.name, verbatim=True, follows=partial(_find_follow_through_option, tests), **settings
        )

    def _declare_word_part(self, part: WordPart, field: str, common: Mapping[str, Any]) -> PartHandler:
        entries, tests = [WordEntry(part.accepted, True)] if part.accepted else [], {}
        self._register_phrases(part.accepted, f"{field}.accepted")
        for index, answer in enumerate(part.answers):
            field_path = f"{field}.answers.{index}"
            self._register_phrases(answer.words, f"{field_path}.words")
            self.templates[f"{field_path}.feedback"] = answer.feedback
            is_correct: bool | Callable[[VariantContext], bool] = False
            if answer.correct_if:
                test = self._parse_option_condition(answer, f"{field_path}.correct_if")
                tests[answer.words[0]] = test
                is_correct = _build_predicate(self._steps.register_hidden_step(test))
            label = answer.label or f"Wrote “{answer.words[0][:60]}”"
            mistake = Misconception(f"{part.name}_answer_{index + 1}", label, answer.feedback)
            entries.append(
                WordEntry(answer.words, is_correct, mistake if answer.feedback or answer.label else None)
            )
        if not part.accepted:
            if not tests:
                raise ProblemError((f"{field}.accepted", "give at least one accepted answer"))
            any_condition = reduce(partial(build_operation, "or"), tests.values())
            self._steps.conditions[f"an answer to {part.name} is correct"] = any_condition
        return WordHandler(
            part.name,
            entries=entries,
            follows=partial(_find_follow_through_option, tests),
            exact_spelling=part.exact_spelling,
            working=part.solution,
            verbatim=True,
            **common,
        )

    def _register_phrases(self, phrases: Sequence[str], field: str) -> None:
        for index, phrase in enumerate(phrases):
            if not split_phrase(phrase):
                raise ProblemError((field, f"“{phrase}” has no letter or digit to compare"))
            self.templates[f"{field}.{index}"] = phrase

    def _parse_option_condition(self, option: OptionSpec | WordAnswer, field: str) -> FormulaNode:
        test = self._steps.parse_condition(option.correct_if, field)
        if isinstance(option, OptionSpec) and option.correct:
            raise ProblemError(
                (field, "an option is either always correct or correct on a condition, not both")
            )
        if test.is_column:
            raise ProblemError((field, "this compares a whole column; compare its min, max or mean"))
        return test


def _build_predicate(step: str) -> Callable[[VariantContext], bool]:
    return lambda context: bool(context[step])


def _find_follow_through_option(tests: Mapping[str, FormulaNode], context: VariantContext) -> str | None:
    """Return the option that the student's numeric answers imply. An answer of 0 is not propagated."""

    def get_value(name: str) -> Any:
        submitted_text = context.answers.get(name)
        if not isinstance(submitted_text, str) or np.ndim(context[name]):
            return context[name]
        number_format = context.family.conventions.number_format
        quantity = context.graph.quantities.get(name)
        parsed = parse_number(
            submitted_text,
            number_format=number_format,
            proportion=True,
            upper_bound=bool(quantity and quantity.is_p_value),
        )
        if not parsed.value:
            return context[name]
        if parsed.is_upper_bound:  # the key if it meets the bound, or else a value that does
            return context[name] if context[name] < parsed.value else parsed.value / 2
        return parsed.value

    met = (
        option
        for option, test in tests.items()
        if test.evaluate({name: get_value(name) for name in test.names})
    )
    return next(met, None)
