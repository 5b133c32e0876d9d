"""Single-choice and multiple-choice handlers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices.base import (
    CORRECT,
    LETTERS,
    BaseOptionPart,
    Misconception,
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


@dataclass(frozen=True)
class OptionDefinition:
    """An option, which may be true in some variants and false in others."""

    name: str
    text: str
    true: VariantDependent[bool] = False
    _: KW_ONLY
    why: str = ""  # shown in the solution; without it, the mistake's feedback is
    mistake: VariantDependent[Misconception | None] = None  # diagnosed if it is selected and false
    when: VariantDependent[bool] = True  # whether it may be displayed
    group: str = ""  # at most one per group is displayed, so that none reveals another
    values: Mapping[str, Any] = field(default_factory=dict)  # option-specific placeholders


@dataclass(frozen=True, kw_only=True)
class _SelectionHandler(BaseOptionPart):
    claims: VariantDependent[Sequence[OptionDefinition]]
    size: int | None = None  # the number of options displayed; None for all
    named: bool = False  # option names are the form values, so they must not reveal the key
    shuffle: bool = True
    mistakes: tuple[Misconception, ...] = ()  # those that depend on the variant

    @property
    def mistake_labels(self) -> Mapping[str, str]:
        fixed = [] if callable(self.claims) else [claim.mistake for claim in self.claims]
        return {m.name: m.label for m in (*fixed, *self.mistakes) if isinstance(m, Misconception)}

    def render_question(self, context: VariantContext, part: Part) -> Question:
        options = (
            self._build_option(context, v, claim.text, **claim.values)
            for v, claim in self._get_displayed_options(context).items()
        )
        return Question(part, self._render_inline(context, self.prompt), options=tuple(options))

    def describe_selections(self, context: VariantContext, part: Part, selections: list[str]) -> list[str]:
        displayed = self._get_displayed_options(context)
        return [
            self._render_plain(context, option.text, **option.values)
            if (option := displayed.get(selection))
            else selection
            for selection in selections
        ]

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        mistake = self._find_first_mistake(context, self._parse_selected_options(context, answer))
        return self._render_block(context, mistake.feedback) if mistake else ""

    def _sample_options(
        self, context: VariantContext, rng: np.random.Generator, correct_count: int
    ) -> list[str]:
        claims = [
            claim for claim in resolve_value(self.claims, context) if resolve_value(claim.when, context)
        ]
        if self.size is not None:
            mixed = shuffle_items(claims, rng)
            true = select_first_per_group(claim for claim in mixed if resolve_value(claim.true, context))[
                :correct_count
            ]
            false = [claim for claim in mixed if not resolve_value(claim.true, context)]
            kept = {claim.name for claim in select_first_per_group(true + false)[: self.size]}
            claims = [claim for claim in claims if claim.name in kept]
        names = [claim.name for claim in claims]
        return shuffle_items(names, rng) if self.shuffle else names

    def _get_displayed_options(self, context: VariantContext) -> dict[str, OptionDefinition]:
        names = self._get_generated(context)
        claims = select_by_names(resolve_value(self.claims, context), names)
        return dict(zip(names if self.named else LETTERS, claims, strict=False))

    def _list_correct_values(self, context: VariantContext) -> list[str]:
        return [
            value
            for value, claim in self._get_displayed_options(context).items()
            if resolve_value(claim.true, context)
        ]

    def _parse_selected_options(
        self, context: VariantContext, answer: object, length: int | None = None
    ) -> list[OptionDefinition] | Mark:
        displayed = self._get_displayed_options(context)
        indexes = parse_selections(answer, list(displayed), length)
        if isinstance(indexes, Mark):
            return indexes
        return [claim for index, claim in enumerate(displayed.values()) if index in indexes]

    def _find_first_mistake(
        self, context: VariantContext, selected: list[OptionDefinition] | Mark
    ) -> Misconception | None:
        wrong = (
            [] if isinstance(selected, Mark) else [c for c in selected if not resolve_value(c.true, context)]
        )
        return next(filter(None, (resolve_value(claim.mistake, context) for claim in wrong)), None)

    def _render_reason(self, context: VariantContext, claim: OptionDefinition) -> str:
        mistake = self._find_first_mistake(context, [claim])
        return self._render_inline(
            context, claim.why or (mistake.feedback if mistake else ""), **claim.values
        )

    def get_selected_name(self, context: VariantContext) -> str | None:
        """Return the name of the selected option, for follow-through in a later part."""
        selected = (
            self._parse_selected_options(context, context.answers.get(self.name), length=1)
            if self.name in context.answers
            else []
        )
        return selected[0].name if isinstance(selected, list) and selected else None

    def _format_key(self, context: VariantContext, separator: str) -> str:
        right = [
            claim
            for claim in self._get_displayed_options(context).values()
            if resolve_value(claim.true, context)
        ]
        return separator.join(self._render_plain(context, claim.text, **claim.values) for claim in right)


@dataclass(frozen=True, kw_only=True)
class SingleChoiceHandler(_SelectionHandler):
    """One option is selected. With `size`, exactly one of the displayed options is true."""

    kind: ClassVar[AnswerKind] = AnswerKind.CHOICE
    # Returns the name of the option that the student's earlier answers imply, if any.
    follows: Callable[[VariantContext], str | None] | None = None

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> list[str]:
        return self._sample_options(context, rng, correct_count=1)

    def get_key(self, context: VariantContext) -> str:
        return self._list_correct_values(context)[0]

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        selected = self._parse_selected_options(context, answer, length=1)
        if isinstance(selected, Mark):
            return selected
        if resolve_value(selected[0].true, context):
            return CORRECT
        if self.follows and self.follows(context) == selected[0].name:
            return Mark(Verdict.FOLLOW_THROUGH, 1.0)
        mistake = self._find_first_mistake(context, selected)
        return build_partial_mark(0, mistake.name if mistake else None)

    def render_feedback(self, context: VariantContext, answer: object) -> str:
        return super().render_feedback(context, answer) if self.mark_answer(context, answer).mistake else ""

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        working: str = self._render_block(context, self.working)
        if reason := self._render_reason(
            context, self._get_displayed_options(context)[self.get_key(context)]
        ):
            working = f"<p>{reason}</p>{working}"
        verdict, selected = (
            self.mark_answer(context, answer).verdict,
            self._parse_selected_options(context, answer),
        )
        remark = ""
        if verdict is Verdict.FOLLOW_THROUGH:
            remark = "This choice follows from your own earlier answer."
        elif verdict is Verdict.INCORRECT and not isinstance(selected, Mark):
            remark = self._render_reason(context, selected[0])
        return Solution(self._format_key(context, " or "), working, f"<p>{remark}</p>" if remark else "")

    def simulate_answer(self, context: VariantContext, rng: np.random.Generator, has_error: bool) -> str:
        right = self._list_correct_values(context)
        wrong = [value for value in self._get_displayed_options(context) if value not in right]
        return shuffle_items(wrong, rng)[0] if has_error and wrong else right[0]


@dataclass(frozen=True, kw_only=True)
class MultipleChoiceHandler(_SelectionHandler):
    """Credit is the fraction of true options selected, minus the fraction of false ones selected."""

    kind: ClassVar[AnswerKind] = AnswerKind.CHOICES
    verdicts: tuple[str, str] = ("True", "False")  # what the solution calls a right and a wrong option

    def generate_options(self, context: VariantContext, rng: np.random.Generator) -> list[str]:
        return self._sample_options(context, rng, correct_count=int(rng.integers(1, self.size or 2)))

    def get_key(self, context: VariantContext) -> list[str]:
        return self._list_correct_values(context)

    def mark_answer(self, context: VariantContext, answer: object) -> Mark:
        selected = self._parse_selected_options(context, answer)
        if isinstance(selected, Mark):
            return selected
        true = len(self._list_correct_values(context))
        false = len(self._get_generated(context)) - true
        correct_count = sum(bool(resolve_value(claim.true, context)) for claim in selected)
        mistake = self._find_first_mistake(context, selected)
        share = correct_count / max(true, 1) - (len(selected) - correct_count) / max(false, 1)
        return build_partial_mark(share, mistake.name if mistake else None)

    def build_solution(self, context: VariantContext, answer: object) -> Solution:
        explanations = (
            append_reason(
                f"<strong>{self.verdicts[not resolve_value(claim.true, context)]}:</strong> "
                + self._render_inline(context, claim.text, **claim.values),
                self._render_reason(context, claim),
            )
            for claim in self._get_displayed_options(context).values()
        )
        working = self._render_block(context, self.working) + render_html_list("ul", explanations)
        return Solution(self._format_key(context, " · "), working, self.render_feedback(context, answer))

    def simulate_answer(
        self, context: VariantContext, rng: np.random.Generator, has_error: bool
    ) -> list[str]:
        right, values = self._list_correct_values(context), list(self._get_displayed_options(context))
        if not has_error:
            return right
        # Deselecting the only true option would give a blank, not an error.
        flipped = shuffle_items((value for value in values if [value] != right), rng)[:1]
        return [value for value in values if (value in right) != (value in flipped)]
